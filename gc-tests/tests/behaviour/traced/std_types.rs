//! `Trace` for std's types, and the wrapper for foreign ones.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ops::{Bound, ControlFlow};
use std::sync::{Arc, Mutex};

use gc_core::{GcCell, Heap, Trace, Untraced};

use crate::probes::{Probe, assert_traced};

#[test]
fn sequences_trace_every_element() {
    assert_traced!(|p| [p(), p(), p()]);
    assert_traced!(|p| vec![p(), p()]);
    assert_traced!(|p| LinkedList::from([p(), p()]));
    assert_traced!(|p| BinaryHeap::from([p(), p()]));
    assert_traced!(|p| (p(), 1u8, p(), "text", p()));
}

#[test]
fn charges_that_add_up_to_more_than_a_word_saturate() {
    let heap = super::support::manual_heap();
    let _root = heap.enter(|cx| cx.root(cx.alloc(vec![cx.charge(usize::MAX); 1 << 24])));
    assert_eq!(heap.census().charged_bytes(), u64::MAX);
}

#[test]
fn wrapped_deque_traces_both_halves() {
    assert_traced!(|p| {
        let mut deque = VecDeque::from([p()]);
        deque.push_front(p());
        assert!(!deque.as_slices().1.is_empty());
        deque
    });
}

#[test]
fn maps_trace_keys_and_values() {
    assert_traced!(|p| HashMap::from([(p(), p()), (p(), p())]));
    assert_traced!(|p| HashMap::from([(1u8, p())]));
    assert_traced!(|p| BTreeMap::from([(p(), p()), (p(), p())]));
    assert_traced!(|p| BTreeMap::from([(p(), 1u8)]));
    assert_traced!(|p| HashSet::from([p(), p()]));
    assert_traced!(|p| BTreeSet::from([p(), p()]));
}

#[test]
fn enums_trace_each_variant() {
    assert_traced!(|p| [Some(p()), None]);
    assert_traced!(|p| [Ok(p()), Err(p())]);
    assert_traced!(|p| [ControlFlow::Break(p()), ControlFlow::Continue(p())]);
    assert_traced!(|p| [Bound::Included(p()), Bound::Excluded(p())]);
}

#[test]
fn ranges_and_wrappers_trace_their_ends() {
    assert_traced!(|p| (p()..p(), p()..=p(), p().., ..p(), ..=p()));
    assert_traced!(|p| Reverse(p()));
}

#[test]
fn owning_pointers_trace_their_targets() {
    assert_traced!(|p| Box::new(p()));
    assert_traced!(|p| vec![p(), p()].into_boxed_slice());
    assert_traced!(|p| Arc::<[_]>::from([p(), p()]));
}

#[test]
fn arc_seen_twice_is_traced_after_one_owner_dies() {
    assert_traced!(|cx, p| {
        let shared = Arc::new(p());
        cx.alloc(shared.clone());
        (shared.clone(), shared)
    });
}

#[test]
fn containers_have_pointers_only_if_their_contents_do() {
    assert!(!<Vec<Option<(u8, String)>>>::has_pointers());
    assert!(!<HashMap<String, [f64; 4]>>::has_pointers());
    assert!(!<[Probe; 0]>::has_pointers());
    assert!(<Vec<Option<(u8, Probe)>>>::has_pointers());
    assert!(<HashMap<String, [Probe; 4]>>::has_pointers());
}

#[test]
fn option_of_a_primitive_is_aligned_to_its_size_in_a_cell() {
    assert_eq!(align_of::<GcCell<Option<u8>>>(), 2);
    assert_eq!(align_of::<GcCell<Option<u32>>>(), 8);
    assert_eq!(align_of::<GcCell<Option<f64>>>(), 16);
    assert_eq!(align_of::<GcCell<Option<char>>>(), 4);
    assert_eq!(align_of::<GcCell<f64>>(), 8);
}

#[test]
fn foreign_value_is_usable_when_wrapped_and_dropped_with_its_object() {
    struct Foreign(Mutex<Arc<()>>);

    let (heap, token) = (Heap::new(), Arc::new(()));
    let value = Untraced(Foreign(Mutex::new(token.clone())));
    let root = heap.enter(|cx| cx.root(cx.alloc(value)));
    heap.collect();
    heap.enter(|cx| assert!(Arc::ptr_eq(&root.get(cx).0.0.lock().unwrap(), &token)));
    drop(root);
    heap.collect();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn pinned_box_is_traced() {
    assert_traced!(|probe| Box::pin(probe()));
}
