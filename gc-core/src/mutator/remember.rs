//! The barrier between cycles, which notes where old objects may point to young ones (rule 16).

use super::Local;
use crate::marking::MutexHead;
use crate::memory::Span;
use crate::roots::Remembered;
use crate::trace::{Address, Pointers, Scan, Trace, Walk};

fn remembered<R>(local: &Local, access: impl FnOnce(&mut Remembered) -> R + Send) -> R {
    debug_assert!(local.remembers());
    // SAFETY: the thread has not seen Prepare. Being `Send`, the closure cannot ask again.
    access(unsafe { &mut *local.record.remembered() })
}

/// Whether a store must be remembered, for which there is then room. If not, the barrier may have
/// been turned on.
#[inline]
pub(crate) fn must_remember(local: &Local) -> bool {
    if local.remembers() && remembered(local, |remembered| remembered.is_full()) {
        give_up(local);
    }
    local.remembers()
}

#[cold]
fn give_up(local: &Local) {
    // Either the next cycle is now whole, or it has begun.
    local.heap().rounds.forget();
    local.take_up_round();
}

/// Whether a value holds a young pointer.
///
/// # Safety
///
/// Its pointers are live.
#[inline(always)]
unsafe fn has_young<'gc, T: Trace<'gc> + Copy>(local: &Local, value: T) -> bool {
    let epoch = local.epoch();
    // SAFETY: the caller's promise.
    let is_young = |&target: &Address| unsafe { !Span::is_marked_at(target, epoch) };
    match Walk::count(&value) {
        Pointers::None => false,
        Pointers::One(target) => is_young(&target),
        Pointers::Unknown => local.with_scratch(|tracer| {
            value.trace(tracer);
            tracer.edges.iter().any(is_young)
        }),
    }
}

/// Remembers that `new` is about to replace `old` in a cell, which `scan` suits.
///
/// # Safety
///
/// The thread `must_remember`, and the cell and both values' pointers are live.
#[inline(always)]
pub(crate) unsafe fn remember_cell<'gc, T: Trace<'gc> + Copy>(
    local: &Local,
    (cell, scan): (Address, Scan),
    old: impl FnOnce() -> T,
    new: T,
) {
    // SAFETY: the caller's promise. A cell that is in an old object and no mutex stays there until a
    // whole cycle, which does not scan what was remembered.
    unsafe {
        if Span::find(cell).is_none_or(|span| (span.info.is_mutex)()) {
            remember_targets(local, &new);
        // Whoever stored the young pointer that is there has remembered the cell.
        } else if !has_young(local, old()) && has_young(local, new) {
            remembered(local, |remembered| remembered.add(cell, scan));
        }
    }
}

/// Keeps a value's young targets through the next cycle, since its place cannot be found again.
///
/// # Safety
///
/// The thread `must_remember` and has noted a publication, and the value's pointers are live.
pub(crate) unsafe fn remember_targets<'gc, T: Trace<'gc>>(local: &Local, value: &T) {
    let epoch = local.epoch();
    // SAFETY: as in `remembered`, since `Trace` uses no heap.
    let remembered = unsafe { &mut *local.record.remembered() };
    local.with_scratch(|tracer| {
        value.trace(tracer);
        // SAFETY: the caller's promise.
        unsafe {
            let is_young = |&target: &Address| !Span::is_marked_at(target, epoch);
            (tracer.edges.drain(..).filter(is_young))
                .for_each(|young| remembered.add_target(young));
        }
    });
}

/// Remembers a mutex that has been written, if it is old.
///
/// # Safety
///
/// The thread `must_remember`, and holds the lock of this live mutex.
#[inline]
pub(super) unsafe fn remember_mutex(local: &Local, mutex: Address) {
    // SAFETY: the caller's promise. An old object lasts until a whole cycle.
    unsafe {
        if Span::is_marked_at(mutex, local.epoch())
            && MutexHead::at(mutex).note_remembered(local.view().round())
        {
            remembered(local, |remembered| remembered.add(mutex, MutexHead::trace));
        }
    }
}

/// Rule 3, for an object whose slot was black, and which was filled after that cycle had ended.
///
/// # Safety
///
/// `object` is whole, and has pointers.
#[cold]
pub(crate) unsafe fn remember_late_newborn(local: &Local, object: Address, scan: Scan) {
    // Otherwise its targets could be rewound before the next cycle got to them.
    local.begin_publishing();
    // SAFETY: the caller's promise. It is old, and so lasts until a whole cycle.
    unsafe {
        if must_remember(local) {
            remembered(local, |remembered| remembered.add(object, scan));
        } else if local.has_barrier() {
            local.shade_all(|deferred| scan(object, deferred));
        }
    }
}
