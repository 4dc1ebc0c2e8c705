//! One small hash table of pointers to entries. Within a table an entry never changes slots.
//!
//! ```text
//! table:  header, and a control word for each group      up to 1 KiB
//!           '--> eight slots for each group              up to 8 KiB
//!                  '--> entries
//! ```
//!
//! The words are apart from the slots so that they stay in the cache long after the slots have
//! outgrown it. A search for a missing key seldom reads anything else.

use super::control::{Control, SLOTS, Slots};
use crate::collections::latch::Latch;
use crate::memory::prefetch;
use crate::sync::{Acquire, AtomicU32, AtomicU64, Relaxed, Release, sized};
use crate::trace::Address;
use crate::{AllocError, Gc, GcCell, GcSlice, Mutator, Trace};

/// The groups in each table of a large map.
pub(super) const FULL_SIZE: usize = sized(127, 1);
/// How many groups ahead of itself a walk starts loading entries.
const LOOKAHEAD: usize = 6;

/// An entry that remembers its hash, so that moving it runs none of the user's code.
pub(super) trait Hashed<'gc>: Trace<'gc> + 'gc {
    fn hash(&self) -> u64;
}

pub(super) type Slot<'gc, E> = GcCell<Option<Gc<'gc, E>>>;
type Group<'gc, E> = [Slot<'gc, E>; SLOTS];

#[derive(Trace)]
struct ControlCell(#[trace(skip)] AtomicU64);

impl ControlCell {
    #[inline(always)]
    fn get(&self) -> Control {
        // Pairs with `set`: whoever sees a tag sees its slot.
        Control(self.0.load(Acquire))
    }

    #[inline(always)]
    fn set(&self, control: Control) {
        self.0.store(control.0, Release);
    }
}

#[derive(Trace)]
#[trace(no_root)]
struct Header<'gc, E> {
    groups: Gc<'gc, [Group<'gc, E>]>,
    /// How many leading bits of their hashes the entries share.
    depth: u32,
    /// Relaxed, since only a holder of the latch relies on it.
    #[trace(skip)]
    count: AtomicU32,
    #[trace(skip)]
    latch: Latch,
}

/// It has one group less than a power of two, so that the slots and their length fit a size class.
/// Only a holder of its latch changes it.
#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Table<'gc, E>(GcSlice<'gc, ControlCell, Header<'gc, E>>);

impl<E> Clone for Table<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Table<'_, E> {}

/// How many entries this many groups may hold.
pub(super) const fn capacity(groups: usize) -> usize {
    groups * sized(6, 1) + 1
}

