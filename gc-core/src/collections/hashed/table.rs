//! One small hash table of pointers to entries. Within a table an entry never changes slots.
//!
//! A group is one cache line: a control word and seven slots. The word has a tag byte for each slot,
//! and in its top byte the number of entries that found the group full and went on to the next. A
//! search ends at a group that none has passed, so a removal leaves no tombstone.

use std::hint::black_box;

use crate::collections::latch::Latch;
use crate::memory::prefetch;
use crate::sync::{Acquire, AtomicU64, AtomicUsize, Relaxed, Release, sized};
use crate::trace::Address;
use crate::{AllocError, Gc, GcCell, GcSlice, Mutator, Trace};

const SLOTS: usize = 7;
const EACH_SLOT: u64 = 0x0001_0101_0101_0101;
/// The bit of each tag that says that its slot is in use.
const IN_USE: u64 = EACH_SLOT << 7;
const ONE_PASSED: u64 = 1 << 56;
/// A count that gets here has lost track, and stays.
const MANY_PASSED: u64 = 0xff << 56;

/// The groups in a table of 8 KiB, which is what a large map is made of.
pub(super) const FULL_SIZE: usize = sized(127, 1);
/// How many groups ahead of itself a walk starts loading entries.
const LOOKAHEAD: usize = 6;

/// An entry that remembers its hash, so that moving it runs none of the user's code.
pub(super) trait Hashed<'gc>: Trace<'gc> + 'gc {
    fn hash(&self) -> u64;
}

#[derive(Trace)]
#[trace(no_root)]
#[repr(C, align(64))]
struct Group<'gc, E> {
    #[trace(skip)]
    control: AtomicU64,
    slots: [GcCell<Option<Gc<'gc, E>>>; SLOTS],
}

impl<E> Group<'_, E> {
    #[inline(always)]
    fn control(&self) -> u64 {
        // Pairs with `set_control`: whoever sees a tag sees its slot.
        self.control.load(Acquire)
    }

    #[inline(always)]
    fn set_control(&self, control: u64) {
        self.control.store(control, Release);
    }

    #[inline(always)]
    fn prefetch_entries(&self) {
        // An empty slot names this group, which spares a branch and a walk of the page tables.
        let here = std::ptr::from_ref(self).addr();
        for slot in &self.slots {
            prefetch(Address::new(slot.get().map_or(here, Gc::addr)));
        }
    }
}

#[derive(Trace)]
struct Header {
    /// How many leading bits of their hashes the entries share.
    depth: u32,
    /// Relaxed, since only a holder of the latch uses it.
    #[trace(skip)]
    count: AtomicUsize,
    #[trace(skip)]
    latch: Latch,
}

/// It has one group less than a power of two, so that with its header it fills a size class. Only a
/// holder of its latch changes it.
#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Table<'gc, E>(GcSlice<'gc, Group<'gc, E>, Header>);

impl<E> Clone for Table<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Table<'_, E> {}

/// How many entries this many groups may hold.
pub(super) const fn capacity(groups: usize) -> usize {
    groups * sized(5, 1) + sized(2, 1)
}

#[inline(always)]
fn tag(hash: u64) -> u64 {
    hash & 0x7f | 0x80
}

/// The top bit of each byte that equals the hash's tag, and rarely of one that does not.
#[inline(always)]
fn tag_matches(control: u64, hash: u64) -> u64 {
    let differences = control ^ (tag(hash) * EACH_SLOT);
    differences.wrapping_sub(EACH_SLOT) & !differences & IN_USE
}

