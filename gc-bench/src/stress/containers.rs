//! Vectors and maps in the graph, and the weak maps that all threads share.

use gc_core::{Gc, GcMap, GcVec, Mutator, Trace, WeakKeyMap, WeakValueMap};

use super::cargo::assert_owner;
use super::dice::Dice;
use super::node::{Link, Node};

const KEYS_IN_A_BAG: u64 = 24;
const KEYS_IN_THE_INDEX: u64 = 4096;

/// A node's own containers.
#[derive(Trace)]
pub struct Bag<'gc> {
    pub owner: u64,
    vec: GcVec<'gc, Link<'gc>>,
    map: GcMap<'gc, u64, Link<'gc>>,
}

impl<'gc> Bag<'gc> {
    pub fn new(owner: u64) -> Self {
        Self {
            owner,
            vec: GcVec::new(),
            map: GcMap::new(),
        }
    }

    pub fn peek(&self, dice: &mut Dice) -> Option<Link<'gc>> {
        let key = dice.draw() % KEYS_IN_A_BAG;
        let found = self.map.get(&key);
        assert!(
            found.is_none_or(|link| link.id % KEYS_IN_A_BAG == key),
            "a map gave another key's value"
        );
        found.or_else(|| self.vec.get(dice.below(self.vec.len() + 1)))
    }

    pub fn exchange(
        &self,
        cx: &Mutator<'gc>,
        dice: &mut Dice,
        new: Option<Link<'gc>>,
    ) -> Option<Link<'gc>> {
        match (new, dice.one_in(2)) {
            (Some(new), true) => self.map.insert(cx, new.id % KEYS_IN_A_BAG, new),
            (None, true) => self.map.remove(cx, &(dice.draw() % KEYS_IN_A_BAG)),
            (Some(new), false) => {
                self.vec.push(cx, new);
                None
            }
            (None, false) => self.vec.pop(cx),
        }
    }

    pub fn list(&self, links: &mut Vec<Link<'gc>>) {
        links.extend(self.vec.iter().chain(self.map.values()));
    }
}

#[derive(Trace)]
pub struct WeakMaps<'gc> {
    index: WeakValueMap<'gc, u64, Node<'gc>>,
    /// Each value has its key's id, and a link that only it may hold.
    notes: WeakKeyMap<'gc, Node<'gc>, (u64, Link<'gc>)>,
}

impl<'gc> WeakMaps<'gc> {
    pub fn new() -> Self {
        Self {
            index: WeakValueMap::new(),
            notes: WeakKeyMap::new(),
        }
    }

    /// Indexes a node, and returns the one that had its place, if that still lives.
    pub fn index(&self, cx: &Mutator<'gc>, link: Link<'gc>) -> Option<Link<'gc>> {
        let key = link.id % KEYS_IN_THE_INDEX;
        let old = Link::to(self.index.insert(cx, key, link.node)?);
        assert!(
            old.id % KEYS_IN_THE_INDEX == key,
            "a weak map gave a node that had been freed"
        );
        Some(old)
    }

    pub fn indexed(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = Link<'gc>> {
        self.index.iter(cx).map(|(_, node)| Link::to(node))
    }

    /// Keeps `note` for as long as `key` lives, and returns the key's old note.
    pub fn annotate(
        &self,
        cx: &Mutator<'gc>,
        key: Link<'gc>,
        note: Link<'gc>,
    ) -> Option<Link<'gc>> {
        let old = self.notes.insert(cx, key.node, cx.alloc((key.id, note)));
        old.map(|old| read_note(key, old))
    }

    pub fn note(&self, cx: &Mutator<'gc>, key: Link<'gc>) -> Option<Link<'gc>> {
        let note = self.notes.get(cx, key.node)?;
        Some(read_note(key, note))
    }
}

fn read_note<'gc>(key: Link<'gc>, note: Gc<'gc, (u64, Link<'gc>)>) -> Link<'gc> {
    assert_owner(note.0, key.id);
    note.1
}
