//! A heap in the child of a `fork`, where every thread but one has vanished.

use std::sync::Mutex;

use super::Shared;
use crate::process::fork::{self, Pass};
use crate::sync::{Acquire, Release};

/// The generation of the process that the heap was last whole in.
pub(super) struct Lineage(std::sync::atomic::AtomicU64);

impl Lineage {
    pub fn new() -> Self {
        Self(fork::generation().into())
    }

    #[inline]
    fn is_current(&self) -> bool {
        // Pairs with the store in `mend`, so that we see the mended heap.
        self.0.load(Acquire) == fork::generation()
    }
}

impl Shared {
    /// Lets a thread use the heap's locks with no scope open.
    #[track_caller]
    pub(super) fn errand(&self) -> Pass {
        let pass = Pass::for_errand();
        self.follow_fork();
        pass
    }

    /// Mends the heap if the process has forked, or panics if it cannot be.
    #[inline]
    #[track_caller]
    pub fn follow_fork(&self) {
        assert!(
            self.is_whole(),
            "this heap cannot be used in this process, which was forked while another thread was in \
             one of its scopes: fork while no other thread is inside `enter`, or make a new heap"
        );
    }

    #[inline]
    pub(super) fn is_whole(&self) -> bool {
        self.lineage.is_current() || self.mend()
    }

    #[cold]
    fn mend(&self) -> bool {
        static MENDING: Mutex<()> = Mutex::new(());
        let (_errand, _alone) = (Pass::for_errand(), MENDING.lock());
        if self.lineage.is_current() {
            return true;
        }
        let survivor = fork::survivor_since(self.lineage.0.load(Acquire));
        let (Some(survivor), Some(locals)) = (survivor, self.locals.try_lock()) else {
            return false;
        };
        let vanished = || locals.iter().filter(|local| local.owner.get() != survivor);
        if vanished().any(|local| local.presence.round().is_some()) {
            return false;
        }
        vanished().for_each(|local| local.abandon());
        for _ in 0..self.workers.forget() + self.finalizer.forget(survivor) {
            // SAFETY: each of these threads owned a count, and the caller borrows another.
            unsafe { std::sync::Arc::decrement_strong_count(self.this.as_ptr()) };
        }
        self.lineage.0.store(fork::generation(), Release);
        drop(locals);
        self.rouse_finalizer();
        true
    }
}
