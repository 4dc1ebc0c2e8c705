//! Inserts into and evicts from a splay tree whose nodes carry large payloads. Every operation
//! rewires old objects, so this is the test of the write barrier.

use gc_core::{Gc, GcAny, GcCell, Heap, Mutator, Trace};

use super::splitmix::SplitMix;
use super::{Job, fold};
use crate::measure::Meter;

const PAYLOAD_DEPTH: u32 = 5;
const NUMBERS: [u64; 10] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

/// One node's payload, without its text.
pub const PAYLOAD_BYTES: usize = (size_of::<Leaf<'_>>() + size_of_val(&NUMBERS)) << PAYLOAD_DEPTH;

type Link<'gc> = GcCell<Option<Gc<'gc, Node<'gc>>>>;

#[derive(Trace)]
struct SplayTree<'gc> {
    root: Link<'gc>,
}

#[derive(Trace)]
struct Node<'gc> {
    key: u64,
    payload: GcAny<'gc>,
    left: Link<'gc>,
    right: Link<'gc>,
}

/// Each side is a `Branch` or a `Leaf`.
#[derive(Trace)]
struct Branch<'gc> {
    left: GcAny<'gc>,
    right: GcAny<'gc>,
}

#[derive(Trace)]
struct Leaf<'gc> {
    numbers: Gc<'gc, [u64; 10]>,
    text: Gc<'gc, str>,
}

pub fn run(heap: &Heap, job: &Job, seed: u64, meter: &mut Meter<'_>) -> u64 {
    let tree = heap.enter(|cx| {
        cx.root(cx.alloc(SplayTree {
            root: Link::new(None),
        }))
    });
    let mut keys = SplitMix(seed);
    let mut text = String::new();
    for _ in 0..job.size {
        heap.enter(|cx| tree.get(cx).insert(cx, keys.draw(), &mut text));
        meter.advance(1);
    }

    let mut sum = 0;
    meter.time_each(job.ops, |_| {
        heap.enter(|cx| {
            let tree = tree.get(cx);
            tree.insert(cx, keys.draw(), &mut text);
            sum = fold(sum, tree.evict(cx));
        });
    });

    let weigh_node = |node: Gc<'_, Node<'_>>| node.key.wrapping_add(weigh(node.payload));
    while let Some(weight) = heap.enter(|cx| tree.get(cx).pop_least(cx).map(weigh_node)) {
        sum = fold(sum, weight);
        meter.advance(1);
    }
    sum
}

impl<'gc> SplayTree<'gc> {
    /// Makes a node with a key that is not in the tree the root. `text` is scratch space.
    fn insert(&self, cx: &Mutator<'gc>, key: u64, text: &mut String) {
        text.clear();
        text.extend(["key ", itoa::Buffer::new().format(key), " in a leaf"]);
        let payload = new_payload(cx, PAYLOAD_DEPTH, text);
        let detach = |link: &Link<'gc>| {
            let subtree = link.get();
            link.set(cx, None);
            subtree
        };
        let (left, right) = match self.root.get().map(|root| splay(cx, root, key)) {
            Some(near) if key > near.key => (Some(near), detach(&near.right)),
            Some(near) => (detach(&near.left), Some(near)),
            None => (None, None),
        };
        let node = Node {
            key,
            payload,
            left: Link::new(left),
            right: Link::new(right),
        };
        self.root.set(cx, Some(cx.alloc(node)));
    }

    /// Removes the root's predecessor, or the root if it has none, and returns its key.
    fn evict(&self, cx: &Mutator<'gc>) -> u64 {
        let root = self
            .root
            .get()
            .expect("an insertion comes before each eviction");
        let Some(smaller) = root.left.get() else {
            self.root.set(cx, root.right.get());
            return root.key;
        };
        let predecessor = splay(cx, smaller, root.key);
        root.left.set(cx, predecessor.left.get());
        predecessor.key
    }

    fn pop_least(&self, cx: &Mutator<'gc>) -> Option<Gc<'gc, Node<'gc>>> {
        let least = splay(cx, self.root.get()?, 0);
        self.root.set(cx, least.right.get());
        Some(least)
    }
}

/// Brings the node nearest to `key` to the root, top down, and returns it.
fn splay<'gc>(cx: &Mutator<'gc>, mut at: Gc<'gc, Node<'gc>>, key: u64) -> Gc<'gc, Node<'gc>> {
    let (smaller, larger) = (Link::new(None), Link::new(None));
    let (mut smaller_end, mut larger_end) = (&smaller, &larger);
    while key != at.key {
        if key < at.key {
            if let Some(child) = at.left.get().filter(|child| key < child.key) {
                at.left.set(cx, child.right.get());
                child.right.set(cx, Some(at));
                at = child;
            }
            let Some(next) = at.left.get() else { break };
            larger_end.set(cx, Some(at));
            (larger_end, at) = (&Gc::as_ref(at).left, next);
        } else {
            if let Some(child) = at.right.get().filter(|child| key > child.key) {
                at.right.set(cx, child.left.get());
                child.left.set(cx, Some(at));
                at = child;
            }
            let Some(next) = at.right.get() else { break };
            smaller_end.set(cx, Some(at));
            (smaller_end, at) = (&Gc::as_ref(at).right, next);
        }
    }
    smaller_end.set(cx, at.left.get());
    larger_end.set(cx, at.right.get());
    at.left.set(cx, smaller.get());
    at.right.set(cx, larger.get());
    at
}

fn new_payload<'gc>(cx: &Mutator<'gc>, depth: u32, text: &str) -> GcAny<'gc> {
    if depth == 0 {
        return cx.alloc_any(Leaf {
            numbers: cx.alloc(NUMBERS),
            text: cx.alloc_str(text),
        });
    }
    let (left, right) = (
        new_payload(cx, depth - 1, text),
        new_payload(cx, depth - 1, text),
    );
    cx.alloc_any(Branch { left, right })
}

fn weigh<'gc>(payload: GcAny<'gc>) -> u64 {
    if let Some(branch) = payload.downcast::<Branch<'gc>>() {
        return weigh(branch.left) + weigh(branch.right);
    }
    let leaf = payload
        .downcast::<Leaf<'gc>>()
        .expect("a payload is a branch or a leaf");
    leaf.numbers[9] + leaf.text.len() as u64 + u64::from(leaf.text.as_bytes()[4])
}
