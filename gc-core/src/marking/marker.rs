//! One thread's share of the marking: shading, following pointers, and handing over (rule 4).

use std::mem::take;

use super::Grey;
use super::follow::follow_edges;
use super::grey::Work;
use crate::alloc::Judged;
use crate::memory::{Epoch, Span, prefetch};
use crate::process::catch_panic;
use crate::protocol::{Phase, Rounds, State};
use crate::roots::{RootTable, WeakTable};
use crate::sync::sized;
use crate::trace::{Address, PIECE_BYTES, Rest, Scan, Tracer};

/// What a piece counts for besides its pointers, in pointers followed.
const PIECE_WORK: usize = PIECE_BYTES / 64 + 1;
const ROOT_CHUNKS: usize = sized(4, 1);
/// The most edges that are copied to be shared.
const PACKET: usize = 512;
/// Edges past this depth are shaded, so that a dense graph needs room for its objects and not its edges.
const DEEPEST: usize = sized(64 << 10, 4);
/// Shaded objects that are loaded together.
const SCANNED_TOGETHER: usize = sized(16, 1);

/// The right to scan objects, and what that needs of the heap.
#[derive(Clone, Copy)]
pub(crate) struct Marking<'a> {
    grey: &'a Grey,
    rounds: &'a Rounds,
    roots: &'a RootTable,
    epoch: Epoch,
}

impl<'a> Marking<'a> {
    /// # Safety
    ///
    /// Rules 2 and 4: this cycle has reached Mark, and while the result is in use the thread is its
    /// driver, or in a scope that has seen that. Markers given to it hold only this heap's objects.
    pub unsafe fn new(
        grey: &'a Grey,
        rounds: &'a Rounds,
        roots: &'a RootTable,
        epoch: Epoch,
    ) -> Self {
        Self {
            grey,
            rounds,
            roots,
            epoch,
        }
    }

    pub fn grey(self) -> &'a Grey {
        self.grey
    }

    pub fn epoch(self) -> Epoch {
        self.epoch
    }

    /// Runs code that traces, and says whether it returned.
    pub fn contain_panic(self, code: impl FnOnce()) -> bool {
        let Err(payload) = catch_panic(code) else {
            return true;
        };
        // Rule 10: whatever that `Trace` failed to report must not be swept.
        if self.rounds.flag_if_running(State::INCOMPLETE).is_err() {
            self.rounds.forget();
        }
        self.grey.keep_payload(payload);
        false
    }

    /// Scans a piece, and returns what is left.
    pub fn resume(self, rest: Rest, tracer: &mut Tracer) -> Option<Rest> {
        rest.resume(|shared| self.grey.claim(shared), tracer)
    }
}

pub(crate) struct Marker {
    /// Its edges are the mark stack.
    tracer: Tracer,
    /// Objects that were shaded, and are still to be scanned.
    shaded: Vec<Address>,
    /// Whether it has held grey work since it last spoiled the round.
    touched: bool,
    /// Bytes marked since they were last added to the tally.
    bytes: u64,
    /// Apart from the mark stack, so that a `Trace` that panics in the barrier leaves nothing on it.
    scratch: Tracer,
}

impl Default for Marker {
    fn default() -> Self {
        Self {
            tracer: Tracer::new(),
            shaded: Vec::new(),
            touched: false,
            bytes: 0,
            scratch: Tracer::new(),
        }
    }
}

impl Marker {
    /// Whether it must hand over before a round can be clean.
    #[inline]
    pub fn is_touched(&self) -> bool {
        self.touched
    }

    #[inline]
    pub fn shaded_count(&self) -> usize {
        self.shaded.len()
    }

    /// An empty tracer, whose finds are not marked.
    #[inline]
    pub fn scratch(&mut self) -> &mut Tracer {
        self.scratch.edges.clear();
        self.scratch.ephemerons.clear();
        &mut self.scratch
    }

