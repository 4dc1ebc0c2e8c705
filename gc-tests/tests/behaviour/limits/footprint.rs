//! What heaps cost the process, as the system counts it.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use gc_core::{GcAny, Heap, Mutator, Root};

use super::child::{isolated, isolated_after};
use super::load::{KIB, MIB, Window, eventually, threadless};
use super::procfs::{resident, thread_count};

fn spike_then(heap: &Heap, mut wait: impl FnMut()) {
    let mut survivor = Window::new(heap, MIB);
    let before = resident();
    let spike = Window::new(heap, 128 * MIB);
    assert!(resident() > before + 100 * MIB);
    drop(spike);
    heap.collect();
    assert_eq!(heap.stats().goal_bytes, 4 * MIB);
    eventually(|| {
        wait();
        resident() < 8 * MIB
    });
    survivor.churn(8 * MIB);
}

#[test]
#[cfg_attr(feature = "verify", ignore = "the second mark takes memory of its own")]
fn memory_returns_to_the_system_after_a_spike() {
    isolated(|| spike_then(&Heap::new(), || ()));
}

#[test]
#[cfg_attr(feature = "verify", ignore = "the second mark takes memory of its own")]
fn step_returns_memory_when_there_is_no_thread_to() {
    isolated(|| {
        let heap = threadless().build();
        spike_then(&heap, || _ = heap.step(Duration::from_millis(1)));
    });
}

#[test]
fn an_empty_heap_costs_under_256_kib() {
    isolated(|| {
        let (before, threads) = (resident(), thread_count());
        let heaps = [(); 100].map(|()| Heap::new());
        heaps.iter().for_each(|heap| heap.enter(|_| ()));
        let each = (resident() - before) / 100;
        eprintln!("an empty heap: {} KiB", each / KIB);
        assert!(each < 256 * KIB);
        assert_eq!(thread_count(), threads);
    });
}

#[test]
fn a_thousand_heaps_work_in_8_gib_of_address_space() {
    // glibc sets aside 64 MiB for each arena, and allows eight for each core.
    isolated_after("ulimit -v 8388608; export MALLOC_ARENA_MAX=16", || {
        let (before, threads) = (resident(), thread_count());
        let heaps: Vec<_> = (0..1000).map(|_| Heap::new()).collect();
        let fill = |(number, heap): (usize, &Heap)| -> Root<String> {
            heap.enter(|cx| {
                cx.alloc(String::from("garbage with a destructor"));
                cx.root(cx.alloc(number.to_string()))
            })
        };
        let names: Vec<_> = heaps.iter().enumerate().map(fill).collect();
        heaps.iter().for_each(Heap::request_collection);
        eventually(|| heaps.iter().all(|heap| heap.stats().freed_objects == 1));
        for (number, name) in names.iter().enumerate() {
            assert_eq!(name.with(|_, name| name.parse()), Ok(number));
        }
        let each = (resident() - before) / 1000;
        eprintln!("a heap that has collected: {} KiB", each / KIB);
        assert!(each < 256 * KIB);
        drop(heaps);
        eventually(|| thread_count() == threads);
    });
}

fn one_each_of_200_types<'gc>(cx: &Mutator<'gc>) -> Vec<GcAny<'gc>> {
    macro_rules! row {
        ($($columns:literal)*) => {
            fn row<'gc, const ROW: usize>(cx: &Mutator<'gc>) -> Vec<GcAny<'gc>> {
                vec![$(cx.alloc_any(([0u8; ROW], [0u32; $columns]))),*]
            }
        };
    }
    row!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20);
    let rows = [
        row::<1>, row::<2>, row::<3>, row::<4>, row::<5>, row::<6>, row::<7>, row::<8>, row::<9>,
        row::<10>,
    ];
    rows.into_iter().flat_map(|row| row(cx)).collect()
}

/// A thread's stack is no cost of the heap's, so it is made resident before measuring.
#[inline(never)]
fn use_some_stack() {
    std::hint::black_box(&mut [1u8; 96 << 10]);
}

#[test]
fn many_types_on_many_threads_do_not_take_a_span_each() {
    isolated(|| {
        let heap = Heap::new();
        let stage = Barrier::new(65);
        let (at_first, later) = thread::scope(|threads| {
            for _ in 0..64 {
                threads.spawn(|| {
                    use_some_stack();
                    stage.wait();
                    stage.wait();
                    let _objects: Root<[GcAny<'static>]> =
                        heap.enter(|cx| cx.root(cx.alloc_slice(one_each_of_200_types(cx))));
                    stage.wait();
                    stage.wait();
                });
            }
            stage.wait();
            let before = resident();
            stage.wait();
            stage.wait();
            let at_first = resident() - before;
            heap.collect();
            heap.collect();
            let later = resident() - before;
            stage.wait();
            (at_first, later)
        });
        eprintln!(
            "200 types on 64 threads: {} KiB, then {} KiB",
            at_first / KIB,
            later / KIB
        );
        assert!(heap.stats().allocated_objects >= 200 * 64);
        assert!(at_first < 64 * MIB && later < 64 * MIB / 10);
    });
}