#[inline(always)]
fn first_slot(top_bits: u64) -> usize {
    top_bits.trailing_zeros() as usize / 8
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
        let header = Header {
            depth,
            count: AtomicUsize::new(0),
            latch: Latch::new(),
        };
        let groups = (0..groups).map(|_| Group {
            control: AtomicU64::new(0),
            slots: std::array::from_fn(|_| GcCell::new(None)),
        });
        let table = Self(cx.try_alloc_with_header(header, groups)?);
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
        self.0.header().count.load(Relaxed)
    }

    #[inline]
    pub fn capacity(self) -> usize {
        capacity(self.0.len())
    }

    #[inline(always)]
    fn groups(self) -> &'gc [Group<'gc, E>] {
        Gc::as_ref(self.0.items())
    }

    /// Every group, from the hash's home round to the one before. The directory uses the high half
    /// of a hash, and this the low.
    #[inline(always)]
    fn probe(self, hash: u64) -> impl Iterator<Item = &'gc Group<'gc, E>> {
        let groups = self.groups();
        let home_among = |groups: usize| ((u64::from(hash as u32) * groups as u64) >> 32) as usize;
        // In a large map the length is a cache miss. A predicted branch lets the group's miss
        // overlap it, and `black_box` keeps the compiler from merging the arms.
        let mut next = match groups.len() {
            FULL_SIZE => home_among(FULL_SIZE),
            other => home_among(black_box(other)),
        };
        (0..groups.len()).map(move |_| {
            let group = &groups[next];
            next = if next + 1 == groups.len() {
                0
            } else {
                next + 1
            };
            group
        })
    }

    /// Offers `pick` each entry with this hash, until it gives something.
    #[inline(always)]
    pub fn find_map<R>(
        self,
        hash: u64,
        mut pick: impl FnMut(Gc<'gc, E>) -> Option<R>,
    ) -> Option<R> {
        self.search(hash, |_, _, entry| {
            (entry.hash() == hash).then(|| pick(entry))?
        })
    }

    /// Offers `pick` each entry that may have this hash, with its group and slot.
    #[inline(always)]
    fn search<R>(
        self,
        hash: u64,
        mut pick: impl FnMut(&'gc Group<'gc, E>, usize, Gc<'gc, E>) -> Option<R>,
    ) -> Option<R> {
        for group in self.probe(hash) {
            let control = group.control();
            let mut matches = tag_matches(control, hash);
            while matches != 0 {
                let slot = first_slot(matches);
                if let Some(entry) = group.slots[slot].get()
                    && let Some(picked) = pick(group, slot, entry)
                {
                    return Some(picked);
                }
                matches &= matches - 1;
            }
            if control < ONE_PASSED {
                break;
            }
        }
        None
    }

    #[inline]
    pub fn iter(self) -> TableIter<'gc, E> {
        TableIter {
            rest: self.groups(),
            looks_ahead: self.depth() > 0,
            ..TableIter::EMPTY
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
        self.0.header().count.store(self.count() + 1, Relaxed);
        for group in self.probe(hash) {
            let control = group.control();
            let free = !control & IN_USE;
            if free != 0 {
                let slot = first_slot(free);
                group.slots[slot].set(cx, Some(entry));
                return group.set_control(control | tag(hash) << (slot * 8));
            } else if control < MANY_PASSED {
                group.set_control(control + ONE_PASSED);
            }
        }
        unreachable!("a table is replaced before it fills");
    }

    /// Says whether the entry was here.
    #[inline]
    pub fn remove(self, cx: &Mutator<'gc>, entry: Gc<'gc, E>) -> bool {
        let hash = entry.hash();
        let Some((group, slot)) = self.search(hash, |group, slot, found| {
            Gc::ptr_eq(found, entry).then_some((group, slot))
        }) else {
            return false;
        };
        group.set_control(group.control() & !(0xff << (slot * 8)));
        group.slots[slot].set(cx, None);
        for passed in self.probe(hash) {
            if std::ptr::eq(passed, group) {
                break;
            } else if passed.control() < MANY_PASSED {
                passed.set_control(passed.control() - ONE_PASSED);
            }
        }
        self.0.header().count.store(self.count() - 1, Relaxed);
        true
    }
}

/// A table's entries, in the order of their slots.
pub(super) struct TableIter<'gc, E> {
    /// The current group's slots, and the top bit of each tag that is still to be visited.
    slots: &'gc [GcCell<Option<Gc<'gc, E>>>],
    unvisited: u64,
    rest: &'gc [Group<'gc, E>],
    /// A map of one table is likely to be in the cache already.
    looks_ahead: bool,
}

impl<E> TableIter<'_, E> {
    pub const EMPTY: Self = Self {
        slots: &[],
        unvisited: 0,
        rest: &[],
        looks_ahead: false,
    };
}

impl<E> Clone for TableIter<'_, E> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<'gc, E> Iterator for TableIter<'gc, E> {
    type Item = Gc<'gc, E>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            while self.unvisited == 0 {
                let group = self.rest.split_off_first()?;
                (self.slots, self.unvisited) = (&group.slots, group.control() & IN_USE);
                if self.looks_ahead
                    && let Some(ahead) = self.rest.get(LOOKAHEAD)
                {
                    ahead.prefetch_entries();
                }
            }
            let slot = first_slot(self.unvisited);
            self.unvisited &= self.unvisited - 1;
            if let Some(entry) = self.slots[slot].get() {
                return Some(entry);
            }
        }
    }
}
