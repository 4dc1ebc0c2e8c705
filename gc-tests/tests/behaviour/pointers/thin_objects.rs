//! The objects behind one-word slices and strings.

use std::collections::HashSet;

use gc_core::{GcSlice, GcStr, Heap, StrObject, WeakKeyMap, WeakSet};

#[test]
fn weak_pointer_gives_back_the_slice_until_it_dies() {
    let heap = Heap::new();
    let (root, weak) = heap.enter(|cx| {
        let row = cx.alloc_with_header(cx.alloc(1u32), [cx.alloc(2u32), cx.alloc(3)]);
        (cx.root(row.object()), cx.weak_root(row.object()))
    });
    heap.collect();
    assert_eq!(heap.stats().freed_objects, 0);
    heap.enter(|cx| {
        let row = GcSlice::from_object(weak.upgrade(cx).unwrap());
        assert_eq!([**row.header(), *row[0], *row[1]], [1, 2, 3]);
    });
    drop(root);
    heap.collect();
    heap.enter(|cx| assert!(weak.upgrade(cx).is_none()));
}

#[test]
fn objects_serve_in_weak_containers() {
    let heap = Heap::new();
    let held = heap.enter(|cx| {
        let (set, map) = (WeakSet::<StrObject>::new(), WeakKeyMap::new());
        let [kept, lost] = ["kept", "lost"].map(|text| {
            let text = GcStr::from_object(set.get_or_insert(cx, cx.alloc_thin_str(text).object()));
            let key = cx.alloc_with_header(text, [0u8]);
            map.insert(cx, key.object(), cx.alloc(7u8));
            key
        });
        assert_eq!(*lost.header(), "lost");
        cx.stash((cx.alloc(set), cx.alloc(map), kept))
    });
    heap.collect();
    heap.enter(|cx| {
        let (set, map, kept) = held.get(cx);
        let found = GcStr::from_object(set.get(cx, "kept").unwrap());
        assert!(found.ptr_eq(*kept.header()) && set.get(cx, "lost").is_none());
        assert_eq!(map.iter(cx).count(), 1);
    });
}

#[test]
fn slices_go_by_header_and_then_items() {
    Heap::new().enter(|cx| {
        let rows = [(1u8, [9u8]), (1, [9]), (2, [0]), (2, [1])]
            .map(|(header, items)| cx.alloc_with_header(header, items));
        assert!(rows[0] == rows[1] && rows[1] < rows[2] && rows[2] < rows[3]);
        assert_eq!(HashSet::from(rows).len(), 3);
    });
}
