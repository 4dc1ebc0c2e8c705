//! The lock that a container's writers take. It guards only cells, so the marker never needs it.
//!
//! Releasing it is a plain store that wakes no one, so waiters poll. One that has polled for long
//! starts a line, which every later writer must join, so that a busy one cannot starve it.

use std::time::Duration;

use crate::Mutator;
use crate::sync::{Acquire, AtomicU32, Baton, Relaxed, Release, wait_briefly};

const FREE: u32 = 0;
const RETIRED: u32 = u32::MAX;

/// A waiter that has looked this often joins the line. At its head, it sleeps after as many again.
const EAGER_LOOKS: u32 = 64;
const NAP: Duration = Duration::from_micros(50);

pub(super) struct Latch {
    /// `FREE`, `RETIRED`, or the holder's thread.
    state: AtomicU32,
    line: Baton<()>,
}

pub(super) struct Hold<'a> {
    latch: &'a Latch,
    leave_as: u32,
}

impl Latch {
    pub fn new() -> Self {
        Self {
            state: AtomicU32::new(FREE),
            line: Baton::new(()),
        }
    }

    /// Waits for the latch. It is `None` if a holder has retired it.
    #[inline]
    pub fn hold(&self, cx: &Mutator<'_>) -> Option<Hold<'_>> {
        (!self.line.is_taken() && self.take(cx.local.locks.holder()) || self.wait(cx)).then(|| {
            Hold {
                latch: self,
                leave_as: FREE,
            }
        })
    }

    #[inline]
    fn take(&self, holder: u32) -> bool {
        // Pairs with the release in `drop`.
        (self.state.compare_exchange(FREE, holder, Acquire, Relaxed)).is_ok()
    }

    #[cold]
    fn wait(&self, cx: &Mutator<'_>) -> bool {
        let holder = cx.local.locks.holder();
        // Relaxed, since only this thread stores this value.
        assert!(
            self.state.load(Relaxed) != holder,
            "a GcVec was changed or copied from inside its own `edit`, `retain` or `sort_by`"
        );
        cx.local.heap().follow_fork();
        let mut taken = false;
        let mut look = || {
            // Pairs with `drop`, so that we see what replaced a retired table.
            let state = self.state.load(Acquire);
            taken = state == FREE && self.take(holder);
            taken || state == RETIRED
        };
        let (mut looks, mut done) = (0..EAGER_LOOKS, false);
        wait_briefly(|| {
            self.line.is_taken() || {
                done = look();
                done || looks.next().is_none()
            }
        });
        if !done {
            let _turn = self.line.take();
            let mut looks = 0..EAGER_LOOKS;
            wait_briefly(|| {
                if looks.next().is_none() && !cfg!(loom) {
                    crate::system::sleep(NAP);
                }
                look()
            });
        }
        taken
    }
}

impl Hold<'_> {
    /// Releases the latch for good: what it guards has been replaced.
    pub fn retire(mut self) {
        self.leave_as = RETIRED;
    }
}

impl Drop for Hold<'_> {
    #[inline]
    fn drop(&mut self) {
        self.latch.state.store(self.leave_as, Release);
    }
}
