//! gc-arena: one arena for each thread, with its default pacing, paying its debt between mutations.

use gc_arena::{Arena, Collect, Gc, Lock, Mutation, Rootable, barrier};

use super::shapes::{self, Splay, Trees};
use crate::measure::Meter;
use crate::workloads::{Job, SplitMix};

#[derive(Collect)]
#[collect(no_drop)]
pub struct Tree<'gc>(Option<(Gc<'gc, Tree<'gc>>, Gc<'gc, Tree<'gc>>)>);

#[derive(Collect)]
#[collect(no_drop)]
pub enum Payload<'gc> {
    Branch(Gc<'gc, Payload<'gc>>, Gc<'gc, Payload<'gc>>),
    Leaf(Gc<'gc, [u64; 10]>, Box<str>),
}

#[derive(Collect)]
#[collect(no_drop)]
pub struct Node<'gc> {
    key: u64,
    payload: Gc<'gc, Payload<'gc>>,
    children: Lock<[Option<Gc<'gc, Node<'gc>>>; 2]>,
}

pub fn trees(depth: u32) -> u64 {
    let mut arena = Arena::<Rootable![Option<Gc<'_, Tree<'_>>>]>::new(|_| None);
    let mut sum = arena.mutate(|mc, _| Mutation::count(&mc.grow(depth + 1)));
    arena.collect_debt();
    arena.mutate_root(|mc, long_lived| *long_lived = Some(mc.grow(depth)));
    for depth in shapes::short_lived_depths(depth) {
        sum += arena.mutate(|mc, _| Mutation::count(&mc.grow(depth)));
        arena.collect_debt();
    }
    sum += arena.mutate(|_, long_lived| long_lived.as_ref().map_or(0, Mutation::count));
    leave(arena);
    sum
}

pub fn splay(job: &Job, mut keys: SplitMix, meter: &mut Meter<'_>) -> u64 {
    let mut arena = Arena::<Rootable![Option<Gc<'_, Node<'_>>>]>::new(|_| None);
    for _ in 0..job.size {
        arena.mutate_root(|mc, root| mc.insert(root, keys.draw()));
        arena.collect_debt();
    }
    let mut sum = 0;
    meter.time_each(job.ops, |_| {
        sum = arena.mutate_root(|mc, root| mc.operate(root, keys.draw(), sum));
        arena.collect_debt();
    });
    let sum = arena.mutate_root(|mc, root| mc.drain(root, sum));
    leave(arena);
    sum
}

/// The other tracing collectors do not free their last heap on the clock either.
fn leave<T>(arena: T) {
    std::mem::forget(arena);
}

impl<'gc> Trees for Mutation<'gc> {
    type Tree = Gc<'gc, Tree<'gc>>;

    fn tree(&self, children: Option<(Self::Tree, Self::Tree)>) -> Self::Tree {
        Gc::new(self, Tree(children))
    }

    fn children(tree: &Self::Tree) -> Option<&(Self::Tree, Self::Tree)> {
        tree.0.as_ref()
    }
}

impl<'gc> Splay for Mutation<'gc> {
    type Node = Gc<'gc, Node<'gc>>;
    type Payload = Gc<'gc, Payload<'gc>>;

    fn branch(&self, left: Self::Payload, right: Self::Payload) -> Self::Payload {
        Gc::new(self, Payload::Branch(left, right))
    }

    fn leaf(&self, numbers: [u64; 10], text: &str) -> Self::Payload {
        Gc::new(self, Payload::Leaf(Gc::new(self, numbers), text.into()))
    }

    fn open(payload: &Self::Payload) -> shapes::Payload<'_, Self::Payload> {
        match &**payload {
            Payload::Branch(left, right) => shapes::Payload::Branch(left, right),
            Payload::Leaf(numbers, text) => shapes::Payload::Leaf(numbers, text),
        }
    }

    fn node(&self, key: u64, payload: Self::Payload) -> Self::Node {
        Gc::new(
            self,
            Node {
                key,
                payload,
                children: Lock::default(),
            },
        )
    }

    fn contents(node: &Self::Node) -> (u64, &Self::Payload) {
        (node.key, &node.payload)
    }

    fn replace(
        &self,
        node: &Self::Node,
        side: usize,
        child: Option<Self::Node>,
    ) -> Option<Self::Node> {
        let mut children = node.children.get();
        let old = std::mem::replace(&mut children[side], child);
        barrier::unlock!(Gc::write(self, *node), Node, children).set(children);
        old
    }
}
