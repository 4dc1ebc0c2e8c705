//! `trees` and `splay`, written once over whatever pointer a rival offers.

/// How a rival builds and reads the nodes of `trees`.
pub trait Trees {
    type Tree;

    fn tree(&self, children: Option<(Self::Tree, Self::Tree)>) -> Self::Tree;
    fn children(tree: &Self::Tree) -> Option<&(Self::Tree, Self::Tree)>;

    fn grow(&self, depth: u32) -> Self::Tree {
        self.tree(
            depth
                .checked_sub(1)
                .map(|below| (self.grow(below), self.grow(below))),
        )
    }

    fn count(tree: &Self::Tree) -> u64 {
        1 + Self::children(tree).map_or(0, |(left, right)| Self::count(left) + Self::count(right))
    }
}

/// The depth of each short-lived tree that is built beside a long-lived one of depth `size`.
pub fn short_lived_depths(size: u32) -> impl Iterator<Item = u32> {
    (4..=size)
        .step_by(4)
        .flat_map(move |depth| std::iter::repeat_n(depth, 1 << (size - depth + 4)))
}

const PAYLOAD_DEPTH: u32 = 5;
const LEFT: usize = 0;
const RIGHT: usize = 1;

/// What a node of `splay` carries: branches over leaves.
pub enum Payload<'a, P> {
    Branch(&'a P, &'a P),
    Leaf(&'a [u64; 10], &'a str),
}

/// How a rival builds, reads and relinks the nodes of `splay`.
///
/// Links are moved, never copied, so that a reference count changes only where it must.
pub trait Splay {
    type Node: Clone;
    type Payload;

    fn branch(&self, left: Self::Payload, right: Self::Payload) -> Self::Payload;
    fn leaf(&self, numbers: [u64; 10], text: &str) -> Self::Payload;
    fn open(payload: &Self::Payload) -> Payload<'_, Self::Payload>;
    fn node(&self, key: u64, payload: Self::Payload) -> Self::Node;
    fn contents(node: &Self::Node) -> (u64, &Self::Payload);
    /// Stores `child` on one side of `node`, and returns what was there.
    fn replace(
        &self,
        node: &Self::Node,
        side: usize,
        child: Option<Self::Node>,
    ) -> Option<Self::Node>;

    fn insert(&self, root: &mut Option<Self::Node>, key: u64) {
        let fresh = self.node(
            key,
            payload(self, PAYLOAD_DEPTH, &format!("key {key} in a leaf")),
        );
        if let Some(old) = root.take() {
            let near = splay(self, old, key);
            let side = usize::from(key > Self::contents(&near).0);
            self.replace(&fresh, side, self.replace(&near, side, None));
            self.replace(&fresh, 1 - side, Some(near));
        }
        *root = Some(fresh);
    }

    /// Inserts `key`, evicts its predecessor, or itself if it has none, and folds that into `sum`.
    fn operate(&self, root: &mut Option<Self::Node>, key: u64, sum: u64) -> u64 {
        self.insert(root, key);
        let top = root.as_ref().expect("a node was just inserted");
        let evicted = if let Some(left) = self.replace(top, LEFT, None) {
            let predecessor = splay(self, left, key);
            self.replace(top, LEFT, self.replace(&predecessor, LEFT, None));
            Self::contents(&predecessor).0
        } else {
            *root = self.replace(top, RIGHT, None);
            key
        };
        sum.wrapping_mul(31).wrapping_add(evicted)
    }

    /// Empties the tree in order of key, folding each node into `sum`.
    fn drain(&self, root: &mut Option<Self::Node>, mut sum: u64) -> u64 {
        while let Some(top) = root.take() {
            let least = splay(self, top, 0);
            let (key, payload) = Self::contents(&least);
            sum = sum
                .wrapping_mul(31)
                .wrapping_add(key)
                .wrapping_add(weigh::<Self>(payload));
            *root = self.replace(&least, RIGHT, None);
        }
        sum
    }
}

fn payload<S: Splay + ?Sized>(rival: &S, depth: u32, text: &str) -> S::Payload {
    match depth.checked_sub(1) {
        Some(below) => rival.branch(payload(rival, below, text), payload(rival, below, text)),
        None => rival.leaf([0, 1, 2, 3, 4, 5, 6, 7, 8, 9], text),
    }
}

fn weigh<S: Splay + ?Sized>(payload: &S::Payload) -> u64 {
    match S::open(payload) {
        Payload::Branch(left, right) => weigh::<S>(left) + weigh::<S>(right),
        Payload::Leaf(numbers, text) => {
            numbers[9] + text.len() as u64 + u64::from(text.as_bytes()[4])
        }
    }
}

/// Brings the node nearest to `key` to the root, top down.
fn splay<S: Splay + ?Sized>(rival: &S, mut at: S::Node, key: u64) -> S::Node {
    let toward = |node: &S::Node| {
        let here = S::contents(node).0;
        (key != here).then_some(usize::from(key > here))
    };
    // The trees of smaller and of larger keys: each one's root, and the node that it grows from.
    let mut roots: [Option<S::Node>; 2] = [None, None];
    let mut ends: [Option<S::Node>; 2] = [None, None];
    let mut hang = |side: usize, end: Option<S::Node>, tree| match end {
        Some(end) => drop(rival.replace(&end, 1 - side, tree)),
        None => roots[side] = tree,
    };
    while let Some(side) = toward(&at) {
        let other = 1 - side;
        let Some(mut next) = rival.replace(&at, side, None) else {
            break;
        };
        if toward(&next) == Some(side) {
            rival.replace(&at, side, rival.replace(&next, other, None));
            rival.replace(&next, other, Some(at));
            at = next;
            let Some(grandchild) = rival.replace(&at, side, None) else {
                break;
            };
            next = grandchild;
        }
        hang(other, ends[other].replace(at.clone()), Some(at));
        at = next;
    }
    for side in [LEFT, RIGHT] {
        hang(side, ends[side].take(), rival.replace(&at, side, None));
    }
    for (side, tree) in roots.into_iter().enumerate() {
        rival.replace(&at, side, tree);
    }
    at
}
