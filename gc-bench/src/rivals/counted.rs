//! The rivals that count references: `Arc` with `Mutex`, and dumpster with `RefCell`.
//!
//! No thread shares its data, so dumpster is used as its docs advise for that: the faster `unsync`.

use super::shapes::{Splay, Trees, short_lived_depths};
use crate::measure::Meter;
use crate::workloads::{Job, SplitMix};

pub fn trees<R: Trees>(rival: R, depth: u32) -> u64 {
    let build_and_drop = |depth| R::count(&rival.grow(depth));
    let first = build_and_drop(depth + 1);
    let long_lived = rival.grow(depth);
    first + short_lived_depths(depth).map(build_and_drop).sum::<u64>() + R::count(&long_lived)
}

pub fn splay(rival: impl Splay, job: &Job, mut keys: SplitMix, meter: &mut Meter<'_>) -> u64 {
    let (mut root, mut sum) = (None, 0);
    for _ in 0..job.size {
        rival.insert(&mut root, keys.draw());
    }
    meter.time_each(job.ops, |_| {
        sum = rival.operate(&mut root, keys.draw(), sum)
    });
    rival.drain(&mut root, sum)
}

/// The two differ only in the pointer and the cell. The types stay outside, since dumpster's derive
/// does not compile within a macro.
macro_rules! counted_rival {
    ($pointer:ident, $cell:ident, |$link:ident| $borrow:expr) => {
        use crate::rivals::shapes::{self, Splay, Trees};

        pub struct Rival;

        impl Trees for Rival {
            type Tree = $pointer<Tree>;

            fn tree(&self, children: Option<(Self::Tree, Self::Tree)>) -> Self::Tree {
                $pointer::new(Tree(children))
            }

            fn children(tree: &Self::Tree) -> Option<&(Self::Tree, Self::Tree)> {
                tree.0.as_ref()
            }
        }

        impl Splay for Rival {
            type Node = $pointer<Node>;
            type Payload = $pointer<Payload>;

            fn branch(&self, left: Self::Payload, right: Self::Payload) -> Self::Payload {
                $pointer::new(Payload::Branch(left, right))
            }

            fn leaf(&self, numbers: [u64; 10], text: &str) -> Self::Payload {
                $pointer::new(Payload::Leaf($pointer::new(numbers), text.into()))
            }

            fn open(payload: &Self::Payload) -> shapes::Payload<'_, Self::Payload> {
                match &**payload {
                    Payload::Branch(left, right) => shapes::Payload::Branch(left, right),
                    Payload::Leaf(numbers, text) => shapes::Payload::Leaf(numbers, text),
                }
            }

            fn node(&self, key: u64, payload: Self::Payload) -> Self::Node {
                $pointer::new(Node {
                    key,
                    payload,
                    children: $cell::default(),
                })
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
                let $link = &node.children;
                std::mem::replace(&mut $borrow[side], child)
            }
        }
    };
}

pub mod with_arc {
    use std::sync::{Arc, Mutex};

    pub struct Tree(Option<(Arc<Tree>, Arc<Tree>)>);

    pub enum Payload {
        Branch(Arc<Payload>, Arc<Payload>),
        Leaf(Arc<[u64; 10]>, Box<str>),
    }

    pub struct Node {
        key: u64,
        payload: Arc<Payload>,
        children: Mutex<[Option<Arc<Node>>; 2]>,
    }

    counted_rival!(Arc, Mutex, |links| links.lock().expect("no holder panics"));
}

pub mod with_dumpster {
    use std::cell::RefCell;

    use dumpster::Trace;
    use dumpster::unsync::Gc;

    #[derive(Trace)]
    pub struct Tree(Option<(Gc<Tree>, Gc<Tree>)>);

    #[derive(Trace)]
    pub enum Payload {
        Branch(Gc<Payload>, Gc<Payload>),
        Leaf(Gc<[u64; 10]>, Box<str>),
    }

    #[derive(Trace)]
    pub struct Node {
        key: u64,
        payload: Gc<Payload>,
        children: RefCell<[Option<Gc<Node>>; 2]>,
    }

    counted_rival!(Gc, RefCell, |links| links.borrow_mut());
}
