//! A vector on one thread.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gc_core::{Gc, GcVec, Heap, Trace};

use super::manual_heap;
use crate::probes::{Probes, assert_traced};

#[test]
fn elements_are_traced_in_every_segment() {
    assert_traced!(|cx, probe| GcVec::from_iter_in(cx, (0..5000).map(|_| probe())));
}

#[test]
fn removed_elements_are_freed() {
    let (heap, probes) = (manual_heap(), Probes::default());
    let root = heap.enter(|cx| {
        let all = (0..5000).map(|_| probes.make(cx));
        cx.root(cx.alloc(GcVec::from_iter_in(cx, all)))
    });
    macro_rules! leaves {
        ($left:expr, $method:ident($($argument:expr),*)) => {
            heap.enter(|cx| {
                root.get(cx).$method(cx, $($argument),*);
            });
            heap.collect();
            assert_eq!(probes.alive(), $left, stringify!($method));
        };
    }
    leaves!(4999, pop());
    leaves!(4998, swap_remove(7));
    leaves!(4997, remove(7));
    leaves!(3000, truncate(3000));
    leaves!(1024, split_off(1024));
    leaves!(10, edit(|items| items.truncate(10)));
    leaves!(0, clear());
}

#[test]
fn popping_everything_gives_the_segments_back() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::from_iter_in(cx, 0..600_000u32))));
    heap.collect();
    let full = heap.stats().live_bytes;
    heap.enter(|cx| {
        let vec = root.get(cx);
        assert!(std::iter::from_fn(|| vec.pop(cx)).eq((0..600_000).rev()));
    });
    heap.collect();
    assert!(heap.stats().live_bytes < full / 100);
}

#[test]
fn a_stack_that_hovers_at_a_segments_edge_allocates_nothing() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::from_iter_in(cx, 0..1025u32))));
    heap.collect();
    let before = heap.stats().allocated_objects;
    heap.enter(|cx| {
        let vec = root.get(cx);
        for _ in 0..100 {
            vec.extend(cx, [vec.pop(cx), vec.pop(cx)].into_iter().flatten());
        }
    });
    heap.collect();
    assert_eq!(heap.stats().allocated_objects, before);
}

#[test]
fn an_iterator_ends_at_the_starting_length_or_where_the_vector_now_does() {
    Heap::new().enter(|cx| {
        let vec = GcVec::from_iter_in(cx, 0..100u32);
        for item in &vec {
            vec.push(cx, item);
        }
        assert_eq!(vec.len(), 200);
        let mut items = vec.iter();
        assert_eq!((items.next(), items.next_back()), (Some(0), Some(99)));
        vec.truncate(cx, 3);
        assert_eq!(items.by_ref().collect::<Vec<_>>(), [1, 2]);
        vec.resize(cx, 200, 0);
        assert_eq!(items.next(), None);
    });
}

#[test]
fn an_iterator_never_reads_a_segment_that_the_vector_has_let_go() {
    Heap::new().enter(|cx| {
        let vec = GcVec::from_iter_in(cx, 0..100u32);
        let mut items = vec.iter_from(70);
        assert_eq!(items.next(), Some(70));
        vec.clear(cx);
        assert_eq!(items.clone().next(), None);
        vec.resize(cx, 73, 5);
        assert_eq!(items.collect::<Vec<_>>(), [5, 5]);
    });
}

#[test]
fn an_update_is_not_lost_in_a_segment_that_the_vector_has_let_go() {
    Heap::new().enter(|cx| {
        for regrown in [0, 100] {
            let (vec, mut first) = (GcVec::from_iter_in(cx, 0..100u32), true);
            let old = vec.update(cx, 70, |old| {
                if std::mem::take(&mut first) {
                    vec.split_off(cx, 0);
                    vec.resize(cx, regrown, 5);
                }
                old + 1
            });
            assert_eq!(old, (regrown > 70).then_some(5));
            assert_eq!(vec.get(70), old.map(|old| old + 1));
        }
    });
}

#[test]
#[should_panic(expected = "would not fit in the address space")]
fn resizing_to_an_impossible_length_panics_at_once() {
    let heap = Heap::builder().hard_limit(4 << 20).build();
    heap.enter(|cx| GcVec::new().resize(cx, usize::MAX, 0u32));
}

#[test]
#[should_panic(expected = "index 3 is out of bounds for a GcVec of length 3")]
fn setting_past_the_end_panics() {
    Heap::new().enter(|cx| GcVec::from_iter_in(cx, 0..3u32).set(cx, 3, 0));
}

#[test]
fn an_edit_that_writes_to_its_own_vector_panics_and_changes_nothing() {
    Heap::new().enter(|cx| {
        let vec = GcVec::from_iter_in(cx, 0..3u32);
        let panic = catch_unwind(AssertUnwindSafe(|| {
            vec.edit(cx, |items| {
                items.clear();
                cx.heap().enter(|_| vec.push(cx, 9))
            })
        }));
        let message = *panic.unwrap_err().downcast::<&str>().unwrap();
        assert!(message.contains("inside its own `edit`"), "{message}");
        vec.push(cx, 3);
        assert_eq!(vec.to_vec(cx), [0, 1, 2, 3]);
    });
}

#[test]
fn an_update_or_an_extension_may_use_its_own_vector() {
    Heap::new().enter(|cx| {
        let vec = GcVec::from_iter_in(cx, [5usize]);
        vec.update(cx, 0, |old| old + vec.push(cx, 7));
        vec.extend(cx, &vec);
        assert_eq!(vec.to_vec(cx), [6, 7, 6, 7]);
    });
}

#[test]
fn elements_of_any_size_fit() {
    Heap::new().enter(|cx| {
        let units = GcVec::from_iter_in(cx, [(); 2000]);
        assert_eq!((units.iter().count(), units.get(2000)), (2000, None));
        let wide = GcVec::from_iter_in(cx, (0..2000u64).map(|n| (n, n, n, n as u8)));
        wide.update(cx, 1500, |(a, b, c, d)| (a + 1, b, c, d));
        assert_eq!(wide.get(1500), Some((1501, 1500, 1500, 220)));
    });
}

#[test]
fn running_out_of_memory_leaves_the_vector_whole() {
    let heap = Heap::builder().hard_limit(4 << 20).workers(0).build();
    heap.enter(|cx| {
        let vec = GcVec::new();
        let pushed = (0..1u64 << 20).take_while(|&n| vec.try_push(cx, n).is_ok());
        let count = pushed.count() as u64;
        assert!((1000..1 << 20).contains(&count));
        assert!(catch_unwind(AssertUnwindSafe(|| vec.insert(cx, 0, 9))).is_err());
        assert!(vec.iter().eq(0..count));
    });
}

#[test]
fn debug_survives_a_vector_that_holds_itself() {
    #[derive(Clone, Copy, Debug, Trace)]
    struct List<'gc>(Gc<'gc, GcVec<'gc, List<'gc>>>);

    let heap = Heap::new();
    let root = heap.enter(|cx| {
        let list = cx.alloc(GcVec::default());
        list.push(cx, List(list));
        cx.root(list)
    });
    let shown = heap.enter(|cx| format!("{:?}", root.get(cx)));
    assert!(shown.starts_with("[List(<cycle to 0x"), "{shown}");
}
