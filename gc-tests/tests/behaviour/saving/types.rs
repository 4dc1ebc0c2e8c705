//! Each pointer, cell and container keeps its contents and its sharing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::RandomState;
use std::num::NonZero;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use gc_core::{
    Ephemeron, Gc, GcCell, GcMap, GcMutex, GcOnce, GcVec, Heap, Identity, StrObject, Untraced,
    WeakKeyMap, WeakSet, WeakValueMap,
};

use super::{round_trip, through_formats};

macro_rules! assert_kept {
    ($($value:expr),* $(,)?) => {
        $(round_trip!(|cx| $value, |_, loaded| assert_eq!(*loaded, $value));)*
    };
}

#[test]
fn values_with_no_pointers_are_kept() {
    assert_kept!(
        (u128::MAX, -1i8, 0.5f64, 'é', true, (), String::from("text")),
        (
            NonZero::<u8>::MIN,
            Duration::from_millis(1500),
            2..5u8,
            [7u8; 40]
        ),
        (
            Ok::<u8, u8>(1),
            Err::<u8, u8>(2),
            Box::new(3u8),
            Untraced(4u8)
        ),
        (
            VecDeque::from([1u8, 2]),
            LinkedList::from([3u8, 4]),
            Box::<[u8]>::from([5])
        ),
        (BTreeSet::from([1u8, 2]), HashSet::from([3u8, 4])),
        (
            BTreeMap::from([((1u8, 2u8), 3u8)]),
            HashMap::from([(4u8, 5u8)])
        ),
    );
    round_trip!(|cx| AtomicU32::new(9), |_, count| assert_eq!(
        count.load(Relaxed),
        9
    ));
}

#[test]
fn other_crates_containers_are_kept() {
    assert_kept!(
        (bytes::Bytes::from("ab"), bytes::BytesMut::from("cd")),
        smallvec::SmallVec::<[u8; 2]>::from_iter(0..5),
        hashbrown::HashMap::<u8, u8, RandomState>::from_iter([(1, 2)]),
        hashbrown::HashSet::<u8, RandomState>::from_iter([1, 2]),
        indexmap::IndexSet::from([2u8, 1]),
    );
    round_trip!(
        |cx| indexmap::IndexMap::from([3u8, 1, 2].map(|key| (key, cx.alloc(key)))),
        |_, map| assert!(map.values().map(|value| **value).eq([3, 1, 2]))
    );
}

#[test]
fn shared_objects_stay_shared_and_equal_ones_stay_apart() {
    macro_rules! check {
        (|$cx:ident| $make:expr, $address:expr) => {
            round_trip!(
                |$cx| {
                    let shared = $make;
                    [shared, shared, $make]
                },
                |$cx, &[first, second, other]| {
                    assert_eq!($address(first), $address(second));
                    assert_ne!($address(first), $address(other));
                    assert!(first == $make && other == $make);
                }
            )
        };
    }
    check!(|cx| cx.alloc(7u32), Gc::addr);
    check!(|cx| cx.alloc(()), Gc::addr);
    check!(|cx| cx.alloc_str("text"), Gc::addr);
    check!(|cx| cx.alloc_thin_str("text").to_gc(), Gc::addr);
    check!(|cx| cx.alloc_slice([1u8, 2]), Gc::addr);
    check!(|cx| cx.alloc_slice([0u8; 0]), Gc::addr);
    check!(|cx| cx.alloc_slice([cx.alloc(1u8)]), Gc::addr);
    check!(|cx| cx.alloc_thin_str("text"), gc_core::GcStr::addr);
    check!(
        |cx| cx.alloc_with_header(cx.alloc(1u8), [2u16, 3]),
        gc_core::GcSlice::addr
    );
}

#[test]
fn cells_and_containers_keep_their_contents() {
    round_trip!(
        |cx| {
            let shared = cx.alloc(7u32);
            let (full, holds_none) = (GcOnce::new(), GcOnce::<Option<u8>>::new());
            full.set(cx, shared).unwrap();
            holds_none.set(cx, None).unwrap();
            let map: GcMap<_, _> = GcMap::from_iter_in(cx, [(Identity(shared), shared)]);
            let vec = GcVec::from_iter_in(cx, [shared; 3000]);
            let (mutex, empty) = (GcMutex::new(cx, vec![shared]), GcOnce::<u8>::new());
            (
                GcCell::new(shared),
                full,
                holds_none,
                empty,
                map,
                vec,
                [mutex; 2],
            )
        },
        |cx, (cell, full, holds_none, empty, map, vec, [mutex, same])| {
            let is_shared = |other| Gc::ptr_eq(cell.get(), other);
            assert!(*cell.get() == 7 && is_shared(*full.get().unwrap()));
            assert_eq!((holds_none.get(), empty.get()), (Some(&None), None));
            assert!(is_shared(map.get(&Identity(cell.get())).unwrap()));
            assert!(vec.len() == 3000 && vec.iter().all(is_shared));
            assert!(mutex.ptr_eq(*same) && is_shared(mutex.lock(cx)[0]));
        }
    );
}

