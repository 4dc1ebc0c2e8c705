//! Maps whose entries die, and the purging that keeps the dead ones from piling up.

mod key_map;
mod set;
mod value_map;

pub use key_map::WeakKeyMap;
pub use set::WeakSet;
pub use value_map::WeakValueMap;

use super::CellValue;
use super::hashed::{RawMap, Step, Walk};
use crate::sync::Gauge;
use crate::{AllocError, CellAlign, Ephemeron, Mutator, Trace, Weak};

/// Each new entry pays for a look at this many live ones, or for the removal of eight times as many
/// dead ones. A dead entry counts as live memory until it is purged, so a whole pass must take well
/// under one cycle's insertions, or the heap goal creeps.
const LOOKS_PER_ENTRY: u64 = 4;
const REMOVALS_PER_LOOK: u64 = 8;

type TryStep<V> = Result<Step<V>, AllocError>;

trait Mortal {
    fn has_died(self) -> bool;
}

impl<T: ?Sized> Mortal for Weak<'_, T> {
    fn has_died(self) -> bool {
        self.is_dead()
    }
}

impl<K: ?Sized, V: ?Sized> Mortal for Ephemeron<'_, K, V> {
    fn has_died(self) -> bool {
        self.key().is_dead()
    }
}

/// A map whose insertions purge it, a table at a time.
#[derive(Trace)]
#[trace(no_root)]
struct Purged<'gc, K, V: CellAlign + Copy> {
    raw: RawMap<'gc, K, V>,
    /// Looks that were taken and are not yet paid for.
    #[trace(skip)]
    owed: Gauge,
    /// The hash of the next table to purge. A race only repeats one.
    #[trace(skip)]
    cursor: Gauge,
}

impl<K, V: CellAlign + Copy> Purged<'_, K, V> {
    fn new() -> Self {
        Self {
            raw: RawMap::new(),
            owed: Gauge::default(),
            cursor: Gauge::default(),
        }
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc> + Mortal> Purged<'gc, K, V> {
    /// As [`RawMap::upsert`], but `change` allocates, and the entry is kept if that fails.
    #[inline]
    fn upsert(
        &self,
        cx: &Mutator<'gc>,
        hash: u64,
        key: K,
        is_same: impl Fn(&K, &K, V) -> bool,
        mut change: impl FnMut(Option<V>) -> TryStep<V>,
    ) -> Result<Option<V>, AllocError> {
        let mut refusal = None;
        let old = self.raw.upsert(cx, hash, key, is_same, |old| {
            change(old)
                .inspect_err(|&error| refusal = Some(error))
                .unwrap_or(Step::Keep)
        })?;
        if old.is_none() {
            self.owed.sub(LOOKS_PER_ENTRY);
            if self.owed.balance() == 0 {
                self.purge_next_table(cx);
            }
        }
        refusal.map_or(Ok(old), Err)
    }

    #[cold]
    fn purge_next_table(&self, cx: &Mutator<'gc>) {
        let (entries, next) = self.raw.walk_table(self.cursor.get());
        self.cursor.set(next.unwrap_or(0));
        self.owed
            .add(self.purge_among(cx, entries).max(LOOKS_PER_ENTRY));
    }

    fn purge(&self, cx: &Mutator<'gc>) {
        self.purge_among(cx, self.raw.walk());
    }

    /// Returns what it cost, in looks.
    fn purge_among(&self, cx: &Mutator<'gc>, entries: Walk<'_, 'gc, K, V>) -> u64 {
        let (mut live, mut dead) = (0, 0);
        for (entry, value) in entries {
            if value.has_died() {
                self.raw.remove_if(cx, entry, V::has_died);
                dead += 1;
            } else {
                live += 1;
            }
        }
        live + dead / REMOVALS_PER_LOOK
    }
}

/// The methods that every weak container has, on its field `map`.
macro_rules! upkeep {
    () => {
        /// The number of entries, with dead ones that have not been purged.
        pub fn len(&self) -> usize {
            self.map.raw.len()
        }

        /// Whether there are no entries, live or dead.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Removes every entry in one step, which takes no longer for more of them.
        pub fn clear(&self, cx: &Mutator<'gc>) {
            self.map.raw.clear(cx);
        }

        /// Removes every dead entry now. Insertions do so as they go, so this is only for a
        /// container that has stopped receiving them.
        pub fn purge(&self, cx: &Mutator<'gc>) {
            self.map.purge(cx);
        }
    };
}
use upkeep;
