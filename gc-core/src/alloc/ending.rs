//! Which cycle has ended, for the tables that each learn of it from whoever comes first.

use crate::memory::Epoch;

/// A cycle's number, modulo four. Threads are never more than one cycle apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lap(pub u8);

impl Lap {
    pub const COUNT: u8 = 4;

    #[inline]
    pub fn next(self) -> Self {
        Self((self.0 + 1) % Self::COUNT)
    }

    #[inline]
    pub fn previous(self) -> Self {
        Self(self.0.wrapping_sub(1) % Self::COUNT)
    }
}

/// A cycle that has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ending {
    pub lap: Lap,
    pub epoch: Epoch,
}

/// The objects that a cycle has passed judgement on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Judged {
    Young,
    All,
}

impl Ending {
    /// Stands for the cycle before a heap's first.
    pub const NONE: Self = Self {
        lap: Lap(0),
        epoch: Epoch::FIRST,
    };

    /// Moves on to `other` if that is news.
    #[inline]
    pub fn learn(&mut self, other: Self) -> Option<Judged> {
        (other.lap == self.lap.next()).then(|| {
            if std::mem::replace(self, other).epoch == other.epoch {
                Judged::Young
            } else {
                Judged::All
            }
        })
    }
}

/// A finished cycle's verdict.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    pub of: Ending,
    /// False if a `Trace` panicked, so that unmarked does not mean dead.
    pub complete: bool,
}