impl<'gc, E: Hashed<'gc>> Table<'gc, E> {
    /// A table of these entries and their hashes, with room for at least half as many again.
    pub fn build(
        cx: &Mutator<'gc>,
        depth: u32,
        entries: &[(u64, Gc<'gc, E>)],
    ) -> Result<Self, AllocError> {
        let mut groups = 1;
        while capacity(groups) <= entries.len() * 3 / 2 {
            groups = groups * 2 + 1;
        }
        let empty = |_| std::array::from_fn(|_| GcCell::new(None));
        let header = Header {
            groups: cx.try_alloc_slice_fn(groups, empty)?,
            depth,
            count: AtomicU32::new(0),
            latch: Latch::new(),
        };
        let controls = (0..groups).map(|_| ControlCell(AtomicU64::new(0)));
        let table = Self(cx.try_alloc_with_header(header, controls)?);
        for &(hash, entry) in entries {
            table.insert(cx, hash, entry);
        }
        Ok(table)
    }

    #[inline]
    pub fn depth(self) -> u32 {
        self.0.header().depth
    }

    #[inline]
    pub fn latch(self) -> &'gc Latch {
        &self.0.header().latch
    }

    #[inline]
    pub fn count(self) -> usize {
        self.0.header().count.load(Relaxed) as usize
    }

    #[inline]
    fn set_count(self, count: usize) {
        self.0.header().count.store(count as u32, Relaxed);
    }

    #[inline]
    pub fn capacity(self) -> usize {
        capacity(self.0.len())
    }

    #[inline(always)]
    fn groups(self) -> &'gc [Group<'gc, E>] {
        Gc::as_ref(self.0.header().groups)
    }

    /// Every group's number and word, from the hash's home round to the one before. The directory
    /// uses the high half of a hash, and this the low.
    #[inline(always)]
    fn probe(self, hash: u64) -> impl Iterator<Item = (usize, &'gc ControlCell)> {
        let controls = self.0.as_slice();
        let mut next = ((u64::from(hash as u32) * controls.len() as u64) >> 32) as usize;
        (0..controls.len()).map(move |_| {
            if next >= controls.len() {
                std::hint::cold_path();
                next = 0;
            }
            next += 1;
            (next - 1, &controls[next - 1])
        })
    }

    /// Offers `pick` each entry that may have this hash, with its group and slot.
    #[inline(always)]
    pub fn search<R>(
        self,
        hash: u64,
        mut pick: impl FnMut((usize, usize), Gc<'gc, E>) -> Option<R>,
    ) -> Option<R> {
        for (number, control) in self.probe(hash) {
            let control = control.get();
            let matches = control.matching(hash);
            if !matches.is_empty() {
                let group = &self.groups()[number];
                // Where hits are the rule, the processor gets here before the word has arrived.
                prefetch(Address::of(group));
                for slot in matches {
                    if let Some(entry) = group[slot].get()
                        && let Some(picked) = pick((number, slot), entry)
                    {
                        return Some(picked);
                    }
                }
            }
            if !control.was_passed() {
                break;
            }
        }
        None
    }

    #[inline]
    pub fn iter(self) -> TableIter<'gc, E> {
        TableIter {
            controls: self.0.as_slice(),
            groups: self.groups(),
            looks_ahead: self.depth() > 0,
            ..TableIter::of_group(Control::default(), &[])
        }
    }

    /// Every entry with its hash.
    pub fn entries(self) -> Vec<(u64, Gc<'gc, E>)> {
        let mut entries = Vec::with_capacity(self.count());
        entries.extend(self.iter().map(|entry| (0, entry)));
        // In a loop of their own, the cache misses overlap.
        for (hash, entry) in &mut entries {
            *hash = entry.hash();
        }
        entries
    }

    /// The table is not full.
    #[inline]
    pub fn insert(self, cx: &Mutator<'gc>, hash: u64, entry: Gc<'gc, E>) {
        self.set_count(self.count() + 1);
        for (number, cell) in self.probe(hash) {
            let control = cell.get();
            if let Some(slot) = control.free().next() {
                self.groups()[number][slot].set(cx, Some(entry));
                return cell.set(control.with(slot, hash));
            }
            cell.set(control.passed_once_more());
        }
        unreachable!("a table is replaced before it fills");
    }

    /// Says whether the entry was here.
    #[inline]
    pub fn remove(self, cx: &Mutator<'gc>, entry: Gc<'gc, E>) -> bool {
        let hash = entry.hash();
        let is_it = |place, found| Gc::ptr_eq(found, entry).then_some(place);
        let Some((group, slot)) = self.search(hash, is_it) else {
            return false;
        };
        self.0[group].set(self.0[group].get().without(slot));
        self.groups()[group][slot].set(cx, None);
        for (_, passed) in self.probe(hash).take_while(|&(number, _)| number != group) {
            passed.set(passed.get().passed_once_less());
        }
        self.set_count(self.count() - 1);
        true
    }
}

/// A table's entries, in the order of their slots.
pub(super) struct TableIter<'gc, E> {
    /// The current group, and those of its slots that are still to be visited.
    slots: &'gc [Slot<'gc, E>],
    unvisited: Slots,
    /// The groups after it.
    controls: &'gc [ControlCell],
    groups: &'gc [Group<'gc, E>],
    /// A map of one table is likely to be in the cache already.
    looks_ahead: bool,
}

impl<'gc, E> TableIter<'gc, E> {
    #[inline]
    pub fn of_group(control: Control, slots: &'gc [Slot<'gc, E>]) -> Self {
        Self {
            slots,
            unvisited: control.in_use(),
            controls: &[],
            groups: &[],
            looks_ahead: false,
        }
    }

    /// Skips as many groups as `dice` chooses, short of all.
    pub fn skip_some(&mut self, dice: u64) {
        let skipped = dice as usize % self.groups.len().max(1);
        (self.controls, self.groups) = (&self.controls[skipped..], &self.groups[skipped..]);
        self.looks_ahead = false;
    }

    #[inline(always)]
    fn look_ahead(&self) {
        if let Some(group) = self.groups.get(LOOKAHEAD) {
            // An empty slot names its group, which spares a branch and a walk of the page tables.
            let here = Address::of(group).get();
            for slot in group {
                prefetch(Address::new(slot.get().map_or(here, Gc::addr)));
            }
        }
    }
}

impl<E> Clone for TableIter<'_, E> {
    fn clone(&self) -> Self {
        Self {
            unvisited: self.unvisited.clone(),
            ..*self
        }
    }
}

impl<'gc, E> Iterator for TableIter<'gc, E> {
    type Item = Gc<'gc, E>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            for slot in &mut self.unvisited {
                if let Some(entry) = self.slots[slot].get() {
                    return Some(entry);
                }
            }
            self.unvisited = self.controls.split_off_first()?.get().in_use();
            self.slots = self.groups.split_off_first()?;
            if self.looks_ahead && !self.unvisited.is_empty() {
                self.look_ahead();
            }
        }
    }
}
