//! Objects that are handed back as they die.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use gc_core::{Ephemeron, Finalizers, Gc, GcCell, GcMutex, Heap, Mutator, Trace, Tracer, Weak};

use crate::bounds::until_cycles;
use crate::probes::{Probe, Probes};

type Link<'gc> = Option<Gc<'gc, Node<'gc>>>;

#[derive(Trace)]
struct Node<'gc> {
    number: usize,
    next: GcCell<Link<'gc>>,
    probe: Probe<'gc>,
}

fn list<'gc>(cx: &Mutator<'gc>, probes: &Probes, len: usize) -> Gc<'gc, Node<'gc>> {
    let link = |next, number| {
        let (next, probe) = (GcCell::new(next), probes.make(cx));
        Some(cx.alloc(Node {
            number,
            next,
            probe,
        }))
    };
    (0..len).rev().fold(None, link).unwrap()
}

fn nodes<'gc>(first: Gc<'gc, Node<'gc>>) -> impl Iterator<Item = Gc<'gc, Node<'gc>>> {
    std::iter::successors(Some(first), |node| node.next.get())
}

#[test]
fn ring_arrives_at_once_and_then_dies_for_good() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let dead = heap.enter(|cx| {
        let (dead, first) = (Finalizers::new(cx), list(cx, &probes, 1000));
        nodes(first).for_each(|node| dead.watch(cx, node));
        nodes(first).last().unwrap().next.set(cx, Some(first));
        cx.stash(dead)
    });
    // The queue keeps them until they are taken.
    heap.collect();
    heap.collect();
    assert_eq!(probes.alive(), 1000);
    heap.enter(|cx| {
        let mut numbers = Vec::from_iter(std::iter::from_fn(|| dead.get(cx).pop(cx)).map(|node| {
            assert_eq!(node.next.get().unwrap().number, (node.number + 1) % 1000);
            node.number
        }));
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(0..1000));
    });
    heap.collect();
    assert_eq!(
        (probes.alive(), heap.enter(|cx| dead.get(cx).len())),
        (0, 0)
    );
}

#[test]
fn object_may_be_kept_and_watched_again() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let (dead, mut root) = heap.enter(|cx| {
        let (dead, first) = (Finalizers::new(cx), list(cx, &probes, 100_000));
        dead.watch(cx, first);
        (cx.stash(dead), cx.root(first))
    });
    for _ in 0..2 {
        heap.collect();
        assert!(heap.enter(|cx| dead.get(cx).is_empty()));
        drop(root);
        heap.collect();
        root = heap.enter(|cx| {
            let first = dead.get(cx).pop(cx).unwrap();
            assert_eq!(nodes(first).count(), 100_000);
            dead.get(cx).watch(cx, first);
            cx.root(first)
        });
    }
    assert_eq!(probes.alive(), 100_000);
}

#[test]
fn weak_pointers_to_it_are_cleared_and_its_own_still_work() {
    #[derive(Trace)]
    struct Holder<'gc> {
        to_live: Weak<'gc, u32>,
        to_dead: Weak<'gc, u32>,
        pair: Ephemeron<'gc, u32, str>,
        locked: GcMutex<'gc, Vec<Gc<'gc, str>>>,
    }
    let (heap, is_cleaned) = (Heap::new(), Arc::new(AtomicBool::new(false)));
    let (dead, live, weak) = heap.enter(|cx| {
        let (dead, live) = (Finalizers::new(cx), cx.alloc(1u32));
        let holder = cx.alloc(Holder {
            to_live: cx.downgrade(live),
            to_dead: cx.downgrade(cx.alloc(2)),
            pair: Ephemeron::new(cx, live, cx.alloc_str("value")),
            locked: GcMutex::new(cx, vec![cx.alloc_str("locked")]),
        });
        dead.watch(cx, holder);
        let is_cleaned = is_cleaned.clone();
        cx.add_cleanup(holder, move || is_cleaned.store(true, SeqCst));
        (cx.stash(dead), cx.root(live), cx.weak_root(holder))
    });
    heap.collect();
    let holder = heap.enter(|cx| {
        assert!(weak.upgrade(cx).is_none());
        let holder = dead.get(cx).pop(cx).unwrap();
        (0..1000).for_each(|_| _ = cx.alloc_str("reused"));
        assert_eq!(holder.to_live.upgrade(cx).as_deref(), Some(&1));
        assert!(holder.to_dead.upgrade(cx).is_none());
        assert_eq!(&*holder.pair.upgrade(cx).unwrap().1, "value");
        assert_eq!(&*holder.locked.lock(cx)[0], "locked");
        cx.root(holder)
    });
    drop(live);
    heap.collect();
    assert!(holder.with(|cx, holder| holder.to_live.upgrade(cx).is_none()));
    assert!(!is_cleaned.load(SeqCst));
    drop(holder);
    heap.collect();
    assert!(is_cleaned.load(SeqCst));
}

