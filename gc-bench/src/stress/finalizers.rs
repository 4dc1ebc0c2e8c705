//! Rings of watched objects, which any thread may take from the queue once they have died.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gc_core::{Finalizers, Gc, GcCell, Mutator, Trace, Weak};

use super::dice::Dice;
use super::node::seal;

#[derive(Trace)]
pub struct Mortal<'gc> {
    id: u64,
    seal: Gc<'gc, u64>,
    itself: GcCell<Option<Weak<'gc, Mortal<'gc>>>>,
    next: GcCell<Option<Gc<'gc, Mortal<'gc>>>>,
    is_finalized: AtomicBool,
}

pub type Morgue<'gc> = Finalizers<'gc, Mortal<'gc>>;

/// Checks all that has died, and drops a new ring.
pub fn bury<'gc>(cx: &Mutator<'gc>, morgue: Morgue<'gc>, dice: &mut Dice) {
    while let Some(dead) = morgue.pop(cx) {
        let is_whole = |mortal: Gc<'_, Mortal<'_>>| *mortal.seal == seal(mortal.id);
        assert!(
            is_whole(dead) && dead.next.get().is_some_and(is_whole),
            "a finalized object was damaged"
        );
        assert!(
            dead.itself.get().is_some_and(Weak::is_dead),
            "a weak pointer outlived its target"
        );
        assert!(
            !dead.is_finalized.swap(true, Relaxed),
            "an object was finalized twice"
        );
    }
    let mut make = || {
        let id = dice.draw();
        cx.alloc(Mortal {
            id,
            seal: cx.alloc(seal(id)),
            itself: GcCell::new(None),
            next: GcCell::new(None),
            is_finalized: AtomicBool::new(false),
        })
    };
    let ring = [make(), make(), make()];
    for (index, &mortal) in ring.iter().enumerate() {
        morgue.watch(cx, mortal);
        mortal.itself.set(cx, Some(cx.downgrade(mortal)));
        mortal.next.set(cx, Some(ring[(index + 1) % ring.len()]));
    }
}
