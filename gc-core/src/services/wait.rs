//! Runs the pacer's bounded wait against a real clock.

use std::time::Duration;

use crate::pacing::{GaveUp, Patience, Wait};
use crate::sync::Clock;

/// What a waiter found.
pub(crate) enum Look {
    Done,
    /// It did some of the work itself.
    Helped(Patience),
    /// With a figure that changes while there is hope.
    Blocked(Patience, u64),
}

pub(crate) fn wait(
    clock: &Clock,
    mut nap: impl FnMut(Duration),
    mut look: impl FnMut() -> Look,
) -> Result<(), GaveUp> {
    let (start, mut wait) = (clock.now(), Wait::default());
    loop {
        match look() {
            Look::Done => return Ok(()),
            Look::Helped(patience) => wait.go_on(patience, clock.since(start))?,
            Look::Blocked(patience, sign) => nap(wait.nap(patience, clock.since(start), sign)?),
        }
    }
}
