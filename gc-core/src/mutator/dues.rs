//! Work that a thread has put off until its scope's edge. Owing any sends the edges down their slow
//! paths, so none can be forgotten.

use std::cell::Cell;

use crate::sync::Flag;

#[derive(Clone, Copy)]
pub(super) enum Due {
    /// The scope should end soon, and then take a step of the cycle.
    Yield = 1,
    /// Before the next scope: a wait at the brake, a wait for destructors, or a whole cycle.
    Brake = 2,
    Backlog = 4,
    Collect = 8,
    /// The state was attached for one scope.
    Detach = 16,
}

/// Other threads may only `ring`.
#[derive(Default)]
pub(super) struct Dues {
    any: Flag,
    has_rung: Flag,
    owed: Cell<u8>,
}

impl Dues {
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.any.get()
    }

    /// Has the scope's end look at its barrier, its locks and its pace.
    #[inline(always)]
    pub fn owe_exit(&self) {
        self.any.set(true);
    }

    pub fn owe(&self, due: Due) {
        self.owed.set(self.owed.get() | due as u8);
        self.owe_exit();
    }

    #[inline]
    pub fn has(&self, due: Due) -> bool {
        self.owed.get() & due as u8 != 0
    }

    pub fn take(&self, due: Due) -> bool {
        self.owed.replace(self.owed.get() & !(due as u8)) & due as u8 != 0
    }

    /// Called with no scope open, when the barrier, the locks and the pace have nothing left.
    pub fn settle(&self) {
        self.any.set(self.owed.get() != 0);
        // Read last, so that a ring in between is kept.
        if self.has_rung() {
            self.owe_exit();
        }
    }

    /// Has the next scope open slowly, and look for values that were sent back.
    pub fn ring(&self) {
        self.has_rung.set(true);
        self.owe_exit();
    }

    pub fn has_rung(&self) -> bool {
        self.has_rung.get()
    }

    pub fn answer(&self) {
        self.has_rung.set(false);
    }
}
