//! The `try_` forms at a hard limit: each fails whole, and works again once there is room.

use std::sync::Arc;

use gc_core::{
    AllocError, Ephemeron, Gc, GcCell, GcMap, GcVec, Heap, Late, Mutator, Root, StrObject, Trace,
    Weak, WeakKeyMap, WeakSet, WeakValueMap, project,
};

const LIMIT: u64 = 2 << 20;
/// More than any container can hold in the room that it is given.
const NUMBERS: usize = 100_000;

fn limited_heap() -> Heap {
    Heap::builder().hard_limit(LIMIT).workers(0).build()
}

/// Fills the heap with small objects, which leave no page over, until the roots are dropped.
fn ballast(heap: &Heap) -> Vec<Root<[u8; 256]>> {
    let another = || {
        heap.try_enter(|cx| Ok(cx.root(cx.try_alloc([0u8; 256])?)))
            .ok()
    };
    std::iter::from_fn(another).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, AllocError>) {
    assert_eq!(result.err().and_then(|error| error.limit()), Some(LIMIT));
}

#[test]
fn refused_values_are_dropped_once() {
    let (heap, count) = (limited_heap(), Arc::new(7u8));
    let ballast = ballast(&heap);
    heap.enter(|cx| {
        assert_refused(cx.try_alloc_any(count.clone()));
        assert_refused(cx.try_alloc_with(|| count.clone()));
        assert_refused(cx.try_alloc_with(|| 7u8));
        assert_refused(cx.try_new_cyclic(|_| Ok(count.clone())));
    });
    assert_eq!(Arc::strong_count(&count), 1);
    drop(ballast);
    heap.collect();
    heap.enter(|cx| {
        let any = cx.try_alloc_any(7u8).unwrap();
        assert_eq!(any.downcast::<u8>().as_deref(), Some(&7));
        assert_eq!(**cx.try_alloc_with(|| count.clone()).unwrap(), 7);
        assert_eq!(*cx.try_alloc_with(|| 7u8).unwrap(), 7);
    });
    heap.collect();
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn cyclic_value_whose_builder_is_refused_is_never_built() {
    #[derive(Trace)]
    struct Ring<'gc>(Late<'gc, Ring<'gc>>, Gc<'gc, [u8]>);

    limited_heap().enter(|cx| {
        let escaped = cx.alloc(GcCell::new(None));
        let build = |len| {
            cx.try_new_cyclic(|late| {
                escaped.set(cx, Some(late));
                Ok(Ring(late, cx.try_alloc_slice_fn(len, |_| 0)?))
            })
        };
        assert_refused(build(LIMIT as usize));
        assert!(Late::try_gc(escaped.get().unwrap()).is_none());
        let ring = build(3).unwrap();
        assert!(Gc::ptr_eq(Late::gc(ring.0), ring) && ring.1.len() == 3);
    });
}

#[test]
fn refused_weak_pointers_leave_their_target_as_it_was() {
    let heap = limited_heap();
    let target = heap.enter(|cx| cx.root(cx.alloc(7u32)));
    let ballast = ballast(&heap);
    target.with(|cx, target| {
        assert_refused(cx.try_downgrade(target));
        assert_refused(cx.try_weak_root(target));
        assert_refused(Ephemeron::try_new(cx, target, target));
    });
    drop(ballast);
    heap.collect();
    let weak = target.with(|cx, target| {
        assert!(Weak::is(cx.try_downgrade(target).unwrap(), target));
        let pair = Ephemeron::try_new(cx, target, cx.alloc(8u32)).unwrap();
        assert_eq!(
            pair.upgrade(cx).map(|(key, value)| (*key, *value)),
            Some((7, 8))
        );
        cx.try_weak_root(target).unwrap()
    });
    drop(target);
    heap.collect();
    heap.enter(|cx| assert!(weak.upgrade(cx).is_none()));
}

/// One of each container. A test adds to one of them, each number under itself.
#[derive(Default, Trace)]
struct All<'gc> {
    vec: GcVec<'gc, u32>,
    map: GcMap<'gc, u32, u32>,
    set: WeakSet<'gc, u32>,
    by_value: WeakValueMap<'gc, u32, u32>,
    by_key: WeakKeyMap<'gc, u32, u32>,
}

