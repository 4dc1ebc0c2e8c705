//! What the collector's threads do. The first worker also watches the cycle, the clock and free memory.
//!
//! A quarter of the cores always work. The others work only while no mutator needs them: a worker
//! that is preempted with grey objects in hand stalls every thread, where an assist would not.

use std::thread;

use super::collect::{request_if_idle, scavenge};
use crate::cycle::Core;
use crate::mutator::{make_worker, work};
use crate::pacing::constants::{CROWDED_NAP, SLICE_WORK, SLICES_PER_LOOK, WORKER_NAP, WORKER_SPIN};
use crate::protocol::Phase;
use crate::services::Role;

fn is_dedicated(heap: &Core, index: usize) -> bool {
    index < heap.settings.workers.unwrap_or(heap.settings.cores / 4)
}

fn has_core(heap: &Core, index: usize) -> bool {
    // The first worker passes over open scopes, since threads may sleep there and someone must mark.
    is_dedicated(heap, index)
        || index + heap.threads.busy(heap.clock().now(), index > 0) < heap.settings.cores
}

pub(super) fn run_worker(heap: &Core, index: usize) {
    make_worker(
        heap,
        if is_dedicated(heap, index) {
            Role::Worker
        } else {
            Role::SpareWorker
        },
    );
    let (is_first, mut nap) = (index == 0, WORKER_NAP[0]);
    while !heap.workers.is_stopping() {
        let errand = heap.errand();
        let (is_crowded, expected) = (!has_core(heap, index), heap.targets.expected_peak());
        if is_first && heap.scavenger.fault_in_ahead(&heap.space, expected)
            || !is_crowded && work_while_welcome(heap, index)
            || is_first && scavenge(heap)
        {
            nap = WORKER_NAP[0];
            continue;
        }
        let state = heap.rounds.glance();
        let has_moved = || heap.rounds.glance().round() != state.round();
        let has_news = || has_moved() || state.phase() >= Phase::Mark && !heap.grey.is_empty();
        let may_spin = !is_crowded && state.phase() != Phase::Off && nap == WORKER_NAP[0];
        if may_spin && heap.clock().spin_until(WORKER_SPIN, has_news) {
            continue;
        }
        let is_collecting = heap.is_collecting();
        heap.report_interim(is_collecting);
        let most = match index {
            0 if is_collecting => Some(if is_crowded {
                nap.max(CROWDED_NAP)
            } else {
                nap
            }),
            0 => (request_if_idle(heap).into_iter())
                .chain(heap.scavenger.next_look(&heap.space, expected))
                .min(),
            _ => None,
        };
        drop(errand);
        most.map_or_else(thread::park, thread::park_timeout);
        nap = if has_moved() {
            WORKER_NAP[0]
        } else {
            (nap * 2).min(WORKER_NAP[1])
        };
    }
}

/// Works while this worker has a core, and wakes the next if there is work and a core for that.
fn work_while_welcome(heap: &Core, index: usize) -> bool {
    let (next, mut slices) = (index + 1, 0);
    work(heap, SLICE_WORK, |has_spare| {
        if has_spare
            && next < heap.workers.size()
            && heap.grey.markers() <= next as u64
            && has_core(heap, next)
        {
            heap.workers.rouse(next);
        }
        slices += 1;
        let is_welcome = || has_core(heap, index) && !heap.scavenger.is_growing();
        !heap.workers.is_stopping() && (slices % SLICES_PER_LOOK != 0 || is_welcome())
    })
}

pub(super) fn run_jobs(heap: &Core, _: usize) {
    heap.jobs.serve(|| {
        let had_backlog = heap.jobs.backlog() > 0;
        let ran = heap.run_job(|| true);
        if had_backlog && heap.jobs.backlog() == 0 {
            // The pages that it freed may be due back to the system.
            let _errand = heap.errand();
            heap.workers.wake();
        }
        ran
    });
}
