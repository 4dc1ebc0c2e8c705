//! Weak pointers and ephemerons in the graph.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use gc_core::{Ephemeron, Gc, GcCell, Mutator, Trace, Weak};

use super::dice::Dice;
use super::node::{Link, Node};

#[derive(Trace)]
pub struct Watcher<'gc> {
    pub owner: u64,
    latest: GcCell<Option<Gc<'gc, Sighting<'gc>>>>,
}

#[derive(Trace)]
struct Sighting<'gc> {
    key: u64,
    weak: Weak<'gc, Node<'gc>>,
    /// With the value's id. The value points back to the key, and nothing else points to it at first.
    pair: Option<(Ephemeron<'gc, Node<'gc>, Node<'gc>>, u64)>,
    #[trace(skip)]
    seen_dead: AtomicBool,
}

impl<'gc> Watcher<'gc> {
    pub fn new(owner: u64) -> Self {
        Self {
            owner,
            latest: GcCell::new(None),
        }
    }

    pub fn watch(&self, cx: &Mutator<'gc>, dice: &mut Dice, key: Link<'gc>) {
        let pair = dice.one_in(2).then(|| {
            let value = Link::random(cx, dice, Some(key));
            (Ephemeron::new(cx, key.node, value.node), value.id)
        });
        let weak = pair.map_or_else(|| cx.downgrade(key.node), |(pair, _)| pair.key());
        let sighting = cx.alloc(Sighting {
            key: key.id,
            weak,
            pair,
            seen_dead: AtomicBool::new(false),
        });
        self.latest.set(cx, Some(sighting));
        assert!(
            weak.upgrade(cx).is_some(),
            "a weak pointer lost node {:#x} while this scope held it",
            key.id
        );
    }

    /// The key, and the value if there is one, unless the key has died.
    pub fn upgrade(&self, cx: &Mutator<'gc>) -> Option<(Link<'gc>, Option<Link<'gc>>)> {
        let sighting = self.latest.get()?;
        let id = sighting.key;
        // Whoever reads the flag upgrades after the one who set it did.
        let was_dead = sighting.seen_dead.load(Acquire);
        let Some(node) = sighting.weak.upgrade(cx) else {
            sighting.seen_dead.store(true, Release);
            return None;
        };
        assert!(!was_dead, "a dead weak pointer gave node {id:#x} again");
        let key = Link { node, id };
        key.follow();
        let value = sighting.pair.map(|(pair, id)| {
            let (_, node) = pair.upgrade(cx).expect("an ephemeron lost a live key");
            Link { node, id }
        });
        Some((key, value))
    }

    pub fn peek(&self, cx: &Mutator<'gc>, dice: &mut Dice) -> Option<Link<'gc>> {
        let (key, value) = self.upgrade(cx)?;
        value.filter(|_| dice.one_in(2)).or(Some(key))
    }

    /// The id of the node that it watches, alive or not.
    pub fn key(&self) -> Option<u64> {
        self.latest.get().map(|sighting| sighting.key)
    }
}
