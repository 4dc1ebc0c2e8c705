//! The graph. Each link names the node that it leads to, so a freed or reused target is noticed.

use gc_core::{Gc, GcCell, Identical, Mutator, Trace};

use super::cargo::Cargo;
use super::dice::Dice;
use super::life::Life;

/// A one-word cell has no room for an id, so it holds only nodes of its owner's family.
const FAMILIES: u64 = 8;

#[derive(Trace, Clone, Copy)]
pub struct Link<'gc> {
    pub node: Gc<'gc, Node<'gc>>,
    pub id: u64,
}

/// A sixteen-byte cell.
pub type Slot<'gc> = GcCell<Option<Link<'gc>>>;

/// It has no destructor of its own, so that it can be rewound.
#[derive(Trace)]
pub struct Node<'gc> {
    id: u64,
    /// Depends on the id, so that poison or another type's bytes cannot pass for a node.
    seal: u64,
    pub slot: Slot<'gc>,
    thin: GcCell<Option<Gc<'gc, Node<'gc>>>>,
    pub life: Option<Gc<'gc, Life>>,
    pub cargo: Cargo<'gc>,
}

pub fn seal(id: u64) -> u64 {
    !id.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

pub fn new_id(dice: &mut Dice) -> u64 {
    dice.draw().max(1)
}

impl<'gc> Link<'gc> {
    /// A node of any kind, which is born holding `first`.
    pub fn random(cx: &Mutator<'gc>, dice: &mut Dice, first: Option<Self>) -> Self {
        let id = new_id(dice);
        let life = dice.one_in(2).then(|| Life::new(cx, id, dice.one_in(16)));
        if dice.one_in(32) {
            let node = cx.new_cyclic(|this| Node::new(id, first, life, Cargo::Itself(this)));
            return Self { node, id };
        }
        let mut first = first;
        let cargo = Cargo::random(cx, dice, id, &mut first);
        let node = cx.alloc(Node::new(id, first, life, cargo));
        Self { node, id }
    }

    /// A node whose making publishes nothing.
    pub fn plain(cx: &Mutator<'gc>, dice: &mut Dice, first: Option<Self>) -> Self {
        let id = new_id(dice);
        let node = cx.alloc(Node::new(id, first, None, Cargo::Nothing));
        Self { node, id }
    }

    /// For a pointer that was kept with no id.
    pub fn to(node: Gc<'gc, Node<'gc>>) -> Self {
        Self { node, id: node.id }
    }

    /// The node, once it is seen to be intact.
    pub fn follow(self) -> &'gc Node<'gc> {
        let (node, id) = (Gc::as_ref(self.node), self.id);
        assert!(
            node.id == id && node.seal == seal(id),
            "node {id:#x} was freed while it was reachable: {:#x} now holds id {:#x}",
            Gc::addr(self.node),
            node.id
        );
        if let Some(life) = node.life {
            life.check(id);
        }
        node
    }
}

impl Identical for Link<'_> {
    fn is_identical(&self, other: &Self) -> bool {
        Gc::ptr_eq(self.node, other.node)
    }
}

/// Swaps a cell's value, in one of the three ways that there are to write it.
pub fn exchange<'gc, T>(cx: &Mutator<'gc>, dice: &mut Dice, cell: &GcCell<T>, new: T) -> T
where
    T: Trace<'gc> + gc_core::CellAlign + Identical + Copy,
{
    let mut old = cell.get();
    match dice.below(3) {
        0 => old = cell.swap(cx, new),
        1 => cell.set(cx, new),
        _ => {
            while let Err(found) = cell.compare_exchange(cx, old, new) {
                old = found;
            }
        }
    }
    old
}

impl<'gc> Node<'gc> {
    fn new(
        id: u64,
        first: Option<Link<'gc>>,
        life: Option<Gc<'gc, Life>>,
        cargo: Cargo<'gc>,
    ) -> Self {
        Self {
            id,
            seal: seal(id),
            slot: Slot::new(first),
            thin: GcCell::new(None),
            life,
            cargo,
        }
    }

    fn is_kin(&self, id: u64) -> bool {
        id % FAMILIES == self.id % FAMILIES
    }

    fn thin_link(&self, node: Option<Gc<'gc, Self>>) -> Option<Link<'gc>> {
        let node = node?;
        assert!(
            self.is_kin(node.id),
            "the target of a one-word cell in node {:#x} was freed",
            self.id
        );
        Some(Link::to(node))
    }

    /// One of the node's links, if the place that it looks in has any.
    pub fn peek(&self, cx: &Mutator<'gc>, dice: &mut Dice) -> Option<Link<'gc>> {
        let found = match dice.below(4) {
            0 => self.thin_link(self.thin.get()),
            1 => None,
            _ => self.cargo.peek(cx, dice, self.id),
        };
        found.or_else(|| self.slot.get())
    }

    /// Stores `new` somewhere in the node, and returns what that displaced.
    pub fn exchange(
        &self,
        cx: &Mutator<'gc>,
        dice: &mut Dice,
        new: Option<Link<'gc>>,
    ) -> Option<Link<'gc>> {
        if new.map_or_else(|| dice.one_in(FAMILIES as usize), |new| self.is_kin(new.id)) {
            return self.thin_link(exchange(cx, dice, &self.thin, new.map(|new| new.node)));
        }
        if !dice.one_in(4)
            && let Ok(old) = self.cargo.exchange(cx, dice, self.id, new)
        {
            return old;
        }
        exchange(cx, dice, &self.slot, new)
    }

    /// Checks all that the node owns, and lists its strong links.
    pub fn list(&self, cx: &Mutator<'gc>, links: &mut Vec<Link<'gc>>) {
        links.extend(self.slot.get());
        links.extend(self.thin_link(self.thin.get()));
        self.cargo.list(cx, self.id, links);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "was freed while it was reachable")]
    fn a_link_to_a_slot_that_holds_another_node_is_damage() {
        gc_core::Heap::new().enter(|cx| {
            let mut dice = Dice::new(1);
            let [old, new] = [(); 2].map(|()| Link::plain(cx, &mut dice, None));
            Link { id: old.id, ..new }.follow();
        });
    }
}
