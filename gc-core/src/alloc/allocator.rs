//! A thread's allocator: refills its cursors, and gives everything back when its colour changes.

use super::cursor::Cursor;
use super::rewind::Rewind;
use super::usage::Bill;
use super::{Cursors, Ending, Request, Space};
use crate::memory::{Epoch, PAGE, Refusal};
use crate::sync::{sized, write_in_place};
use crate::trace::Address;

/// A type's first few objects come from a span that all threads share, so that many types on many
/// threads do not take a span each.
const SHARED_OBJECTS: usize = sized(4, 1);
const LARGEST_SPAN: usize = 256 << 10;
/// Bounds the work that one refill spends on rewinding.
const REWOUND_PER_REFILL: usize = 8;

/// How a thread's new objects look to the collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Colour {
    /// The last cycle that the thread knows to have ended.
    pub finished: Ending,
    /// What new objects are born with.
    pub mark: Epoch,
}

impl Colour {
    pub fn white(finished: Ending) -> Self {
        let mark = Epoch::WHITE;
        Self { finished, mark }
    }

    pub fn is_black(self) -> bool {
        self.mark != Epoch::WHITE
    }
}

#[repr(C)]
pub(crate) struct Allocator {
    pub cursors: Cursors,
    colour: Colour,
    bill: Bill,
    rewind: Rewind,
    may_rewind: bool,
    span_limit: usize,
}

