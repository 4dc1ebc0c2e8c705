//! The one bounded wait.
//!
//! Whatever a thread waits for may be waiting for that thread, so it gives up: after a time in all,
//! or after a lull, in which it saw no sign of life.

use std::time::Duration;

use super::constants::NAP;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Patience {
    most: Duration,
    lull: Duration,
}

impl Patience {
    pub const ENDLESS: Self = Self::new(Duration::MAX, Duration::MAX);

    pub const fn new(most: Duration, lull: Duration) -> Self {
        Self { most, lull }
    }

    /// Whether it gives up even while there are signs of life.
    pub fn is_bounded(self) -> bool {
        self.most != Duration::MAX
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GaveUp {
    TimeUp,
    Lull,
}

#[derive(Default)]
pub(crate) struct Wait {
    sign: u64,
    /// The naps since the sign changed. Time would also pass while the process was suspended.
    lull: Duration,
}

impl Wait {
    /// Whether to go on, after doing some of the work oneself.
    pub fn go_on(&mut self, patience: Patience, waited: Duration) -> Result<(), GaveUp> {
        self.lull = Duration::ZERO;
        (waited < patience.most).then_some(()).ok_or(GaveUp::TimeUp)
    }

    /// How long to nap before looking again. `sign` is any figure that changes while there is hope.
    pub fn nap(
        &mut self,
        patience: Patience,
        waited: Duration,
        sign: u64,
    ) -> Result<Duration, GaveUp> {
        if std::mem::replace(&mut self.sign, sign) != sign {
            self.lull = Duration::ZERO;
        }
        if self.lull >= patience.lull {
            return Err(GaveUp::Lull);
        }
        // Under loom time stands still.
        if waited >= patience.most || cfg!(loom) && patience != Patience::ENDLESS {
            return Err(GaveUp::TimeUp);
        }
        let nap = self
            .lull
            .clamp(NAP[0], NAP[1])
            .min(patience.most.saturating_sub(waited));
        self.lull += nap;
        Ok(nap)
    }
}
