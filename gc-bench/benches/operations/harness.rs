//! Times an operation with the heap held in a known state.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use gc_core::{Gc, GcCell, Gogc, Heap, Mutator, Phase, Thread, Trace};

/// What one batch may allocate. It is a default heap's least goal, so the caches are as warm.
const BATCH_BYTES: usize = 4 << 20;
/// Live objects, more than a batch's assists can mark, which keep the cycle from closing.
const BALLAST: u64 = 4096;

#[derive(Trace)]
pub struct Node<'gc> {
    pub key: u64,
    pub next: GcCell<Option<Gc<'gc, Node<'gc>>>>,
}

impl<'gc> Node<'gc> {
    pub fn new(key: u64, next: Option<Gc<'gc, Self>>) -> Self {
        Self {
            key,
            next: GcCell::new(next),
        }
    }

    pub fn list(cx: &Mutator<'gc>, len: u64) -> Gc<'gc, Self> {
        let last = cx.alloc(Self::new(0, None));
        (1..len).fold(last, |next, key| cx.alloc(Self::new(key, Some(next))))
    }
}

/// A heap that collects only when it is asked to, and on the asking thread.
pub fn manual_heap() -> Heap {
    let builder = Heap::builder().gogc(Gogc::Off);
    builder.workers(0).rewind(false).build()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    /// No cycle runs. Garbage is collected between batches, off the clock.
    Idle,
    /// As `Idle`, but the heap stays in Mark, so the barrier is on and new objects are black.
    Marking,
    /// Every batch is followed by a whole cycle on the clock, as a twin pays for its frees.
    Freed,
}

/// A run of operations that is timed as one.
pub struct Batch<'heap> {
    /// For setting up. It is idle until `begin`.
    pub heap: &'heap Heap,
    pub len: usize,
    condition: Condition,
}

impl Batch<'_> {
    /// Puts the heap in the condition that is being timed.
    pub fn begin(&self) {
        if self.condition == Condition::Marking {
            self.heap.request_collection();
            while self.heap.phase() != Phase::Mark {
                self.heap.step_once(1);
            }
        }
    }

    /// Begins, and opens a scope.
    pub fn enter<R>(&self, scope: impl for<'gc> FnOnce(&Mutator<'gc>) -> R) -> R {
        self.begin();
        self.heap.enter(|cx| {
            // A thread that has published nothing would go on allocating white.
            cx.root(cx.alloc(()));
            scope(cx)
        })
    }

    pub fn time<R>(&self, operation: impl FnMut() -> R) -> Duration {
        let time = repeat(self.len, operation);
        let marking = self.heap.phase() == Phase::Mark;
        assert_eq!(marking, self.condition == Condition::Marking);
        time
    }
}

#[inline(never)]
pub fn repeat<R>(times: usize, mut operation: impl FnMut() -> R) -> Duration {
    let start = Instant::now();
    for _ in 0..times {
        black_box(operation());
    }
    start.elapsed()
}

/// Ways to do one thing, in the heap and without it.
pub struct Group<'c> {
    group: BenchmarkGroup<'c, WallTime>,
    /// What one operation allocates, in bytes.
    allocates: usize,
}

impl<'c> Group<'c> {
    pub fn new(criterion: &'c mut Criterion, name: &str) -> Self {
        Self::allocating(criterion, name, 0)
    }

    pub fn allocating(criterion: &'c mut Criterion, name: &str, bytes: usize) -> Self {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        Self {
            group,
            allocates: bytes,
        }
    }

    /// Times plain Rust.
    pub fn twin<R>(&mut self, name: &str, mut operation: impl FnMut() -> R) -> &mut Self {
        self.custom(name, &mut |times| repeat(times, &mut operation))
    }

    /// Times an operation within one scope, in each condition.
    pub fn scoped(
        &mut self,
        name: &str,
        run: impl for<'gc> Fn(&Mutator<'gc>, &Batch) -> Duration,
    ) -> &mut Self {
        self.batched(name, &|batch| batch.enter(|cx| run(cx, batch)))
    }

    /// Times an operation on an attached thread, in each condition.
    pub fn attached(
        &mut self,
        name: &str,
        run: impl Fn(&mut Thread<'_>, &Batch) -> Duration,
    ) -> &mut Self {
        self.batched(name, &|batch| {
            batch.begin();
            batch.heap.attach(|thread| {
                // As in `Batch::enter`.
                let cx = thread.safepoint();
                cx.root(cx.alloc(()));
                run(thread, batch)
            })
        })
    }

    /// Times batches in each condition.
    pub fn batched(&mut self, name: &str, run: &dyn Fn(&Batch) -> Duration) -> &mut Self {
        let freed = (self.allocates > 0).then_some((Condition::Freed, "freed"));
        let conditions = [(Condition::Idle, "idle"), (Condition::Marking, "marking")];
        let most = BATCH_BYTES / self.allocates.max(16);
        for (condition, label) in conditions.into_iter().chain(freed) {
            let heap = &manual_heap();
            let _ballast = heap.enter(|cx| cx.root(Node::list(cx, BALLAST)));
            self.custom(&format!("{name}/{label}"), &mut |times| {
                let batch = |done: usize| {
                    let len = most.min(times - done);
                    let time = run(&Batch {
                        heap,
                        len,
                        condition,
                    });
                    let collecting = repeat(1, || heap.collect());
                    time + collecting * u32::from(condition == Condition::Freed)
                };
                (0..times).step_by(most).map(batch).sum()
            });
        }
        self
    }

    /// `run` does the operation so many times, and says how long that took.
    pub fn custom(&mut self, name: &str, run: &mut dyn FnMut(usize) -> Duration) -> &mut Self {
        self.group.bench_function(name, |bencher| {
            bencher.iter_custom(|times| run(times as usize));
        });
        self
    }
}
