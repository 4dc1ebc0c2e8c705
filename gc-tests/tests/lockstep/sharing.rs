//! Shared scopes (rule 14). As with rayon, the thread that joins one may be in a scope of its own.

use std::mem;
use std::sync::OnceLock;

use gc_core::{Mutator, SharedScope};
use parking_lot::Mutex;

use crate::node::Link;
use crate::operation::Operation;
use crate::scope::{AnyScope, Place, Scope};
use crate::tally::Event;
use crate::world::World;

type Job<'a> = &'a (dyn Fn(Place, &mut dyn AnyScope) + Sync);

/// Shared scopes that no thread has joined yet, each with its parent's thread.
#[derive(Default)]
pub struct Offers(Mutex<Vec<(usize, Job<'static>)>>);

impl Offers {
    /// Runs another thread's offer to its end, if there is one.
    pub fn join(&self, place: Place, outer: &mut dyn AnyScope) {
        let offer = self
            .0
            .lock()
            .extract_if(.., |offer| offer.0 != place.thread)
            .next();
        if let Some((_, job)) = offer {
            job(place, outer);
        }
    }

    /// Says whether it was still there.
    fn withdraw(&self, job: Job<'_>) -> bool {
        let is_it = |offer: &mut (usize, Job)| std::ptr::addr_eq(offer.1, job);
        self.0.lock().extract_if(.., is_it).next().is_some()
    }
}

/// A scope's round is private, but its `Debug` names the phase, which tells most rounds apart.
fn phase_seen_by(cx: &Mutator<'_>) -> String {
    format!("{cx:?}")
}

/// All that a child gets from its parent.
struct Child<'a, 'gc> {
    world: &'a World,
    shared: SharedScope<'a, 'gc>,
    parents_phase: String,
    lent: Vec<Link<'gc>>,
}

impl<'gc> Child<'_, 'gc> {
    /// Returns the links that it hands back.
    fn run(&self, place: Place, outer: &mut dyn AnyScope) -> Vec<Link<'gc>> {
        let world = self.world;
        let handed_back = self.shared.enter(|cx| {
            let phase = phase_seen_by(cx);
            let is_current = phase.contains(&format!("{:?}", world.heap.phase()));
            if place.depth == 0 {
                world.note(Event::JoinedFromOutside);
            } else if phase != self.parents_phase {
                world.note_if(is_current, Event::JoinedFromNewerScope);
                world.note_if(!is_current, Event::JoinedFromOlderScope);
            }
            let place = Place {
                in_child: true,
                ..place.deeper()
            };
            Scope::run(world, cx, place, outer, self.lent.clone())
        });
        world.note_if(!handed_back.is_empty(), Event::ChildHandedBack);
        handed_back
    }
}

impl<'a, 'gc> Scope<'a, 'gc> {
    fn child(&mut self, place: Place) -> Child<'a, 'gc> {
        // A new node is the likeliest to be white, or to have links that are not shaded yet.
        if self.world.dice.one_in(2) {
            self.perform(Operation::Allocate, place);
        }
        let lent = if self.world.dice.one_in(3) {
            self.held.clone()
        } else {
            mem::take(&mut self.held)
        };
        Child {
            world: self.world,
            shared: self.cx.share(),
            parents_phase: phase_seen_by(self.cx),
            lent,
        }
    }

    pub fn share_here(&mut self, place: Place) {
        let handed_back = self.child(place).run(place, self);
        self.held.extend(handed_back);
    }

    pub fn share(&mut self, place: Place) {
        let (world, child) = (self.world, self.child(place));
        if world.dice.one_in(2) {
            self.fall_behind(place);
        }
        let handed_back = OnceLock::new();
        let job: Job = &|place, outer| _ = handed_back.set(child.run(place, outer));
        // SAFETY: the loop below ends only once the job is withdrawn or has returned, which it does
        // without passing the baton after `set`. A panic ends the process before it unwinds.
        let offered = unsafe { mem::transmute::<Job<'_>, Job<'static>>(job) };
        world.offers.0.lock().push((place.thread, offered));

        let (mut patience, is_busy) = (world.dice.below(30), world.dice.one_in(3));
        let links = loop {
            if let Some(links) = handed_back.get() {
                break links;
            }
            if patience == 0 && world.offers.withdraw(job) {
                break &child.lent;
            }
            patience = patience.saturating_sub(1);
            if is_busy && world.dice.one_in(3) {
                // As if in a scope of its own, so that offers made while waiting are bounded too.
                self.take_turn(place.deeper());
            } else {
                self.pause(place);
            }
        };
        self.held.extend(links);
    }
}
