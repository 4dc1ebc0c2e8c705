//! `Heap::census` on a heap at rest.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use gc_core::{
    Charge, Ephemeron, Gc, GcBTreeMap, GcIndexMap, GcMap, GcMutex, GcVec, Heap, Phase, Rootable,
    Trace, Tracer, project,
};

use super::{NODE_BYTES, Node, list, quiet_heap, rooted_list};

fn count<T: ?Sized>(heap: &Heap) -> u64 {
    let census = heap.census();
    assert!(census.gaps.is_empty(), "{census}");
    census.of::<T>().map_or(0, |row| row.objects)
}

#[test]
fn empty_heap_has_no_rows() {
    assert_eq!(Heap::new().census().types, []);
}

#[test]
fn types_are_listed_largest_first_with_no_garbage() {
    let heap = quiet_heap();
    let _kept = heap.enter(|cx| {
        list(cx, 500);
        cx.stash((cx.alloc(1u32), list(cx, 100), cx.alloc([0u8; 4096])))
    });
    let table = heap.census().to_string();
    let rows: Vec<_> = table
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let nodes = format!("100 1600 0 {}", std::any::type_name::<Node>());
    assert_eq!(
        rows,
        [
            "objects bytes charged type",
            "1 4096 0 [u8; 4096]",
            &nodes,
            "1 4 0 u32",
            "102 5700 0 total"
        ]
    );
}

#[test]
fn object_is_counted_once_however_it_is_reached() {
    let heap = quiet_heap();
    let _kept = heap.enter(|cx| {
        let ring = list(cx, 2);
        ring.next.get().unwrap().next.set(cx, Some(ring));
        cx.stash((ring, ring, project!(ring, .next)))
    });
    assert_eq!(count::<Node>(&heap), 2);
}

#[test]
fn totals_are_what_a_cycle_finds_alive() {
    #[derive(Trace)]
    struct Buffer<'gc>(Charge<'gc>);

    let heap = quiet_heap();
    let _kept = heap.enter(|cx| {
        let long = cx.alloc_slice_fn(10_000, |index| cx.alloc_str(&"x".repeat(index % 70)));
        let buffers = [1_000, 234].map(|bytes| cx.alloc(Buffer(cx.charge(bytes))));
        cx.stash((long, GcMutex::new(cx, vec![list(cx, 10)]), buffers))
    });
    heap.collect();
    let census = heap.census();
    assert_eq!(census.of::<str>().unwrap().objects, 10_000);
    assert_eq!(census.of::<Buffer>().unwrap().charged_bytes, 1_234);
    assert_eq!(
        census.bytes() + census.charged_bytes(),
        heap.stats().live_bytes
    );
}

#[test]
fn container_and_all_its_parts_share_a_row_under_the_name_that_users_know() {
    let heap = quiet_heap();
    let (_kept, last) = heap.enter(|cx| {
        let (vec, map) = (cx.alloc(GcVec::new()), cx.alloc(GcMap::new()));
        for key in 0..20_000u32 {
            vec.push(cx, Some(key));
            map.insert(cx, key, 0.5f64);
        }
        let (inline, last) = (GcVec::new(), cx.alloc(0u8));
        inline.push(cx, last);
        (cx.stash((vec, map, cx.alloc(Some(inline)))), Gc::addr(last))
    });
    heap.collect();
    let census = heap.census();
    let mut names: Vec<_> = census.types.iter().map(|row| row.name).collect();
    names.sort_unstable();
    let inline = format!("GcVec<{}>", std::any::type_name::<Gc<u8>>());
    let holder = std::any::type_name::<Option<GcVec<Gc<u8>>>>();
    let vec = "GcVec<core::option::Option<u32>>";
    assert_eq!(names, ["GcMap<u32, f64>", vec, &inline, holder, "u8"]);
    assert_eq!(census.of::<GcMap<u32, f64>>(), Some(&census.types[0]));
    assert_eq!(census.of::<GcVec<Option<u32>>>(), Some(&census.types[1]));
    assert_eq!(census.bytes(), heap.stats().live_bytes);
    assert_eq!(heap.why_alive(last).unwrap().steps[1].type_name, inline);
}

#[test]
fn ordered_maps_have_a_row_each_though_their_entries_are_of_one_kind() {
    let heap = quiet_heap();
    let _kept = heap.enter(|cx| {
        let (tree, table) = (cx.alloc(GcBTreeMap::new()), cx.alloc(GcIndexMap::new()));
        for key in 0..2_000u32 {
            tree.insert(cx, key, 0u8);
            table.insert(cx, key, 0u16);
        }
        cx.stash((tree, table))
    });
    let mut names: Vec<_> = heap.census().types.iter().map(|row| row.name).collect();
    names.sort_unstable();
    assert_eq!(names, ["GcBTreeMap<u32, u8>", "GcIndexMap<u32, u16>"]);
}

