//! Traces values of any depth in bounded stack.
//!
//! 1. A value can nest without limit only through an *owner*: a `Box`, an `Arc` or a collection.
//!    The outermost one opens a frame. The owners inside it recurse to `MAX_DEPTH`, and below that
//!    wait in the frame, which traces them before the outermost owner's `trace` returns.
//! 2. The frame goes down as an argument of `Trace::__walk`, which by default drops it and calls
//!    `trace`. So nothing waits past a hand-written impl, which may lend a temporary or hold a lock.
//! 3. A shared `Arc` is entered once. Its entry is in the tracer, where frames below a hand-written
//!    impl see it too. It goes with the frame that made it, after which the address may be reused.
//!
//! The same walk serves each [`Purpose`], and a hand-written impl always starts a whole one.

use std::cell::RefCell;
use std::mem::{ManuallyDrop, needs_drop, take};

use super::pieces::{PIECE_BYTES, Part, Rest};
use super::{Address, Owned, Pointers, Trace, Tracer};

/// How many owners may be on the stack in one frame. A balanced tree seldom has more levels.
const MAX_DEPTH: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// Reports every pointer before it returns.
    Whole,
    /// Reports about a piece's pointers, and leaves a [`Rest`] for each part that it did not reach.
    Pieces,
    /// Reports no pointer, and adds up what the value owns.
    Measure,
    /// Reports no pointer, and counts them up to one. Only a cell's value is walked so.
    Count,
}

/// Where a trace is among the owners of a value that is borrowed for `'a`.
#[derive(Clone, Copy)]
pub struct Walk<'a, 'gc> {
    frame: Option<&'a Frame<'a, 'gc>>,
    /// The owners on the stack since the frame began or last resumed one.
    depth: u32,
    purpose: Purpose,
}

/// The owners that were too deep to recurse into.
#[derive(Default)]
struct Frame<'a, 'gc>(RefCell<Vec<&'a dyn Trace<'gc>>>);

impl<'a, 'gc> Frame<'a, 'gc> {
    #[cold]
    fn defer(&self, owner: &'a dyn Trace<'gc>) {
        self.0.borrow_mut().push(owner);
    }

    #[inline]
    fn next(&self) -> Option<&'a dyn Trace<'gc>> {
        self.0.borrow_mut().pop()
    }
}

/// Forgets the `Arc`s that a frame entered, even if a `Trace` panics.
struct Forget<'t> {
    tracer: &'t mut Tracer,
    outer: usize,
}

impl Drop for Forget<'_> {
    #[inline]
    fn drop(&mut self) {
        self.tracer.seen.truncate(self.outer);
    }
}

impl<'a, 'gc> Walk<'a, 'gc> {
    /// Outside every owner.
    #[inline(always)]
    const fn new(purpose: Purpose) -> Self {
        Self {
            frame: None,
            depth: 0,
            purpose,
        }
    }

