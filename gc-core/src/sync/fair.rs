//! A lock that starves no one, since a waiter's scope holds up the cycle.
//!
//! A running thread may overtake sleeping ones, which is fast. A sleeper that has waited too long
//! is handed the lock instead. `parking_lot`'s own is either never fair or always, and its waiters
//! yield their core several times before they join the queue.
//!
//! The same word counts *shares*, one for each reader. The lock keeps new readers out, but can be
//! taken while there are some. So a tracer never waits for readers, and a writer takes the lock and
//! then waits only for those that came before it.

use super::{Acquire, AtomicU32, Relaxed, Release};

const LOCKED: u32 = 1;
const SLEEPERS: u32 = 2;
/// The holder sleeps until the last share is given up.
const DRAINING: u32 = 4;
const SHARE: u32 = 8;

/// It has no guard, since a scope must be able to release one whose guard was forgotten.
///
/// Taking it or a share acquires, and giving either up releases. All else is ordered by the queue of
/// sleepers.
#[derive(Default)]
pub(crate) struct RawLock(AtomicU32);

impl RawLock {
    /// Takes the lock, whatever shares there are.
    #[inline]
    pub fn try_lock(&self) -> bool {
        self.lock_unless(LOCKED)
    }

    /// Takes the lock if there are no shares either.
    #[inline]
    pub fn try_lock_alone(&self) -> bool {
        self.lock_unless(!SLEEPERS)
    }

    #[inline(always)]
    fn lock_unless(&self, obstacles: u32) -> bool {
        let mut state = 0;
        while let Err(found) = (self.0).compare_exchange(state, state | LOCKED, Acquire, Relaxed) {
            if found & obstacles != 0 {
                return false;
            }
            state = found;
        }
        true
    }

    #[inline]
    pub fn is_locked(&self) -> bool {
        self.0.load(Relaxed) & LOCKED != 0
    }

    /// # Safety
    ///
    /// This thread holds the lock.
    #[inline]
    pub unsafe fn unlock(&self) {
        if let Err(state) = self.0.compare_exchange(LOCKED, 0, Release, Relaxed) {
            self.unlock_slowly(state);
        }
    }

    #[cold]
    fn unlock_slowly(&self, mut state: u32) {
        while state & SLEEPERS == 0 {
            match (self.0).compare_exchange(state, state & !LOCKED, Release, Relaxed) {
                Ok(_) => return,
                Err(found) => state = found,
            }
        }
        self.wake_first();
    }

    /// Takes a share, unless the lock is held.
    #[inline]
    pub fn try_share(&self) -> bool {
        let add = |state: u32| state.checked_add(SHARE).filter(|_| state & LOCKED == 0);
        self.0.fetch_update(Acquire, Relaxed, add).is_ok()
    }

    /// Takes a share even if the lock is held.
    ///
    /// # Safety
    ///
    /// This thread holds the lock or a share, which has acquired all that there is to.
    pub unsafe fn add_share(&self) {
        let added = (self.0).fetch_update(Relaxed, Relaxed, |state| state.checked_add(SHARE));
        added.expect("this GcMutex has too many read guards");
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.0.load(Acquire) >= SHARE
    }

    /// # Safety
    ///
    /// This thread holds a share.
    #[inline]
    pub unsafe fn unshare(&self) {
        if self.0.fetch_sub(SHARE, Release) & !(LOCKED | SLEEPERS) == SHARE | DRAINING {
            self.wake_holder();
        }
    }
}

/// A model's threads yield, and never sleep.
#[cfg(loom)]
impl RawLock {
    pub fn lock(&self) {
        super::wait_briefly(|| self.try_lock());
    }

    pub fn drain(&self) {
        super::wait_briefly(|| !self.is_shared());
    }

    fn wake_first(&self) {}

    fn wake_holder(&self) {}
}

#[cfg(not(loom))]
mod sleeping {
    use std::ptr;
    use std::time::{Duration, Instant};

    use parking_lot_core::{FilterOp, ParkResult, ParkToken, UnparkResult, UnparkToken};

    use super::{DRAINING, LOCKED, RawLock, SHARE, SLEEPERS};
    use crate::sync::{Relaxed, Release, spin_loop};

    /// Looks at a held lock before sleeping, which take about as long as waking would.
    const SPINS: u32 = 100;
    /// A waiter is overtaken for no longer than this.
    const PATIENCE: Duration = Duration::from_micros(250);

    const STARVING: ParkToken = ParkToken(1);
    const HANDED_OVER: UnparkToken = UnparkToken(1);

    fn spin_until(done: impl Fn() -> bool) -> bool {
        (0..SPINS).any(|_| {
            done() || {
                spin_loop();
                false
            }
        })
    }

    impl RawLock {
        /// Waits for the lock, whatever shares there are.
        pub fn lock(&self) {
            let mut since = None;
            while !spin_until(|| !self.is_locked() && self.try_lock()) {
                let is_starving = since.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
                let token = if is_starving { STARVING } else { ParkToken(0) };
                let note_sleeper = |state| (state & LOCKED != 0).then_some(state | SLEEPERS);
                if self.sleep(SLEEPERS, note_sleeper, token) == ParkResult::Unparked(HANDED_OVER) {
                    return;
                }
            }
        }

        /// Waits for the shares to be given up. This thread holds the lock.
        pub fn drain(&self) {
            while !spin_until(|| !self.is_shared()) {
                let note_sleeper = |state| (state >= SHARE).then_some(state | DRAINING);
                self.sleep(DRAINING, note_sleeper, ParkToken(0));
                self.0.fetch_and(!DRAINING, Relaxed);
            }
        }

        /// Sleeps in the queue of `flag`, unless `note` finds no more need to.
        fn sleep(&self, flag: u32, note: fn(u32) -> Option<u32>, token: ParkToken) -> ParkResult {
            let must_sleep = || self.0.fetch_update(Relaxed, Relaxed, note).is_ok();
            let key = self.key(flag);
            // SAFETY: the key is an address of our own, and no callback panics or parks.
            unsafe { parking_lot_core::park(key, must_sleep, || (), |_, _| (), token, None) }
        }

        pub(super) fn wake_first(&self) {
            let first = std::cell::Cell::new(None);
            let choose = |token| match first.get() {
                None => {
                    first.set(Some(token));
                    FilterOp::Unpark
                }
                Some(_) => FilterOp::Stop,
            };
            let pass_on = |result: UnparkResult| {
                let (unlocked, token) = match first.get() {
                    Some(STARVING) => (0, HANDED_OVER),
                    _ => (LOCKED, UnparkToken(0)),
                };
                let woken = SLEEPERS * u32::from(!result.have_more_threads);
                self.0.fetch_and(!(unlocked | woken), Release);
                token
            };
            // SAFETY: as in `sleep`.
            unsafe { parking_lot_core::unpark_filter(self.key(SLEEPERS), choose, pass_on) };
        }

        #[cold]
        pub(super) fn wake_holder(&self) {
            // SAFETY: as in `sleep`.
            unsafe { parking_lot_core::unpark_all(self.key(DRAINING), UnparkToken(0)) };
        }

        /// Each queue goes by a byte of the word.
        fn key(&self, flag: u32) -> usize {
            ptr::from_ref(self).addr() + usize::from(flag == DRAINING)
        }
    }
}
