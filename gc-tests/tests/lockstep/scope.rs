//! An open scope, and what each operation does in it.

use std::mem;

use gc_core::{GcCell, GcMutex, GcMutexGuard, Mutator};

use crate::node::{Body, Link, Register, Slot, Slots, WeakLink};
use crate::operation::{Operation, Outlets};
use crate::tally::Event;
use crate::world::{ROOTS, World};

const DEEPEST: usize = 3;
/// Few, so that operations often meet on one node.
const MOST_HELD: usize = 4;
/// More than the allocator's longest stride.
const STRIDE_BYTES: usize = 70_000;

/// Where a turn is taken.
#[derive(Clone, Copy)]
pub struct Place {
    pub thread: usize,
    /// How many scopes the thread has open.
    pub depth: usize,
    /// Whether any of them is a shared one that it has joined.
    pub in_child: bool,
    pub outlets: Outlets,
}

impl Place {
    pub fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }
}

/// An open scope of any brand, or `()` for none.
pub trait AnyScope {
    /// Says whether there was a scope to take it in.
    fn take_turn(&mut self, place: Place) -> bool;
}

impl AnyScope for () {
    fn take_turn(&mut self, _: Place) -> bool {
        false
    }
}

pub struct Scope<'a, 'gc> {
    pub world: &'a World,
    pub cx: &'a Mutator<'gc>,
    /// The scope's local variables, which the collector cannot see.
    pub held: Vec<Link<'gc>>,
    guards: Vec<GcMutexGuard<'a, 'gc, Slots<'gc>>>,
    outlets: Outlets,
    outer: &'a mut dyn AnyScope,
}

impl AnyScope for Scope<'_, '_> {
    fn take_turn(&mut self, place: Place) -> bool {
        self.pause(place);
        while self.held.len() > MOST_HELD {
            self.give_up();
        }
        let operation = self.outlets.draw(&self.world.operations, &self.world.dice);
        let is_too_deep = place.depth >= DEEPEST && operation.opens_scope();
        if self.outlets.allow(operation) && !is_too_deep {
            self.perform(operation, place);
        }
        true
    }
}

