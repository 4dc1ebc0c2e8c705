//! The bound on nesting within one object, which serde walks by recursion.

use std::cell::Cell;

use super::Result;
use super::error::fault;

/// Of derived types. Saving keeps to it too, so that it writes nothing that cannot be read.
const DEEPEST: u32 = 128;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Counts for one level while it lives.
pub(super) struct Level(u32);

impl Level {
    #[inline]
    pub fn enter() -> Result<Self> {
        let outer = DEPTH.get();
        if outer == DEEPEST {
            return Err(fault!(
                "values nest more than {DEEPEST} deep in one object: link them with `Gc`, not `Box`"
            ));
        }
        DEPTH.set(outer + 1);
        Ok(Self(outer))
    }
}

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(self.0);
    }
}

/// Reads a derived type, a level down.
#[inline]
pub fn read_nested<T, E: serde::de::Error>(
    read: impl FnOnce() -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    let _level = Level::enter().map_err(E::custom)?;
    read()
}
