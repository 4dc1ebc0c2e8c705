//! The shared values that a trace has entered.

use std::collections::HashSet;

use foldhash::fast::FixedState;

use super::Address;

/// Room for more entries than this is given back once the set is empty.
const KEPT: usize = 1024;

/// A set that forgets its newest entries first. It is one word, since every tracer has one.
#[derive(Default)]
pub(super) struct Seen(Option<Box<Entries>>);

#[derive(Default)]
struct Entries {
    set: HashSet<Address, FixedState>,
    oldest_first: Vec<Address>,
}

impl Seen {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |all| all.oldest_first.len())
    }

    /// Says whether the address is new.
    pub fn insert(&mut self, address: Address) -> bool {
        let entries = self.0.get_or_insert_default();
        let is_new = entries.set.insert(address);
        if is_new {
            entries.oldest_first.push(address);
        }
        is_new
    }

    /// Keeps the oldest `len` entries.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        if self.len() > len {
            self.remove_after(len);
        }
    }

    fn remove_after(&mut self, len: usize) {
        self.0
            .take_if(|entries| len == 0 && entries.oldest_first.capacity() > KEPT);
        if let Some(entries) = &mut self.0 {
            for address in entries.oldest_first.drain(len..) {
                entries.set.remove(&address);
            }
        }
    }
}
