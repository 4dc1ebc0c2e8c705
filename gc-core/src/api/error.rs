//! The failure to allocate.

use std::fmt;

use crate::memory::Refusal;

/// An allocation that would pass the hard limit, or that the system refused. The heap stays whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocError {
    pub(super) requested: usize,
    pub(super) in_use: usize,
    pub(super) refusal: Refusal,
}

impl AllocError {
    /// The bytes asked for, or `usize::MAX` if that overflowed.
    pub fn requested(&self) -> usize {
        self.requested
    }

    /// The bytes that the heap was using.
    pub fn in_use(&self) -> usize {
        self.in_use
    }

    /// The hard limit, if that was the cause.
    pub fn limit(&self) -> Option<u64> {
        match self.refusal {
            Refusal::Limit(limit) => Some(limit),
            Refusal::System => None,
        }
    }

    #[cold]
    fn raise(self) -> ! {
        panic!("{self}")
    }
}

/// Turns a `try_` call into its form that panics.
#[inline(always)]
pub(crate) fn or_raise<T>(result: Result<T, AllocError>) -> T {
    result.unwrap_or_else(|error| error.raise())
}

impl fmt::Display for AllocError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "cannot allocate {} bytes with {} in use: ",
            self.requested, self.in_use
        )?;
        match self.limit() {
            Some(limit) => write!(f, "the heap's hard limit is {limit} bytes"),
            None => write!(f, "the system refused the memory"),
        }
    }
}

impl std::error::Error for AllocError {}
