//! Finds a map's entries: in a list while there are few, and from then on in a directory.
//!
//! A list is one group, and has no latch. An insertion swaps in a longer copy, and a removal empties
//! a slot. A list of no slots leads to the directory, so that one cell says which a map has.

use super::control::{Control, SLOTS};
use super::directory::Directory;
use super::table::{Hashed, Slot, TableIter};
use crate::sync::sized;
use crate::{AllocError, Gc, GcCell, GcSlice, Mutator, Trace};

const FEW: usize = sized(SLOTS, 1);

#[derive(Trace)]
#[trace(no_root)]
struct Head<'gc, E> {
    directory: Option<Gc<'gc, Directory<'gc, E>>>,
    control: Control,
}

type List<'gc, E> = Option<GcSlice<'gc, Slot<'gc, E>, Head<'gc, E>>>;

#[inline(always)]
fn directory_of<'gc, E: 'gc>(list: List<'gc, E>) -> Option<Gc<'gc, Directory<'gc, E>>> {
    list?.header().directory
}

#[inline]
fn slots_of<'gc, E: 'gc>(list: List<'gc, E>) -> &'gc [Slot<'gc, E>] {
    list.map(GcSlice::as_slice).unwrap_or_default()
}

#[inline]
fn entries_in<'gc, E: 'gc>(list: List<'gc, E>) -> impl Iterator<Item = Gc<'gc, E>> {
    slots_of(list).iter().filter_map(GcCell::get)
}

#[inline(always)]
fn search<'gc, E: 'gc, R>(
    list: List<'gc, E>,
    hash: u64,
    mut pick: impl FnMut(Gc<'gc, E>) -> Option<R>,
) -> Option<R> {
    let list = list?;
    (list.header().control.matching(hash)).find_map(|slot| pick(list[slot].get()?))
}

/// A list of these entries, or one that leads to their directory if they are too many.
fn build<'gc, E: Hashed<'gc>>(
    cx: &Mutator<'gc>,
    entries: &[Gc<'gc, E>],
) -> Result<List<'gc, E>, AllocError> {
    let (directory, listed) = match entries.len() {
        0..=FEW => (None, entries),
        _ => (Some(cx.try_alloc(Directory::new(cx, entries)?)?), &[][..]),
    };
    let tag = |control: Control, slot: usize| control.with(slot, listed[slot].hash());
    let control = (0..listed.len()).fold(Control::default(), tag);
    let slots = listed.iter().map(|&entry| GcCell::new(Some(entry)));
    (cx.try_alloc_with_header(Head { directory, control }, slots)).map(Some)
}

/// What came of an attempt to add an entry.
pub(super) enum Attempt {
    Added,
    /// An entry with its hash was not one that the caller expected.
    Stranger,
    Again,
}

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Index<'gc, E>(GcCell<List<'gc, E>>);

impl<E> Index<'_, E> {
    pub fn new() -> Self {
        Self(GcCell::new(None))
    }
}

impl<'gc, E: Hashed<'gc>> Index<'gc, E> {
    #[inline]
    pub fn len(&self) -> usize {
        let list = self.0.get();
        match directory_of(list) {
            Some(directory) => directory.len(),
            None => entries_in(list).count(),
        }
    }

    /// A write that is under way lands in the old directory, and so counts as having come first.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        self.0.set(cx, None);
    }

    /// Offers `pick` each entry with this hash, until it gives something.
    #[inline(always)]
    pub fn find_map<R>(
        &self,
        hash: u64,
        mut pick: impl FnMut(Gc<'gc, E>) -> Option<R>,
    ) -> Option<R> {
        let mut pick = |entry: Gc<'gc, E>| (entry.hash() == hash).then(|| pick(entry))?;
        let list = self.0.get();
        match directory_of(list) {
            Some(directory) => directory.table(hash).search(hash, |_, entry| pick(entry)),
            None => search(list, hash, pick),
        }
    }

    /// The entries of the table that `hash` falls in, and how many leading bits they share.
    #[inline]
    pub fn table(&self, hash: u64) -> (TableIter<'gc, E>, u32) {
        let list = self.0.get();
        match directory_of(list).map(|directory| directory.table(hash)) {
            Some(table) => (table.iter(), table.depth()),
            None => {
                let control = list.map(|list| list.header().control).unwrap_or_default();
                (TableIter::of_group(control, slots_of(list)), 0)
            }
        }
    }

    /// Adds an entry, if `is_expected` accepts all that have its hash. That may run under a latch.
    #[inline(always)]
    pub fn add(
        &self,
        cx: &Mutator<'gc>,
        new: Gc<'gc, E>,
        mut is_expected: impl FnMut(Gc<'gc, E>) -> bool,
    ) -> Result<Attempt, AllocError> {
        let (list, hash) = (self.0.get(), new.hash());
        let mut stranger = |entry: Gc<'gc, E>| {
            (entry.hash() == hash && !is_expected(entry)).then_some(Attempt::Stranger)
        };
        let is_added = if let Some(directory) = directory_of(list) {
            let latched = directory.latch(cx, hash);
            if let Some(found) = latched.table.search(hash, |_, entry| stranger(entry)) {
                return Ok(found);
            }
            directory.insert(cx, latched, new)?
        } else if let Some(found) = search(list, hash, stranger) {
            return Ok(found);
        } else {
            self.lengthen(cx, list, new)?
        };
        Ok(if is_added {
            Attempt::Added
        } else {
            Attempt::Again
        })
    }

    /// Swaps in a copy of the list with one more entry, and says whether it was still the map's.
    #[inline(never)]
    fn lengthen(
        &self,
        cx: &Mutator<'gc>,
        old: List<'gc, E>,
        entry: Gc<'gc, E>,
    ) -> Result<bool, AllocError> {
        let (mut entries, mut copied) = ([entry; FEW + 1], 0);
        for entry in entries_in(old) {
            (entries[copied], copied) = (entry, copied + 1);
        }
        let new = build(cx, &entries[..=copied])?;
        if self.0.compare_exchange(cx, old, new).is_err() {
            return Ok(false);
        }
        // Pairs with `strike`: either it finds the new list, or we see its empty slot.
        if entries_in(old).count() < copied {
            for entry in entries.into_iter().take(copied) {
                if !entries_in(old).any(|kept| Gc::ptr_eq(kept, entry)) {
                    self.remove(cx, entry);
                }
            }
        }
        Ok(true)
    }

    #[inline]
    pub fn remove(&self, cx: &Mutator<'gc>, entry: Gc<'gc, E>) {
        if let Some(directory) = directory_of(self.0.get()).or_else(|| self.strike(cx, &[entry])) {
            directory.remove(cx, entry);
        }
    }

    /// Removes entries that mostly share a table, and leaves that its size.
    pub fn remove_all(&self, cx: &Mutator<'gc>, entries: &[Gc<'gc, E>]) {
        if let Some(directory) = self.strike(cx, entries) {
            directory.remove_all(cx, entries);
        }
    }

    /// Gives back the room that the table of `hash` does not need.
    pub fn tidy(&self, cx: &Mutator<'gc>, hash: u64) {
        if let Some(directory) = directory_of(self.0.get()) {
            directory.tidy(cx, hash);
        }
    }

    /// Takes entries off the list, unless there is a directory, which it returns.
    #[inline(never)]
    fn strike(&self, cx: &Mutator<'gc>, gone: &[Gc<'gc, E>]) -> Option<Gc<'gc, Directory<'gc, E>>> {
        let is_gone = |entry| gone.iter().any(|&gone| Gc::ptr_eq(gone, entry));
        // Swapping the list for itself orders us with a `lengthen` that is copying it.
        let swapped = self.0.try_update(cx, |list| {
            for slot in slots_of(list) {
                if slot.get().is_some_and(is_gone) {
                    slot.set(cx, None);
                }
            }
            directory_of(list).is_none().then_some(list)
        });
        swapped.err().and_then(directory_of)
    }
}
