use std::ffi::{c_int, c_void};

use gc_core::{Collector, Gc, Heap, Kept, Thread};
use rayon::prelude::*;

use super::{List, collect_and_overwrite, push, values, while_collecting};
use crate::probes::Probes;

const MIB: u64 = 1 << 20;

fn keep_list(thread: &mut Thread, first: u64) -> Kept<List<'static>> {
    let cx = thread.safepoint();
    cx.keep(Some(push(cx, first, Some(push(cx, first + 1, None)))))
}

#[track_caller]
fn assert_list(thread: &mut Thread, kept: &Kept<List<'static>>, first: u64) {
    assert_eq!(values(kept.get(thread.safepoint())), [first, first + 1]);
}

/// Allocates 144 bytes a call, and returns the number of leaves.
fn recurse(thread: &mut Thread, depth: u32) -> Kept<Gc<'static, [u64; 18]>> {
    let halves = (depth > 0).then(|| [(); 2].map(|()| recurse(thread, depth - 1)));
    let cx = thread.safepoint();
    let leaves = halves.map_or(1, |[left, right]| left.get(cx)[17] + right.get(cx)[0]);
    cx.keep(cx.alloc([leaves; 18]))
}

#[test]
fn recursion_allocates_ten_times_its_hard_limit() {
    let builders = [
        Heap::builder(),
        Heap::builder().workers(0),
        Heap::builder().collector(Collector::StopTheWorld),
    ];
    for builder in builders {
        let heap = builder.hard_limit(28 * MIB).build();
        let leaves = heap.attach(|thread| recurse(thread, 20).get(thread.safepoint())[0]);
        assert_eq!(leaves, 1 << 20);
    }
}

#[test]
fn safepoints_do_not_raise_the_goal() {
    let heap = Heap::builder().workers(0).build();
    let _live = heap.enter(|cx| cx.root(cx.alloc_slice_fn(16 << 20, |_| 1u8)));
    heap.attach(|thread| drop(recurse(thread, 21)));
    let stats = heap.stats();
    assert!(stats.cycles >= 20, "{stats:?}");
    assert!(stats.goal_bytes < 40 * MIB, "{stats:?}");
}

#[test]
fn a_million_handles_survive_cycles_and_go_in_any_order() {
    let heap = Heap::new();
    heap.attach(|thread| {
        let mut kept = Vec::from_iter((0..1_000_000).map(|n| (n, keep_list(thread, n))));
        thread.blocking(|| collect_and_overwrite(&heap));
        thread.blocking(|| kept.retain(|(n, _)| n % 3 != 0));
        thread.safepoint();
        kept.retain(|(n, _)| n % 1000 < 500);
        kept.extend((0..100_000).map(|n| (n, keep_list(thread, n))));
        thread.blocking(|| collect_and_overwrite(&heap));
        (kept.iter()).for_each(|(n, kept)| assert_list(thread, kept, *n));
    });
    heap.collect();
    assert_eq!(heap.stats().live_bytes, 0);
}

#[test]
fn handle_holds_a_value_of_any_size_until_it_is_replaced_or_dropped() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let alive = |thread: &mut Thread| {
        thread.blocking(|| heap.collect());
        probes.alive()
    };
    heap.attach(|thread| {
        let cx = thread.safepoint();
        let mut one = cx.keep(probes.make(cx));
        let mut list = cx.keep(vec![probes.make(cx)]);
        let large = cx.keep([(); 8].map(|()| probes.make(cx)));
        assert_eq!(alive(thread), 10);

        let cx = thread.safepoint();
        one.set(cx, large.into_inner(cx)[3]);
        list.update(cx, |list| list.push(probes.make(cx)));
        assert_eq!(alive(thread), 3);
        drop(list);
        assert_eq!(alive(thread), 1);
    });
    heap.collect();
    assert_eq!(probes.alive(), 0);
}

#[test]
fn update_may_use_any_number_of_other_handles() {
    let heap = Heap::new();
    let gather = |thread: &mut Thread| {
        let parts = Vec::from_iter((0..5000).map(|n| keep_list(thread, n)));
        let cx = thread.safepoint();
        let mut all = cx.keep(Vec::<List>::new());
        all.update(cx, |all| {
            all.extend(parts.into_iter().map(|part| part.into_inner(cx)))
        });
        thread.blocking(|| collect_and_overwrite(&heap));
        for (n, &list) in (0..).zip(all.borrow(thread.safepoint())) {
            assert_eq!(values(list), [n, n + 1]);
        }
    };
    while_collecting(&heap, || (0..10).for_each(|_| heap.attach(gather)));
}

#[test]
fn thread_waits_for_a_pool_that_collects() {
    let heap = Heap::new();
    heap.attach(|thread| {
        let kept = keep_list(thread, 1);
        thread.blocking(|| {
            (0..4)
                .into_par_iter()
                .for_each(|_| collect_and_overwrite(&heap))
        });
        assert_list(thread, &kept, 1);
    });
    assert!(heap.stats().cycles > 0);
}