    /// Says whether the target was white.
    ///
    /// # Safety
    ///
    /// `target` is in a live object, and the last cycle's sweep is over (rule 10).
    #[inline]
    pub unsafe fn shade(&mut self, target: Address, epoch: Epoch) -> bool {
        // SAFETY: the caller's promise.
        let (span, index) = unsafe { Span::locate(target) };
        if span.is_marked(index, epoch) {
            return false;
        }
        // SAFETY: as above.
        unsafe { span.mark(index, epoch) };
        self.bytes += span.slot_size as u64;
        self.touched = true;
        if span.scan.is_some() {
            self.shaded.push(span.object(index));
        }
        true
    }

    /// Shades each pointer in a value, and says whether any was white.
    ///
    /// # Safety
    ///
    /// `scan` suits the live value at `value`, and the last cycle's sweep is over (rule 10).
    #[inline]
    pub(super) unsafe fn shade_all(&mut self, value: Address, scan: Scan, epoch: Epoch) -> bool {
        // SAFETY: the caller's promise.
        unsafe { scan(value, self.scratch()) };
        let mut any = false;
        while let Some(edge) = self.scratch.edges.pop() {
            // SAFETY: a live value points to live objects.
            any |= unsafe { self.shade(edge, epoch) };
        }
        self.scratch.edges.shrink_to(DEEPEST);
        any
    }

    /// Takes some weak targets for strong, from entry `from`. Returns where to go on, if anywhere.
    pub fn keep_weak_targets(
        &mut self,
        weaks: &WeakTable,
        judged: Judged,
        from: usize,
    ) -> Option<usize> {
        self.touched = true;
        weaks.trace_targets(judged, from, &mut self.tracer)
    }

    /// Lends the mark stack to code whose finds must spoil the round.
    pub(super) fn touch(&mut self) -> &mut Tracer {
        self.touched = true;
        &mut self.tracer
    }

    pub(super) fn pop_ephemeron(&mut self) -> Option<(Address, Address)> {
        self.tracer.ephemerons.pop()
    }

    /// Marks for about `budget` pointers, taking shared work when it runs out. Returns the work done.
    pub fn mark(&mut self, marking: Marking<'_>, budget: usize) -> usize {
        let work = self.mark_with(marking, budget, true, &mut ignore);
        marking.grey.add_ephemerons(&mut self.tracer);
        if self.tracer.edges.len() > DEEPEST {
            self.shade_deep_edges(marking);
        }
        work
    }

    #[cold]
    fn shade_deep_edges(&mut self, marking: Marking<'_>) {
        // A bounded number, since a mutex may have reported millions at once.
        let kept = DEEPEST.max(self.tracer.edges.len().saturating_sub(DEEPEST / 4));
        for edge in self.tracer.edges.split_off(kept) {
            // SAFETY: as in `mark_with`.
            unsafe { self.shade(edge, marking.epoch) };
        }
        if !self.shaded.is_empty() {
            marking.grey.push(Work::Objects(take(&mut self.shaded)));
        }
    }

    /// As `mark`, but only what it holds already.
    pub fn mark_own(&mut self, marking: Marking<'_>, budget: usize) -> usize {
        if self.touched {
            self.mark_with(marking, budget, false, &mut ignore)
        } else {
            0
        }
    }

    #[inline(never)]
    pub(super) fn mark_with(
        &mut self,
        marking: Marking<'_>,
        budget: usize,
        take_shared: bool,
        on_mark: &mut impl FnMut(Address, &mut Tracer),
    ) -> usize {
        let mut work = 0;
        let complete = marking.contain_panic(|| {
            loop {
                // SAFETY: rule 2, by `marking`. Edges come from roots and live objects.
                let (done, bytes) = unsafe {
                    follow_edges(&mut self.tracer, marking.epoch, budget - work, on_mark)
                };
                work += done;
                self.bytes += bytes;
                let found = (work < budget).then(|| self.find_edges(marking, take_shared));
                let Some(done) = found.flatten() else { break };
                work = budget.min(work + done);
            }
        });
        marking.grey.add_work(work);
        work + usize::from(!complete)
    }

