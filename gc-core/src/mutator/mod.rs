//! One thread's own state in one heap, and all that a mutator does for the collector.

mod attach;
mod barrier;
mod bell;
mod brake;
mod chunk;
mod dues;
mod handles;
mod locks;
mod pace;
mod refill;
mod remember;
mod scope;
mod token;
mod weak;
mod work;

use std::cell::Cell;
use std::ptr::NonNull;

pub(crate) use attach::{forget_last_used, is_inside_scope, leave_heap, make_worker};
pub(crate) use bell::{Bell, drop_returned};
pub(crate) use chunk::{Handles, Slot};
pub(crate) use remember::{Erased, finish_storing, remember_late_newborn};
pub(crate) use scope::Scope;
pub(crate) use token::Token;
pub(crate) use weak::{add_cleanup, add_watch, add_will, finish_reviving, new_watch, revive};
pub(crate) use work::{await_jobs, collect_for_room, run_job_if_threadless, volunteer, work};

use crate::alloc::{Allocator, Colour};
use crate::cycle::{Caller, Core, Step};
use crate::memory::Epoch;
use crate::protocol::{Phase, State};
use crate::services::{Actor, Role};
use crate::stats::ActivityKind;
use crate::sync::write_in_place;
use crate::threads::Record;
use barrier::Barrier;
use dues::{Due, Dues};
use handles::HandleTable;
use locks::Locks;
use pace::Pace;
use scope::Edges;

/// Other threads see only its record. Outside this folder it is lent only by an open [`Scope`].
#[repr(C)]
pub(crate) struct Local {
    barrier: Barrier,
    dues: Dues,
    edges: Edges,
    /// The state that this thread acts on.
    view: Cell<State>,
    heap: NonNull<Core>,
    heap_id: u64,
    pub handles: HandleTable,
    pub locks: Locks,
    pace: Pace,
    role: Cell<Role>,
    record: Record,
}

impl Local {
    /// # Safety
    ///
    /// `place` may be written.
    unsafe fn init(place: *mut Self, heap: &Core, number: u32) {
        let colour = Colour::white(heap.rounds.load().finished());
        // SAFETY: the caller's promise.
        unsafe {
            let record = write_in_place!(
                place,
                Local {
                    barrier: Barrier::new(),
                    dues: Dues::default(),
                    edges: Edges::default(),
                    view: Cell::new(State::UNKNOWN),
                    heap: NonNull::from(heap),
                    heap_id: heap.id(),
                    handles: HandleTable::default(),
                    locks: Locks::default(),
                    pace: Pace::default(),
                    role: Cell::new(Role::Mutator),
                    ..record
                }
            );
            Record::init(record, number, colour, heap.settings.rewind);
        }
    }

    #[inline(always)]
    pub fn heap(&self) -> &Core {
        // SAFETY: a thread uses its `Local` only while it borrows the heap.
        unsafe { self.heap.as_ref() }
    }

    #[inline(always)]
    pub fn heap_id(&self) -> u64 {
        self.heap_id
    }

    #[inline(always)]
    pub fn view(&self) -> State {
        self.view.get()
    }

    /// Lends the allocator. Being `Send`, the closure cannot reach this `Local` to ask again.
    #[inline(always)]
    pub fn with_allocator<R>(&self, access: impl FnOnce(&mut Allocator) -> R + Send) -> R {
        // SAFETY: the thread is in a scope, so the driver keeps off, and loans do not nest.
        access(unsafe { &mut *self.record.allocator() })
    }

    /// Takes on the barrier and colour of a state that the thread's presence is in. It fails if the
    /// registry has dropped the thread.
    fn adopt(&self, state: State) -> bool {
        let heap = self.heap();
        heap.cycle.await_second_mark(state);
        let choose = |allocator: &Allocator| {
            if state.phase() == Phase::Off {
                self.barrier.forget_publications(allocator);
            }
            let black = match state.phase() {
                Phase::Off | Phase::Prepare => false,
                // A thread that publishes nothing stays white: its objects die unmarked, and can
                // still be rewound.
                Phase::Mark => self.barrier.has_published(allocator) || !heap.settings.rewind,
                Phase::Close => true,
            };
            Colour {
                finished: state.finished(),
                mark: if black { state.epoch() } else { Epoch::WHITE },
            }
        };
        // SAFETY: the caller has claimed the round, and no loan of the allocator reaches here.
        let Some(colour) = (unsafe { self.record.adopt(state.round(), &heap.space, choose) })
        else {
            return false;
        };
        self.set_view(state);
        self.barrier.set_black(colour.is_black());
        self.pace.end_stride();
        true
    }

    fn set_view(&self, state: State) {
        self.view.set(state.without(State::GATE));
        self.barrier.follow(state);
    }

    /// Rule 11. Returns the heap's state.
    fn take_up_round(&self) -> State {
        let state = self.heap().rounds.load();
        if state.round() == self.view().round() {
            // The heap may have stopped remembering.
            self.barrier.follow(state);
        } else if state.phase() != Phase::Close {
            self.shade_deferred();
            self.hand_over();
            self.record.presence().take_up(state);
            self.adopt(state);
            self.dues.owe_exit();
        }
        state
    }

    /// Whether leaving this scope would let the collector get on. A thread that asks is taken to obey.
    #[inline]
    pub fn should_yield(&self) -> bool {
        let is_wanted =
            self.view().is_behind(self.heap().rounds.glance()) || self.dues.has(Due::Yield);
        let should_yield = is_wanted && !self.edges.is_nested();
        if should_yield {
            self.pace.note_safepoint();
        }
        should_yield
    }

    fn ask_to_yield(&self) {
        self.dues.owe(Due::Yield);
        self.record.nudge().set(true);
    }

    fn actor(&self) -> Actor {
        Actor(self.record.label().number(), self.role.get())
    }

    fn timed(&self, kind: ActivityKind, work: impl FnOnce() -> bool) -> bool {
        self.heap().ledger.timed(self.actor(), kind, work)
    }

    /// Takes a step of the cycle, and says whether it did.
    fn drive(&self, caller: Caller) -> bool {
        let step = self.heap().drive(self.actor(), caller);
        if step == Step::FromOutside {
            self.ask_to_yield();
        }
        step == Step::Taken
    }
}