impl Allocator {
    /// # Safety
    ///
    /// `place` may be written.
    pub unsafe fn init(place: *mut Self, colour: Colour, may_rewind: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            Cursors::init(write_in_place!(
                place,
                Allocator {
                    colour: colour,
                    bill: Bill::default(),
                    rewind: Rewind::default(),
                    may_rewind: may_rewind,
                    span_limit: PAGE,
                    ..cursors
                }
            ));
        }
    }

    /// Bytes taken since the heap was last billed.
    #[inline]
    pub fn unbilled(&self) -> u64 {
        ((self.bill.bytes + self.bill.owned).max(0).cast_unsigned())
            .saturating_add(self.bill.external)
    }

    pub fn charge_external(&mut self, bytes: u64) {
        self.bill.external = self.bill.external.saturating_add(bytes);
    }

    #[inline]
    pub fn add_owned(&mut self, bytes: i64) {
        self.bill.owned += bytes;
    }

    /// Part of what `add_owned` was told belongs to an old object.
    pub fn add_aged(&mut self, bytes: i64) {
        self.bill.aged += bytes;
    }

    /// Returns what was unbilled.
    pub fn bill(&mut self, space: &Space) -> u64 {
        let bytes = self.unbilled();
        (space.usage).settle(
            std::mem::take(&mut self.bill),
            self.colour.is_black(),
            false,
        );
        bytes
    }

    /// Caps new spans, so that a small heap is not all cursors.
    pub fn set_goal(&mut self, goal: u64) {
        self.span_limit = crate::sync::addressable(goal / 32);
    }

    pub fn publications(&self) -> u64 {
        self.rewind.publications
    }

    /// Bytes in full spans that only this thread knows of.
    pub fn private_bytes(&self) -> u64 {
        self.rewind.bytes
    }

    /// Takes in what the thread did since the last refill, and frees some of what that made garbage.
    #[inline]
    pub fn rewind(&mut self, space: &Space, published: bool, left_scope: bool) {
        let shared = self.rewind.observe(published, left_scope);
        if !shared.is_empty() {
            space.release(shared);
        }
        self.free_dead(space, REWOUND_PER_REFILL);
    }

    pub fn free_dead(&mut self, space: &Space, most: usize) {
        for _ in 0..most {
            let Some(mut span) = self.rewind.take_dead() else {
                break;
            };
            self.bill.rewound_objects += span.used() as u64;
            self.bill.rewound_bytes += span.used_bytes();
            // SAFETY: rule 13. Only scopes that have ended knew of these objects.
            unsafe { space.free(span) };
        }
    }

    /// Allocates from what the cursor holds already, taking a run of about `run_bytes`.
    #[inline]
    pub fn take_held(&mut self, request: &Request, run_bytes: usize) -> Option<Address> {
        let cursor = self.cursors.find(request);
        let size = request.kind.slot_size;
        (cursor.bump_on(size))
            .or_else(|| take_runs(cursor, &mut self.bill, self.colour, size, run_bytes))
    }

    /// Allocates from another span, once `take_held` has failed.
    pub fn take_new(
        &mut self,
        space: &Space,
        request: &Request,
        run_bytes: usize,
    ) -> Result<Address, Refusal> {
        let Request { kind, .. } = *request;
        let Self {
            cursors,
            colour,
            bill,
            rewind,
            ..
        } = self;
        let rewindable = self.may_rewind && !colour.is_black() && kind.info.drop.is_none();
        if kind.is_large() {
            let mut span = space.acquire(request, &mut None, 0, colour.finished)?;
            span.take_slots(1, colour.mark, |_| true);
            bill.add(1, kind.slot_size);
            let object = span.object(0);
            if rewindable {
                rewind.fill(span)
            } else {
                space.release([span])
            }
            return Ok(object);
        }

        let cursor = cursors.find(request);
        match cursor.let_go() {
            Some((span, _, since)) if since == Some(rewind.publications) => rewind.fill(span),
            Some((span, ..)) => space.release([span]),
            None => {}
        }
        let wanted = (cursor.heat as usize / 2)
            .min(self.span_limit)
            .min(LARGEST_SPAN)
            / PAGE
            * PAGE;
        let mut span = space.acquire(request, &mut cursor.class, wanted, colour.finished)?;
        let is_private = rewindable && span.used() == 0;
        cursor.hold(span, is_private.then_some(rewind.publications));
        let is_cold = (cursor.heat as usize) < SHARED_OBJECTS * kind.slot_size;
        let object = take_runs(
            cursor,
            bill,
            *colour,
            kind.slot_size,
            if is_cold { 0 } else { run_bytes },
        );
        if is_cold {
            space.release(cursor.let_go().map(|(span, ..)| span));
        }
        Ok(object.expect("an acquired span has a free slot"))
    }

    /// Gives back every span, and allocates in `colour` from now on.
    pub fn flush(&mut self, space: &Space, colour: Colour) {
        self.free_dead(space, usize::MAX);
        let mut spans = self.rewind.take_filled();
        self.cursors.drain(|cursor| {
            if let Some((span, unused, _)) = cursor.let_go() {
                self.bill.add(-(unused as i64), span.slot_size);
                spans.push(span);
            }
        });
        if !spans.is_empty() {
            space.release(spans);
        }
        let stale = !self.colour.is_black() && self.colour.finished != colour.finished;
        space.usage.settle(
            std::mem::take(&mut self.bill),
            self.colour.is_black(),
            stale,
        );
        self.colour = colour;
    }

    pub fn colour(&self) -> Colour {
        self.colour
    }
}

#[cfg(feature = "profile")]
impl Allocator {
    /// Whether the cursor's slots were cut short for the next object. A flush forgets the gap that was
    /// drawn, long or short, which keeps the samples fair.
    pub fn is_due(&mut self, request: &Request) -> bool {
        (self.cursors.placed(request)).is_some_and(|cursor| cursor.is_cut())
    }

    /// Has the object after the next `gap` sampled, if the cursor has a slot for it.
    pub fn cut_after(&mut self, request: &Request, gap: usize) {
        if let Some(cursor) = self.cursors.placed(request) {
            let unused = cursor.cut_after(gap);
            self.bill.add(-(unused as i64), request.kind.slot_size);
        }
    }
}

/// Has the cursor take more of its span's free slots, and allocates the first.
#[inline]
fn take_runs(
    cursor: &mut Cursor,
    bill: &mut Bill,
    colour: Colour,
    size: usize,
    run_bytes: usize,
) -> Option<Address> {
    let count = cursor.take_runs(run_bytes, colour.mark);
    cursor.heat = (cursor.heat + (count * size) as u32).min(16 * LARGEST_SPAN as u32);
    bill.add(count as i64, size);
    cursor.bump_on(size)
}
