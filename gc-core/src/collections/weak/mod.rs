//! Maps whose entries die, and the purging that keeps the dead ones from piling up.

mod key_map;
mod set;
mod value_map;

pub use key_map::WeakKeyMap;
pub use set::WeakSet;
pub use value_map::WeakValueMap;

use super::CellValue;
use super::hashed::{RawMap, spread};
use crate::collections::keyed::Step;
use crate::sync::Gauge;
use crate::{AllocError, CellAlign, Ephemeron, Mutator, Trace, Weak};

/// One new entry in this many looks at a few others, and purges their table if one has died. A dead
/// entry counts as live memory until then, so a round of the tables must take well under one cycle's
/// insertions, or the heap goal creeps.
const ADDED_PER_SAMPLE: u64 = 16;
/// The more of a table is dead, the likelier its purge. So on average a removal costs at most this
/// many looks.
const SAMPLE: usize = 8;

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

/// A map whose insertions purge it, a table at a time. If it `REVIVES`, they may also give a dead
/// entry a new value.
#[derive(Trace)]
#[trace(no_root)]
struct Purged<'gc, K, V: CellAlign + Copy, const REVIVES: bool = false> {
    raw: RawMap<'gc, K, V>,
    /// Counts new entries. A race only puts off a sample, so it takes no atomic addition.
    #[trace(skip)]
    added: Gauge,
    /// The hash of the next table to sample. A race only repeats one.
    #[trace(skip)]
    cursor: Gauge,
}

impl<K, V: CellAlign + Copy, const REVIVES: bool> Purged<'_, K, V, REVIVES> {
    fn new() -> Self {
        Self {
            raw: RawMap::new(),
            added: Gauge::default(),
            cursor: Gauge::default(),
        }
    }
}

impl<'gc, K, V, const REVIVES: bool> Purged<'gc, K, V, REVIVES>
where
    K: Trace<'gc> + 'gc,
    V: CellValue<'gc> + Mortal,
{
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
            self.note_addition(cx);
        }
        refusal.map_or(Ok(old), Err)
    }

    #[inline]
    fn note_addition(&self, cx: &Mutator<'gc>) {
        let added = self.added.get() + 1;
        self.added.set(added);
        if added.is_multiple_of(ADDED_PER_SAMPLE) {
            self.sample_next_table(cx, spread(added));
        }
    }

    #[cold]
    fn sample_next_table(&self, cx: &Mutator<'gc>, dice: u64) {
        let start = self.cursor.get();
        let (entries, next) = self.raw.walk_table(start);
        self.cursor.set(next.unwrap_or(0));
        let mut sample = entries.clone().skipping_some(dice).take(SAMPLE);
        if sample.any(|(_, value)| value.has_died()) {
            self.raw.remove_dead(cx, entries, V::has_died, REVIVES);
            self.raw.tidy(cx, start);
        }
    }

    fn purge(&self, cx: &Mutator<'gc>) {
        let mut next = Some(0);
        while let Some(start) = next {
            let entries;
            (entries, next) = self.raw.walk_table(start);
            self.raw.remove_dead(cx, entries, V::has_died, REVIVES);
            self.raw.tidy(cx, start);
        }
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
