//! Times one operation three ways: on the twin, on an ordinary heap, and on one that is marking.

use std::cell::OnceCell;
use std::hint::black_box;
use std::ops::Range;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use gc_core::{Gogc, Heap, Mutator, Phase};

/// About how many elements one scope visits.
const PER_SCOPE: usize = 4096;

/// The `n`th of a sequence of indices below `size` that no cache or branch predictor can follow.
#[inline(always)]
pub fn scattered(n: u64, size: usize) -> usize {
    let product = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (product ^ product >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((mixed >> 32) * size as u64) >> 32) as usize
}

/// A run of operations, each on a scattered index.
pub struct Run {
    numbers: Range<u64>,
    size: usize,
}

impl Run {
    #[inline(never)]
    pub fn each<R>(self, mut operation: impl FnMut(usize) -> R) {
        for n in self.numbers {
            black_box(operation(scattered(n, self.size)));
        }
    }
}

/// A container of one size, and its twin. Each is built only if a benchmark needs it.
pub struct Pair<'c, Twin, Ours> {
    criterion: &'c mut Criterion,
    name: &'static str,
    size: usize,
    build_twin: fn(usize) -> Twin,
    build_ours: fn(&Mutator<'_>, usize) -> Ours,
    twin: OnceCell<Twin>,
    idle: OnceCell<(Ours, Heap)>,
    marking: OnceCell<(Ours, Heap)>,
}

impl<'c, Twin, Ours> Pair<'c, Twin, Ours> {
    pub fn new(
        criterion: &'c mut Criterion,
        name: &'static str,
        size: usize,
        build_twin: fn(usize) -> Twin,
        build_ours: fn(&Mutator<'_>, usize) -> Ours,
    ) -> Self {
        Self {
            criterion,
            name,
            size,
            build_twin,
            build_ours,
            twin: OnceCell::new(),
            idle: OnceCell::new(),
            marking: OnceCell::new(),
        }
    }

    /// Times an operation on one element.
    pub fn time(
        &mut self,
        operation: &str,
        on_twin: fn(&Twin, Run),
        on_ours: fn(&Mutator<'_>, &Ours, Run),
    ) {
        self.time_in_runs(PER_SCOPE, operation, on_twin, on_ours);
    }

    /// Times an operation on every element.
    pub fn time_whole(
        &mut self,
        operation: &str,
        on_twin: fn(&Twin, Run),
        on_ours: fn(&Mutator<'_>, &Ours, Run),
    ) {
        self.time_in_runs(PER_SCOPE.div_ceil(self.size), operation, on_twin, on_ours);
    }

    fn time_in_runs(
        &mut self,
        longest: usize,
        operation: &str,
        on_twin: fn(&Twin, Run),
        on_ours: fn(&Mutator<'_>, &Ours, Run),
    ) {
        let (size, mut done) = (self.size, 0);
        let mut time = |times: u64, perform: &dyn Fn(Run)| -> Duration {
            let (start, end) = (Instant::now(), done + times);
            for first in (done..end).step_by(longest) {
                let numbers = first..end.min(first + longest as u64);
                perform(Run { numbers, size });
            }
            done = end;
            start.elapsed()
        };
        let build = |heap: Heap| {
            let ours = heap.enter(|cx| (self.build_ours)(cx, size));
            heap.collect();
            (ours, heap)
        };
        let name = format!("{}/{operation}/{size}", self.name);
        let mut group = self.criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function("twin", |bencher| {
            let twin = self.twin.get_or_init(|| (self.build_twin)(size));
            bencher.iter_custom(|times| time(times, &|run| on_twin(twin, run)));
        });
        // An operation that allocates pays here for the cycles that it causes.
        group.bench_function("idle", |bencher| {
            let (ours, heap) = self.idle.get_or_init(|| build(Heap::new()));
            bencher
                .iter_custom(|times| time(times, &|run| heap.enter(|cx| on_ours(cx, ours, run))));
        });
        group.bench_function("marking", |bencher| {
            let manual = || Heap::builder().gogc(Gogc::Off).workers(0).build();
            let (ours, heap) = self.marking.get_or_init(|| build(manual()));
            hold_in_mark(heap);
            bencher
                .iter_custom(|times| time(times, &|run| heap.enter(|cx| on_ours(cx, ours, run))));
            assert_ne!(heap.phase(), Phase::Off, "the barrier went off");
        });
    }
}

/// Leaves the heap in a cycle that nothing advances, so the barrier is on and new objects are black.
fn hold_in_mark(heap: &Heap) {
    let stats = heap.stats();
    if stats.heap_bytes > stats.live_bytes * 2 + (4 << 20) {
        heap.collect();
    }
    if heap.phase() == Phase::Off {
        heap.request_collection();
        while heap.phase() != Phase::Mark {
            heap.step_once(1);
        }
    }
}
