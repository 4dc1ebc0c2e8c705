//! The part of a thread's state that other threads may touch.
//!
//! The allocator and the root cursor are the thread's own while it is in a scope. The driver may
//! take them while it holds `standing` and the thread is outside with a stale view: the thread will
//! see the new round as it enters, and wait for that lock before it allocates. What it has
//! remembered is its own until it has seen Prepare, or has exited.

use std::panic::Location;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::time::Duration;

use crate::alloc::{Allocator, Colour, Space};
use crate::process::this_thread;
use crate::protocol::{Presence, Round};
use crate::roots::{Remembered, RootCursor, RootTable};
use crate::sync::{
    Acquire, AtomicBool, Flag, Gauge, HandedCell, Moment, Mutex, PlainMutex, Relaxed, Release,
    init_handed, write_in_place,
};

#[repr(C)]
pub(crate) struct Record {
    presence: Presence,
    /// Asks the thread to end its scope at its next safepoint.
    nudge: Flag,
    label: Label,
    root_cursor: HandedCell<RootCursor>,
    remembered: HandedCell<Remembered>,
    standing: Mutex<Standing>,
    attached: AtomicBool,
    owner: Gauge,
    is_worker: Flag,
    last_stride: Moment,
    /// The most that two scopes in a row have each needed since the last cycle ended.
    habit: Gauge,
    allocator: HandedCell<Allocator>,
}

struct Standing {
    /// The allocator's.
    colour: Colour,
    /// The latest round that the thread has acted on.
    seen: Round,
    /// Whether the registry has dropped it, so that roll calls miss it.
    is_asleep: bool,
}

/// What became of a record that the driver looked at after a cycle.
#[derive(PartialEq, Eq)]
pub(super) enum Reclaimed {
    NotYet,
    Kept,
    Dropped,
}

impl Record {
    /// # Safety
    ///
    /// `place` may be written.
    pub unsafe fn init(place: *mut Self, number: u32, colour: Colour, may_rewind: bool) {
        let label = Label {
            number,
            entered_at: AtomicPtr::new(ptr::from_ref(Location::caller()).cast_mut()),
            slow_edges: Gauge::default(),
            name: PlainMutex::default(),
        };
        let standing = Standing {
            colour,
            seen: Round::BEFORE_ALL,
            is_asleep: false,
        };
        // SAFETY: the caller's promise.
        unsafe {
            let allocator = write_in_place!(
                place,
                Record {
                    presence: Presence::new(),
                    nudge: Flag::default(),
                    label: label,
                    root_cursor: HandedCell::new(RootCursor::new()),
                    remembered: HandedCell::new(Remembered::default()),
                    standing: Mutex::new(standing),
                    attached: AtomicBool::new(true),
                    owner: Gauge::default(),
                    is_worker: Flag::default(),
                    last_stride: Moment::default(),
                    habit: Gauge::default(),
                    ..allocator
                }
            );
            init_handed(allocator, |place| {
                Allocator::init(place, colour, may_rewind)
            });
        }
    }

    #[inline(always)]
    pub fn presence(&self) -> &Presence {
        &self.presence
    }

    #[inline(always)]
    pub fn nudge(&self) -> &Flag {
        &self.nudge
    }

    #[inline(always)]
    pub fn label(&self) -> &Label {
        &self.label
    }

    /// The head of this file says who may follow it, and when.
    #[inline(always)]
    pub fn allocator(&self) -> *mut Allocator {
        self.allocator.get()
    }

    /// As for `allocator`.
    #[inline(always)]
    pub fn root_cursor(&self) -> *mut RootCursor {
        self.root_cursor.get()
    }

    /// As for `allocator`.
    #[inline(always)]
    pub fn remembered(&self) -> *mut Remembered {
        self.remembered.get()
    }

    /// Gives it to this thread, under the registry's lock. Unless the thread keeps a count of it, it
    /// `must_stay` listed.
    pub(super) fn attach(&self, must_stay: bool) {
        // The registry's lock orders it against other adopters and the driver.
        self.attached.store(true, Release);
        self.standing.lock().seen = if must_stay {
            Round::AFTER_ALL
        } else {
            Round::BEFORE_ALL
        };
        self.owner.set(this_thread());
        let thread = std::thread::current();
        *self.label.name.lock() = (thread.name())
            .map_or_else(|| format!("{:?}", thread.id()), |name| format!("'{name}'"));
    }

    /// Leaves it for a new thread to adopt, or the driver to drop.
    pub fn detach(&self) {
        self.owner.set(0);
        self.is_worker.set(false);
        // Pairs with the load in `is_attached`.
        self.attached.store(false, Release);
    }

