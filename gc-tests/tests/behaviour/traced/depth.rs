//! Values nested far deeper than a stack, through each owner and each way that tracing is reached.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::sync::Arc;

use gc_core::{Gc, GcMutex, GcOnce, Heap, Mutator, Phase, Root, Rootable, Trace, Tracer};

use super::support::{Leaked, manual_heap, on_a_small_stack};
use crate::bounds::{step_to_the_end, until, until_cycles};
use crate::probes::{Probe, Probes, assert_traced};

const DEPTH: usize = 1_000_000;

#[derive(Trace)]
enum Chain<'gc> {
    End(Probe<'gc>),
    /// The second field keeps the recursion from being a tail call.
    Link(Box<Self>, Option<Probe<'gc>>),
}

/// A deep chain, which is dropped a link at a time.
struct Deep<'gc>(Option<Chain<'gc>>);

fn chain(end: Probe<'_>) -> Deep<'_> {
    let link = |inner, _| Chain::Link(Box::new(inner), None);
    Deep(Some((0..DEPTH).fold(Chain::End(end), link)))
}

impl Drop for Deep<'_> {
    fn drop(&mut self) {
        while let Some(Chain::Link(inner, _)) = self.0.take() {
            self.0 = Some(*inner);
        }
    }
}

// SAFETY: it reports the chain, and dropping it follows only boxes.
unsafe impl<'gc> Trace<'gc> for Deep<'gc> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

// SAFETY: only the brand changes.
unsafe impl Rootable for Deep<'_> {
    type Of<'a> = Deep<'a>;
}

/// The containers that keep their contents in place.
type Inline<T> = (u8, Option<Result<[T; 1], u8>>);

/// Checks the probes of a value that `wrap` nests `$depth` deep.
macro_rules! assert_deep_traced {
    ($depth:expr, |$cx:ident, $probe:ident| $end:expr, $wrap:expr) => {
        on_a_small_stack(|| {
            assert_traced!(|$cx, $probe| {
                Leaked::new((0..$depth).fold($end, |inner, _| $wrap(inner)))
            })
        })
    };
}

#[derive(Trace)]
enum Nest<'gc> {
    End(Probe<'gc>),
    Arc(Arc<Self>),
    Vec(Vec<Self>),
    Slice(Box<[Self]>),
    Deque(VecDeque<Self>),
    List(LinkedList<Self>),
    Ordered(BTreeMap<u8, Self>),
    Hashed(HashMap<u8, Self>),
    Once(Box<GcOnce<Self>>),
    Object(Box<dyn Trace<'gc> + 'gc>),
    Inline(Box<Inline<Self>>),
}

#[test]
fn each_owner_nests_to_any_depth() {
    type Wrap = for<'gc> fn(Nest<'gc>) -> Nest<'gc>;
    let owners: [Wrap; _] = [
        |inner| Nest::Arc(Arc::new(inner)),
        |inner| Nest::Vec(vec![inner]),
        |inner| Nest::Slice(Box::new([inner])),
        |inner| Nest::Deque([inner].into()),
        |inner| Nest::List([inner].into()),
        |inner| Nest::Ordered([(0, inner)].into()),
        |inner| Nest::Hashed([(0, inner)].into()),
        |inner| Nest::Object(Box::new(inner)),
        |inner| Nest::Inline(Box::new((0, Some(Ok([inner]))))),
    ];
    for wrap in owners {
        // These are leaked, and a map's node is large.
        assert_deep_traced!(DEPTH / 50, |_cx, p| Nest::End(p()), |inner| wrap(inner));
    }
    // Each `set` measures all that it is given, so this one is shallower.
    assert_deep_traced!(DEPTH / 250, |cx, p| Nest::End(p()), |inner| {
        let once = Box::new(GcOnce::new());
        once.get_or_init(cx, || inner);
        Nest::Once(once)
    });
}

#[test]
fn keys_nest_to_any_depth() {
    #[derive(Trace, PartialEq, Eq, PartialOrd, Ord)]
    enum Ordered<'gc> {
        End(Probe<'gc>),
        Set(BTreeSet<Self>),
        Map(BTreeMap<Self, u8>),
    }
    #[derive(Trace)]
    struct Heaped<'gc>(BinaryHeap<Self>, Option<Probe<'gc>>);
    #[derive(Trace)]
    struct Hashed<'gc>(HashSet<Self>, Option<Probe<'gc>>);

    // Each collection has one element, so all may be equal.
    macro_rules! all_equal {
        ($($name:ident),*) => {$(
            impl PartialEq for $name<'_> {
                fn eq(&self, _: &Self) -> bool {
                    true
                }
            }
            impl Eq for $name<'_> {}
        )*};
    }
    all_equal!(Heaped, Hashed);
    impl PartialOrd for Heaped<'_> {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    impl Ord for Heaped<'_> {
        fn cmp(&self, _: &Self) -> std::cmp::Ordering {
            std::cmp::Ordering::Equal
        }
    }
    impl std::hash::Hash for Hashed<'_> {
        fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
    }

    const KEYS: usize = DEPTH / 50;
    assert_deep_traced!(KEYS, |_cx, p| Ordered::End(p()), |inner| {
        Ordered::Set([inner].into())
    });
    assert_deep_traced!(KEYS, |_cx, p| Ordered::End(p()), |inner| {
        Ordered::Map([(inner, 0)].into())
    });
    assert_deep_traced!(KEYS, |_cx, p| Heaped([].into(), Some(p())), |inner| {
        Heaped([inner].into(), None)
    });
    assert_deep_traced!(KEYS, |_cx, p| Hashed([].into(), Some(p())), |inner| {
        Hashed([inner].into(), None)
    });
}

