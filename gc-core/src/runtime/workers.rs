//! What the collector's threads do. The first worker also watches the cycle, the clock and free memory.
//!
//! A quarter of the cores always work. The others work only while no mutator needs them: a worker
//! that is preempted with grey objects in hand stalls every thread, where an assist would not.

use std::thread::Builder;

use super::collect::{request_if_idle, scavenge, watch_rest};
use crate::cycle::Core;
use crate::mutator::{leave_heap, make_worker, work};
use crate::pacing::constants::{CROWDED_NAP, SLICE_WORK, SLICES_PER_LOOK, WORKER_NAP, WORKER_SPIN};
use crate::protocol::Phase;
use crate::services::{Pool, Role, Shift};
use crate::system::dropping_stack;

pub(super) static WORKERS: Pool<Core> = Pool::new(worker_thread, run_worker);
pub(super) static JOBS: Pool<Core> = Pool::new(job_thread, run_jobs);

fn worker_thread(others: usize) -> Builder {
    Builder::new().name(format!("gc-worker-{others}"))
}

fn job_thread(others: usize) -> Builder {
    let builder = Builder::new().name("gc-finalizer".into());
    (dropping_stack(others).into_iter()).fold(builder, Builder::stack_size)
}

fn is_dedicated(heap: &Core, index: usize) -> bool {
    index < heap.settings.workers.unwrap_or(heap.settings.cores / 4)
}

fn has_core(heap: &Core, index: usize) -> bool {
    // The first worker passes over open scopes, since threads may sleep there and someone must mark.
    is_dedicated(heap, index)
        || index + heap.threads.busy(heap.clock().now(), index > 0) < heap.settings.cores
}

fn run_worker(heap: &Core, shift: &Shift<Core>) {
    let index = shift.index();
    make_worker(
        heap,
        if is_dedicated(heap, index) {
            Role::Worker
        } else {
            Role::SpareWorker
        },
    );
    let (is_first, mut nap) = (index == 0, shift.memo().get().max(WORKER_NAP[0]));
    while !shift.is_over() {
        let errand = heap.errand();
        if is_first {
            // A cycle that ended while it polled has left its report to it.
            heap.jobs.resume();
        }
        let (is_crowded, expected) = (!has_core(heap, index), heap.targets.expected_peak());
        if is_first && heap.scavenger.fault_in_ahead(&heap.space, expected)
            || !is_crowded && work_while_welcome(heap, shift)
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
        let polls = is_first && nap < WORKER_NAP[1] && heap.targets.plan().is_brief();
        if is_first && heap.workers.set_polling(polls) {
            continue;
        }
        let most = match index {
            0 if is_collecting || polls => Some(if is_crowded || polls {
                nap.max(CROWDED_NAP)
            } else {
                nap
            }),
            0 => (request_if_idle(heap).into_iter())
                .chain(watch_rest(heap))
                .chain(heap.scavenger.next_look(&heap.space, expected))
                .min(),
            _ => None,
        };
        drop(errand);
        let stays = shift.sleep(most);
        nap = if has_moved() {
            WORKER_NAP[0]
        } else {
            (nap * 2).min(WORKER_NAP[1])
        };
        if !stays {
            break;
        }
    }
    shift.memo().set(nap);
    leave_heap(heap);
}

/// Works while this worker has a core, and wakes the next if there is work and a core for that.
fn work_while_welcome(heap: &Core, shift: &Shift<Core>) -> bool {
    let (index, next, mut slices) = (shift.index(), shift.index() + 1, 0);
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
        !shift.is_over() && (slices % SLICES_PER_LOOK != 0 || is_welcome())
    })
}

fn run_jobs(heap: &Core, shift: &Shift<Core>) {
    heap.jobs.serve(shift, || {
        let had_backlog = heap.jobs.backlog() > 0;
        let ran = heap.run_job(|| !shift.is_over());
        if had_backlog && heap.jobs.backlog() == 0 {
            // The pages that it freed may be due back to the system.
            let _errand = heap.errand();
            heap.workers.wake();
        }
        ran
    });
    leave_heap(heap);
}
