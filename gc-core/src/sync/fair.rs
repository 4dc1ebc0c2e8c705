//! A lock that starves no one, since a waiter's scope holds up the cycle.
//!
//! A running thread may overtake sleeping ones, which is fast. A sleeper that has waited too long
//! is handed the lock instead. `parking_lot`'s own is either never fair or always, and its waiters
//! yield their core several times before they join the queue.

use std::ptr;
use std::time::{Duration, Instant};

use parking_lot_core::{FilterOp, ParkResult, ParkToken, UnparkResult, UnparkToken};

use super::{Acquire, AtomicU8, Relaxed, Release, spin_loop};

const LOCKED: u8 = 1;
const SLEEPERS: u8 = 2;
/// Looks at a held lock before sleeping, which take about as long as waking would.
const SPINS: u32 = 100;
/// A waiter is overtaken for no longer than this.
const PATIENCE: Duration = Duration::from_micros(250);

const STARVING: ParkToken = ParkToken(1);
const HANDED_OVER: UnparkToken = UnparkToken(1);

/// It has no guard, since a scope must be able to release one whose guard was forgotten.
///
/// Taking it acquires and giving it up releases. All else is ordered by the queue of sleepers.
#[derive(Default)]
pub(crate) struct RawLock(AtomicU8);

impl RawLock {
    #[inline]
    pub fn try_lock(&self) -> bool {
        let take = |state| (state & LOCKED == 0).then_some(state | LOCKED);
        self.0.compare_exchange(0, LOCKED, Acquire, Relaxed).is_ok()
            || self.0.fetch_update(Acquire, Relaxed, take).is_ok()
    }

    #[inline]
    pub fn is_locked(&self) -> bool {
        self.0.load(Relaxed) & LOCKED != 0
    }

    pub fn lock(&self) {
        let mut since = None;
        loop {
            for _ in 0..SPINS {
                if !self.is_locked() && self.try_lock() {
                    return;
                }
                spin_loop();
            }
            let is_starving = since.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
            let token = if is_starving { STARVING } else { ParkToken(0) };
            let note_sleeper = |state| (state & LOCKED != 0).then_some(state | SLEEPERS);
            let is_held = || self.0.fetch_update(Relaxed, Relaxed, note_sleeper).is_ok();
            // SAFETY: the key is our own address, and no callback panics or parks.
            let woken = unsafe {
                parking_lot_core::park(self.key(), is_held, || (), |_, _| (), token, None)
            };
            if woken == ParkResult::Unparked(HANDED_OVER) {
                return;
            }
        }
    }

    /// # Safety
    ///
    /// This thread holds the lock.
    #[inline]
    pub unsafe fn unlock(&self) {
        if self
            .0
            .compare_exchange(LOCKED, 0, Release, Relaxed)
            .is_err()
        {
            self.wake_first();
        }
    }

    #[cold]
    fn wake_first(&self) {
        let first = std::cell::Cell::new(None);
        let choose = |token| match first.get() {
            None => {
                first.set(Some(token));
                FilterOp::Unpark
            }
            Some(_) => FilterOp::Stop,
        };
        let pass_on = |result: UnparkResult| {
            let (locked, token) = match first.get() {
                Some(STARVING) => (LOCKED, HANDED_OVER),
                _ => (0, UnparkToken(0)),
            };
            let sleepers = SLEEPERS * u8::from(result.have_more_threads);
            self.0.store(sleepers | locked, Release);
            token
        };
        // SAFETY: as in `lock`.
        unsafe { parking_lot_core::unpark_filter(self.key(), choose, pass_on) };
    }

    fn key(&self) -> usize {
        ptr::from_ref(self).addr()
    }
}