impl<'gc> All<'gc> {
    #[track_caller]
    fn assert_holds(&self, cx: &Mutator<'gc>, count: usize) {
        let lens = [
            self.map.len(),
            self.set.len(),
            self.by_value.len(),
            self.by_key.len(),
        ];
        assert_eq!(self.vec.len() + lens.iter().sum::<usize>(), count);
        let mut pairs: Vec<_> = (0..).zip(&self.vec).collect();
        pairs.extend(self.map.iter().map(|(key, value)| (*key, value)));
        pairs.extend(self.set.iter(cx).map(|member| (*member, *member)));
        pairs.extend(self.by_value.iter(cx).map(|(key, value)| (*key, *value)));
        pairs.extend(self.by_key.iter(cx).map(|(key, value)| (*key, *value)));
        pairs.sort();
        assert!(pairs.into_iter().eq((0..count as u32).map(|n| (n, n))));
    }
}

type Add = for<'gc> fn(&Mutator<'gc>, &All<'gc>, Gc<'gc, u32>) -> Result<(), AllocError>;

/// Adds numbers until one is refused. The room varies, so that different allocations are the one.
fn assert_fails_whole(add: Add) {
    for room in 0..12 {
        let heap = limited_heap();
        let numbers = heap.enter(|cx| cx.root(cx.alloc_slice_fn(NUMBERS, |n| n as u32)));
        let all = heap.enter(|cx| cx.root(cx.alloc(All::default())));
        let mut ballast = ballast(&heap);
        ballast.truncate(ballast.len() - room * 64);
        heap.collect();
        let add = |n: usize| all.with(|cx, all| add(cx, &all, project!(numbers.get(cx), [n])));

        let refused = |n| Some((n, add(n).err()?));
        let (count, error) = (0..NUMBERS).find_map(refused).expect("the room is small");
        assert_eq!(error.limit(), Some(LIMIT));
        assert!(count > 0 || room < 11, "some fit in the largest room");
        all.with(|cx, all| all.assert_holds(cx, count));

        drop(ballast);
        heap.collect();
        add(count).unwrap();
        all.with(|cx, all| all.assert_holds(cx, count + 1));
    }
}

#[test]
fn vector_is_unchanged_by_a_refusal() {
    assert_fails_whole(|cx, all, n| all.vec.try_push(cx, *n).map(drop));
    assert_fails_whole(|cx, all, n| all.vec.try_insert(cx, *n as usize, *n));
    assert_fails_whole(|cx, all, n| all.vec.try_resize(cx, *n as usize + 1, *n));
    assert_fails_whole(|cx, all, n| all.vec.try_extend_from_slice(cx, &[*n]).map(drop));
    assert_fails_whole(|cx, all, n| all.vec.try_extend(cx, [*n]));
}

#[test]
fn refused_change_to_many_elements_moves_none() {
    let heap = limited_heap();
    // Eight fill the first segment.
    let vec = heap.enter(|cx| cx.root(cx.alloc(GcVec::try_from_iter_in(cx, 0..8u32).unwrap())));
    let many = vec![9; LIMIT as usize];
    vec.with(|cx, vec| {
        assert_refused(vec.try_edit(cx, |items| items.clone_from(&many)));
        assert_refused(vec.try_extend_from_slice(cx, &many));
        assert_refused(vec.try_resize(cx, many.len(), 9));
        let error = vec.try_resize(cx, usize::MAX, 9).unwrap_err();
        assert_eq!((error.requested(), error.limit()), (usize::MAX, None));
        assert_eq!(vec.to_vec(cx), [0, 1, 2, 3, 4, 5, 6, 7]);
    });
    heap.collect();
    vec.with(|cx, vec| {
        while vec.try_push(cx, vec.len() as u32).is_ok() {}
        let len = vec.len() as u32;
        assert_refused(vec.try_insert(cx, 0, 9));
        assert!(len > 8 && vec.iter().eq(0..len));
        assert_eq!(vec.try_edit(cx, Vec::pop), Ok(Some(len - 1)));
    });
}

