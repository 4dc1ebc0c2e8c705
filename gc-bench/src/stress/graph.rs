//! The ways into the graph: a table in the heap, and roots of each kind that threads pass around.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use gc_core::{Gc, Heap, Mutator, Root, Stash, WeakRoot};

use super::containers::WeakMaps;
use super::dice::Dice;
use super::finalizers::Morgue;
use super::node::{Link, Node, Slot};
use super::ordered::OrderedMaps;
use super::values::Shelf;

const TABLE: usize = 1024;
const ANCHORS: usize = 512;
/// Past this much live data, threads stop adding nodes.
const CROWDED_BYTES: u64 = 3 << 20;

/// What the last cycle found alive.
pub static LIVE_BYTES: AtomicU64 = AtomicU64::new(0);

pub struct Graph {
    pub heap: Heap,
    table: Root<[Slot<'static>]>,
    pub weak_maps: Root<WeakMaps<'static>>,
    pub ordered_maps: Root<OrderedMaps<'static>>,
    pub anchors: Vec<Berth>,
    pub morgue: Stash<Morgue<'static>>,
    pub shelf: Root<Shelf<'static>>,
}

impl Graph {
    pub fn new(heap: Heap) -> Self {
        Self {
            table: heap.enter(|cx| cx.root(cx.alloc_slice_fn(TABLE, |_| Slot::new(None)))),
            weak_maps: heap.enter(|cx| cx.root(cx.alloc(WeakMaps::new()))),
            ordered_maps: heap.enter(|cx| cx.root(cx.alloc(OrderedMaps::new(cx)))),
            anchors: (0..ANCHORS).map(|_| Berth::default()).collect(),
            morgue: heap.enter(|cx| cx.stash(Morgue::new(cx))),
            shelf: heap.enter(|cx| cx.root(cx.alloc(Shelf::new(cx)))),
            heap,
        }
    }

    pub fn table<'gc>(&self, cx: &Mutator<'gc>) -> &'gc [Slot<'gc>] {
        Gc::as_ref(self.table.get(cx))
    }

    pub fn is_crowded(&self) -> bool {
        LIVE_BYTES.load(Relaxed) > CROWDED_BYTES
    }
}

/// A place for an anchor, outside the heap.
#[derive(Default)]
pub struct Berth(Mutex<Option<Anchor>>);

impl Berth {
    pub fn lock(&self) -> MutexGuard<'_, Option<Anchor>> {
        self.0.lock().expect("a panic ends the run")
    }
}

#[derive(Clone)]
pub enum Anchor {
    Root(Root<Node<'static>>, u64),
    Stash(Stash<Link<'static>>),
    Weak(WeakRoot<Node<'static>>, u64),
}

impl Anchor {
    pub fn new<'gc>(cx: &Mutator<'gc>, dice: &mut Dice, link: Link<'gc>) -> Self {
        match dice.below(8) {
            0 => Self::Weak(cx.weak_root(link.node), link.id),
            1..4 => Self::Stash(cx.stash(link)),
            _ => Self::Root(cx.root(link.node), link.id),
        }
    }

    pub fn get<'gc>(&self, cx: &Mutator<'gc>) -> Option<Link<'gc>> {
        let (node, &id) = match self {
            Self::Stash(stash) => return Some(stash.get(cx)),
            Self::Root(root, id) => (root.get(cx), id),
            Self::Weak(weak, id) => (weak.upgrade(cx)?, id),
        };
        Some(Link { node, id })
    }
}
