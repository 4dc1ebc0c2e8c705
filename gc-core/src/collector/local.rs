//! One thread's state in one heap.

use std::cell::{Cell, UnsafeCell};
use std::panic::Location;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;

use super::Shared;
use super::admission::Appetite;
use super::held::Held;
use crate::alloc::{Allocator, Colour};
use crate::protocol::{Marker, Presence, State};
use crate::roots::RootCursor;
use crate::sync::{AtomicBool, Gauge, HandedCell, Mutex, PlainMutex};
use crate::trace::Tracer;

/// The cells belong to the attached thread. The one exception is the allocator, which the driver
/// may flush while it holds `colour` and the thread is outside with a stale view.
#[repr(C)]
pub(crate) struct Local {
    /// Whether new objects are born marked, and whether stores shade.
    pub(crate) black: Cell<bool>,
    pub(crate) barrier: Cell<bool>,
    /// Rule 13's notes, which the next refill takes in.
    pub(crate) published: Cell<bool>,
    pub(super) left_scope: Cell<bool>,
    pub(super) open: Cell<bool>,
    /// The scope is shared with other threads, so everything in it counts as published.
    pub(super) shared_out: Cell<bool>,
    /// The collector wants this scope to end, though its round is current.
    pub(super) must_yield: Cell<bool>,
    /// The next scope must first wait for destructors, or collect to stay under the hard limit.
    pub(super) owes_wait: Cell<bool>,
    pub(super) owes_collection: Cell<bool>,
    /// It is attached for one scope: the thread's storage is gone, or its own state is in use.
    pub(super) transient: Cell<bool>,
    /// The attached thread, or 0.
    pub(super) owner: Gauge,
    pub(super) locker: Cell<u32>,
    /// The scope was shared from one of the round before, and treats mutexes as that does.
    pub(super) backdated: Cell<bool>,
    pub(super) nesting: Cell<u32>,
    /// The state that this scope acts on.
    pub(super) view: Cell<State>,
    /// A scope's edges take their fast paths while the heap's state equals this.
    pub(super) expected: Cell<State>,
    pub(super) heap: NonNull<Shared>,
    pub(crate) heap_id: u64,
    pub(super) presence: Presence,
    pub(super) entered_at: AtomicPtr<Location<'static>>,
    pub(super) allocator: HandedCell<Allocator>,
    /// Bytes to allocate between one pacing decision and the next.
    pub(super) stride: Cell<usize>,
    /// The publication count when this thread last chose a colour for Mark.
    pub(super) publications_seen: Cell<u64>,
    /// The heap's count of allocated bytes before this scope's first span, under a hard limit.
    pub(super) allocated_before: Cell<u64>,
    /// This scope's share of `Usage::set_aside`.
    pub(super) set_aside: Cell<u64>,
    pub(super) appetite: Appetite,
    pub(super) marker: UnsafeCell<Marker>,
    /// Pointers to shade before this scope next publishes anything.
    pub(super) noted: UnsafeCell<Tracer>,
    pub(super) root_cursor: HandedCell<RootCursor>,
    /// Mutexes that this scope has locked.
    pub(super) held: UnsafeCell<Held>,
    /// The allocator's colour. Changing it takes this lock.
    pub(super) colour: Mutex<Colour>,
    pub(super) attached: AtomicBool,
    /// When the thread last allocated a stride, in nanoseconds on the heap's clock.
    pub(super) last_paced: Gauge,
    pub(super) is_worker: Gauge,
    /// Tells a long scope from many short ones, for the stall warning.
    pub(super) slow_edges: Gauge,
    pub(super) number: u32,
    pub(super) thread_name: PlainMutex<String>,
}

// SAFETY: other threads use only the atomics and locks, and the allocator as described above. A
// `Local` passes to another thread only through `attached`.
unsafe impl Sync for Local {}
// SAFETY: as above.
unsafe impl Send for Local {}