#[test]
fn refused_extension_keeps_a_prefix() {
    limited_heap().enter(|cx| {
        let vec = GcVec::new();
        assert_refused(vec.try_extend(cx, 0u32..));
        assert!(!vec.is_empty() && vec.iter().eq(0..vec.len() as u32));
        assert_refused(GcVec::try_from_iter_in(cx, 0u32..));
    });
    limited_heap().enter(|cx| {
        let entries = || (0u32..).map(|n| (n, n));
        let map: GcMap<_, _> = GcMap::try_from_iter_in(cx, entries().take(3)).unwrap();
        assert_refused(map.try_extend(cx, entries()));
        assert!(map.len() > 3 && (0..map.len() as u32).all(|n| map.get(&n) == Some(n)));
        assert_refused(GcMap::<_, _>::try_from_iter_in(cx, entries()));
    });
}

#[test]
fn map_is_unchanged_by_a_refusal() {
    assert_fails_whole(|cx, all, n| all.map.try_insert(cx, *n, *n).map(drop));
    assert_fails_whole(|cx, all, n| all.map.try_update(cx, *n, |_| Some(*n)).map(drop));
    assert_fails_whole(|cx, all, n| all.map.try_get_or_insert(cx, *n, *n).map(drop));
    assert_fails_whole(|cx, all, n| all.map.try_get_or_insert_with(cx, *n, || Ok(*n)).map(drop));
}

#[test]
fn weak_set_is_unchanged_by_a_refusal() {
    assert_fails_whole(|cx, all, n| all.set.try_get_or_insert(cx, n).map(drop));
    assert_fails_whole(|cx, all, n| all.set.try_get_or_insert_with(cx, &*n, || Ok(n)).map(drop));
}

#[test]
fn weak_value_map_is_unchanged_by_a_refusal() {
    assert_fails_whole(|cx, all, n| all.by_value.try_insert(cx, *n, n).map(drop));
    assert_fails_whole(|cx, all, n| all.by_value.try_get_or_insert(cx, *n, n).map(drop));
    assert_fails_whole(|cx, all, n| {
        all.by_value
            .try_get_or_insert_with(cx, &*n, || Ok(n))
            .map(drop)
    });
}

#[test]
fn weak_key_map_is_unchanged_by_a_refusal() {
    assert_fails_whole(|cx, all, n| all.by_key.try_insert(cx, n, n).map(drop));
    assert_fails_whole(|cx, all, n| all.by_key.try_get_or_insert_with(cx, n, || Ok(n)).map(drop));
}

#[test]
fn refusal_in_a_maker_is_passed_on_and_adds_nothing() {
    limited_heap().enter(|cx| {
        let (all, key) = (All::default(), cx.alloc(0u32));
        let too_large = || cx.try_alloc_slice_fn(LIMIT as usize, |_| 0u32);
        let make = || Ok(project!(too_large()?, [0]));
        assert_refused(
            all.map
                .try_get_or_insert_with(cx, 0, || Ok(too_large()?[0])),
        );
        assert_refused(all.set.try_get_or_insert_with(cx, &0, make));
        assert_refused(all.by_value.try_get_or_insert_with(cx, &0, make));
        assert_refused(all.by_key.try_get_or_insert_with(cx, key, make));
        all.assert_holds(cx, 0);
    });
}

#[test]
fn interning_at_the_limit_still_finds_the_strings_that_it_has() {
    limited_heap().enter(|cx| {
        let strings = WeakSet::<StrObject>::new();
        let intern = |n: usize| strings.try_intern(cx, &n.to_string());
        let made: Vec<_> = (0..).map_while(|n| intern(n).ok()).collect();
        assert!(!made.is_empty() && strings.len() == made.len());
        assert!(strings.get(cx, &*made.len().to_string()).is_none());
        for (n, text) in made.into_iter().enumerate() {
            assert!(text == *n.to_string() && intern(n).unwrap().ptr_eq(text));
        }
    });
}
