//! The work that users ask for. Unless it says otherwise, the thread has no scope open.

use std::time::Duration;

use crate::config::Gogc;
use crate::cycle::{Core, Kind, WRECKED};
use crate::mutator::{
    await_jobs, collect_for_room, is_inside_scope, run_job_if_threadless, volunteer, work,
};
use crate::pacing::Pacer;
use crate::pacing::constants::{FOR_DESTRUCTORS, SLICE_WORK};

pub(crate) fn collect(heap: &Core) {
    let finish = |ticket| assert!(volunteer(heap, ticket), "{WRECKED}");
    // A span misses every sweep while it waits for its destructors, so those of earlier cycles must
    // be back first. A cycle that starts later finds all that is dead now.
    finish(heap.cycle.latest());
    let is_stuck = !flush_jobs(heap);
    finish(heap.request_cycle(Kind::Whole, true));
    if !is_stuck {
        flush_jobs(heap);
    }
}

/// Returns once the jobs submitted so far have run, or with `false` if one of them seems stuck.
pub(crate) fn flush_jobs(heap: &Core) -> bool {
    heap.export_kept();
    let submitted = heap.jobs.submitted();
    let done = || heap.jobs.have_run(submitted);
    await_jobs(heap, FOR_DESTRUCTORS, done) || !heap.jobs.has_thread()
}

/// Does one piece of whatever is due, following at most about `pointers` pointers, and running
/// destructors while `go_on`.
pub(crate) fn step(heap: &Core, pointers: usize, go_on: impl FnMut() -> bool) -> bool {
    request_if_idle(heap);
    heap.export_kept();
    run_job_if_threadless(heap, go_on) || work(heap, pointers.max(1), |_| false) || scavenge(heap)
}

/// Steps until the time is up or nothing can be done.
pub(crate) fn step_for(heap: &Core, budget: Duration) {
    let start = heap.clock().now();
    let has_time = || heap.clock().since(start) < budget;
    while step(heap, SLICE_WORK, has_time) && has_time() {}
}

/// Whether a cycle, a sweep or a destructor is unfinished or due.
pub(crate) fn has_work(heap: &Core) -> bool {
    heap.is_collecting() && !heap.cycle.is_wrecked() || !heap.jobs.have_run(heap.jobs.submitted())
}

pub(super) fn scavenge(heap: &Core) -> bool {
    let _errand = heap.errand();
    if heap.scavenger.is_resting(heap.targets.expected_peak()) {
        heap.roots.release_spare();
    }
    (heap.scavenger).release_some(
        &heap.space,
        heap.targets.expected_peak(),
        heap.clock().now(),
    )
}

/// Requests a whole cycle as a small heap comes to rest. Returns how long until the next look.
pub(super) fn watch_rest(heap: &Core) -> Option<Duration> {
    let (expected, now) = (heap.targets.expected_peak(), heap.clock().now());
    let has_open_scope = || heap.threads.busy(now, true) > 0;
    (heap.scavenger).watch_rest(expected, now, has_open_scope, || {
        if heap.targets.read(Pacer::gogc) != Gogc::Off
            && (heap.scavenger).claim_rest_cycle(&heap.space, heap.stats().cycles)
        {
            heap.request_cycle(Kind::Whole, false);
        }
    })
}

/// Requests a whole cycle if there has been none for the idle period. Returns how long until it would.
pub(super) fn request_if_idle(heap: &Core) -> Option<Duration> {
    let _errand = heap.errand();
    if heap.targets.read(Pacer::gogc) == Gogc::Off || heap.is_collecting() {
        return None;
    }
    let left = (heap.settings.periods.idle).saturating_sub(heap.ledger.since_whole_cycle());
    if left.is_zero() {
        heap.request_cycle(Kind::Whole, false);
    }
    Some(left)
}

/// Runs `inspect` while no cycle can start or end, and no weak pointer is due to be cleared. The
/// thread may be in a scope.
pub(crate) fn hold_cycle<R>(heap: &Core, inspect: impl FnOnce() -> R) -> R {
    let _errand = heap.errand();
    // Otherwise one inspection after another would keep the collector from ever catching up.
    if heap.space.usage.heap() > heap.targets.plan().goal && !is_inside_scope(heap) {
        collect_for_room(heap);
    }
    let _held = heap.cycle.hold();
    if let Some(sweep) = heap.rounds.load().sweep() {
        while heap.weaks.verdict(sweep).is_none() {
            // SAFETY: we hold the driver's lock.
            unsafe { heap.sweep_some(sweep) };
        }
    }
    inspect()
}
