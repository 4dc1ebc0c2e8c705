//! Objects that notice being used after they were freed, or freed twice.

use std::cell::RefCell;
use std::collections::BTreeMap;

use gc_core::{Gc, GcCell, Mutator, Trace};
use loom::cell::Cell;

thread_local! {
    /// Whether each node of this execution is alive. loom checks every access, so a use fails unless
    /// it happens before the destructor, even in a schedule where it merely came first.
    static ALIVE: RefCell<BTreeMap<char, Cell<bool>>> = const { RefCell::new(BTreeMap::new()) };
}

#[derive(Trace)]
struct Life(char);

impl Drop for Life {
    fn drop(&mut self) {
        let was_alive = ALIVE.with_borrow(|alive| alive[&self.0].replace(false));
        assert!(was_alive, "node {} was dropped twice", self.0);
    }
}

pub type Link<'gc> = Option<Gc<'gc, Node<'gc>>>;

#[derive(Trace)]
pub struct Node<'gc> {
    life: Life,
    pub next: GcCell<Link<'gc>>,
}

pub fn node<'gc>(cx: &Mutator<'gc>, name: char, next: Link<'gc>) -> Gc<'gc, Node<'gc>> {
    let known = ALIVE.with_borrow_mut(|alive| alive.insert(name, Cell::new(true)));
    assert!(known.is_none(), "two nodes are named {name}");
    cx.alloc(Node {
        life: Life(name),
        next: GcCell::new(next),
    })
}

/// A list with a node for each letter.
pub fn chain<'gc>(cx: &Mutator<'gc>, names: &str) -> Link<'gc> {
    let link = |next, name| Some(node(cx, name, next));
    names.chars().rev().fold(None, link)
}

/// Uses each node of a list, and returns their names.
#[track_caller]
pub fn spell(mut link: Link<'_>) -> String {
    let mut names = String::new();
    while let Some(node) = link {
        let name = node.life.0;
        assert!(is_alive(name), "node {name} was freed while reachable");
        names.push(name);
        link = node.next.get();
    }
    names
}

pub fn is_alive(name: char) -> bool {
    ALIVE.with_borrow(|alive| alive.get(&name).is_some_and(Cell::get))
}

/// The nodes that have not been dropped.
pub fn survivors() -> String {
    let is_alive = |(&name, alive): (&char, &Cell<bool>)| alive.get().then_some(name);
    ALIVE.with_borrow(|alive| alive.iter().filter_map(is_alive).collect())
}

pub fn forget_nodes() {
    ALIVE.take();
}