impl<'a, 'gc> Scope<'a, 'gc> {
    /// Takes some turns in a scope that has just opened, and returns what it holds at the end.
    pub fn run(
        world: &'a World,
        cx: &'a Mutator<'gc>,
        place: Place,
        outer: &'a mut dyn AnyScope,
        held: Vec<Link<'gc>>,
    ) -> Vec<Link<'gc>> {
        let outlets = if world.dice.one_in(8) {
            Outlets::None
        } else {
            place.outlets
        };
        let mut scope = Self {
            world,
            cx,
            held,
            guards: Vec::new(),
            outlets,
            outer,
        };
        for _ in 0..world
            .dice
            .pick(&[2, 3, 4, 6, 8, 12, 20][..9 - 2 * place.depth])
        {
            scope.take_turn(place);
        }
        scope.pause(place);
        scope.held
    }

    /// Lets other threads run, and checks that they freed nothing of ours.
    pub fn pause(&self, place: Place) {
        self.world.pause(place.thread);
        self.held
            .iter()
            .for_each(|&link| self.world.nodes.check(link));
    }

    pub fn fall_behind(&self, place: Place) {
        for _ in 0..self.world.dice.below(20) {
            if self.cx.should_yield() {
                break;
            }
            self.pause(place);
        }
    }

    /// `None` if there was nothing to perform it on.
    pub fn perform(&mut self, operation: Operation, place: Place) -> Option<()> {
        let (world, cx, dice) = (self.world, self.cx, &self.world.dice);
        match operation {
            Operation::Allocate => {
                let body = Body::Inline(self.value());
                self.held.push(world.nodes.make(cx, body));
            }
            Operation::AllocateWithBody => {
                let body = self.make_body(place);
                self.held.push(world.nodes.make(cx, body));
            }
            Operation::AllocateAmidGarbage => {
                Register::make_garbage(cx, dice.below(500));
                self.perform(Operation::Allocate, place);
                Register::make_garbage(cx, dice.below(500));
            }
            Operation::Charge => _ = cx.charge(STRIDE_BYTES),
            Operation::Follow => self.held.extend(self.any()?.node.links()),
            Operation::LetGo => _ = self.give_up(),
            Operation::FallBehind => self.fall_behind(place),

            Operation::ReadRoot => {
                let root = world.roots.lock()[dice.below(ROOTS)].clone()?;
                self.held.push(root.get(cx));
            }
            Operation::TakeRoot => {
                let root = world.roots.lock()[dice.below(ROOTS)].take()?;
                self.held.push(root.get(cx));
            }
            Operation::SetRoot => {
                let root = cx.stash(self.give_up()?);
                world.roots.lock()[dice.below(ROOTS)] = Some(root);
            }
            Operation::SwapCell => {
                let node = self.any()?.node;
                let cell = match &node.body {
                    Body::Row(row) => &row[row.len() - 1],
                    _ => &node.cell,
                };
                let old = cell.swap(cx, self.value());
                self.held.extend(old);
            }
            Operation::SetOnce => _ = self.any()?.node.once.set(cx, self.give_up()?),
            Operation::AddCleanup => cx.add_cleanup(self.any()?.node, || ()),
            Operation::Downgrade => {
                let weak = WeakLink::new(cx, self.any()?, self.value());
                match self.any().filter(|_| dice.one_in(2)) {
                    Some(holder) => holder.node.weak.set(cx, Some(weak)),
                    None => world.weak_roots.lock()[dice.below(ROOTS)] = Some(cx.stash(weak)),
                }
            }
            Operation::Upgrade => {
                let weak = match self.any().and_then(|holder| holder.node.weak.get()) {
                    Some(weak) => weak,
                    None => world.weak_roots.lock()[dice.below(ROOTS)].as_ref()?.get(cx),
                };
                self.held.extend(weak.upgrade(cx));
            }

            Operation::Lock => self.guards.push(self.try_lock()?),
            Operation::UseGuard => {
                let mut guard = self.guards.pop()?;
                self.use_guard(&mut guard, place);
                self.guards.push(guard);
            }
            Operation::Unlock => drop(self.guards.pop()),
            Operation::ForgetGuard => {
                let mut guard = self.guards.pop().or_else(|| self.try_lock())?;
                self.use_guard(&mut guard, place);
                mem::forget(guard);
                world.note_if(place.in_child, Event::ChildForgotGuard);
            }
            Operation::UseMutex => self.use_guard(&mut self.try_lock()?, place),

            Operation::Nest => world.enter(place, self),
            Operation::Share => self.share(place),
            Operation::ShareHere => self.share_here(place),
            Operation::Join => world.offers.join(place, self),
            Operation::UseOuterScope => {
                let used = self.outer.take_turn(place);
                world.note_if(used && place.in_child, Event::ChildUsedOuterScope);
            }
        }
        Some(())
    }

    fn any(&self) -> Slot<'gc> {
        (!self.held.is_empty()).then(|| self.world.dice.pick(&self.held))
    }

    /// Moves a link out, since a missed shade shows only in a node with one path to it.
    fn give_up(&mut self) -> Slot<'gc> {
        let count = self.held.len();
        (count > 0).then(|| self.held.swap_remove(self.world.dice.below(count)))
    }

    /// Something to store.
    fn value(&mut self) -> Slot<'gc> {
        match self.world.dice.below(4) {
            0 => None,
            1 => self.any(),
            _ => self.give_up(),
        }
    }

    fn make_body(&mut self, place: Place) -> Body<'gc> {
        let (world, cx, value) = (self.world, self.cx, self.value());
        match world.dice.below(3) {
            0 => Body::Locked(GcMutex::new(cx, [value, None])),
            1 => Body::Boxed(cx.alloc(Box::new(value))),
            _ => {
                let len = world.dice.pick(&[1, 3, 700, 2500]);
                Body::Row(cx.alloc_slice_fn(len, |index| {
                    GcCell::new((index == len - 1).then(|| {
                        // The round may change while the row is half built.
                        self.pause(place);
                        if world.dice.one_in(2) {
                            cx.charge(STRIDE_BYTES);
                        }
                        world.nodes.make(cx, Body::Inline(value))
                    }))
                }))
            }
        }
    }

    /// It never waits, since the holder could not run.
    fn try_lock(&self) -> Option<GcMutexGuard<'a, 'gc, Slots<'gc>>> {
        let mutex = match self.any().map(|link| link.node.body) {
            Some(Body::Locked(mutex)) => mutex,
            _ => self.world.dice.pick(&self.world.mutexes.get(self.cx)),
        };
        mutex.try_lock(self.cx)
    }

    fn use_guard(&mut self, guard: &mut GcMutexGuard<'a, 'gc, Slots<'gc>>, place: Place) {
        let (world, index) = (self.world, self.world.dice.below(2));
        if !self.outlets.allow(Operation::UseMutex) || world.dice.one_in(5) {
            return self.held.extend(guard[index]);
        }
        let new = self.value();
        let old = mem::replace(&mut guard[index], new);
        self.held.extend(old);
        world.note_if(place.in_child && new.is_some(), Event::ChildPutInMutex);
        world.note_if(place.in_child && old.is_some(), Event::ChildTookFromMutex);
    }
}
