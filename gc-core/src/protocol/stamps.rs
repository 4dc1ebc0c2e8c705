//! Rule 9: how the collector learns what was put in a mutex with no barrier.

use std::collections::BTreeSet;
use std::ptr;

use super::{Marker, Rounds};
use crate::memory::Epoch;
use crate::sync::{AcqRel, Acquire, AtomicU64, Mutex, RawLock, Relaxed, Release};
use crate::trace::{Address, Scan};

const UNSTAMPED: u64 = u64::MAX;
const BEFORE_EVERY_ROUND: u64 = 0;

/// The start of a mutex's heap object.
#[repr(C)]
pub(crate) struct MutexHead {
    pub lock: RawLock,
    /// The thread whose scope holds the lock, or 0. Relaxed: a thread looks only for itself.
    holder: std::sync::atomic::AtomicU32,
    /// The oldest round that has written the contents since they were last traced.
    stamp: AtomicU64,
    /// Traces the contents, given this object's address and its lock.
    scan_contents: Scan,
}

impl MutexHead {
    pub fn new(scan_contents: Scan) -> Self {
        Self {
            lock: RawLock::new(),
            holder: 0.into(),
            stamp: AtomicU64::new(UNSTAMPED),
            scan_contents,
        }
    }

    /// # Safety
    ///
    /// `object` is a mutex that lives while the result is in use.
    #[inline]
    pub unsafe fn at<'a>(object: Address) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*ptr::with_exposed_provenance(object) }
    }

    #[inline]
    pub fn set_holder(&self, thread: u32) {
        self.holder.store(thread, Relaxed);
    }

    pub fn is_held_by(&self, thread: u32) -> bool {
        self.holder.load(Relaxed) == thread
    }

    #[inline]
    pub fn stamp(&self) -> Option<u64> {
        // Pairs with `retrace`: whoever finds the stamp cleared finds the round spoiled.
        Some(self.stamp.load(Acquire)).filter(|&stamp| stamp != UNSTAMPED)
    }

    /// Shades the contents and clears the stamp.
    ///
    /// # Safety
    ///
    /// The caller holds the lock of the mutex at `object`, and has its barrier on.
    pub unsafe fn retrace(object: Address, marker: &mut Marker, epoch: Epoch, rounds: &Rounds) {
        // SAFETY: the caller's promise.
        let head = unsafe { Self::at(object) };
        // SAFETY: as above.
        if unsafe { marker.shade_all(object, head.scan_contents, epoch) } {
            rounds.spoil();
        }
        head.stamp.store(UNSTAMPED, Release);
    }
}

/// The mutexes stamped in this cycle. Nothing is swept before the cycle ends, so all are intact.
#[derive(Default)]
pub(crate) struct Stamps(Mutex<BTreeSet<Address>>);

impl Stamps {
    /// Records that a scope of this round wrote the contents.
    ///
    /// # Safety
    ///
    /// `object` is a live mutex.
    #[inline]
    pub unsafe fn stamp(&self, object: Address, round: u64) {
        // SAFETY: the caller's promise.
        let head = unsafe { MutexHead::at(object) };
        // A stamp of this very round is listed already. An older one may be from a past cycle.
        if head.stamp() != Some(round) {
            head.stamp.fetch_min(round, AcqRel);
            self.0.lock().insert(object);
        }
    }

    /// Records that a marker could not trace the contents.
    ///
    /// # Safety
    ///
    /// `object` is a live mutex.
    pub unsafe fn stamp_contended(&self, object: Address) {
        // SAFETY: the caller's promise.
        unsafe { MutexHead::at(object) }
            .stamp
            .swap(BEFORE_EVERY_ROUND, AcqRel);
        self.0.lock().insert(object);
    }

    pub fn take(&self) -> BTreeSet<Address> {
        std::mem::take(&mut self.0.lock())
    }

    pub fn put_back(&self, object: Address) {
        self.0.lock().insert(object);
    }
}
