//! Running out of memory is an error, after which the heap is as good as before.

use std::panic::catch_unwind;
use std::thread;

use gc_core::{AllocError, Collector, Gc, GcCell, GcMutex, Gogc, Heap, HeapBuilder, Root};

use super::load::{Chain, KIB, MIB, Window, threadless, try_chain};
use crate::bounds::{RUNAWAY, Watchdog};

const LIMIT: u64 = 8 * MIB;

fn limited_heaps() -> impl Iterator<Item = Heap> {
    let builders = [
        Heap::builder(),
        Heap::builder().gogc(Gogc::Off),
        Heap::builder().collector(Collector::StopTheWorld),
        threadless(),
    ];
    builders
        .into_iter()
        .map(|builder: HeapBuilder| builder.hard_limit(LIMIT).build())
}

/// Grows a list until that fails, checks it, and lets it die. Returns its bytes, and the error.
fn exhaust(heap: &Heap) -> (u64, AllocError) {
    let list: Root<GcCell<Chain<'static>>> =
        heap.enter(|cx| cx.root(cx.alloc(GcCell::<Chain<'_>>::new(None))));
    let mut bytes = 0;
    let error = loop {
        assert!(bytes < RUNAWAY, "no allocation failed");
        match list.with(|cx, list| try_chain(cx, bytes, list.get()).map(|new| list.set(cx, new))) {
            Ok(()) => bytes += KIB,
            Err(error) => break error,
        }
    };
    heap.collect();
    let links = list.with(|_, list| std::iter::successors(list.get(), |link| link.next).count());
    assert_eq!(links as u64 * 64, bytes);
    (bytes, error)
}

#[test]
fn live_data_can_fill_the_limit_and_the_heap_recovers() {
    for heap in limited_heaps() {
        for _ in 0..2 {
            let (bytes, error) = exhaust(&heap);
            assert!((LIMIT * 15 / 16..LIMIT).contains(&bytes), "{bytes}");
            assert_eq!((error.requested(), error.limit()), (64, Some(LIMIT)));
            assert!((bytes..=LIMIT).contains(&(error.in_use() as u64)));
            assert!(heap.stats().resident_bytes <= LIMIT);
            heap.collect();
        }
    }
}

#[test]
fn every_fallible_allocation_fails_at_the_limit() {
    let heap = Heap::builder().hard_limit(0).build();
    heap.enter(|cx| {
        let errors = [
            cx.try_alloc(1u8).err(),
            cx.try_alloc_str("text").err(),
            cx.try_alloc_thin_str("text").err(),
            cx.try_alloc_slice([1, 2]).err(),
            cx.try_alloc_slice_copy(&[1, 2]).err(),
            cx.try_alloc_slice_fn(2, |index| index.to_string()).err(),
            cx.try_alloc_with_header(1u8, [1, 2]).err(),
            GcMutex::try_new(cx, 1).err(),
        ];
        assert!(
            errors
                .iter()
                .all(|error| error.is_some_and(|error| error.limit() == Some(0))),
            "{errors:?}"
        );
    });
}

#[test]
fn alloc_panics_with_the_sizes() {
    let heap = Heap::builder().hard_limit(MIB).build();
    let panic = catch_unwind(|| heap.enter(|cx| cx.alloc_slice_fn(2 << 20, |_| 0u8).len()));
    assert_eq!(
        *panic.unwrap_err().downcast::<String>().unwrap(),
        "cannot allocate 2097152 bytes with 0 in use: the heap's hard limit is 1048576 bytes"
    );
    assert_eq!(heap.enter(|cx| *cx.alloc(7)), 7);
}

#[test]
fn garbage_does_not_count_against_the_limit() {
    for heap in limited_heaps() {
        Window::new(&heap, LIMIT * 3 / 4).churn(2 * LIMIT);
    }
}

#[test]
fn the_garbage_of_long_scopes_does_not_count_against_the_limit() {
    for heap in limited_heaps() {
        for _ in 0..10 {
            let _list: Root<Chain<'static>> = heap.enter(|cx| {
                let grow = |rest, stamp| try_chain(cx, stamp, rest);
                cx.root(cx.alloc((0..LIMIT * 3 / 10 / KIB).try_fold(None, grow).unwrap()))
            });
        }
    }
}

#[test]
fn large_garbage_does_not_count_against_the_limit() {
    for heap in limited_heaps() {
        for size in [LIMIT / 16, LIMIT / 5, LIMIT * 2 / 5] {
            let bytes = vec![1u8; size as usize];
            let mut _latest: Option<Root<[u8]>> = None;
            heap.collect();
            for _ in 0..20 {
                _latest = Some(heap.enter(|cx| cx.root(cx.alloc_slice_copy(&bytes))));
            }
        }
    }
}

#[test]
fn garbage_does_not_count_against_a_limit_that_scattered_survivors_have_nearly_filled() {
    for heap in limited_heaps() {
        // One in 64 survives, so every span stays and the heap's size says little of its memory.
        let mut survivors: Vec<Root<[u64; 16]>> = (0..LIMIT * 7 / 8 / 128)
            .map(|_| heap.enter(|cx| cx.root(cx.alloc([0u64; 16]))))
            .collect();
        survivors = survivors.into_iter().step_by(64).collect();
        heap.collect();
        Window::new(&heap, 64 * KIB).churn(LIMIT);
        drop(survivors);
    }
}

#[test]
fn try_enter_collects_what_died_just_before() {
    for heap in limited_heaps() {
        let bytes = vec![1u8; (LIMIT * 3 / 4) as usize];
        for _ in 0..3 {
            let made = heap.try_enter(|cx| {
                cx.try_alloc_slice_copy(&bytes)
                    .map(|copy: Gc<'_, [u8]>| cx.root(copy))
            });
            let _held: Root<[u8]> = made.unwrap();
            let second =
                heap.try_enter(|cx| cx.try_alloc_slice_copy(&bytes).map(|copy| copy.len()));
            assert_eq!(second.unwrap_err().limit(), Some(LIMIT));
        }
    }
}

#[test]
fn threads_that_run_out_together_all_get_errors_and_keep_their_data() {
    let _watchdog = Watchdog::start();
    let heap = Heap::builder().hard_limit(LIMIT).build();
    let firsts: Vec<Root<u8>> = (0..4)
        .map(|number| heap.enter(|cx| cx.root(cx.alloc(number))))
        .collect();
    thread::scope(|threads| {
        for (number, first) in (0..).zip(&firsts) {
            let heap = &heap;
            threads.spawn(move || {
                let error = heap.enter(|cx| {
                    let error = (0..2 * LIMIT / KIB).find_map(|_| try_chain(cx, 0, None).err());
                    error.expect("no allocation failed")
                });
                assert_eq!(error.limit(), Some(LIMIT));
                assert_eq!(first.with(|_, first| *first), number);
            });
        }
    });
    heap.collect();
    Window::new(&heap, LIMIT / 2).churn(LIMIT);
}

#[test]
fn sizes_that_no_system_has_are_errors() {
    let heap = Heap::new();
    let most = 1 << (usize::BITS - 1).min(59);
    for (len, requested) in [(most / 8, most), (usize::MAX, usize::MAX)] {
        let error = heap
            .enter(|cx| cx.try_alloc_slice_fn(len, |_| 0u64).err())
            .unwrap();
        assert_eq!((error.requested(), error.limit()), (requested, None));
        assert!(error.to_string().ends_with("the system refused the memory"));
    }
    Window::new(&heap, MIB).churn(8 * MIB);
}

#[cfg(all(target_os = "linux", not(any(gc_asan, gc_tsan))))]
#[test]
#[cfg_attr(feature = "verify", ignore = "the second mark takes memory of its own")]
fn the_heap_survives_the_system_refusing_memory() {
    // With one arena `malloc` has no address space set aside, and competes with the heap for it.
    super::child::isolated_after("ulimit -v 200000; export MALLOC_ARENA_MAX=1", || {
        let heap = Heap::new();
        let (bytes, error) = exhaust(&heap);
        assert!(
            bytes > 16 * MIB && error.limit().is_none(),
            "{bytes}: {error}"
        );
        let mut buffer = Vec::<u8>::new();
        buffer
            .try_reserve(4 << 20)
            .expect("some is left for `malloc`");
        std::hint::black_box(buffer);
        heap.collect();
        Window::new(&heap, 4 * MIB).churn(32 * MIB);
    });
}
