//! An object of any size is scanned in bounded steps, and a shared one once.

use std::collections::{BTreeMap, HashMap, LinkedList, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use gc_core::{Gc, Heap, Mutator, Root, Trace, project};

use super::{Counter, CountsDrops, CountsTraces, counter, manual, most_in_a_step};
use crate::bounds::{step_to_the_end, until};

const WIDE: usize = 40_000;
/// The `verify` feature marks a second time, in one step.
const IS_VERIFIED: bool = cfg!(feature = "verify");

type Item<'gc> = CountsTraces<Gc<'gc, CountsDrops>>;

/// Roots a value of a type that has no `Rootable`.
fn hold<'gc>(cx: &Mutator<'gc>, value: impl Trace<'gc> + 'gc) -> Root<u8> {
    cx.root(project!(cx.alloc((0u8, value)), .0))
}

/// Steps into the marking of a cycle that will go on for many more steps.
fn begin_marking(heap: &Heap, traces: Counter) -> Root<u8> {
    let ballast = heap.enter(|cx| {
        hold(
            cx,
            Vec::from_iter((0..WIDE).map(|_| CountsTraces(traces, 0u8))),
        )
    });
    heap.request_collection();
    let before = traces.get();
    until(|| traces.get() > before).for_each(|()| _ = heap.step_once(1));
    ballast
}

/// Checks the value of `$holder`, which `$items` gives `WIDE` pointers to.
macro_rules! assert_scanned_in_pieces {
    (|$cx:ident, $items:ident| $holder:expr) => {
        for is_born_black in [false, true] {
            let (heap, traces, drops) = (manual(), counter!(), counter!());
            let dropped = drops.get();
            // Only the holder will keep them, and until it is made they are white.
            let targets = heap.enter(|cx| {
                let make = |_| cx.root(cx.alloc(CountsDrops(drops)));
                Vec::from_iter((0..WIDE).map(make))
            });
            let _ballast = is_born_black.then(|| begin_marking(&heap, traces));
            let root = heap.enter(|$cx| {
                let $items = (targets.into_iter()).map(|root| CountsTraces(traces, root.get($cx)));
                hold($cx, $holder)
            });
            step_to_the_end(&heap, 64);
            let most = most_in_a_step(&heap, || traces.get());
            assert!(IS_VERIFIED || most <= WIDE / 16, "{most} in one step");
            assert_eq!(drops.get(), dropped, "a pointer was not traced");
            drop(root);
            heap.collect();
            assert_eq!(drops.get(), dropped + WIDE);
        }
    };
}

fn rows<'gc>(mut items: impl Iterator<Item = Item<'gc>>, width: usize) -> Vec<Vec<Item<'gc>>> {
    Vec::from_iter((0..WIDE / width).map(|_| items.by_ref().take(width).collect()))
}

#[test]
fn wide_sequences_are_scanned_in_pieces() {
    assert_scanned_in_pieces!(|cx, items| Vec::from_iter(items));
    assert_scanned_in_pieces!(|cx, items| VecDeque::from_iter(items));
    assert_scanned_in_pieces!(|cx, items| LinkedList::from_iter(items));
    assert_scanned_in_pieces!(|cx, items| Box::<[_]>::from_iter(items));
    assert_scanned_in_pieces!(|cx, items| cx.alloc_slice(items));
}

#[test]
fn wide_maps_are_scanned_in_pieces() {
    assert_scanned_in_pieces!(|cx, items| HashMap::<_, _>::from_iter(items.enumerate()));
    assert_scanned_in_pieces!(|cx, items| BTreeMap::from_iter(items.enumerate()));
}

#[test]
fn other_crates_containers_are_scanned_in_pieces() {
    type Indexed<K, V> = indexmap::IndexMap<K, V>;
    type Hashed<K, V> = hashbrown::HashMap<K, V, std::hash::RandomState>;
    assert_scanned_in_pieces!(|cx, items| Indexed::from_iter(items.enumerate()));
    assert_scanned_in_pieces!(|cx, items| Hashed::from_iter(items.enumerate()));
    assert_scanned_in_pieces!(|cx, items| smallvec::SmallVec::<[_; 4]>::from_iter(items));
}

#[test]
fn nested_collections_are_scanned_in_pieces() {
    assert_scanned_in_pieces!(|cx, items| rows(items, 2));
    assert_scanned_in_pieces!(|cx, items| rows(items, 200));
    assert_scanned_in_pieces!(|cx, items| cx.alloc_slice(rows(items, WIDE / 2)));
    assert_scanned_in_pieces!(|cx, items| Vec::from_iter(items.map(Box::new)));
}

#[test]
fn wide_arrays_are_scanned_in_pieces() {
    assert_scanned_in_pieces!(|cx, items| {
        let array = |row| cx.alloc(<[_; WIDE / 10]>::try_from(row).ok().unwrap());
        Vec::from_iter(rows(items, WIDE / 10).into_iter().map(array))
    });
}

#[test]
fn shared_arcs_are_scanned_in_pieces() {
    assert_scanned_in_pieces!(|cx, items| vec![Arc::new(Vec::from_iter(items)); 3]);
    assert_scanned_in_pieces!(|cx, items| {
        let shared = rows(items, 20).into_iter().map(Arc::new);
        Vec::from_iter(shared.map(|row| [cx.alloc(row.clone()), cx.alloc(row)]))
    });
}

#[test]
fn a_deep_list_of_boxes_is_scanned_in_pieces() {
    #[derive(Trace)]
    struct Link<'gc>(Item<'gc>, Option<Box<Link<'gc>>>);
    // Lists that are short enough for their drop to recurse.
    assert_scanned_in_pieces!(|cx, items| {
        let link = |rest, item| Some(Box::new(Link(item, rest)));
        let list = |row: Vec<_>| row.into_iter().fold(None, link);
        Vec::from_iter(rows(items, WIDE / 10).into_iter().map(list))
    });
}

#[test]
fn an_arc_with_many_owners_is_traced_once_a_cycle() {
    let (heap, traces) = (manual(), counter!());
    let _owners = heap.enter(|cx| {
        let table = Arc::new(Vec::from_iter(
            (0..100).map(|n| CountsTraces(traces, cx.alloc(n))),
        ));
        let objects = Vec::from_iter((0..2000).map(|_| cx.alloc(table.clone())));
        hold(cx, (objects, vec![table; 2000]))
    });
    for _ in 0..3 {
        let before = traces.get();
        heap.collect();
        assert!(
            IS_VERIFIED || traces.get() - before == 100,
            "{}",
            traces.get() - before
        );
    }
}

#[test]
fn a_step_that_is_out_of_time_stops_between_destructors() {
    let (heap, drops) = (manual(), counter!());
    heap.enter(|cx| (0..5000).for_each(|_| _ = cx.alloc(CountsDrops(drops))));
    heap.request_collection();
    for () in until(|| drops.get() == 5000) {
        let before = drops.get();
        heap.step(Duration::ZERO);
        assert!(drops.get() - before <= 1);
    }
}
