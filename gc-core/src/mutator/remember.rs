//! The barrier between cycles, which notes where old objects may point to young ones (rule 16).

use super::Local;
use crate::marking::MutexHead;
use crate::memory::Span;
use crate::roots::Remembered;
use crate::trace::{Address, Pointers, Scan};

fn remembered<R>(local: &Local, access: impl FnOnce(&mut Remembered) -> R + Send) -> R {
    debug_assert!(local.remembers());
    // SAFETY: the thread has not seen Prepare. Being `Send`, the closure cannot ask again.
    access(unsafe { &mut *local.record.remembered() })
}

/// Whether a store must be remembered, for which there is then room. If not, the barrier may have
/// been turned on.
#[inline]
pub(super) fn must_remember(local: &Local) -> bool {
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

/// A live value of any type, so that the barrier's slow path is compiled once.
#[derive(Clone, Copy)]
pub(crate) struct Erased {
    pub place: Address,
    pub scan: Scan,
    /// What it held a moment ago.
    pub pointers: Pointers,
}

impl Erased {
    /// Calls `visit` with each of its young targets.
    ///
    /// # Safety
    ///
    /// It is live, and so are its pointers.
    #[inline(always)]
    unsafe fn each_young(self, local: &Local, mut visit: impl FnMut(Address) + Send) {
        let epoch = local.epoch();
        let mut visit_if_young = |target| {
            // SAFETY: the caller's promise.
            if !unsafe { Span::is_marked_at(target, epoch) } {
                visit(target);
            }
        };
        match self.pointers {
            Pointers::None => {}
            Pointers::One(target) => visit_if_young(target),
            Pointers::Unknown => local.with_scratch(|tracer| {
                // SAFETY: the caller's promise.
                unsafe { (self.scan)(self.place, tracer) };
                tracer.edges.drain(..).for_each(visit_if_young);
            }),
        }
    }

    /// # Safety
    ///
    /// As for `each_young`.
    #[inline(always)]
    unsafe fn has_young(self, local: &Local) -> bool {
        let mut found = false;
        // SAFETY: the caller's promise.
        unsafe { self.each_young(local, |_| found = true) };
        found
    }
}

/// Rules 1 and 16, for a value that is about to be stored in a cell that is in no young object. With
/// no cell, the value's place cannot be scanned again.
///
/// # Safety
///
/// Both are live, and so are their pointers. The thread has noted a publication.
#[inline(never)]
pub(crate) unsafe fn finish_storing(local: &Local, cell: Option<&Erased>, value: &Erased) {
    // SAFETY: the caller's promise. A cell that is in an old object and no mutex stays there until a
    // whole cycle, which does not scan what was remembered.
    unsafe {
        if !must_remember(local) {
            if local.has_barrier() {
                local.shade_all(|deferred| (value.scan)(value.place, deferred));
            }
            return;
        }
        let stays =
            |cell: &&Erased| Span::find(cell.place).is_some_and(|span| !(span.info.is_mutex)());
        // As in `remembered`, since `Trace` uses no heap.
        let remembered = &mut *local.record.remembered();
        match cell.filter(stays) {
            // Whoever stored the young pointer that is there has remembered the cell.
            Some(cell) if cell.has_young(local) || !value.has_young(local) => {}
            Some(cell) => remembered.add(cell.place, cell.scan),
            None => value.each_young(local, |target| remembered.add_target(target)),
        }
    }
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
