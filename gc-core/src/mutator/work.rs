//! Collecting on purpose: the unit of work that workers, waits, `collect` and `step` repeat.

use super::attach::{is_inside_scope, with_local};
use super::{Local, Scope};
use crate::cycle::{Caller, Core, Kind, Ticket};
use crate::pacing::Patience;
use crate::pacing::constants::{FOR_BACKLOG, FOR_ROOM, SLICE_WORK};
use crate::process::fork;
use crate::protocol::Phase;
use crate::services::{Look, Role, wait};
use crate::stats::ActivityKind;

/// Marks in slices of `slice`, or sweeps, while `go_on`, or else drives. Says whether it got
/// anywhere. `go_on` is told whether there is marking to spare. The thread has no scope open.
pub(crate) fn work(heap: &Core, slice: usize, mut go_on: impl FnMut(bool) -> bool) -> bool {
    let _errand = heap.errand();
    let mut go_on = |has_spare| go_on(has_spare) && !fork::is_waiting();
    let worked = match heap.rounds.glance().phase() {
        Phase::Off if heap.cycle.is_sweeping() => Scope::open_for_work(heap)
            .local()
            .sweep_while(|| go_on(false)),
        Phase::Mark | Phase::Close if !heap.grey.is_empty() => {
            mark(Scope::open_for_work(heap).local(), slice, go_on)
        }
        _ => false,
    };
    worked || with_local(heap, |local| local.drive(Caller::Outside))
}

fn mark(local: &Local, slice: usize, mut go_on: impl FnMut(bool) -> bool) -> bool {
    let (heap, Some(marking)) = (local.heap(), local.marking()) else {
        return false;
    };
    let mark = || {
        let mut total = 0;
        loop {
            let done = local.with_marker(|marker| marker.mark(marking, slice));
            total += done;
            if local.role.get().is_worker() {
                heap.grey.add_background_work(done);
            }
            let is_awaited = local.view().is_behind(heap.rounds.glance());
            if done < slice
                || is_awaited
                || !go_on(local.with_marker(|marker| marker.donate(&heap.grey)))
            {
                break;
            }
        }
        local.hand_over();
        total > 0
    };
    local.timed(ActivityKind::Mark, || heap.grey.as_marker(mark))
}

/// Works until this cycle has been swept, and says whether it was.
fn finish_cycle(heap: &Core, ticket: Ticket, patience: Patience) -> bool {
    let mut looks = 0..;
    let look = || {
        if heap.cycle.is_swept(ticket) || heap.cycle.is_wrecked() {
            Look::Done
        } else if work(heap, SLICE_WORK, |_| true) {
            Look::Helped(patience)
        } else {
            // A marker is a sign of life even while it has no core.
            let marker = looks.next().filter(|_| heap.grey.markers() > 0);
            Look::Blocked(
                patience,
                heap.rounds.glance().round().to_bits() ^ marker.unwrap_or(0) << 32,
            )
        }
    };
    let nap = |time| {
        let _errand = heap.errand();
        heap.cycle.nap(time);
    };
    wait(heap.clock(), nap, look).is_ok() && !heap.cycle.is_wrecked()
}

/// As `finish_cycle`, for `collect`: it waits without bound, and its time is no stall.
pub(crate) fn volunteer(heap: &Core, ticket: Ticket) -> bool {
    struct Resume<'a>(&'a Local, Role);
    impl Drop for Resume<'_> {
        fn drop(&mut self) {
            self.0.role.set(self.1);
        }
    }
    with_local(heap, |local| {
        let _resume = Resume(local, local.role.replace(Role::Volunteer));
        finish_cycle(heap, ticket, Patience::ENDLESS)
    })
}

/// Waits for jobs until `done`, or runs them if they have no thread. Says whether that came true.
pub(crate) fn await_jobs(heap: &Core, patience: Patience, done: impl Fn() -> bool) -> bool {
    while !done() && run_job_if_threadless(heap, || !done()) {}
    heap.jobs.wait(heap.clock(), patience, done)
}

/// Runs a job, or its destructors while `go_on`, and says whether there was one.
pub(crate) fn run_job_if_threadless(heap: &Core, go_on: impl FnMut() -> bool) -> bool {
    // Rule 12. This state may be outside while the thread has another inside.
    heap.jobs.needs_caller() && !is_inside_scope(heap) && heap.run_job(go_on)
}

/// As `collect`, with bounded waits, for a caller that may hold a lock that another thread wants.
pub(crate) fn collect_for_room(heap: &Core) {
    let wait_for_jobs = || {
        let submitted = heap.jobs.submitted();
        await_jobs(heap, FOR_BACKLOG, || heap.jobs.have_run(submitted));
    };
    if finish_cycle(heap, heap.cycle.latest(), FOR_ROOM) {
        wait_for_jobs();
        finish_cycle(heap, heap.request_cycle(Kind::Whole, false), FOR_ROOM);
    }
    wait_for_jobs();
}
