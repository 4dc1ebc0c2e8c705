//! The changes that one scope makes to the graph.
//!
//! Most of them move a link and leave no copy, since a lost shade shows only in an object that has
//! one path to it.

use gc_core::Mutator;

use super::dice::Dice;
use super::graph::{Anchor, Graph};
use super::node::{Link, exchange};

const LONGEST_WALK: usize = 12;
const MOST_IN_HAND: usize = 4;

pub struct Rewirer<'a, 'gc> {
    pub cx: &'a Mutator<'gc>,
    pub graph: &'a Graph,
    pub dice: &'a mut Dice,
    /// Links that only this scope may know of.
    pub hand: Vec<Link<'gc>>,
}

impl<'a, 'gc> Rewirer<'a, 'gc> {
    pub fn new(cx: &'a Mutator<'gc>, graph: &'a Graph, dice: &'a mut Dice) -> Self {
        Self {
            cx,
            graph,
            dice,
            hand: Vec::new(),
        }
    }

    /// Where a short random walk ends. It checks each node on the way.
    pub fn wander(&mut self) -> Option<Link<'gc>> {
        let mut link = if self.dice.one_in(4) {
            let anchor = self.dice.pick(&self.graph.anchors).lock().clone();
            anchor?.get(self.cx)?
        } else {
            self.dice.pick(self.graph.table(self.cx)).get()?
        };
        for _ in 0..self.dice.below(LONGEST_WALK) {
            match link.follow().peek(self.cx, self.dice) {
                Some(next) => link = next,
                None => break,
            }
        }
        link.follow();
        Some(link)
    }

    /// Stores `new` at a random place, and returns what was there.
    fn exchange(&mut self, new: Option<Link<'gc>>) -> Option<Link<'gc>> {
        let cx = self.cx;
        let old = if self.dice.one_in(16) {
            let anchor = new.map(|new| Anchor::new(cx, self.dice, new));
            let old = std::mem::replace(&mut *self.dice.pick(&self.graph.anchors).lock(), anchor);
            old?.get(cx)
        } else if !self.dice.one_in(16)
            && let Some(holder) = self.wander()
        {
            holder.follow().exchange(cx, self.dice, new)
        } else {
            let slot = self.dice.pick(self.graph.table(cx));
            exchange(cx, self.dice, slot, new)
        };
        old.inspect(|old| _ = old.follow())
    }

    /// Stores a link, and takes in hand what it displaced.
    pub fn put(&mut self, link: Option<Link<'gc>>) {
        let old = self.exchange(link);
        self.hand.extend(old);
    }

    pub fn change(&mut self) {
        let held = self.hand.pop_if(|_| self.dice.one_in(2));
        match self.dice.below(16) {
            _ if self.hand.len() > MOST_IN_HAND => self.put(held),
            0..4 if !self.graph.is_crowded() => {
                let born = Link::random(self.cx, self.dice, held);
                self.put(Some(born));
            }
            4 if held.is_none() && self.dice.one_in(8) => {
                let shared = self.wander();
                self.put(shared);
            }
            5 if self.dice.one_in(4) => self.use_weak_maps(held),
            _ => self.put(held),
        }
    }

    fn use_weak_maps(&mut self, held: Option<Link<'gc>>) {
        let (cx, maps) = (self.cx, self.graph.weak_maps.get(self.cx));
        let found = match (self.wander(), held) {
            (Some(key), Some(note)) => maps.annotate(cx, key, note),
            (Some(key), None) if self.dice.one_in(2) => maps.note(cx, key),
            (Some(key), None) => maps.index(cx, key),
            (None, _) => held,
        };
        self.hand.extend(found.inspect(|found| _ = found.follow()));
    }

    /// Puts back most of what is in hand.
    pub fn finish(mut self) {
        for _ in 0..4 * MOST_IN_HAND {
            if let Some(link) = self.hand.pop() {
                link.follow();
                self.put(Some(link));
            }
        }
    }
}
