//! The failure to save or to load.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::AllocError;

/// The result of a step of saving or loading.
pub type Result<T = ()> = std::result::Result<T, SaveError>;

/// Why a graph could not be saved or loaded. The heap stays whole.
#[derive(Clone, Debug)]
pub struct SaveError(Box<Cause>);

#[derive(Clone, Debug)]
enum Cause {
    Memory(AllocError),
    Graph(String),
}

impl SaveError {
    #[cold]
    pub(super) fn new(message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Cause::Graph(message.to_string())))
    }

    /// The allocation that failed, if that was the cause.
    pub fn alloc_error(&self) -> Option<AllocError> {
        match *self.0 {
            Cause::Memory(error) => Some(error),
            Cause::Graph(_) => None,
        }
    }
}

/// Makes an error from a format string.
macro_rules! fault {
    ($($message:tt)*) => {
        $crate::SaveError::new(format_args!($($message)*))
    };
}
pub(super) use fault;

/// Turns a panic into an error, since input can steer a user's `Hash`, `Ord` or `Deserialize` to one.
pub(super) fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    // Every caller drops what `work` was building.
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        fault!("a panic: {}", text.unwrap_or("it has no message"))
    })
}

impl From<AllocError> for SaveError {
    #[cold]
    fn from(error: AllocError) -> Self {
        Self(Box::new(Cause::Memory(error)))
    }
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Memory(error) => error.fmt(f),
            Cause::Graph(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for SaveError {}