    pub(super) fn is_attached(&self) -> bool {
        self.attached.load(Acquire)
    }

    pub(super) fn is_owned_by(&self, thread: u64) -> bool {
        self.owner.get() == thread
    }

    /// Takes on a round, and the colour that `choose` picks. It does nothing, and returns `None`, if
    /// the record must first be woken.
    ///
    /// # Safety
    ///
    /// It is this thread's, its presence is in `round`, and the allocator is not lent.
    pub unsafe fn adopt(
        &self,
        round: Round,
        space: &Space,
        choose: impl FnOnce(&Allocator) -> Colour,
    ) -> Option<Colour> {
        let mut standing = self.standing.lock();
        if standing.is_asleep {
            return None;
        }
        // SAFETY: the caller's promise, and the driver is not at it while we hold the lock.
        let allocator = unsafe { &mut *self.allocator.get() };
        let colour = choose(allocator);
        if standing.colour != colour {
            allocator.flush(space, colour);
        }
        (standing.colour, standing.seen) = (colour, standing.seen.max(round));
        Some(colour)
    }

    pub(super) fn wake(&self) {
        self.standing.lock().is_asleep = false;
    }

    /// Rule 10: takes back the spans of a thread that has not entered since the cycle ended. If it
    /// has exited, or acted on no round `since` the cycle before, its root cursor goes too, unless
    /// the next cycle needs what it has remembered.
    ///
    /// # Safety
    ///
    /// The caller holds the registry's lock, and has begun a roll call since the cycle ended.
    pub(super) unsafe fn reclaim(
        &self,
        current: Colour,
        since: Round,
        space: &Space,
        roots: &RootTable,
    ) -> Reclaimed {
        let has_exited = !self.is_attached();
        let mut standing = self.standing.lock();
        let is_stale = standing.colour != current;
        if is_stale && self.presence.round().is_some() {
            self.nudge.set(true);
            return Reclaimed::NotYet;
        }
        if is_stale || has_exited {
            // SAFETY: the thread is outside with a stale view, or there is none.
            unsafe { &mut *self.allocator.get() }.flush(space, current);
            standing.colour = current;
        }
        // SAFETY: there is no thread.
        let is_wanted = has_exited && !unsafe { &*self.remembered.get() }.is_empty();
        standing.is_asleep = !is_wanted && (has_exited || is_stale && standing.seen < since);
        if !standing.is_asleep {
            return Reclaimed::Kept;
        }
        // SAFETY: as above.
        roots.take_back(unsafe { &mut *self.root_cursor.get() });
        Reclaimed::Dropped
    }

    /// # Safety
    ///
    /// No scope is open, or can open.
    pub(super) unsafe fn flush_for_good(&self, space: &Space) {
        let colour = self.standing.lock().colour;
        // SAFETY: the caller's promise.
        unsafe { &mut *self.allocator.get() }.flush(space, colour);
    }

    /// Returns the time since the last.
    pub fn note_stride(&self, now: Duration) -> Duration {
        let last = self.last_stride.get();
        self.last_stride.set(now);
        now.saturating_sub(last)
    }

    pub fn note_worker(&self) {
        self.is_worker.set(true);
    }

    /// Whether a mutator has ended a stride after `since`, or if `counts_open` is in a scope.
    pub(super) fn is_busy(&self, since: Duration, counts_open: bool) -> bool {
        self.last_stride.get() > since
            || counts_open && !self.is_worker.get() && self.presence.round().is_some()
    }

    pub fn note_habit(&self, bytes: u64) {
        self.habit.raise(bytes);
    }

    pub(super) fn take_habit(&self) -> u64 {
        self.habit.take()
    }
}

/// What names a thread and its scope in reports. Nothing else reads it, so all is relaxed.
pub(crate) struct Label {
    number: u32,
    entered_at: AtomicPtr<Location<'static>>,
    /// Tells a long scope from many short ones.
    slow_edges: Gauge,
    name: PlainMutex<String>,
}

impl Label {
    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn name(&self) -> String {
        self.name.lock().clone()
    }

    #[inline(always)]
    pub fn set_entered_at(&self, caller: &'static Location<'static>) {
        self.entered_at
            .store(ptr::from_ref(caller).cast_mut(), Relaxed);
    }

    pub fn entered_at(&self) -> &'static Location<'static> {
        // SAFETY: it always holds a `&'static Location`, which is constant data.
        unsafe { &*self.entered_at.load(Relaxed) }
    }

    pub fn count_slow_edge(&self) {
        self.slow_edges.set(self.slow_edges.get() + 1);
    }

    pub fn slow_edges(&self) -> u64 {
        self.slow_edges.get()
    }
}
