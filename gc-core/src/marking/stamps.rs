//! Rule 9: how the collector learns what was put in a mutex with no barrier.

use super::Marker;
use crate::memory::Epoch;
use crate::protocol::{Round, Rounds};
use crate::sync::{AcqRel, Acquire, AtomicU64, RawLock, Relaxed, Release};
use crate::trace::{Address, Scan, Tracer};

const UNSTAMPED: u64 = Round::AFTER_ALL.to_bits();
/// Above this a mutex has no stamp, and the word names the round that last remembered it.
const LAST_STAMP: u64 = UNSTAMPED / 2;

/// The start of a mutex's heap object.
#[repr(C)]
pub(crate) struct MutexHead {
    pub lock: RawLock,
    /// The thread whose scope may write, or 0. Relaxed: a thread looks only for itself.
    holder: std::sync::atomic::AtomicU32,
    /// The oldest round that has written the contents since they were last traced.
    stamp: AtomicU64,
    /// Traces the contents, given this object's address and its lock.
    scan_contents: Scan,
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<MutexHead>() <= 24);
#[cfg(all(not(loom), target_pointer_width = "64"))]
const _: () = assert!(size_of::<MutexHead>() == 24);

impl MutexHead {
    pub fn new(scan_contents: Scan) -> Self {
        Self {
            lock: RawLock::default(),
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
        unsafe { &*object.pointer() }
    }

    #[inline]
    pub fn set_holder(&self, thread: u32) {
        self.holder.store(thread, Relaxed);
    }

    pub fn is_held_by(&self, thread: u32) -> bool {
        self.holder.load(Relaxed) == thread
    }

    #[inline]
    pub fn stamp(&self) -> Option<Round> {
        // Pairs with `retrace`: whoever finds the stamp cleared finds the round spoiled.
        Some(self.stamp.load(Acquire))
            .filter(|&stamp| stamp <= LAST_STAMP)
            .map(Round::from_bits)
    }

    /// Keeps the older of the stamp and `date`, and says whether the mutex must be listed. With a
    /// stamp of this very round it is listed already. Any other may be from a past cycle.
    #[inline]
    pub(super) fn set_stamp(&self, date: Round) -> bool {
        let is_news = self.stamp() != Some(date) || date == Round::BEFORE_ALL;
        if is_news {
            // Pairs with `retrace`, whose clearing must not be undone by an older value.
            self.stamp.fetch_min(date.to_bits(), AcqRel);
        }
        is_news
    }

    /// Rule 16: says whether this round has yet to remember the mutex, which the caller has locked.
    /// The next cycle will then trace it, so no stamp is needed.
    #[inline]
    pub fn note_remembered(&self, round: Round) -> bool {
        // The lock orders these, since no marker stamps between cycles.
        let note = UNSTAMPED - round.to_bits();
        let is_news = self.stamp.load(Relaxed) != note;
        if is_news {
            self.stamp.store(note, Relaxed);
        }
        is_news
    }

    /// Runs `trace`, and releases the lock even if that panics.
    ///
    /// # Safety
    ///
    /// This thread holds the lock.
    #[inline]
    pub unsafe fn then_unlock(&self, trace: impl FnOnce()) {
        struct Unlock<'a>(&'a RawLock);
        impl Drop for Unlock<'_> {
            fn drop(&mut self) {
                // SAFETY: the caller's promise.
                unsafe { self.0.unlock() }
            }
        }
        let _unlock = Unlock(&self.lock);
        trace();
    }

    /// Reports the contents, or if they are locked the mutex itself. Readers do not hinder it.
    ///
    /// # Safety
    ///
    /// `object` is a live mutex.
    #[inline]
    pub unsafe fn trace(object: Address, tracer: &mut Tracer) {
        // SAFETY: the caller's promise.
        let head = unsafe { Self::at(object) };
        if head.lock.try_lock() {
            // SAFETY: we hold the lock, so there is no writer.
            unsafe { head.then_unlock(|| (head.scan_contents)(object, tracer)) };
        } else {
            tracer.contended.push(object);
        }
    }

    /// Shades the contents and clears the stamp. The lock keeps out other tracers, who would find
    /// nothing white, and clear the stamp before this one had spoiled the round.
    ///
    /// # Safety
    ///
    /// The caller holds the lock of the mutex at `object`, and has its barrier on.
    pub unsafe fn retrace(object: Address, marker: &mut Marker, epoch: Epoch, rounds: &Rounds) {
        // SAFETY: the caller's promise.
        unsafe {
            Self::shade(object, marker, epoch, rounds);
            Self::at(object).stamp.store(UNSTAMPED, Release);
        }
    }

    /// Shades the contents, and spoils the round if any were white.
    ///
    /// # Safety
    ///
    /// As for `retrace`, but a share will do if the round cannot be judged clean meanwhile.
    pub unsafe fn shade(object: Address, marker: &mut Marker, epoch: Epoch, rounds: &Rounds) {
        // SAFETY: the caller's promise.
        let head = unsafe { Self::at(object) };
        // SAFETY: as above.
        if unsafe { marker.shade_all(object, head.scan_contents, epoch) } {
            rounds.spoil();
        }
    }
}
