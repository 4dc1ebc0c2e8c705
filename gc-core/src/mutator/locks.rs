//! Locking and reading a mutex (rule 9), and the lists by which a scope's end releases those that it
//! forgot.

mod reads;

use std::cell::{Cell, RefCell};

use super::Local;
use super::remember::{must_remember, remember_mutex};
use crate::marking::{Marker, MutexHead};
use crate::memory::Epoch;
use crate::protocol::Rounds;
use crate::stats::ActivityKind;
use crate::trace::Address;
use reads::Reads;

#[derive(Default)]
pub(crate) struct Locks {
    /// Names the thread to the locks that it holds. It is neither 0 nor `u32::MAX`.
    holder: Cell<u32>,
    /// A scope seldom holds two at once, so the latest is kept out of the list.
    latest: Cell<Option<Address>>,
    earlier: RefCell<Vec<Address>>,
    reads: Reads,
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
        if !head.lock.try_lock_alone() {
            if !waits {
                return false;
            }
            wait_to_write(head, local);
        }
        head.set_holder(self.holder());
        // From here the scope's end releases it, even if a `Trace` panics below.
        if let Some(earlier) = self.latest.replace(Some(mutex)) {
            self.list(earlier);
        }
        local.dues.owe_exit();
        if is_stale(head, local) {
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

    /// Takes a share, which it waits for if `waits`, and returns the key by which to give it up.
    ///
    /// # Safety
    ///
    /// As for `lock`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(&self, local: &Local, mutex: Address, waits: bool) -> Option<usize> {
        // SAFETY: the caller's promise.
        let head = unsafe { MutexHead::at(mutex) };
        let is_shared = head.lock.try_share();
        let is_ready = is_shared && !is_stale(head, local);
        // SAFETY: as above.
        if !is_ready && !unsafe { self.share_slowly(local, mutex, is_shared, waits) } {
            return None;
        }
        local.dues.owe_exit();
        // SAFETY: the scope's end clears the list, and its state lasts until then.
        Some(unsafe { self.reads.add(mutex) })
    }

    /// Takes a share of a mutex that is locked, or that must be traced first.
    ///
    /// # Safety
    ///
    /// As for `lock`. The caller has just taken a share if `is_shared`.
    #[cold]
    #[track_caller]
    unsafe fn share_slowly(
        &self,
        local: &Local,
        mutex: Address,
        is_shared: bool,
        waits: bool,
    ) -> bool {
        // SAFETY: the caller's promise.
        let head = unsafe { MutexHead::at(mutex) };
        if is_shared {
            // SAFETY: as above. A writer that has the lock may be waiting for this share.
            unsafe { head.lock.unshare() };
        }
        if is_read_here(head) {
            // For the same reason the lock cannot be had. The scope that is reading has traced all
            // that one of its date must, and if it is older it keeps the round from being judged.
            if is_stale(head, local) && !self.reads.has(mutex) {
                // SAFETY: this thread has a share, and the barrier is on.
                unsafe { trace_with(MutexHead::shade, mutex, local) };
            }
            // SAFETY: this thread has a share.
            unsafe { head.lock.add_share() };
            return true;
        }
        if !head.lock.try_lock() {
            if !waits {
                return false;
            }
            wait_for(head, local);
        }
        // SAFETY: we hold the lock, and a mutex is stale only while the barrier is on.
        unsafe {
            head.then_unlock(|| {
                if is_stale(head, local) {
                    retrace(mutex, local);
                }
                head.lock.add_share();
            });
        }
        true
    }

    /// # Safety
    ///
    /// `read` gave this key for `mutex`, and nothing borrows the contents by that share.
    #[inline(always)]
    pub unsafe fn end_read(&self, mutex: Address, key: usize) {
        self.reads.remove(key);
        // SAFETY: the caller's promise.
        unsafe { MutexHead::at(mutex).lock.unshare() };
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
        // SAFETY: as above.
        (self.reads).clear(|mutex| unsafe { MutexHead::at(mutex).lock.unshare() });
    }
}

/// Whether the contents must be traced before this scope may see them.
#[inline(always)]
fn is_stale(head: &MutexHead, local: &Local) -> bool {
    let is_older = |stamp| stamp < local.edges.date(local.view());
    local.has_barrier() && head.stamp().is_some_and(is_older)
}

fn is_read_here(head: &MutexHead) -> bool {
    head.lock.is_shared() && Reads::thread_has(Address::of(head))
}

#[cold]
#[track_caller]
fn wait_to_write(head: &MutexHead, local: &Local) {
    assert!(
        !is_read_here(head),
        "this thread is reading this GcMutex, so it cannot lock it: drop the read guard first"
    );
    wait_for(head, local);
    head.lock.drain();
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
    // SAFETY: the caller's promise.
    unsafe { trace_with(MutexHead::retrace, mutex, local) }
}

/// # Safety
///
/// `local`'s scope may call `trace` on `mutex`.
unsafe fn trace_with(
    trace: unsafe fn(Address, &mut Marker, Epoch, &Rounds),
    mutex: Address,
    local: &Local,
) {
    let (epoch, rounds) = (local.view().epoch(), &local.heap().rounds);
    local.timed(ActivityKind::Mark, || {
        // SAFETY: the caller's promise.
        local.with_marker(|marker| unsafe { trace(mutex, marker, epoch, rounds) });
        true
    });
    local.after_shading();
}