#[test]
fn pointers_at_every_level_are_traced() {
    assert_deep_traced!(1000, |_cx, p| Nest::End(p()), |inner| {
        let side = || Nest::Vec(vec![Nest::End(p())]);
        Nest::Vec(vec![side(), inner, side()])
    });
}

#[test]
fn deep_object_is_marked() {
    on_a_small_stack(|| assert_traced!(|p| chain(p())));
}

#[test]
fn deep_slice_item_and_header_are_marked() {
    on_a_small_stack(|| assert_traced!(|cx, p| cx.alloc_with_header(chain(p()), [chain(p())])));
}

#[test]
fn deep_object_is_marked_by_a_worker() {
    let (heap, probes) = (Heap::builder().workers(1).build(), Probes::default());
    let root = heap.enter(|cx| cx.root(cx.alloc(chain(probes.make(cx)))));
    let before = heap.stats().cycles;
    heap.request_collection();
    for () in until_cycles(&heap, before + 1) {
        std::thread::yield_now();
    }
    probes.assert_held_by(&heap, root);
}

#[test]
fn deep_object_is_marked_by_assists() {
    on_a_small_stack(|| {
        let heap = Heap::builder().min_heap(16 << 10).workers(0).build();
        let probes = Probes::default();
        let root = heap.enter(|cx| cx.root(cx.alloc(chain(probes.make(cx)))));
        // Garbage that was never rooted would be rewound, and start no cycle.
        let garbage = || heap.enter(|cx| drop(cx.root(cx.alloc([0u64; 64]))));
        let mut attempts = (0..1_000_000).map(|_| garbage());
        assert!(attempts.any(|()| heap.stats().cycles >= 2));
        probes.assert_held_by(&heap, root);
    });
}

#[test]
fn census_sees_the_bottom_of_a_deep_object() {
    on_a_small_stack(|| {
        let (heap, probes) = (manual_heap(), Probes::default());
        let _root = heap.enter(|cx| cx.root(cx.alloc(chain(probes.make(cx)))));
        assert_eq!(heap.census().objects(), 2);
    });
}

/// While a cycle marks, hands `keep` a white probe that nothing else holds, and checks that it lives.
fn assert_kept_while_marking<R>(
    keep: impl for<'gc> Fn(&Mutator<'gc>, Gc<'gc, Places<'gc>>, Probe<'gc>) -> R + Sync,
) {
    on_a_small_stack(|| {
        let (heap, probes) = (manual_heap(), Probes::default());
        let places: Root<Places<'static>> = heap.enter(|cx| {
            cx.root(cx.alloc(Places {
                mutex: GcMutex::new(cx, None),
                once: GcOnce::new(),
            }))
        });
        let source = heap.enter(|cx| cx.stash(GcMutex::new(cx, Some(probes.make(cx)))));
        heap.request_collection();
        for () in until(|| heap.phase() == Phase::Mark) {
            heap.step_once(1);
        }
        let kept = heap.enter(|cx| {
            let probe = source.get(cx).lock(cx).take().unwrap();
            keep(cx, places.get(cx), probe)
        });
        step_to_the_end(&heap, usize::MAX);
        probes.assert_held_by(&heap, (places, kept));
    });
}

#[derive(Trace)]
struct Places<'gc> {
    mutex: GcMutex<'gc, Option<Deep<'gc>>>,
    once: GcOnce<Deep<'gc>>,
}

#[test]
fn deep_newborn_is_shaded() {
    assert_kept_while_marking(|cx, _, probe| cx.root(cx.alloc(chain(probe))));
}

#[test]
fn deep_value_is_shaded_on_its_way_into_a_once() {
    assert_kept_while_marking(|cx, places, probe| {
        places.once.get_or_init(cx, || chain(probe));
    });
}

#[test]
fn deep_contents_of_a_mutex_are_retraced() {
    assert_kept_while_marking(|cx, places, probe| *places.mutex.lock(cx) = Some(chain(probe)));
}

/// Reports its pointer from the bottom of a chain that lasts only as long as its `trace`.
#[derive(Clone, Copy)]
struct Temporary<'gc>(Probe<'gc>);

// SAFETY: the chain reports the one pointer.
unsafe impl<'gc> Trace<'gc> for Temporary<'gc> {
    fn trace(&self, tracer: &mut Tracer) {
        chain(self.0).trace(tracer);
    }
}

// SAFETY: only the brand changes.
unsafe impl Rootable for Temporary<'_> {
    type Of<'a> = Temporary<'a>;
}

#[test]
fn deep_temporary_is_finished_before_its_hand_written_impl_returns() {
    // The boxes around it have a frame open, which must not take the temporary's.
    assert_deep_traced!(
        100,
        |_cx, p| Nest::Object(Box::new(Temporary(p()))),
        |inner| { Nest::Object(Box::new(inner)) }
    );
}

#[test]
fn deep_temporary_is_stashed() {
    on_a_small_stack(|| {
        let (heap, probes) = (manual_heap(), Probes::default());
        let stash = heap.enter(|cx| cx.stash(Temporary(probes.make(cx))));
        probes.assert_held_by(&heap, stash);
    });
}
