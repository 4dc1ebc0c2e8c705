//! Work that must not grow with a container, counted in bytes and steps rather than in time.

use gc_core::{Gc, GcMap, GcVec, Heap, WeakKeyMap};

use super::manual_heap;

/// Runs one cycle in steps of about 100 pointers, and counts them.
pub fn steps_of_a_cycle(heap: &Heap) -> usize {
    heap.request_collection();
    std::iter::from_fn(|| heap.step_once(100).then_some(())).count()
}

/// The most that any hundred of `count` additions allocate.
pub fn largest_growth(heap: &Heap, count: u32, add: impl Fn(u32)) -> u64 {
    let growths = (0..count).step_by(100).map(|first| {
        let before = heap.stats().allocated_bytes;
        (first..first + 100).for_each(&add);
        heap.stats().allocated_bytes.saturating_sub(before)
    });
    growths.max().unwrap()
}

#[test]
fn a_large_vector_grows_and_is_marked_in_small_pieces() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::<Gc<u32>>::new())));
    let growth = largest_growth(&heap, 600_000, |n| {
        heap.enter(|cx| root.get(cx).push(cx, cx.alloc(n)));
    });
    assert!(growth < 512 << 10, "{growth} bytes at once");
    assert!(steps_of_a_cycle(&heap) > 600_000 / 2000);
    heap.enter(|cx| assert!(root.get(cx).iter().map(|n| *n).eq(0..600_000)));
}

/// Past 163,000 entries the directory has a second level.
#[test]
fn a_large_map_grows_and_is_marked_in_small_pieces() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcMap::<u32, Gc<u32>>::new())));
    let growth = largest_growth(&heap, 400_000, |n| {
        heap.enter(|cx| assert!(root.get(cx).insert(cx, n, cx.alloc(n)).is_none()));
    });
    assert!(growth < 512 << 10, "{growth} bytes at once");
    assert!(steps_of_a_cycle(&heap) > 400_000 / 2000);
    heap.enter(|cx| {
        let map = root.get(cx);
        assert!((0..400_000).all(|n| *map.get(&n).unwrap() == n));
        assert_eq!(map.iter().count(), 400_000);
    });
}

/// Marks a chain in which each value is the next entry's key, and returns the steps that it took.
/// Its links are laid against the map's own order, or along it.
fn steps_for_chain(length: u32, against: bool) -> usize {
    let heap = manual_heap();
    let (root, head) = heap.enter(|cx| {
        let map = WeakKeyMap::<u32, u32>::new();
        for key in (0..length).map(|n| cx.alloc(n)) {
            map.insert(cx, key, key);
        }
        let mut keys: Vec<_> = map.iter(cx).map(|(key, _)| key).collect();
        if against {
            keys.reverse();
        }
        for pair in keys.windows(2) {
            map.insert(cx, pair[0], pair[1]);
        }
        (cx.root(cx.alloc(map)), cx.root(keys[0]))
    });
    let live = || heap.enter(|cx| root.get(cx).iter(cx).count());
    let steps = steps_of_a_cycle(&heap);
    assert_eq!(live(), length as usize);
    drop(head);
    heap.collect();
    assert_eq!(live(), 0);
    steps
}

#[test]
fn a_chain_of_weak_keys_takes_linear_work_in_either_order() {
    for against in [true, false] {
        let (short, long) = (
            steps_for_chain(10_000, against),
            steps_for_chain(100_000, against),
        );
        assert!(
            short > 100 && long < short * 15,
            "{short} steps, then {long}"
        );
    }
}
