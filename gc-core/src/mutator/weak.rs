//! Making and upgrading weak pointers (rule 7).

use super::Local;
use crate::memory::Span;
use crate::pacing::constants::DEAD_ENTRY_BYTES;
use crate::protocol::{Phase, State};
use crate::roots::{Cleanup, Proof, Watch, Will};
use crate::stats::ActivityKind;
use crate::trace::Address;

/// A watch on a target that this scope holds.
///
/// # Safety
///
/// `target` is in a live object.
#[inline]
pub(crate) unsafe fn new_watch(local: &Local, target: Address) -> Watch {
    // SAFETY: the caller's promise.
    unsafe { local.publish(target) };
    let proof = if local.has_barrier() {
        Proof::marked(local.epoch())
    } else {
        Proof::seen_after(local.view().lap())
    };
    Watch::new(target, proof)
}

/// Lists a new weak pointer's watch, which is stored beside a key of `key_bytes`.
///
/// # Safety
///
/// `watch` starts a live object, and its target has been published.
pub(crate) unsafe fn add_watch(local: &Local, watch: Address, key_bytes: u64) {
    // SAFETY: the caller's promise.
    let owes_sweep = unsafe {
        local.publish(watch);
        local
            .heap()
            .weaks
            .add_watch(watch, DEAD_ENTRY_BYTES + key_bytes, local.view().finished())
    };
    local.sweep(owes_sweep.into());
}

/// # Safety
///
/// `target` is in a live object.
pub(crate) unsafe fn add_cleanup(local: &Local, target: Address, cleanup: Cleanup) {
    // SAFETY: the caller's promise.
    let owes_sweep = unsafe {
        local.publish(target);
        (local.heap().weaks).add_cleanup(target, cleanup, local.view().finished())
    };
    local.sweep(owes_sweep.into());
}

/// # Safety
///
/// Both objects are live, and the inbox takes this pointer's type.
pub(crate) unsafe fn add_will(local: &Local, will: Will) {
    // SAFETY: the caller's promise.
    let owes_sweep = unsafe {
        local.publish(will.target);
        local.publish(will.inbox);
        (local.heap().weaks).add_will(will, local.view().finished())
    };
    local.sweep(owes_sweep.into());
}

/// Hands over every object that the last cycle found dead, if that is not done yet (rule 18).
#[inline]
pub(crate) fn finish_reviving(local: &Local) {
    let heap = local.heap();
    // Not the view, since a scope that has yet to see the end already finds weak pointers dead. The
    // lock orders this after whoever cleared them.
    let state = heap.weaks.hold(|| heap.rounds.load());
    let Some(sweep) = state
        .sweep()
        .filter(|sweep| heap.weaks.may_revive(sweep.of))
    else {
        return;
    };
    heap.cycle.await_second_mark(state);
    local.timed(ActivityKind::Sweep, || {
        while heap.weaks.may_revive(sweep.of) {
            // SAFETY: this scope is open in that round or the one before, so the next cycle cannot
            // get past Prepare.
            unsafe { heap.sweep_some(sweep) };
        }
        true
    });
}

/// Whether this scope may use the watch's target.
#[inline]
pub(crate) fn revive(local: &Local, watch: &Watch) -> bool {
    // A scope that is older than every Close round is waited for, so it may hold white pointers.
    let is_awaited = || matches!(local.view().phase(), Phase::Prepare | Phase::Mark);
    watch.survives(local.view().epoch(), local.view().lap())
        || watch.target().is_some() && (is_awaited() || revive_unvouched(local, watch))
}

#[cold]
fn revive_unvouched(local: &Local, watch: &Watch) -> bool {
    let (heap, view) = (local.heap(), local.view());
    let epoch = view.epoch();
    heap.weaks.hold(|| {
        let Some(target) = watch.target() else {
            return false;
        };
        // SAFETY: rule 7. The watch is not cleared, and cannot be while we hold the table.
        let is_marked = || unsafe { Span::is_marked_at(target, epoch) };
        if watch.survives(epoch, view.lap()) {
            return true;
        }
        if !is_marked() {
            let running = if view.phase() == Phase::Off {
                Err(view)
            } else {
                heap.rounds.flag_if_running(State::SPOILED)
            };
            match running {
                // Rule 5: the cycle cannot end now without waiting for this scope.
                Ok(_) => {
                    heap.grey.note_revival();
                    return true;
                }
                // Having seen the end, we see every mark.
                Err(ended) if ended.has(State::INCOMPLETE) || is_marked() => {}
                Err(_) => return false,
            }
        }
        watch.vouch(epoch);
        true
    })
}
