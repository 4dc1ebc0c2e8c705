//! Collecting on purpose: the unit of work that workers, `collect` and `step` repeat.

use std::time::Duration;

use super::cycle::{Caller, WRECKED};
use super::workers::is_worker;
use super::{Local, Scope, Shared};
use crate::process::fork;
use crate::protocol::Phase;
use crate::stats::ActivityKind;
use crate::sync::{AcqRel, Acquire, sized};

/// Pointers followed between looks at the state and at other markers' hunger.
pub(crate) const SLICE: usize = sized(1024, 64);
const NAP: Duration = Duration::from_micros(100);
const LONGEST_NAP: Duration = Duration::from_millis(4);
/// A collection for room waits this many naps, about 100 ms, for one round's scopes, since they may
/// be waiting for us. Naps are counted rather than time, which passes while a process is suspended.
const ROOM_PATIENCE: u32 = 32;

impl Shared {
    /// Marks or sweeps in slices of `slice` while `go_on`, or else drives. Says whether it got
    /// anywhere. The thread has no scope open.
    pub(super) fn work(&self, slice: usize, mut go_on: impl FnMut() -> bool) -> bool {
        let _errand = self.errand();
        let mut go_on = || go_on() && !fork::is_waiting();
        let worked = match self.rounds.glance().phase() {
            Phase::Off if self.cycles.sweeping.get() != 0 => {
                let scope = Scope::open_urgently(self);
                let sweep = scope.local().view().sweep();
                let mut swept = false;
                scope.local().timed(ActivityKind::Sweep, || {
                    while sweep.is_some_and(|sweep| self.sweep_some(sweep)) {
                        swept = true;
                        if !go_on() {
                            break;
                        }
                    }
                    swept
                })
            }
            Phase::Mark | Phase::Close if !self.grey.queue.is_empty() => {
                self.mark_in_scope(Scope::open_urgently(self).local(), slice, go_on)
            }
            _ => false,
        };
        worked || self.drive_from_outside()
    }

    pub(super) fn drive_from_outside(&self) -> bool {
        let local = self.local();
        let progressed = self.drive(Caller::Outside, local);
        if local.transient.take() {
            local.detach();
        }
        progressed
    }

    fn mark_in_scope(&self, local: &Local, slice: usize, mut go_on: impl FnMut() -> bool) -> bool {
        let (view, tally) = (local.view(), &self.grey.tally);
        view.phase() >= Phase::Mark
            && local.timed(ActivityKind::Mark, || {
                tally.markers.add(1);
                let mut total = 0;
                loop {
                    let done = local.with_marker(|marker| self.mark(marker, view.epoch(), slice));
                    total += done;
                    if is_worker() {
                        tally.background_work.add(done as u64);
                    }
                    if done < slice || local.should_yield() || !go_on() {
                        break;
                    }
                    if local.with_marker(|marker| self.share(marker)) {
                        self.recruit_worker();
                    }
                }
                local.hand_over();
                tally.markers.sub(1);
                total > 0
            })
    }

    /// Asks for a cycle that starts after this call, and returns its number. A user's is `forced`.
    pub fn request_cycle(&self, forced: bool) -> u64 {
        let _errand = self.errand();
        // A read-modify-write, so that the cycle after this count sees all that we did before.
        let number = self.cycles.started.fetch_add(0, AcqRel) + 1;
        if forced {
            self.cycles.forced.raise(number);
        }
        self.cycles.requested.raise(number);
        self.workers.wake();
        number
    }

    /// Works until this cycle has been swept, or open scopes have held one round up for `patience`
    /// naps. Says whether it was swept.
    fn finish_cycle(&self, number: u64, patience: Option<u32>) -> bool {
        let (mut round, mut naps) = (self.rounds.glance().round(), 0u32);
        while self.cycles.swept.load(Acquire) < number {
            if self.work(SLICE, || true) {
                naps = 0;
                continue;
            }
            let earlier = std::mem::replace(&mut round, self.rounds.glance().round());
            if earlier != round || self.grey.tally.markers.get() > 0 {
                naps = 0;
            }
            if self.cycles.wrecked.get() != 0 {
                assert!(patience.is_some(), "{WRECKED}");
                return false;
            }
            if Some(naps) == patience {
                return false;
            }
            let _errand = self.errand();
            self.progress
                .wait(NAP.saturating_mul(1 << naps.min(8)).min(LONGEST_NAP));
            naps = naps.saturating_add(1);
        }
        true
    }

    pub fn collect(&self) {
        // A span misses every sweep while it waits for its destructors, so those of earlier cycles
        // must be back first. A cycle that starts later finds all that is dead now.
        self.finish_cycle(self.cycles.started.load(Acquire), None);
        let stuck = !self.wait_for_jobs();
        self.finish_cycle(self.request_cycle(true), None);
        if !stuck {
            self.wait_for_jobs();
        }
    }

    /// As `collect`, with bounded waits, before a scope opens near the hard limit.
    pub(super) fn collect_for_room(&self) {
        let patience = Some(if cfg!(loom) { 0 } else { ROOM_PATIENCE });
        if self.finish_cycle(self.cycles.started.load(Acquire), patience) {
            self.wait_for_finalizer();
            self.finish_cycle(self.request_cycle(false), patience);
        }
        self.wait_for_finalizer();
    }

    /// Does one piece of whatever is due, following at most about `work` pointers.
    pub fn step(&self, work: usize) -> bool {
        self.request_if_idle();
        self.publish_if_threadless();
        self.run_job_if_threadless() || self.work(work.max(1), || false) || self.scavenge_some()
    }

    /// Steps until the time is up or nothing can be done.
    pub fn step_for(&self, budget: Duration) {
        let start = self.clock.now();
        while self.step(SLICE) && self.clock.since(start) < budget {}
    }

    /// Whether a cycle, a sweep or a destructor is unfinished or due.
    pub fn has_work(&self) -> bool {
        self.is_collecting() || self.finalizer.has_jobs()
    }

    pub(super) fn is_collecting(&self) -> bool {
        self.rounds.glance().phase() != Phase::Off
            || self.cycles.sweeping.get() != 0
            || self.wants_cycle()
    }

    /// Requests a cycle if there has been none for the idle period. Returns how long until it would.
    pub(super) fn request_if_idle(&self) -> Option<Duration> {
        let _errand = self.errand();
        if self.pacer.lock().gogc == crate::Gogc::Off || self.is_collecting() {
            return None;
        }
        let idle_for = self
            .clock
            .now()
            .saturating_sub(self.ledger.lock().last_end());
        let left = self.settings.idle_period.saturating_sub(idle_for);
        if left.is_zero() {
            self.request_cycle(false);
        }
        Some(left)
    }
}
