//! Locking a mutex (rule 9), and the list by which a scope's end releases those that it forgot.

use std::cell::{Cell, RefCell};

use super::Local;
use super::remember::{must_remember, remember_mutex};
use crate::marking::MutexHead;
use crate::stats::ActivityKind;
use crate::trace::Address;

#[derive(Default)]
pub(crate) struct Locks {
    /// Names the thread to the locks that it holds. It is neither 0 nor `u32::MAX`.
    holder: Cell<u32>,
    /// A scope seldom holds two at once, so the latest is kept out of the list.
    latest: Cell<Option<Address>>,
    earlier: RefCell<Vec<Address>>,
}

impl Locks {
    #[inline(always)]
    pub fn holder(&self) -> u32 {
        self.holder.get()
    }

    pub(super) fn set_holder(&self, holder: u32) {
        self.holder.set(holder);
    }

    /// Says whether it got the lock, which it waits for if `waits`.
    ///
    /// # Safety
    ///
    /// `mutex` is a live mutex, and these are `local`'s locks.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn lock(&self, local: &Local, mutex: Address, waits: bool) -> bool {
        // SAFETY: the caller's promise.
        let head = unsafe { MutexHead::at(mutex) };
        if !head.lock.try_lock() {
            if !waits {
                return false;
            }
            wait_for(head, local);
        }
        head.set_holder(self.holder());
        // From here the scope's end releases it, even if a `Trace` panics below.
        if let Some(earlier) = self.latest.replace(Some(mutex)) {
            self.list(earlier);
        }
        local.dues.owe_exit();
        let is_older = |stamp| stamp < local.edges.date(local.view());
        if local.has_barrier() && head.stamp().is_some_and(is_older) {
            // SAFETY: we hold the lock, and the barrier is on.
            unsafe { retrace(mutex, local) };
        }
        true
    }

    /// # Safety
    ///
    /// `local`'s scope locked `mutex`, and nothing borrows its contents.
    #[inline(always)]
    pub unsafe fn unlock(&self, local: &Local, mutex: Address, was_written: bool) {
        if self.latest.get() == Some(mutex) {
            self.latest.set(None);
        } else {
            self.unlist(mutex);
        }
        if was_written && must_remember(local) {
            // SAFETY: the caller's promise.
            unsafe { remember_mutex(local, mutex) };
        }
        if was_written && local.begin_publishing() {
            local.shade_deferred();
            let date = local.edges.date(local.view());
            // SAFETY: the caller's promise.
            unsafe { local.heap().grey.stamp(mutex, date) };
        }
        // SAFETY: the caller's promise.
        unsafe {
            let head = MutexHead::at(mutex);
            head.set_holder(0);
            head.lock.unlock();
        }
    }

    #[cold]
    fn list(&self, mutex: Address) {
        self.earlier.borrow_mut().push(mutex);
    }

    #[cold]
    fn unlist(&self, mutex: Address) {
        let mut earlier = self.earlier.borrow_mut();
        let place = earlier.iter().rposition(|&found| found == mutex);
        earlier.swap_remove(place.expect("a locked mutex is listed"));
    }

    pub(super) fn release_forgotten(&self, local: &Local) {
        while let Some(mutex) =
            (self.latest.get()).or_else(|| self.earlier.borrow().last().copied())
        {
            // SAFETY: the scope is ending, and a guard's borrows end with its `Mutator`.
            unsafe { self.unlock(local, mutex, true) };
        }
    }
}

#[cold]
#[track_caller]
fn wait_for(head: &MutexHead, local: &Local) {
    let is_ours = head.is_held_by(local.locks.holder());
    assert!(!is_ours, "this thread has locked this GcMutex already");
    local.heap().follow_fork();
    head.lock.lock();
}

/// # Safety
///
/// `local`'s scope holds the lock of `mutex`, and has its barrier on.
#[cold]
unsafe fn retrace(mutex: Address, local: &Local) {
    let (epoch, rounds) = (local.view().epoch(), &local.heap().rounds);
    local.timed(ActivityKind::Mark, || {
        // SAFETY: the caller's promise.
        local.with_marker(|marker| unsafe { MutexHead::retrace(mutex, marker, epoch, rounds) });
        true
    });
    local.after_shading();
}