#[test]
fn weak_pointers_stay_weak() {
    round_trip!(
        |cx| {
            let (held, loose, value) = (cx.alloc(1u8), cx.alloc(2u8), cx.alloc_str("value"));
            let pairs = [held, loose].map(|key| Ephemeron::new(cx, key, value));
            (
                held,
                [held, loose].map(|target| cx.downgrade(target)),
                pairs,
            )
        },
        |cx, (held, [to_held, to_loose], [kept, lost])| {
            assert!(to_held.is(*held) && to_loose.is_dead());
            assert_eq!(&*kept.upgrade(cx).unwrap().1, "value");
            assert!(lost.upgrade(cx).is_none());
        }
    );
}

#[test]
fn dead_weak_pointers_load_dead() {
    let heap = Heap::new();
    let dead = heap.enter(|cx| {
        let pair = Ephemeron::new(cx, cx.alloc(1u8), cx.alloc_slice([2u8]));
        cx.stash((Some(cx.downgrade(cx.alloc_str("gone"))), Some(pair)))
    });
    heap.collect();
    for saved in through_formats(&heap.enter(|cx| cx.save(&dead.get(cx))).unwrap()) {
        let loaded = heap.enter(|cx| cx.stash(cx.load(saved).unwrap()));
        heap.collect();
        heap.enter(|cx| {
            let (weak, pair) = loaded.get(cx);
            assert!(weak.unwrap().is_dead() && weak.unwrap().upgrade(cx).is_none());
            assert!(pair.unwrap().upgrade(cx).is_none());
        });
    }
}

#[test]
fn weak_containers_keep_what_the_graph_holds() {
    round_trip!(
        |cx| {
            let strings = WeakSet::<StrObject>::new();
            let (by_name, notes) = (WeakValueMap::<u8, StrObject>::new(), WeakKeyMap::new());
            let texts = ["held", "loose"].map(|text| strings.intern(cx, text));
            for (number, text) in (0..).zip(texts) {
                by_name.insert(cx, number, text.object());
                notes.insert(cx, text.object(), cx.alloc(number));
            }
            (texts[0], strings, by_name, notes)
        },
        |cx, (held, strings, by_name, notes)| {
            assert!(strings.intern(cx, "held").ptr_eq(*held));
            assert!(Gc::ptr_eq(by_name.get(cx, &0).unwrap(), held.object()));
            assert_eq!(notes.get(cx, held.object()).as_deref(), Some(&0));
            let counts = [
                strings.iter(cx).count(),
                by_name.iter(cx).count(),
                notes.iter(cx).count(),
            ];
            assert_eq!(counts, [1; 3]);
        }
    );
}

#[test]
fn ordered_maps_and_packed_values_keep_their_order_and_their_cycles() {
    use gc_core::{GcBTreeMap, GcIndexMap, Pack, Packed, Save, Trace};

    #[derive(Clone, Copy, Trace, Pack, Save)]
    enum Value<'gc> {
        Float(f64),
        Table(Gc<'gc, Table<'gc>>),
    }
    #[derive(Trace, Save)]
    struct Table<'gc>(
        GcIndexMap<'gc, u8, Packed<Value<'gc>>>,
        GcBTreeMap<'gc, u8, u8>,
    );
    round_trip!(
        |cx| {
            let sorted = GcBTreeMap::from_iter_in(cx, [(2, 0), (1, 0)]);
            let table = cx.alloc(Table(GcIndexMap::new(), sorted));
            table.0.insert(cx, 9, Value::Table(table).into());
            table.0.insert(cx, 3, Value::Float(0.5).into());
            table
        },
        |_, &table| {
            let entries = Vec::from_iter(table.0.iter().map(|(&key, value)| (key, value.get())));
            assert!(
                matches!(entries[..], [(9, Value::Table(own)), (3, Value::Float(0.5))] if Gc::ptr_eq(own, table))
            );
            assert!(table.1.iter().map(|(&key, _)| key).eq([1, 2]));
        }
    );
}
