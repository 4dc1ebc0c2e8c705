//! What std's types own is counted, with no call by the user.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use gc_core::{Gc, GcCell, GcMap, GcMutex, Heap, Trace, Untraced};

use super::{CountsDrops, counter, manual};
use crate::bounds::until;
use crate::limits::load::{KIB, MIB, Window, threadless};

fn text(bytes: u64) -> String {
    "x".repeat(bytes as usize)
}

/// What the root's objects own. Every figure must agree on that, and let go of it with the root.
#[track_caller]
fn owned_by<R>(heap: &Heap, root: R) -> u64 {
    heap.collect();
    let (stats, census) = (heap.stats(), heap.census());
    assert_eq!(census.charged_bytes(), stats.owned_bytes);
    assert_eq!(stats.live_bytes, census.bytes() + stats.owned_bytes);
    assert_eq!(stats.heap_bytes, stats.live_bytes);
    drop(root);
    heap.collect();
    assert_eq!((heap.stats().owned_bytes, heap.stats().heap_bytes), (0, 0));
    stats.owned_bytes
}

#[track_caller]
pub(super) fn owned<T: for<'gc> Trace<'gc> + 'static>(value: T) -> u64 {
    let heap = manual();
    let root = heap.enter(|cx| {
        let object = cx.alloc(value);
        cx.root(gc_core::project!(cx.alloc((0u8, object)), .0))
    });
    owned_by(&heap, root)
}

#[test]
fn a_buffer_counts_for_its_capacity() {
    assert_eq!(owned(String::new()), 0);
    assert_eq!(owned(text(1)), 16);
    assert_eq!(owned(String::with_capacity(4096)), 4096);
    assert_eq!(owned(PathBuf::from(text(4096))), 4096);
    assert_eq!(owned(Vec::<u64>::with_capacity(512)), 4096);
    assert_eq!(owned(VecDeque::<u64>::with_capacity(512)), 4096);
    assert_eq!(owned(BinaryHeap::<u64>::with_capacity(512)), 4096);
    assert_eq!(owned(vec![(); 4096]), 0);
    assert_eq!(owned(Cow::<str>::Owned(text(4096))), 4096);
    assert_eq!(owned(Cow::Borrowed("static")), 0);
}

#[test]
fn an_owning_pointer_counts_for_its_target() {
    trait Shape: for<'gc> Trace<'gc> {}
    impl Shape for String {}
    assert_eq!(owned(Box::new([0u8; 4096])), 4096);
    assert_eq!(owned(text(4096).into_boxed_str()), 4096);
    assert_eq!(owned(Box::new(text(4096)) as Box<dyn Shape>), 32 + 4096);
    assert_eq!(owned(Arc::<str>::from(text(4096))), 16 + 4096);
    assert_eq!(owned(Arc::new(text(4096))), 48 + 4096);
}

#[test]
fn a_shared_arc_is_not_counted_for_each_owner() {
    let shared = || Arc::<str>::from(text(4096));
    assert_eq!(owned(vec![shared(); 2]), 32 + 16 + 4096);
    assert_eq!(owned(vec![shared(); 100]), 1600);
}

#[test]
fn maps_and_lists_count_for_about_their_size() {
    let pairs = || (0..1000u64).map(|number| (number, number));
    for bytes in [
        owned(HashMap::<_, _>::from_iter(pairs())),
        owned(HashSet::<_>::from_iter(pairs())),
        owned(BTreeMap::from_iter(pairs())),
        owned(BTreeSet::from_iter(pairs())),
        owned(LinkedList::from_iter(pairs())),
    ] {
        assert!((16_000..40_000).contains(&bytes), "{bytes}");
    }
    let texts = || (0..10).map(|extra| (text(MIB + extra), text(MIB)));
    assert_eq!(owned(HashMap::<_, _>::from_iter(texts())) / MIB, 20);
    assert_eq!(owned(BTreeMap::from_iter(texts())) / MIB, 20);
}

#[test]
fn owners_count_through_the_derive_at_any_depth() {
    #[derive(Trace)]
    enum Json {
        Null,
        Text(String),
        List(Vec<Json>),
        Pair { parts: Box<[Option<Json>; 2]> },
    }
    let list = Json::List(vec![Json::Text(text(MIB)), Json::Null]);
    let parts = Box::new([Some(list), Some(Json::Text(text(MIB)))]);
    assert_eq!(owned(Json::Null), 0);
    assert_eq!(owned((1u8, Json::Pair { parts })) / KIB, 2 * KIB);
    assert_eq!(owned(vec![vec![text(16); 2]; 2]), 48 + 2 * 48 + 4 * 16);
    assert_eq!(owned(Untraced(text(MIB))), 0);
}

#[test]
fn a_deep_list_of_boxes_is_measured_in_bounded_stack() {
    #[derive(Trace)]
    struct List(Option<Box<List>>);
    impl Drop for List {
        fn drop(&mut self) {
            while let Some(mut next) = self.0.take() {
                self.0 = next.0.take();
            }
        }
    }
    let list = (0..200_000).fold(List(None), |list, _| List(Some(Box::new(list))));
    assert_eq!(owned(list), 200_000 * 16);
}