#[test]
fn dead_queue_keeps_nothing_even_if_its_objects_point_to_it() {
    #[derive(Trace)]
    struct Interpreter<'gc>(Finalizers<'gc, Interpreter<'gc>>, Probe<'gc>);
    let (heap, probes) = (Heap::new(), Probes::default());
    heap.enter(|cx| {
        let interpreter = cx.alloc(Interpreter(Finalizers::new(cx), probes.make(cx)));
        interpreter.0.watch(cx, interpreter);
    });
    heap.collect();
    assert_eq!(probes.alive(), 0);
}

#[test]
fn revived_queue_still_gets_its_objects() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let outer = heap.enter(|cx| {
        let (outer, inner) = (Finalizers::new(cx), Finalizers::new(cx));
        inner.watch(cx, list(cx, &probes, 3));
        outer.watch(cx, cx.alloc(inner));
        cx.stash(outer)
    });
    heap.collect();
    heap.collect();
    heap.enter(|cx| {
        let inner = outer.get(cx).pop(cx).unwrap();
        assert_eq!(nodes(inner.pop(cx).unwrap()).count(), 3);
    });
    assert_eq!(probes.alive(), 3);
}

#[test]
fn trace_that_panics_in_a_dead_object_frees_nothing_that_it_holds() {
    struct Fragile<'gc>(Probe<'gc>, AtomicBool);
    // SAFETY: it reports its pointer, or else panics.
    unsafe impl<'gc> Trace<'gc> for Fragile<'gc> {
        fn trace(&self, tracer: &mut Tracer) {
            assert!(!self.1.swap(false, SeqCst), "as the test intends");
            self.0.trace(tracer);
        }
    }
    let (heap, probes) = (Heap::new(), Probes::default());
    let dead = heap.enter(|cx| {
        let dead = Finalizers::new(cx);
        let fragile = cx.alloc(Fragile(probes.make(cx), true.into()));
        dead.watch(cx, gc_core::project!(fragile, .1));
        cx.stash(dead)
    });
    heap.collect();
    assert_eq!(
        (probes.alive(), heap.enter(|cx| dead.get(cx).len())),
        (1, 1)
    );
}

#[test]
fn steady_stream_of_finalized_objects_keeps_the_heap_level() {
    let heap = Heap::builder().workers(0).build();
    let dead = heap.enter(|cx| cx.stash(Finalizers::<[u8; 1024]>::new(cx)));
    let (mut made, mut taken) = (0, 0);
    for () in until_cycles(&heap, 20) {
        heap.enter(|cx| {
            dead.get(cx).watch(cx, cx.alloc([0u8; 1024]));
            made += 1;
            taken += std::iter::from_fn(|| dead.get(cx).pop(cx)).count();
        });
    }
    assert!(
        heap.stats().peak_heap_bytes < 12 << 20,
        "{:?}",
        heap.stats()
    );
    heap.collect();
    assert_eq!(taken + heap.enter(|cx| dead.get(cx).len()), made);
}
