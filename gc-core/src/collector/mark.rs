//! Marking: finding pointers to follow, and sharing them.

use std::ops::Range;

use super::Shared;
use super::finalizer::Job;
use super::follow::follow_edges;
use crate::alloc::catch_panic;
use crate::memory::{Epoch, Span};
use crate::protocol::{Marker, State, Work};
use crate::sync::sized;
use crate::trace::{Address, Tracer, slice_len};

/// A long slice is scanned this many bytes at a time.
const PIECE_BYTES: usize = sized(8 << 10, 16);
const ROOT_CHUNKS: usize = sized(8, 1);
/// The most edges that are copied to be shared.
const PACKET: usize = 512;

impl Shared {
    /// Marks for about `budget` pointers, taking shared work when it runs out. Returns the work done.
    ///
    /// The caller is in a scope that has seen Mark or Close, or is the driver in one of them.
    pub(super) fn mark(&self, marker: &mut Marker, epoch: Epoch, budget: usize) -> usize {
        self.mark_with(marker, epoch, budget, true, &mut |_, _| ())
    }

    /// As `mark`, but only what this marker holds already.
    pub(super) fn mark_own(&self, marker: &mut Marker, epoch: Epoch, budget: usize) -> usize {
        if marker.touched {
            self.mark_with(marker, epoch, budget, false, &mut |_, _| ())
        } else {
            0
        }
    }

    #[inline(never)]
    pub(super) fn mark_with(
        &self,
        marker: &mut Marker,
        epoch: Epoch,
        budget: usize,
        take_shared: bool,
        on_mark: &mut impl FnMut(Address, &mut Tracer),
    ) -> usize {
        let mut work = 0;
        let complete = self.contain_trace(|| {
            loop {
                // SAFETY: edges come from roots and live objects, and the caller has seen Mark.
                work += unsafe { follow_edges(marker, epoch, budget - work, on_mark) };
                if work >= budget {
                    break;
                }
                let Some(done) = self.find_edges(marker, take_shared) else {
                    break;
                };
                work = budget.min(work + done);
            }
        });
        self.grey.tally.work.add(work as u64);
        work + usize::from(!complete)
    }

    /// Runs code that traces, and says whether it returned.
    pub(super) fn contain_trace(&self, code: impl FnOnce()) -> bool {
        let Err(payload) = catch_panic(code) else {
            return true;
        };
        // Rule 10: whatever that `Trace` failed to report must not be swept.
        let _ = self.rounds.flag_if_running(State::INCOMPLETE);
        // Rule 12: dropping the payload is a user's code.
        self.submit(Job::Cleanup(Box::new(|| drop(payload))));
        false
    }

    /// Turns some other work into edges, and returns what that cost, or `None` if there is none.
    fn find_edges(&self, marker: &mut Marker, take_shared: bool) -> Option<usize> {
        if let Some(object) = marker.grey.pop() {
            // SAFETY: the barrier found the object live, and with pointers.
            unsafe {
                Span::of(object)
                    .scan
                    .expect("only objects with pointers turn grey")(
                    object, &mut marker.tracer
                )
            };
            return Some(1);
        }
        if let Some(object) = marker.tracer.long_slices.pop() {
            // SAFETY: only a live slice's scan reports it as long.
            let len = unsafe { slice_len(object) };
            return Some(self.scan_piece(object, 0..len, &mut marker.tracer));
        }
        let work = take_shared.then(|| self.grey.queue.pop())??;
        marker.touched = true;
        match work {
            Work::Edges(edges) if edges.len() > PACKET => marker.tracer.edges = edges,
            Work::Edges(edges) => marker.tracer.edges.extend(edges),
            Work::Objects(objects) => marker.grey = objects,
            Work::Piece(object, items) => {
                return Some(self.scan_piece(object, items, &mut marker.tracer));
            }
            Work::Roots(chunks) => {
                let now = self.split(chunks, ROOT_CHUNKS, Work::Roots);
                return Some(self.roots.scan(now, &mut marker.tracer) / 4);
            }
        }
        Some(0)
    }

    fn scan_piece(&self, object: Address, items: Range<usize>, tracer: &mut Tracer) -> usize {
        // SAFETY: the slice is marked, and the cycle has not ended.
        let slice = unsafe { Span::of(object) }
            .info
            .slice
            .as_ref()
            .expect("only slices have pieces");
        let most = PIECE_BYTES
            .checked_div(slice.item_size)
            .map_or(usize::MAX, |items| items.max(1));
        let now = self.split(items, most, |rest| Work::Piece(object, rest));
        let work = now.len().min(PIECE_BYTES) / 8 + 1;
        // SAFETY: as above, and the items are within its length.
        unsafe { (slice.scan_piece)(object, now, tracer) };
        work
    }

    /// Returns the first `most` of a range, and shares the rest.
    fn split(
        &self,
        range: Range<usize>,
        most: usize,
        rest: impl FnOnce(Range<usize>) -> Work,
    ) -> Range<usize> {
        if range.len() <= most {
            return range;
        }
        self.grey.queue.push(rest(range.start + most..range.end));
        range.start..range.start + most
    }

    /// Shares some of a marker's edges if others have none, and says whether there is shared work.
    pub(super) fn share(&self, marker: &mut Marker) -> bool {
        let edges = &mut marker.tracer.edges;
        if !self.grey.queue.is_empty() {
            return true;
        }
        // The oldest edges lead to the most work, but moving the rest down must stay cheap.
        let packet = match edges.len() {
            0 | 1 => return false,
            len @ 2..=PACKET => edges.drain(..len / 2).collect(),
            len => edges.split_off(len - PACKET / 2),
        };
        self.grey.queue.push(Work::Edges(packet));
        true
    }

    /// Rule 4: gives up all that a marker holds, and then spoils the round if it held anything.
    pub(super) fn hand_over(&self, marker: &mut Marker) {
        if !std::mem::take(&mut marker.touched) {
            return;
        }
        self.report_finds(marker);
        let Marker { tracer, grey, .. } = marker;
        match tracer.edges.len() {
            0 => {}
            1..=PACKET => self.grey.queue.push(Work::Edges(tracer.edges.split_off(0))),
            _ => self
                .grey
                .queue
                .push(Work::Edges(std::mem::take(&mut tracer.edges))),
        }
        grey.append(&mut tracer.long_slices);
        if !grey.is_empty() {
            self.grey.queue.push(Work::Objects(std::mem::take(grey)));
        }
        self.rounds.spoil();
    }

    /// Passes on what a marker found besides edges.
    pub(super) fn report_finds(&self, marker: &mut Marker) {
        let tracer = &mut marker.tracer;
        self.grey.tally.bytes.add_bytes(
            std::mem::take(&mut marker.bytes).saturating_add(std::mem::take(&mut tracer.external)),
        );
        for mutex in tracer.contended.drain(..) {
            // SAFETY: it was just scanned.
            unsafe { self.stamps.stamp_contended(mutex) };
        }
        if !tracer.ephemerons.is_empty() {
            self.grey.ephemerons.lock().append(&mut tracer.ephemerons);
        }
    }
}
