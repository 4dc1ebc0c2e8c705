//! Words in live objects that look like pointers to dead ones.
//!
//! A field that `Trace` leaves out looks like this, but so do padding, an enum's unused payload and
//! an address kept as a number. So a suspect proves nothing. It keeps the dead object's slot from
//! being reused, and is named only if a `Gc` to that slot is then used.

use std::collections::BTreeSet;
use std::fmt;

use super::Span;
use crate::sync::PlainMutex;
use crate::trace::Address;

/// Where a suspect word lies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Holder {
    pub type_name: &'static str,
    pub offset: usize,
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, at byte {}", self.type_name, self.offset)
    }
}

/// What the last second mark found, in order of the address pointed to.
#[derive(Default)]
pub(crate) struct Suspects(PlainMutex<Vec<(Address, Holder)>>);

impl Suspects {
    pub fn replace(&self, mut found: Vec<(Address, Holder)>) {
        found.sort_unstable_by_key(|&(word, _)| word);
        *self.0.lock() = found;
    }

    /// The suspects that point into a span, each with its slot.
    pub(super) fn in_span(&self, span: &Span) -> BTreeSet<(usize, Holder)> {
        let all = self.0.lock();
        let [start, end] =
            [0, span.slots].map(|slot| all.partition_point(|&(word, _)| word < span.object(slot)));
        (all[start..end].iter())
            .map(|&(word, holder)| (span.index_of(word), holder))
            .collect()
    }
}
