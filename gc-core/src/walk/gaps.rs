//! What a walk knows that it left out.

use std::fmt;

/// What a census, a search or a snapshot could not look at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gaps {
    /// Mutexes that stayed locked, so that what only they hold is missing.
    pub locked_mutexes: usize,
    /// Whether it gave up, because threads added objects as fast as it could follow them.
    pub outrun: bool,
}

impl Gaps {
    /// Whether there were none.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds a line for each kind of gap to a report.
    pub(crate) fn append_to(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.locked_mutexes > 0 {
            write!(
                f,
                "\nincomplete: {} GcMutex stayed locked",
                self.locked_mutexes
            )?;
        }
        if self.outrun {
            write!(f, "\nincomplete: the heap grew as fast as it was read")?;
        }
        Ok(())
    }
}