#[test]
fn heap_at_rest_is_read_once_and_so_is_an_arc_however_many_own_it() {
    static TRACES: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    // SAFETY: it holds no pointer.
    unsafe impl Trace<'_> for Counted {
        fn trace(&self, _: &mut Tracer) {
            TRACES.fetch_add(1, Relaxed);
        }
    }
    // SAFETY: it has no brand.
    unsafe impl Rootable for Counted {
        type Of<'a> = Self;
    }

    let heap = quiet_heap();
    let _kept = heap.enter(|cx| {
        // More than a tracer remembers by itself.
        let shared = [(); 10].map(|()| Arc::new((Counted, vec![list(cx, 2)], cx.charge(100))));
        cx.stash(cx.alloc_slice_fn(1000, |index| cx.alloc(shared[index % 10].clone())))
    });
    TRACES.store(0, Relaxed);
    let census = heap.census();
    assert_eq!(census.of::<Node>().unwrap().objects, 20);
    assert!(heap.why_alive(0).is_err());
    assert_eq!(TRACES.load(Relaxed), 2 * 10);
    heap.collect();
    assert_eq!(
        census.bytes() + census.charged_bytes(),
        heap.stats().live_bytes
    );
}

#[test]
fn long_list_needs_no_stack() {
    let heap = quiet_heap();
    let _kept = rooted_list(&heap, 500_000);
    assert_eq!(heap.census().bytes(), 500_000 * NODE_BYTES);
}

#[test]
fn weak_pointer_holds_nothing_and_is_not_revived() {
    let heap = quiet_heap();
    let weak = heap.enter(|cx| cx.weak_root(list(cx, 3)));
    assert_eq!(count::<Node>(&heap), 0);
    heap.collect();
    heap.enter(|cx| assert!(weak.upgrade(cx).is_none()));
}

#[test]
fn chain_of_ephemerons_counts_only_while_its_first_key_does() {
    for reversed in [false, true] {
        let heap = quiet_heap();
        let (first_key, _pairs) = heap.enter(|cx| {
            let keys: Vec<_> = (0..1_000u64).map(|key| cx.alloc(key)).collect();
            let mut pairs: Vec<_> = keys
                .windows(2)
                .map(|two| Ephemeron::new(cx, two[0], two[1]))
                .collect();
            if reversed {
                pairs.reverse();
            }
            (cx.root(keys[0]), cx.root(cx.alloc(pairs)))
        });
        assert_eq!(count::<u64>(&heap), 1_000);
        drop(first_key);
        assert_eq!(count::<u64>(&heap), 0);
    }
}

#[test]
fn count_is_the_same_at_every_step_of_a_cycle_and_its_sweep() {
    for steps in 0.. {
        let heap = quiet_heap();
        let _kept = heap.enter(|cx| {
            let key = cx.alloc(0u8);
            let pairs = [key, cx.alloc(1)].map(|key| Ephemeron::new(cx, key, list(cx, 20)));
            cx.stash((key, pairs, GcMutex::new(cx, list(cx, 5))))
        });
        heap.request_collection();
        let unfinished = (0..steps).all(|_| heap.step_once(4));
        assert_eq!(count::<Node>(&heap), 25, "after {steps} steps");
        heap.collect();
        assert_eq!(count::<Node>(&heap), 25, "after {steps} steps and a cycle");
        if !unfinished {
            assert!(steps > 10 && heap.phase() == Phase::Off);
            break;
        }
    }
}

#[test]
fn mutex_that_the_caller_holds_is_reported_as_a_gap() {
    let heap = quiet_heap();
    let mutex = heap.enter(|cx| cx.stash(GcMutex::new(cx, list(cx, 7))));
    let census = heap.enter(|cx| {
        let _guard = mutex.get(cx).lock(cx);
        heap.census()
    });
    assert_eq!((census.gaps.locked_mutexes, census.of::<Node>()), (1, None));
    assert!(
        census
            .to_string()
            .ends_with("incomplete: 1 GcMutex stayed locked")
    );
    assert_eq!(count::<Node>(&heap), 7);
}

#[test]
fn trace_that_panics_leaves_the_collector_running() {
    struct Faulty(Arc<AtomicBool>);
    // SAFETY: it holds no pointer.
    unsafe impl Trace<'_> for Faulty {
        fn trace(&self, _: &mut Tracer) {
            assert!(!self.0.load(Relaxed), "a faulty trace");
        }
    }
    // SAFETY: it has no brand.
    unsafe impl Rootable for Faulty {
        type Of<'a> = Self;
    }

    let (heap, armed) = (quiet_heap(), Arc::new(AtomicBool::new(true)));
    let _kept = heap.enter(|cx| cx.stash(GcMutex::new(cx, Faulty(armed.clone()))));
    assert!(catch_unwind(|| heap.census()).is_err());
    armed.store(false, Relaxed);
    heap.collect();
    let census = heap.census();
    assert_eq!((census.objects(), census.gaps.is_empty()), (1, true));
}