    /// Turns some other work into edges, and returns what that cost, or `None` if there is none.
    fn find_edges(&mut self, marking: Marking<'_>, take_shared: bool) -> Option<usize> {
        if !self.shaded.is_empty() {
            // Rule 17. We have seen these objects, so if they are newer than the cycle we see its end.
            if marking.rounds.load().phase() == Phase::Off {
                return None;
            }
            let first = self.shaded.len().saturating_sub(SCANNED_TOGETHER);
            self.shaded[first..].iter().copied().for_each(prefetch);
            let scan = |object| {
                // SAFETY: rule 10. It was shaded in this cycle.
                unsafe {
                    Span::of(object)
                        .scan
                        .inspect(|scan| scan(object, &mut self.tracer))
                }
            };
            return Some(
                self.shaded
                    .drain(first..)
                    .map(scan)
                    .fold(0, |count, _| count + 1),
            );
        }
        if let Some(rest) = self.tracer.rests.pop() {
            return Some(self.scan_piece(marking, rest));
        }
        let work = take_shared.then(|| marking.grey.pop())??;
        self.touched = true;
        match work {
            Work::Edges(edges) if edges.len() > PACKET => self.tracer.edges = edges,
            Work::Edges(edges) => self.tracer.edges.extend(edges),
            Work::Objects(objects) => self.shaded = objects,
            Work::Rest(rest) => return Some(self.scan_piece(marking, rest)),
            Work::Roots(mut now) => {
                if now.len() > ROOT_CHUNKS {
                    marking
                        .grey
                        .push(Work::Roots(now.start + ROOT_CHUNKS..now.end));
                    now.end = now.start + ROOT_CHUNKS;
                }
                return Some(marking.roots.scan(now, &mut self.tracer) / 4);
            }
            Work::Remembered(mut rest) => {
                let piece = rest.split_off_piece();
                marking.grey.add_remembered(rest);
                piece.places().for_each(prefetch);
                // SAFETY: it was queued in this cycle.
                return Some(unsafe { piece.scan(&mut self.tracer) });
            }
        }
        Some(0)
    }

    fn scan_piece(&mut self, marking: Marking<'_>, rest: Rest) -> usize {
        if let Some(rest) = marking.resume(rest, &mut self.tracer) {
            marking.grey.push(Work::Rest(rest));
        }
        PIECE_WORK
    }

    /// Gives up some edges if other markers have none, and says whether there is work for them.
    pub fn donate(&mut self, grey: &Grey) -> bool {
        if !grey.is_empty() {
            return true;
        }
        // The oldest edges lead to the most work, but moving the rest down must stay cheap.
        let edges = &mut self.tracer.edges;
        grey.push(Work::Edges(match edges.len() {
            0 | 1 => return false,
            len @ 2..=PACKET => edges.drain(..len / 2).collect(),
            len => edges.split_off(len - PACKET / 2),
        }));
        true
    }

    /// Rule 4: gives up all that it holds, and then spoils the round if it held anything.
    #[inline]
    pub fn hand_over(&mut self, grey: &Grey, rounds: &Rounds) {
        if take(&mut self.touched) {
            self.give_up(grey, rounds);
        }
    }

    fn give_up(&mut self, grey: &Grey, rounds: &Rounds) {
        grey.add_finds(take(&mut self.bytes), &mut self.tracer);
        let edges = &mut self.tracer.edges;
        match edges.len() {
            0 => {}
            1..=PACKET => grey.push(Work::Edges(edges.split_off(0))),
            _ => grey.push(Work::Edges(take(edges))),
        }
        (self.tracer.rests.drain(..)).for_each(|rest| grey.push(Work::Rest(rest)));
        self.tracer.recently_shared = Default::default();
        if !self.shaded.is_empty() {
            grey.push(Work::Objects(take(&mut self.shaded)));
        }
        rounds.spoil();
    }
}

fn ignore(_: Address, _: &mut Tracer) {}
