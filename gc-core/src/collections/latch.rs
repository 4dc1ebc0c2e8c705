//! The lock that a container's writers take. It guards only cells, so the marker never needs it.

use std::time::Duration;

use crate::Mutator;
use crate::sync::{Acquire, AtomicUsize, Relaxed, Release, wait_briefly};

const FREE: usize = 0;
const RETIRED: usize = 1;

/// A waiter that has looked this often sleeps between looks, since the holder is not about to finish.
const EAGER_LOOKS: u32 = 64;
const NAP: Duration = Duration::from_micros(50);

/// `FREE`, `RETIRED`, or the address of the holder's `Mutator`. Releasing it is a plain store.
pub(super) struct Latch(AtomicUsize);

pub(super) struct Held<'a> {
    latch: &'a Latch,
    leave_as: usize,
}

impl Latch {
    pub fn new() -> Self {
        Self(AtomicUsize::new(FREE))
    }

    /// Waits for the latch. It is `None` if a holder has retired it.
    #[inline]
    pub fn hold(&self, cx: &Mutator<'_>) -> Option<Held<'_>> {
        let holder = std::ptr::from_ref(cx).addr();
        (self.take(holder).is_ok() || self.wait(holder)).then(|| Held {
            latch: self,
            leave_as: FREE,
        })
    }

    #[inline]
    fn take(&self, holder: usize) -> Result<usize, usize> {
        // Pairs with the release in `drop`. A failure too must see what replaced a retired table.
        self.0.compare_exchange(FREE, holder, Acquire, Acquire)
    }

    #[cold]
    fn wait(&self, holder: usize) -> bool {
        loop {
            match self.take(holder) {
                Ok(_) => return true,
                Err(RETIRED) => return false,
                Err(other) => assert!(
                    other != holder,
                    "a GcVec was changed or copied from inside its own `edit`, `retain` or `sort_by`"
                ),
            }
            let mut looks = 0;
            wait_briefly(|| {
                if looks < EAGER_LOOKS {
                    looks += 1;
                } else if !cfg!(loom) {
                    std::thread::sleep(NAP);
                }
                // Only a hint to try again.
                self.0.load(Relaxed) <= RETIRED
            });
        }
    }
}

impl Held<'_> {
    /// Releases the latch for good: what it guards has been replaced.
    pub fn retire(mut self) {
        self.leave_as = RETIRED;
    }
}

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        self.latch.0.store(self.leave_as, Release);
    }
}
