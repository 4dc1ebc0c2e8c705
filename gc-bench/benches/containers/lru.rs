//! A least-recently-used cache for one thread: a `GcMap` of the nodes of a ring.

use gc_core::{Gc, GcCell, GcMap, Mutator, Trace};

type Link<'gc> = GcCell<Option<Gc<'gc, Node<'gc>>>>;

#[derive(Default, Trace)]
struct Node<'gc> {
    key: usize,
    payload: [u64; 4],
    older: Link<'gc>,
    newer: Link<'gc>,
}

#[derive(Trace)]
pub struct Lru<'gc> {
    nodes: GcMap<'gc, usize, Gc<'gc, Node<'gc>>>,
    /// Lies between the newest node and the oldest.
    seam: Gc<'gc, Node<'gc>>,
    capacity: usize,
}

fn join<'gc>(cx: &Mutator<'gc>, older: Gc<'gc, Node<'gc>>, newer: Gc<'gc, Node<'gc>>) {
    older.newer.set(cx, Some(newer));
    newer.older.set(cx, Some(older));
}

fn detach<'gc>(cx: &Mutator<'gc>, node: Gc<'gc, Node<'gc>>) {
    if let (Some(older), Some(newer)) = (node.older.get(), node.newer.get()) {
        join(cx, older, newer);
    }
}

impl<'gc> Lru<'gc> {
    pub fn new(cx: &Mutator<'gc>, capacity: usize) -> Self {
        Self {
            nodes: GcMap::new(),
            seam: cx.alloc(Node::default()),
            capacity,
        }
    }

    /// The payload for a key, which is made if it is missing.
    pub fn fetch(&self, cx: &Mutator<'gc>, key: usize) -> [u64; 4] {
        let node = self.nodes.get_or_insert_with(cx, key, || {
            cx.alloc(Node {
                key,
                payload: [key as u64; 4],
                ..Node::default()
            })
        });
        detach(cx, node);
        join(cx, self.seam.older.get().unwrap_or(self.seam), node);
        join(cx, node, self.seam);
        if self.nodes.len() > self.capacity
            && let Some(oldest) = self.seam.newer.get()
        {
            detach(cx, oldest);
            self.nodes.remove(cx, &oldest.key);
        }
        node.payload
    }
}
