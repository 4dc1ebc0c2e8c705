//! The graph that a program should have built, in plain vectors. It forgets no node.

use super::node::Kind;

pub type Id = usize;

pub struct Node {
    pub kind: Kind,
    pub slots: [Option<Id>; 2],
}

#[derive(Default)]
pub struct Model {
    pub nodes: Vec<Node>,
}

impl Model {
    pub fn add(&mut self, kind: Kind, first: Option<Id>) -> Id {
        let slots = [first, None];
        self.nodes.push(Node { kind, slots });
        self.nodes.len() - 1
    }

    pub fn write(&mut self, id: Id, slot: usize, target: Option<Id>) {
        let Node { kind, slots } = &mut self.nodes[id];
        match kind {
            Kind::Once => slots[slot] = slots[slot].or(target),
            // A new key drops the old one's value, and there is no value without a key.
            _ if kind.is_keyed() && slot == 0 => *slots = [target, None],
            _ if kind.is_keyed() => slots[1] = slots[0].and(target),
            _ => slots[slot] = target,
        }
    }

    /// By id: whether strong links, and values whose keys are reached, lead there from `roots`.
    pub fn reach(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        let mut to_visit = Vec::from_iter(roots);
        let mut pairs = Vec::new();
        while !to_visit.is_empty() {
            while let Some(id) = to_visit.pop() {
                let Node { kind, slots } = self.nodes[id];
                match slots {
                    _ if std::mem::replace(&mut reached[id], true) => {}
                    [Some(key), Some(value)] if kind.is_keyed() => pairs.push((key, value)),
                    _ if kind.is_strong() => to_visit.extend(slots.into_iter().flatten()),
                    _ => {}
                }
            }
            let released = pairs.extract_if(.., |(key, _)| reached[*key]);
            to_visit.extend(released.map(|(_, value)| value));
        }
        reached
    }

    /// The node that decides whether a slot can still be read, if it is a weak one.
    pub fn weak_target(&self, id: Id, slot: usize) -> Option<Id> {
        let Node { kind, slots } = self.nodes[id];
        slots[if kind.is_keyed() { 0 } else { slot }].filter(|_| !kind.is_strong())
    }
}
