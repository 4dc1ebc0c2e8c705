//! The objects, and the two ways to tell that one was freed.
//!
//! A link carries its target's id, which shows a slot that has been reused. A node also owns a
//! witness, whose destructor shows a sweep at once. The witness is an object of its own, since
//! nodes with a destructor would never be rewound.

use std::collections::HashSet;
use std::sync::Arc;

use gc_core::{Ephemeron, Gc, GcCell, GcMutex, GcOnce, Mutator, Trace, Weak};
use parking_lot::Mutex;

#[derive(Clone, Copy, Trace)]
pub struct Link<'gc> {
    pub node: Gc<'gc, Node<'gc>>,
    id: usize,
}

pub type Slot<'gc> = Option<Link<'gc>>;
pub type Slots<'gc> = [Slot<'gc>; 2];

#[derive(Trace)]
pub struct Node<'gc> {
    id: usize,
    witness: Option<Gc<'gc, Witness>>,
    pub body: Body<'gc>,
    pub cell: GcCell<Slot<'gc>>,
    pub once: GcOnce<Link<'gc>>,
    pub weak: GcCell<Option<WeakLink<'gc>>>,
}

/// What a node is born with.
#[derive(Clone, Copy, Trace)]
pub enum Body<'gc> {
    Inline(Slot<'gc>),
    Boxed(Gc<'gc, Box<Slot<'gc>>>),
    /// Only its last cell is used, which the marker may reach in a later piece.
    Row(Gc<'gc, [GcCell<Slot<'gc>>]>),
    Locked(GcMutex<'gc, Slots<'gc>>),
}

impl<'gc> Node<'gc> {
    fn new(id: usize, witness: Option<Gc<'gc, Witness>>, body: Body<'gc>) -> Self {
        Self {
            id,
            witness,
            body,
            cell: GcCell::new(None),
            once: GcOnce::new(),
            weak: GcCell::new(None),
        }
    }

    /// Every strong link that takes no lock to read.
    pub fn links(&self) -> impl Iterator<Item = Link<'gc>> + use<'gc> {
        let born_with = match self.body {
            Body::Inline(slot) => slot,
            Body::Boxed(slot) => **slot,
            Body::Row(row) => row[row.len() - 1].get(),
            Body::Locked(_) => None,
        };
        [born_with, self.cell.get(), self.once.get().copied()]
            .into_iter()
            .flatten()
    }
}

/// A weak pointer or an ephemeron, with the ids that it must give back.
#[derive(Clone, Copy, Trace)]
pub enum WeakLink<'gc> {
    Plain(Weak<'gc, Node<'gc>>, usize),
    Pair(Ephemeron<'gc, Node<'gc>, Node<'gc>>, [usize; 2]),
}

impl<'gc> WeakLink<'gc> {
    pub fn new(cx: &Mutator<'gc>, key: Link<'gc>, value: Slot<'gc>) -> Self {
        match value {
            None => Self::Plain(cx.downgrade(key.node), key.id),
            Some(value) => Self::Pair(Ephemeron::new(cx, key.node, value.node), [key.id, value.id]),
        }
    }

    pub fn upgrade(self, cx: &Mutator<'gc>) -> Vec<Link<'gc>> {
        let link = |node, id| Link { node, id };
        match self {
            Self::Plain(weak, id) => Vec::from_iter(weak.upgrade(cx).map(|node| link(node, id))),
            Self::Pair(pair, ids) => match pair.upgrade(cx) {
                Some((key, value)) => vec![link(key, ids[0]), link(value, ids[1])],
                None => Vec::new(),
            },
        }
    }
}

#[derive(Trace)]
struct Witness {
    id: usize,
    #[trace(skip)]
    register: Register,
}

impl Drop for Witness {
    fn drop(&mut self) {
        let was_dropped = std::mem::replace(&mut self.register.0.lock()[self.id], true);
        assert!(!was_dropped, "node {}'s witness was dropped twice", self.id);
    }
}

/// Makes nodes, and knows for each id whether its witness has been dropped.
#[derive(Clone, Default)]
pub struct Register(Arc<Mutex<Vec<bool>>>);

impl Register {
    pub fn make<'gc>(&self, cx: &Mutator<'gc>, body: Body<'gc>) -> Link<'gc> {
        let id = self.0.lock().len();
        self.0.lock().push(false);
        let register = self.clone();
        let witness = cx.alloc(Witness { id, register });
        let node = cx.alloc(Node::new(id, Some(witness), body));
        Link { node, id }
    }

    /// Fills spans, and overwrites whatever was freed.
    pub fn make_garbage(cx: &Mutator<'_>, nodes: usize) {
        for _ in 0..nodes {
            cx.alloc(Node::new(usize::MAX, None, Body::Inline(None)));
        }
    }

    pub fn dropped(&self) -> usize {
        self.0.lock().iter().filter(|&&dropped| dropped).count()
    }

    pub fn check(&self, Link { node, id }: Link<'_>) {
        let dropped = self.0.lock().get(id).copied();
        assert_eq!(dropped, Some(false), "node {id} was swept while reachable");
        assert_eq!(node.id, id, "a reachable node's slot was reused");
    }

    /// Checks all that `links` lead to, short of a mutex that is locked.
    pub fn check_all<'gc>(&self, cx: &Mutator<'gc>, mut links: Vec<Link<'gc>>) {
        let mut seen = HashSet::new();
        while let Some(link) = links.pop() {
            self.check(link);
            if seen.insert(link.id) {
                links.extend(link.node.links());
                if let Body::Locked(mutex) = link.node.body {
                    links.extend(contents(cx, mutex));
                }
            }
        }
    }
}

/// Nothing, if the mutex is locked: its holder is waiting for the baton.
pub fn contents<'gc>(
    cx: &Mutator<'gc>,
    mutex: GcMutex<'gc, Slots<'gc>>,
) -> impl Iterator<Item = Link<'gc>> + use<'gc> {
    let slots = mutex.try_lock(cx).map_or([None; 2], |guard| *guard);
    slots.into_iter().flatten()
}
