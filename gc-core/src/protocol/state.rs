//! The heap's state word.
//!
//! ```text
//! | round: 48 | epoch: 8 | lap: 2 | minor | incomplete | spoiled | gate | phase: 2 |
//! ```

use crate::alloc::{Ending, Judged, Lap, Sweep};
use crate::memory::Epoch;

/// Where a heap is in its cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// No cycle runs, though the last one may still be being swept.
    Off,
    /// Waiting for every open scope to turn its barrier on.
    Prepare,
    /// Marking from the roots.
    Mark,
    /// Waiting for scopes that may hold unmarked objects to end.
    Close,
}

/// The number of a round. They start at 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Round(u64);

impl Round {
    pub const BEFORE_ALL: Self = Self(0);
    pub const AFTER_ALL: Self = Self(u64::MAX);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    #[inline]
    pub fn previous_if(self, is_previous: bool) -> Self {
        Self(self.0 - u64::from(is_previous))
    }

    /// For keeping one in an atomic.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// One of the state word's flags.
#[derive(Clone, Copy)]
pub(crate) struct Bit(pub(super) u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct State(pub(super) u64);

impl State {
    const PHASE: u64 = 0b11;
    pub const GATE: Bit = Bit(1 << 2);
    pub const SPOILED: Bit = Bit(1 << 3);
    pub const INCOMPLETE: Bit = Bit(1 << 4);
    /// The running cycle is minor, or in Off the next may be (rule 16).
    pub const MINOR: Bit = Bit(1 << 5);
    const LAP_SHIFT: u32 = 6;
    const EPOCH_SHIFT: u32 = 8;
    const ROUND_SHIFT: u32 = 16;

    /// Rounds start at 1, so no heap is ever in this state.
    pub const UNKNOWN: Self = Self(0);
    pub const FIRST: Self =
        Self(1 << Self::ROUND_SHIFT | (Epoch::FIRST.0 as u64) << Self::EPOCH_SHIFT);

    #[inline]
    pub fn phase(self) -> Phase {
        [Phase::Off, Phase::Prepare, Phase::Mark, Phase::Close][(self.0 & Self::PHASE) as usize]
    }

    #[inline]
    pub fn round(self) -> Round {
        Round(self.0 >> Self::ROUND_SHIFT)
    }

    /// The running cycle's epoch, or in Off the last one's.
    #[inline]
    pub fn epoch(self) -> Epoch {
        Epoch((self.0 >> Self::EPOCH_SHIFT) as u8)
    }

    /// The running cycle's lap, or in Off the last one's.
    #[inline]
    pub fn lap(self) -> Lap {
        Lap((self.0 >> Self::LAP_SHIFT) as u8 % Lap::COUNT)
    }

    /// What the running cycle judges.
    pub fn judged(self) -> Judged {
        if self.has(Self::MINOR) {
            Judged::Young
        } else {
            Judged::All
        }
    }

    /// The last cycle to have ended.
    #[inline]
    pub fn finished(self) -> Ending {
        let (lap, epoch) = match self.phase() {
            Phase::Off => (self.lap(), self.epoch()),
            _ if self.has(Self::MINOR) => (self.lap().previous(), self.epoch()),
            _ => (self.lap().previous(), self.epoch().previous()),
        };
        Ending { lap, epoch }
    }

    #[inline]
    pub fn has(self, flag: Bit) -> bool {
        self.0 & flag.0 != 0
    }

    pub(super) fn with(self, flag: Bit) -> Self {
        Self(self.0 | flag.0)
    }

    pub fn without(self, flag: Bit) -> Self {
        Self(self.0 & !flag.0)
    }

    /// Whether a scope with this view is waited for, now that the heap is in `current`.
    #[inline]
    pub fn is_behind(self, current: Self) -> bool {
        (self.0 ^ current.0) & !(Self::SPOILED.0 | Self::INCOMPLETE.0 | Self::MINOR.0) != 0
    }

    /// The verdict of the cycle that has ended, if the heap is in Off.
    pub fn sweep(self) -> Option<Sweep> {
        (self.phase() == Phase::Off).then(|| Sweep {
            of: self.finished(),
            complete: !self.has(Self::INCOMPLETE),
        })
    }

    /// The next round, in `phase`. Prepare begins a cycle, with a clean record.
    pub(super) fn advanced(self, phase: Phase) -> Self {
        let kept = self.0 & (Self::GATE.0 | Self::MINOR.0);
        let record = self.0 & (Self::SPOILED.0 | Self::INCOMPLETE.0);
        let (lap, epoch, flags) = match phase {
            Phase::Prepare if self.has(Self::MINOR) => (self.lap().next(), self.epoch(), kept),
            Phase::Prepare => (self.lap().next(), self.epoch().next(), kept),
            _ => (self.lap(), self.epoch(), kept | record),
        };
        Self(
            self.round().next().0 << Self::ROUND_SHIFT
                | u64::from(epoch.0) << Self::EPOCH_SHIFT
                | u64::from(lap.0) << Self::LAP_SHIFT
                | flags
                | phase as u64,
        )
    }

    /// The round after the cycle. The next one may be minor if that is `wanted`, and marks are whole.
    pub(super) fn ended(self, wanted: bool) -> Self {
        let off = self.advanced(Phase::Off).without(Self::GATE);
        if wanted && !self.has(Self::INCOMPLETE) {
            off.with(Self::MINOR)
        } else {
            off.without(Self::MINOR)
        }
    }
}
