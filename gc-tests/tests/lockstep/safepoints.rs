//! A run of scopes that are borrowed from a token, with handles that carry links between them.

use gc_core::{GcCell, Kept, Mutator};

use crate::node::{Link, Slot};
use crate::scope::{AnyScope, Place, Scope};
use crate::tally::Event;
use crate::world::World;

/// Each way of reading a handle has rules of its own.
enum Handle {
    Copied(Kept<Slot<'static>>),
    Cell(Kept<GcCell<Slot<'static>>>),
    List(Kept<Vec<Link<'static>>>),
}

impl Handle {
    fn new<'gc>(world: &World, cx: &Mutator<'gc>, link: Link<'gc>) -> Self {
        match world.dice.below(3) {
            0 => Self::Copied(cx.keep(Some(link))),
            1 => Self::Cell(cx.keep(GcCell::new(Some(link)))),
            _ => Self::List(cx.keep(vec![link])),
        }
    }

    fn swap<'gc>(&mut self, cx: &Mutator<'gc>, new: Slot<'gc>) -> Slot<'gc> {
        match self {
            Self::Copied(kept) => {
                let old = kept.get(cx);
                kept.set(cx, new);
                old
            }
            Self::Cell(kept) => kept.borrow(cx).swap(cx, new),
            Self::List(kept) => kept.update(cx, |list| {
                std::mem::replace(list, Vec::from_iter(new)).pop()
            }),
        }
    }

    fn take<'gc>(self, cx: &Mutator<'gc>) -> Slot<'gc> {
        match self {
            Self::Copied(kept) => kept.get(cx),
            Self::Cell(kept) => kept.borrow(cx).swap(cx, None),
            Self::List(kept) => kept.into_inner(cx).pop(),
        }
    }
}

pub fn attach(world: &World, place: Place, outer: &mut dyn AnyScope) {
    let dice = &world.dice;
    world.heap.attach(|thread| {
        let (mut handles, mut padding) = (Vec::<Handle>::new(), Vec::new());
        for _ in 0..dice.pick(&[2, 3, 6]) {
            let cx = thread.safepoint();
            let mut held = Vec::new();
            while !handles.is_empty() && !dice.one_in(3) {
                let link = handles.swap_remove(dice.below(handles.len())).take(cx);
                world.note_if(link.is_some(), Event::LinkCrossedSafepoint);
                held.extend(link);
            }
            let mut held = Scope::run(world, cx, place.deeper(), outer, held);
            while let Some(link) = held.pop() {
                if handles.is_empty() || !dice.one_in(3) {
                    handles.push(Handle::new(world, cx, link));
                } else {
                    let chosen = dice.below(handles.len());
                    held.extend(handles[chosen].swap(cx, Some(link)));
                }
                // Spreads the handles over more chunks than stay open.
                padding.extend((0..dice.pick(&[0, 0, 0, 600])).map(|_| cx.keep(())));
            }
            if dice.one_in(2) {
                thread.blocking(|| {
                    world.pause(place.thread);
                    padding.truncate(dice.below(padding.len() + 1));
                    world.pause(place.thread);
                });
            }
        }
    });
}
