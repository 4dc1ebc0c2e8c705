//! Memory that only destructors free stays bounded, inside the heap and outside it.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use gc_core::{Charge, Gogc, Heap, Root, Trace};

use super::child::{Warnings, isolated};
use super::load::{KIB, MIB, eventually, threadless};
use crate::bounds::{Watchdog, until_cycles};

/// Stands for a resource that takes a while to release.
#[derive(Trace)]
struct Slow(Arc<AtomicU64>);

impl Drop for Slow {
    fn drop(&mut self) {
        if self.0.fetch_add(1, SeqCst).is_multiple_of(16) {
            thread::sleep(Duration::from_micros(500));
        }
    }
}

#[derive(Trace)]
struct Buffer<'gc> {
    release: Slow,
    charge: Charge<'gc>,
}

/// The median number waiting to be dropped, of `count` objects that `make` leaves as garbage.
///
/// The collector's waits give up on a thread that gets no core. This one's do not, so it makes up
/// for that, and only the lack of back-pressure can let the objects pile up.
fn usually_undropped(heap: &Heap, count: u64, make: impl Fn(Slow)) -> u64 {
    const BATCH: u64 = 250;
    /// No wait for destructors gives up sooner.
    const LULL: Duration = Duration::from_millis(50);
    let dropped = Arc::new(AtomicU64::new(0));
    let undropped_after = |batches| {
        let before = heap.stats();
        (0..BATCH).for_each(|_| make(Slow(dropped.clone())));
        let undropped = batches * BATCH - dropped.load(SeqCst);
        heap.request_collection();
        for () in until_cycles(heap, before.cycles + 1) {
            heap.step(Duration::MAX);
        }
        if heap.stats().throttle_time - before.throttle_time >= LULL {
            heap.collect();
        }
        undropped
    };
    let mut counts: Vec<_> = (1..=count / BATCH).map(undropped_after).collect();
    counts.sort_unstable();
    counts[counts.len() / 2]
}

#[test]
fn slow_destructors_hold_back_allocation() {
    let heap = Heap::new();
    let waiting = usually_undropped(&heap, 16_000, |slow| {
        heap.enter(|cx| _ = cx.alloc((slow, [0u8; 8000])))
    });
    assert!(waiting * 8000 < 24 * MIB, "{waiting}");
}

#[test]
fn slow_destructors_of_charged_objects_hold_back_allocation() {
    let heap = Heap::new();
    let waiting = usually_undropped(&heap, 8_000, |release| {
        heap.enter(|cx| {
            _ = cx.alloc(Buffer {
                release,
                charge: cx.charge(64 << 10),
            })
        });
    });
    assert!(waiting * 64 * KIB < 100 * MIB, "{waiting}");
}

#[test]
fn back_pressure_gives_up_on_a_destructor_that_waits_for_the_allocating_thread() {
    #[derive(Trace)]
    struct Locking(#[trace(skip)] Arc<Mutex<u64>>, [u8; 8000]);
    impl Drop for Locking {
        fn drop(&mut self) {
            *self.0.lock().unwrap() += 1;
        }
    }
    let _watchdog = Watchdog::start();
    let (heap, dropped) = (Heap::new(), Arc::new(Mutex::new(0)));
    let held = dropped.lock().unwrap();
    for _ in 0..4000 {
        heap.enter(|cx| _ = cx.alloc(Locking(dropped.clone(), [0; 8000])));
    }
    drop(held);
    heap.collect();
    assert_eq!(*dropped.lock().unwrap(), 4000);
}

#[test]
fn a_heap_with_no_threads_runs_destructors_between_scopes_once_they_pile_up() {
    isolated(|| {
        let warnings = Warnings::install();
        let (heap, owners) = (threadless().build(), Arc::new(()));
        let undropped = || Arc::strong_count(&owners) as u64 - 1;
        for _ in 0..4000 {
            heap.enter(|cx| {
                let before = undropped();
                cx.alloc((owners.clone(), [0u8; 8000]));
                assert_eq!(undropped(), before + 1, "a destructor ran in a scope");
            });
            assert!(undropped() * 8000 < 8 * MIB);
        }
        assert!(warnings.so_far().is_empty(), "{:?}", warnings.so_far());
    });
}

fn charged(heap: &Heap, dropped: &Arc<AtomicU64>, bytes: u64) -> Root<Buffer<'static>> {
    let release = Slow(dropped.clone());
    heap.enter(|cx| {
        cx.root(cx.alloc(Buffer {
            release,
            charge: cx.charge(bytes as usize),
        }))
    })
}

#[test]
fn charged_bytes_bring_cycles_forward() {
    let under_gogc = threadless;
    let under_a_limit = || threadless().gogc(Gogc::Off).memory_limit(8 * MIB);
    for (builder, charge) in [
        (under_gogc(), 0),
        (under_gogc(), 64 * KIB),
        (under_a_limit(), 64 * KIB),
    ] {
        let (heap, dropped) = (builder.build(), Arc::default());
        for _ in 0..1000 {
            charged(&heap, &dropped, charge);
            heap.step(Duration::MAX);
        }
        assert_eq!(dropped.load(SeqCst) > 0, charge > 0);
    }
}

#[test]
fn charged_bytes_are_live_for_as_long_as_their_owner() {
    let (heap, dropped) = (Heap::new(), Arc::default());
    let buffer = charged(&heap, &dropped, 100 * MIB);
    heap.collect();
    let stats = heap.stats();
    assert_eq!((stats.live_bytes / MIB, stats.goal_bytes / MIB), (100, 200));

    drop(buffer);
    heap.collect();
    assert_eq!(heap.stats().goal_bytes, 4 * MIB);
}

#[test]
fn one_large_charge_is_collected_with_no_further_allocation() {
    let (heap, dropped) = (Heap::new(), Arc::<AtomicU64>::default());
    heap.enter(|cx| {
        cx.alloc(Slow(dropped.clone()));
        cx.charge(usize::MAX);
    });
    eventually(|| dropped.load(SeqCst) == 1);
}

#[test]
fn charges_never_fail_an_allocation() {
    let (heap, dropped) = (Heap::builder().hard_limit(MIB).build(), Arc::default());
    let buffers: Vec<_> = (0..20)
        .map(|_| charged(&heap, &dropped, 100 * MIB))
        .collect();
    heap.collect();
    assert_eq!(heap.stats().live_bytes / MIB, 100 * buffers.len() as u64);
}

#[test]
fn charges_past_any_memory_saturate() {
    let heap = threadless().gogc(Gogc::Off).build();
    let charges = heap.enter(|cx| {
        let charge = cx.charge(usize::MAX);
        let rows: Vec<_> = (0..17)
            .map(|_| cx.alloc_slice_fn(1 << 20, |_| charge))
            .collect();
        cx.root(cx.alloc(rows))
    });
    heap.collect();
    heap.set_gogc(Gogc::Percent(u32::MAX));
    assert_eq!(heap.stats().live_bytes, 1 << 56);
    drop(charges);
    heap.collect();
    assert_eq!(heap.stats().live_bytes, 0);
}