impl Local {
    #[inline(always)]
    pub(super) fn new(heap: &Shared, number: u32) -> Self {
        let colour = Colour {
            finished: heap.rounds.load().finished(),
            black: false,
        };
        Self {
            black: Cell::new(false),
            barrier: Cell::new(false),
            published: Cell::new(false),
            left_scope: Cell::new(false),
            open: Cell::new(false),
            shared_out: Cell::new(false),
            must_yield: Cell::new(false),
            owes_wait: Cell::new(false),
            owes_collection: Cell::new(false),
            transient: Cell::new(false),
            owner: Gauge::default(),
            locker: Cell::new(0),
            backdated: Cell::new(false),
            nesting: Cell::new(0),
            view: Cell::new(State::UNKNOWN),
            expected: Cell::new(State::UNKNOWN),
            heap: NonNull::from(heap),
            heap_id: heap.id,
            presence: Presence::new(),
            entered_at: AtomicPtr::new(ptr::from_ref(Location::caller()).cast_mut()),
            allocator: HandedCell::new(Allocator::new(colour, heap.settings.rewind)),
            stride: Cell::new(0),
            publications_seen: Cell::new(0),
            allocated_before: Cell::new(heap.space.usage.allocated_bytes.balance()),
            set_aside: Cell::new(0),
            appetite: Appetite::default(),
            marker: UnsafeCell::new(Marker::new()),
            noted: UnsafeCell::new(Tracer::new()),
            root_cursor: HandedCell::new(RootCursor::new()),
            held: UnsafeCell::default(),
            colour: Mutex::new(colour),
            attached: AtomicBool::new(true),
            last_paced: Gauge::default(),
            is_worker: Gauge::default(),
            slow_edges: Gauge::default(),
            number,
            thread_name: PlainMutex::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn heap(&self) -> &Shared {
        // SAFETY: a thread uses its `Local` only while it borrows the heap.
        unsafe { self.heap.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> State {
        self.view.get()
    }

    /// Names the thread to the locks that it holds. It is neither 0 nor `u32::MAX`.
    #[inline(always)]
    pub(crate) fn locker(&self) -> u32 {
        self.locker.get()
    }

    /// Rule 14: the oldest round whose pointers this scope may hold.
    #[inline(always)]
    pub(crate) fn date(&self) -> u64 {
        self.view().round() - u64::from(self.backdated.get())
    }

    /// Sends the end of this scope down its slow path.
    #[inline(always)]
    pub(super) fn flag_exit(&self) {
        self.expected.set(State::UNKNOWN);
    }

    /// Lends the allocator to code that calls no user's code and does not reach this `Local`.
    #[inline(always)]
    pub(crate) fn with_allocator<R>(&self, access: impl FnOnce(&mut Allocator) -> R) -> R {
        // SAFETY: the thread is in a scope, so the driver keeps off, and loans do not nest.
        access(unsafe { &mut *self.allocator.get() })
    }

    /// Lends the marker. The only user's code that it runs is `Trace`, which does not use a heap.
    #[inline(always)]
    pub(super) fn with_marker<R>(&self, access: impl FnOnce(&mut Marker) -> R) -> R {
        // SAFETY: it belongs to this thread, and loans do not nest.
        access(unsafe { &mut *self.marker.get() })
    }

    /// Lends an empty tracer, on the same terms.
    #[inline]
    pub(crate) fn with_scratch<R>(&self, access: impl FnOnce(&mut Tracer) -> R) -> R {
        self.with_marker(|marker| access(marker.scratch()))
    }

    /// Lends the noted pointers, on the same terms.
    #[inline(always)]
    pub(super) fn with_noted<R>(&self, access: impl FnOnce(&mut Tracer) -> R) -> R {
        // SAFETY: it belongs to this thread, and loans do not nest.
        access(unsafe { &mut *self.noted.get() })
    }

    #[inline(always)]
    pub(super) fn with_held<R>(&self, access: impl FnOnce(&mut Held) -> R) -> R {
        // SAFETY: it belongs to this thread, and loans do not nest.
        access(unsafe { &mut *self.held.get() })
    }
}