    /// The body of `trace`, for a type that has its own `__walk`.
    #[inline(always)]
    pub fn start<T: ?Sized + Trace<'gc>>(value: &'a T, tracer: &mut Tracer) {
        value.__walk(tracer, Self::new(Purpose::Whole));
    }

    /// Begins a piece.
    ///
    /// # Safety
    ///
    /// What is walked stays in place, unchanged but for its cells, until each [`Rest`] is dropped or
    /// is resumed no more.
    #[inline(always)]
    pub(super) unsafe fn piece(tracer: &mut Tracer) -> Self {
        tracer.room_in_piece = PIECE_BYTES;
        Self::new(Purpose::Pieces)
    }

    #[inline(always)]
    pub(crate) fn measure<T: ?Sized + Trace<'gc>>(value: &'a T) -> Owned {
        Self::measure_up_to(value, usize::MAX)
    }

    /// Gives up past `most` parts. The result then has more than that, and too few bytes.
    #[inline(always)]
    pub(crate) fn measure_up_to<T: ?Sized + Trace<'gc>>(value: &'a T, most: usize) -> Owned {
        if !needs_drop::<T>() {
            return Owned::default();
        }
        // Nothing is reported into it, so for a flat value all of it folds away.
        let mut tracer = ManuallyDrop::new(Tracer::new());
        tracer.room_in_piece = most;
        value.__walk(&mut tracer, Self::new(Purpose::Measure));
        drop(take(&mut tracer.seen));
        tracer.owned
    }

    #[inline(always)]
    pub(crate) fn count<T: Trace<'gc> + Copy>(value: &'a T) -> Pointers {
        // As in a measure, it folds away.
        let mut tracer = ManuallyDrop::new(Tracer::new());
        value.__walk(&mut tracer, Self::new(Purpose::Count));
        tracer.counted
    }

    /// The walk of a pointer.
    #[inline(always)]
    pub(crate) fn pointer(self, target: Address, tracer: &mut Tracer) {
        match (self.purpose, tracer.counted) {
            (Purpose::Measure, _) => {}
            (Purpose::Count, Pointers::None) => tracer.counted = Pointers::One(target),
            (Purpose::Count, _) => tracer.counted = Pointers::Unknown,
            _ => tracer.visit(target),
        }
    }

    /// The walk of a value that has only its `trace`.
    #[inline(always)]
    pub(crate) fn opaque<T: ?Sized + Trace<'gc>>(self, value: &T, tracer: &mut Tracer) {
        match self.purpose {
            Purpose::Whole | Purpose::Pieces => value.trace(tracer),
            Purpose::Count if !value.__is_leaf() => tracer.counted = Pointers::Unknown,
            Purpose::Count | Purpose::Measure => {}
        }
    }

    #[inline(always)]
    pub(crate) fn measures(self) -> bool {
        self.purpose == Purpose::Measure
    }

    #[inline(always)]
    pub(super) fn is_in_pieces(self) -> bool {
        self.purpose == Purpose::Pieces
    }

    /// Whether a `T` holds anything that this walk is after. Whatever owns memory needs dropping.
    #[inline(always)]
    pub(super) fn enters<T: Trace<'gc>>(self) -> bool {
        if self.measures() {
            needs_drop::<T>()
        } else {
            T::has_pointers()
        }
    }

    /// Counts one buffer from the global allocator.
    #[inline(always)]
    pub(crate) fn own(self, bytes: usize, tracer: &mut Tracer) {
        if self.measures() {
            tracer.owned.add_buffer(bytes);
        }
    }

    /// Walks parts of `size` bytes each, or leaves them for later if they do not fit in the piece.
    #[inline(always)]
    pub(super) fn each<P: Part<'a, 'gc>>(
        self,
        parts: impl ExactSizeIterator<Item = P> + Send + 'a,
        size: usize,
        tracer: &mut Tracer,
    ) {
        match self.purpose {
            Purpose::Whole | Purpose::Count => {}
            Purpose::Measure => {
                tracer.owned.parts = tracer.owned.parts.saturating_add(parts.len());
                if tracer.owned.parts > tracer.room_in_piece {
                    return;
                }
            }
            Purpose::Pieces => match tracer.room_in_piece.checked_sub(parts.len() * size) {
                Some(room) => tracer.room_in_piece = room,
                // SAFETY: the promise made to `piece`.
                None => return unsafe { Rest::leave(parts, size, None, tracer) },
            },
        }
        parts.for_each(|part| part.walk(tracer, self));
    }

    /// Runs `contents` a level down, or has `owner` walked again from a shallow place.
    ///
    /// `nests` says whether the contents can include an owner. If not, they cost only their loop.
    #[inline(always)]
    pub(super) fn descend(
        self,
        owner: &'a impl Trace<'gc>,
        nests: bool,
        tracer: &mut Tracer,
        contents: impl FnOnce(&mut Tracer, Self),
    ) {
        match self.frame {
            _ if !nests => contents(tracer, Self::new(self.purpose)),
            None => self.outermost(owner, tracer),
            Some(frame) if self.depth == MAX_DEPTH => frame.defer(owner),
            Some(_) => {
                let depth = self.depth + 1;
                contents(tracer, Self { depth, ..self });
            }
        }
    }

    /// Whether an owner above has opened a frame.
    #[inline(always)]
    pub(super) fn has_frame(self) -> bool {
        self.frame.is_some()
    }

    /// Whether the shared value at this address is still to be traced. It is then taken as done.
    #[inline]
    pub(super) fn is_first_at(self, shared: Address, tracer: &mut Tracer) -> bool {
        // With no frame, nothing would remove the entry.
        !self.has_frame() || tracer.seen.insert(shared)
    }

    /// Walks a value in a frame of its own.
    pub(super) fn outermost<T: ?Sized + Trace<'gc>>(self, value: &T, tracer: &mut Tracer) {
        let outer = tracer.seen.len();
        let forget = Forget { tracer, outer };
        let frame = Frame::default();
        let walk = Walk {
            frame: Some(&frame),
            ..Walk::new(self.purpose)
        };
        value.__walk(forget.tracer, walk);
        while let Some(owner) = frame.next() {
            owner.__walk(forget.tracer, walk);
        }
    }
}

/// Writes `trace` for an impl that has its own `__walk`.
macro_rules! trace_by_walking {
    () => {
        #[inline(always)]
        fn trace(&self, tracer: &mut $crate::Tracer) {
            $crate::trace::Walk::start(self, tracer);
        }
    };
}
pub(crate) use trace_by_walking;
