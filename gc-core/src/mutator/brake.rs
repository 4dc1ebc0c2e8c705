//! The waits that keep the heap to its goal. Rule 12 bounds them all.

use super::pace::assist;
use super::work::await_jobs;
use super::{Due, Local, collect_for_room, work};
use crate::config::Collector;
use crate::cycle::Caller;
use crate::pacing::constants::{ASSIST_WORK, FOR_BACKLOG, SLICE_WORK};
use crate::pacing::{GaveUp, Patience, destructors_owed, hold_up_grace};
use crate::process::fork;
use crate::services::{Look, wait};
use crate::stats::ActivityKind;

/// How to wait before allocating `bytes`, if waiting could help.
fn patience(local: &Local, bytes: u64) -> Option<Patience> {
    let heap = local.heap();
    let pressure = (heap.targets).pressure(heap.space.usage.heap(), heap.rounds.glance().round());
    let could_help = !cfg!(loom) && (heap.targets.promised() > 0 || heap.is_collecting());
    (heap.targets.plan().brake(pressure, bytes)).filter(|_| could_help && !fork::is_waiting())
}

/// Waits for room for `bytes`, or until `is_excused`, and does what it can to `help` meanwhile.
fn wait_for_room(
    local: &Local,
    bytes: u64,
    is_large: bool,
    is_excused: impl Fn() -> bool,
    mut help: impl FnMut() -> bool,
) {
    let heap = local.heap();
    let mut round = heap.rounds.glance().round();
    let look = || match patience(local, bytes).filter(|_| !is_excused()) {
        None => Look::Done,
        Some(patience) if help() => Look::Helped(patience),
        Some(patience) => {
            round = heap.rounds.glance().round();
            // A large scope is worth waiting for only to one of its own kind.
            let promised = heap.targets.promised() * u64::from(is_large);
            let signs = [
                round.to_bits(),
                heap.grey.work(),
                heap.targets.stirrings(),
                promised,
            ];
            Look::Blocked(
                patience,
                signs
                    .into_iter()
                    .fold(0, |all, sign| all.rotate_left(16) ^ sign),
            )
        }
    };
    let nap = |time| {
        let start = heap.clock().now();
        local.timed(ActivityKind::Throttle, || {
            heap.cycle.nap(time);
            true
        });
        if !heap
            .targets
            .pressure(0, heap.rounds.glance().round())
            .is_held_up
        {
            heap.ledger.add_lost(heap.clock().since(start));
        }
    };
    if wait(heap.clock(), nap, look) == Err(GaveUp::Lull) {
        let grace = hold_up_grace(heap.threads.count(), heap.settings.cores);
        heap.targets.note_lull(round, heap.clock().now(), grace);
    }
}

/// After a stride of `bytes`. Says whether the scope should now end, and the thread wait outside.
pub(super) fn apply_inside(local: &Local, bytes: u64) -> bool {
    let heap = local.heap();
    if heap.settings.collector == Collector::StopTheWorld || patience(local, bytes).is_none() {
        return false;
    }
    // It was asked a stride ago, and goes on.
    if local.dues.has(Due::Brake) {
        // A scope that the round is waiting for helps most by running to its end.
        let is_awaited = || local.take_up_round().round() != local.view().round();
        let help = || assist(local, ASSIST_WORK) || local.sweep(1) || local.drive(Caller::Inside);
        wait_for_room(local, bytes, false, is_awaited, help);
        local.record.note_stride(heap.clock().now());
        if patience(local, bytes).is_none() {
            local.dues.take(Due::Brake);
            return false;
        }
    }
    local.dues.owe(Due::Brake);
    local.ask_to_yield();
    true
}

/// The waits before a scope opens. The thread is outside.
pub(super) fn pay_dues(local: &Local) {
    let (heap, label) = (local.heap(), local.record.label());
    let (_errand, caller) = (heap.errand(), label.entered_at());
    // The scopes that it works in meanwhile must not detach it.
    let must_detach = local.dues.take(Due::Detach);
    let [collects, is_backlogged, brakes] =
        [Due::Collect, Due::Backlog, Due::Brake].map(|due| local.dues.take(due));
    local.dues.settle();
    if collects {
        collect_for_room(heap);
    }
    if is_backlogged {
        wait_for_destructors(local);
    }
    if brakes {
        admit(local);
    }
    if must_detach {
        local.dues.owe(Due::Detach);
    }
    label.set_entered_at(caller);
}

fn admit(local: &Local) {
    let heap = local.heap();
    let (line, expected) = (heap.targets.line(), local.pace.take_expected());
    let stride = heap.targets.plan().stride(heap.threads.count());
    let bytes = expected.max(stride);
    let mut turn = None;
    if line.is_taken() || patience(local, bytes).is_some() {
        heap.targets.stir();
        turn = line.try_take();
        local.timed(ActivityKind::Throttle, || {
            turn.is_none() && turn.replace(line.take()).is_none()
        });
        wait_for_room(
            local,
            bytes,
            expected > 0,
            || false,
            || work(heap, SLICE_WORK, |_| false),
        );
        local.pace.grant(stride);
    }
    local.pace.promise(local, expected);
    drop(turn);
}

fn wait_for_destructors(local: &Local) {
    let heap = local.heap();
    let owed = destructors_owed(local.pace.take_backlogged(), heap.threads.count());
    let paid = heap.jobs.freed().saturating_add(owed);
    let is_clear =
        || heap.jobs.freed() >= paid || !heap.targets.plan().is_backlogged(heap.jobs.backlog());
    local.timed(ActivityKind::Throttle, || {
        let must_wait = !is_clear();
        await_jobs(heap, FOR_BACKLOG, is_clear);
        must_wait
    });
}