#[test]
fn every_way_to_allocate_counts() {
    macro_rules! assert_owns_a_mib {
        (|$cx:ident| $object:expr) => {
            let heap = manual();
            let root = heap.enter(|$cx| $cx.root($cx.alloc($object)));
            assert_eq!(owned_by(&heap, root), MIB);
        };
    }
    assert_owns_a_mib!(|cx| cx.try_alloc(text(MIB)).unwrap());
    assert_owns_a_mib!(|cx| cx.alloc_with(|| text(MIB)));
    assert_owns_a_mib!(|cx| cx.try_alloc_with(|| text(MIB)).unwrap());
    assert_owns_a_mib!(|cx| cx.alloc_slice_fn(1024, |_| text(KIB)));
    assert_owns_a_mib!(|cx| cx.alloc_slice(vec![text(KIB); 1024]));
    assert_owns_a_mib!(|cx| cx.new_cyclic(|_| text(MIB)));
    assert_owns_a_mib!(|cx| GcMutex::new(cx, text(MIB)));
    assert_owns_a_mib!(|cx| {
        let map = GcMap::<String, u8>::new();
        map.insert(cx, text(MIB), 0);
        map
    });
}

#[test]
fn garbage_that_owns_strings_brings_cycles_forward() {
    #[derive(Trace)]
    struct Document(String);
    let heap = threadless().build();
    let ring =
        heap.enter(|cx| cx.root(cx.alloc_slice_fn(16, |_| GcCell::new(None::<Gc<'_, Document>>))));
    for turn in 0..16_000usize {
        let document = Document(String::with_capacity(16 << 10));
        heap.enter(|cx| ring.get(cx)[turn % 16].set(cx, Some(cx.alloc(document))));
        assert!(heap.stats().owned_bytes < 12 * MIB, "{:?}", heap.stats());
    }
}

#[test]
fn a_large_vec_spaces_cycles_out_as_a_slice_does() {
    let cycles_beside = |is_vec: bool| {
        let (heap, len) = (threadless().build(), 2usize << 20);
        let _roots = heap.enter(|cx| {
            let items = vec![Some(cx.alloc(0u8)); len];
            let slice = (!is_vec).then(|| cx.alloc_slice_copy(&items));
            cx.root(cx.alloc((slice, is_vec.then_some(items))))
        });
        heap.collect();
        let before = heap.stats().cycles;
        Window::new(&heap, 64 * KIB).churn(64 * MIB);
        heap.stats().cycles - before
    };
    let [slice, vec] = [false, true].map(cycles_beside);
    assert!(vec <= slice + 1, "{vec} cycles against {slice}");
}

#[test]
fn a_mutex_counts_as_it_grows_and_shrinks() {
    let heap = manual();
    let buffer = heap.enter(|cx| cx.stash(GcMutex::new(cx, Vec::<u8>::new())));
    for bytes in [KIB, 8 * MIB, MIB, 0, 64] {
        heap.enter(|cx| *buffer.get(cx).lock(cx) = Vec::with_capacity(bytes as usize));
        heap.collect();
        let stats = heap.stats();
        assert_eq!(stats.owned_bytes, bytes);
        assert!((bytes..bytes + KIB).contains(&stats.live_bytes), "{bytes}");
    }
    assert_eq!(owned_by(&heap, buffer), 64);
}

#[test]
fn a_mutex_of_many_owners_is_followed_as_it_grows_and_once_it_is_emptied() {
    let heap = manual();
    let lines = heap.enter(|cx| cx.stash(GcMutex::new(cx, Vec::<String>::new())));
    for _ in 0..4096 {
        heap.enter(|cx| lines.get(cx).lock(cx).push(text(KIB)));
    }
    heap.collect();
    let counted = heap.stats().owned_bytes;
    assert!((2 * MIB..5 * MIB).contains(&counted), "{counted}");

    heap.enter(|cx| *lines.get(cx).lock(cx) = Vec::new());
    assert_eq!(owned_by(&heap, lines), 0);
}

#[test]
fn a_mutex_that_is_filled_in_one_write_counts_at_once() {
    let heap = manual();
    let lines = heap.enter(|cx| cx.stash(GcMutex::new(cx, Vec::<String>::new())));
    heap.enter(|cx| *lines.get(cx).lock(cx) = vec![text(1000); 1024]);
    assert_eq!(owned_by(&heap, lines), 1024 * (1008 + 24));
}

#[test]
fn garbage_mutexes_that_grew_bring_cycles_forward() {
    let heap = threadless().build();
    for _ in 0..4000 {
        heap.enter(|cx| GcMutex::new(cx, String::new()).lock(cx).reserve(64 << 10));
        assert!(heap.stats().owned_bytes < 12 * MIB, "{:?}", heap.stats());
    }
}

#[test]
fn what_a_destructor_frees_stops_counting_before_the_rest_of_its_span() {
    let (heap, drops) = (manual(), counter!());
    heap.enter(|cx| (0..20).for_each(|_| _ = cx.alloc((CountsDrops(drops), text(KIB)))));
    heap.request_collection();
    for () in until(|| drops.get() == 20) {
        heap.step(Duration::ZERO);
        if drops.get() > 0 {
            assert_eq!(heap.stats().owned_bytes, (20 - drops.get() as u64) * KIB);
        }
    }
}

#[test]
fn a_charge_is_resized() {
    let heap = manual();
    let charge = heap.enter(|cx| cx.stash(GcMutex::new(cx, cx.charge(0))));
    for mib in [8, 32, 2, 0] {
        heap.enter(|cx| charge.get(cx).lock(cx).resize(cx, mib << 20));
        heap.collect();
        assert_eq!(heap.stats().live_bytes / MIB, mib as u64);
    }
}