#[test]
fn callback_from_c_gets_back_in() {
    static HEAP: std::sync::LazyLock<Heap> = std::sync::LazyLock::new(Heap::new);

    unsafe extern "C" fn compare(left: *const c_void, right: *const c_void) -> c_int {
        HEAP.attach(|thread| {
            thread.blocking(|| collect_and_overwrite(&HEAP));
            let cx = thread.safepoint();
            // SAFETY: the test sorts handles of this type.
            let first = |kept: *const c_void| unsafe { &*kept.cast::<Kept<List>>() }.get(cx);
            values(first(left)).cmp(&values(first(right))) as c_int
        })
    }

    HEAP.attach(|thread| {
        let mut kept = [30, 10, 20].map(|first| keep_list(thread, first));
        let (start, size) = (kept.as_mut_ptr().cast(), size_of_val(&kept[0]));
        // SAFETY: it is an array of three, whose elements may be moved.
        thread.blocking(|| unsafe { libc::qsort(start, 3, size, Some(compare)) });
        for (kept, first) in kept.iter().zip([10, 20, 30]) {
            assert_list(thread, kept, first);
        }
    });
}

// The sanitizers do not follow a change of stack.
#[cfg(not(any(gc_asan, gc_tsan)))]
#[test]
fn suspended_coroutines_keep_their_handles_and_end_in_any_order() {
    let heap = Heap::new();
    let start = |first| {
        let heap = heap.clone();
        corosensei::Coroutine::<(), (), ()>::new(move |yielder, ()| {
            heap.attach(|thread| {
                let kept = keep_list(thread, first);
                thread.blocking(|| yielder.suspend(()));
                assert_list(thread, &kept, first);
            });
        })
    };
    let mut coroutines = [10, 20, 30].map(start);
    for index in [0, 1, 2, 1, 0, 2] {
        coroutines[index].resume(());
        collect_and_overwrite(&heap);
    }
    assert!(coroutines.iter().all(|coroutine| coroutine.done()));
}

#[test]
fn attach_inside_a_scope_leaves_that_scopes_pointers_alone() {
    let heap = Heap::new();
    while_collecting(&heap, || {
        heap.enter(|cx| {
            let outer = push(cx, 7, None);
            heap.attach(|thread| {
                drop(recurse(thread, 15));
                thread.blocking(std::thread::yield_now);
            });
            assert_eq!(values(Some(outer)), [7]);
        });
    });
}

#[test]
fn second_heap_is_reached_by_enter_or_inside_blocking() {
    let (first, second) = (Heap::new(), Heap::new());
    first.attach(|thread| {
        let kept = keep_list(thread, 1);
        assert_eq!(second.enter(|cx| *cx.alloc(5)), 5);
        thread.blocking(|| second.attach(|other| drop(recurse(other, 16))));
        assert_list(thread, &kept, 1);
    });
}

#[test]
#[should_panic(expected = "attached to another heap")]
fn second_heap_cannot_be_attached_after_a_safepoint() {
    Heap::new().attach(|thread| {
        thread.safepoint();
        Heap::new().attach(|_| ());
    });
}

#[test]
#[should_panic(expected = "attached to another heap")]
fn two_heaps_cannot_both_lend_a_mutator() {
    Heap::new().attach(|first| {
        Heap::new().attach(|second| _ = [first.safepoint(), second.safepoint()]);
    });
}

#[test]
#[should_panic(expected = "belongs to another heap")]
fn handle_refuses_another_heap() {
    Heap::new().attach(|thread| {
        let kept = keep_list(thread, 1);
        Heap::new().enter(|cx| values(kept.get(cx)));
    });
}

#[test]
#[should_panic(expected = "outside `Heap::attach`")]
fn handle_cannot_be_made_in_a_plain_scope() {
    let heap = Heap::new();
    heap.attach(|thread| drop(keep_list(thread, 1)));
    heap.enter(|cx| drop(cx.keep(1u8)));
}

#[test]
fn handle_that_outlives_attach_is_a_panic_and_does_not_dangle() {
    let (heap, mut escaped) = (Heap::new(), None);
    let escape = || heap.attach(|thread| escaped = Some(keep_list(thread, 1)));
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(escape)).unwrap_err();
    assert!(panic.downcast_ref::<&str>().unwrap().contains("outlived"));
    collect_and_overwrite(&heap);
    heap.attach(|thread| assert_list(thread, escaped.as_ref().unwrap(), 1));
    drop(heap);
    drop(escaped);
}

#[test]
fn panic_drops_the_handles_and_leaves_the_heap() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let fail = |thread: &mut Thread| {
        let cx = thread.safepoint();
        let mut kept = cx.keep(vec![probes.make(cx)]);
        kept.update(cx, |_| std::panic::resume_unwind(Box::new(())));
    };
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| heap.attach(fail)));
    assert!(outcome.is_err());
    heap.collect();
    assert_eq!(probes.alive(), 0);
}
