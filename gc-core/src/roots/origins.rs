//! Where each root was made, for a heap that has asked.
//!
//! Such a heap's threads never get a chunk of their own. So each root takes the slow path, and comes
//! here, and other heaps' fast path has nothing to check.

use std::collections::HashMap;
use std::panic::Location;
use std::ptr::NonNull;

use super::{RawPointer, RootCursor, RootSlot, RootTable};
use crate::sync::Mutex;
use crate::trace::Address;

/// `None` for a root of the collector's own.
pub(crate) type Origin = Option<&'static Location<'static>>;

pub(super) struct Origins(Mutex<Log>);

struct Log {
    cursor: RootCursor,
    /// By slot. An entry stays until its slot is reused.
    by_slot: HashMap<Address, Origin>,
}

// SAFETY: the cursor's chunk is shared through its atomics, and the lock gives it to one thread.
unsafe impl Send for Log {}

impl Origins {
    pub fn new() -> Self {
        Self(Mutex::new(Log {
            cursor: RootCursor::shared(),
            by_slot: HashMap::new(),
        }))
    }

    #[cold]
    #[inline(never)]
    pub fn insert(
        &self,
        table: &RootTable,
        address: Address,
        pointer: RawPointer,
        origin: Origin,
    ) -> NonNull<RootSlot> {
        let mut log = self.0.lock();
        let slot = log.cursor.insert(table, address, pointer, None);
        log.by_slot.insert(Address::of(slot.as_ptr()), origin);
        slot
    }

    /// Where the roots in the slots that `find` returns were made, each place once. None is made
    /// meanwhile.
    pub fn of(&self, find: impl FnOnce() -> Vec<Address>) -> Vec<&'static Location<'static>> {
        let log = self.0.lock();
        let origin = |slot| *log.by_slot.get(&slot)?;
        let mut origins: Vec<_> = find().into_iter().filter_map(origin).collect();
        origins.sort_unstable();
        origins.dedup();
        origins
    }
}
