//! Finds a hash's table, and replaces tables one at a time as they fill and empty.
//!
//! The directory is a trie on the leading bits of the hash, so it never doubles. A table whose depth
//! stops short of its branch's takes several neighbouring links, which belong to whoever holds its
//! latch. A replaced table is retired unchanged, so a reader that is still in it sees a true past.

use super::table::{FULL_SIZE, Hashed, Table, capacity};
use crate::collections::latch::Hold;
use crate::sync::{AtomicUsize, Relaxed, sized};
use crate::{AllocError, Gc, GcCell, Mutator, Trace};

const BRANCH_BITS: u32 = sized(8, 1) as u32;
const FAN_OUT: usize = 1 << BRANCH_BITS;
/// A full table of this many entries splits rather than grows.
const SPLIT_AT: usize = capacity(FULL_SIZE);
/// A table with no more room than this never shrinks.
const SMALL: usize = capacity(sized(7, 1));
/// The low half of a hash is the tables' own.
const DEEPEST: u32 = 32;

/// Leads to a table, or else to a branch.
#[derive(Trace)]
#[trace(no_root)]
struct Link<'gc, E> {
    table: GcCell<Option<Table<'gc, E>>>,
    branch: GcCell<Option<Gc<'gc, [Link<'gc, E>; FAN_OUT]>>>,
}

impl<'gc, E> Link<'gc, E> {
    fn to(table: Table<'gc, E>) -> Self {
        Self {
            table: GcCell::new(Some(table)),
            branch: GcCell::new(None),
        }
    }
}

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Directory<'gc, E> {
    root: Link<'gc, E>,
    /// Relaxed: it orders nothing, and an entry is counted in and out under its table's latch.
    #[trace(skip)]
    len: AtomicUsize,
}

/// A table, and the right to change it.
pub(super) struct Latched<'gc, E> {
    pub table: Table<'gc, E>,
    held: Hold<'gc>,
}

impl<'gc, E: Hashed<'gc>> Directory<'gc, E> {
    pub fn new(cx: &Mutator<'gc>) -> Result<Self, AllocError> {
        Ok(Self {
            root: Link::to(Table::build(cx, 0, &[])?),
            len: AtomicUsize::new(0),
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    /// The table for a hash, the links of its branch, and which of them the hash chose.
    #[inline(always)]
    fn descend(&self, mut hash: u64) -> (Table<'gc, E>, &[Link<'gc, E>], usize) {
        let (mut links, mut index) = (std::slice::from_ref(&self.root), 0);
        loop {
            if let Some(table) = links[index].table.get() {
                return (table, links, index);
            }
            let branch = links[index].branch.get();
            let branch = branch.expect("a link gets its branch before it loses its table");
            links = Gc::as_ref(branch).as_slice();
            index = (hash >> (64 - BRANCH_BITS)) as usize;
            hash <<= BRANCH_BITS;
        }
    }

    #[inline(always)]
    pub fn table(&self, hash: u64) -> Table<'gc, E> {
        self.descend(hash).0
    }

    #[inline(always)]
    pub fn latch(&self, cx: &Mutator<'gc>, hash: u64) -> Latched<'gc, E> {
        loop {
            let table = self.table(hash);
            if let Some(held) = table.latch().hold(cx) {
                return Latched { table, held };
            }
        }
    }

    /// Adds an entry, and says so. If the table is full it makes room instead.
    #[inline(always)]
    pub fn insert(
        &self,
        cx: &Mutator<'gc>,
        latched: Latched<'gc, E>,
        entry: Gc<'gc, E>,
    ) -> Result<bool, AllocError> {
        if latched.table.count() == latched.table.capacity() {
            return self.rebuild(cx, latched, entry.hash()).map(|()| false);
        }
        latched.table.insert(cx, entry.hash(), entry);
        self.len.fetch_add(1, Relaxed);
        Ok(true)
    }

    #[inline]
    pub fn remove(&self, cx: &Mutator<'gc>, entry: Gc<'gc, E>) {
        let latched = self.latch(cx, entry.hash());
        let table = latched.table;
        if table.remove(cx, entry) {
            self.len.fetch_sub(1, Relaxed);
            if table.capacity() > SMALL && table.count() == table.capacity() / 8 {
                // With no memory for a smaller table, the large one will do.
                let _ = self.rebuild(cx, latched, entry.hash());
            }
        }
    }

    /// Replaces the table of `hash` with one that suits its count, or with two.
    #[cold]
    fn rebuild(
        &self,
        cx: &Mutator<'gc>,
        old: Latched<'gc, E>,
        hash: u64,
    ) -> Result<(), AllocError> {
        let (depth, mut entries) = (old.table.depth(), old.table.entries());
        let halves = match split(&mut entries, depth) {
            Some((low, high)) => [
                Table::build(cx, depth + 1, low)?,
                Table::build(cx, depth + 1, high)?,
            ],
            None => [Table::build(cx, depth, &entries)?; 2],
        };
        let is_split = halves[0].depth() > depth;
        // Otherwise another thread could replace a new table before all its links are written.
        let _held = [
            halves[0].latch().hold(cx),
            is_split.then(|| halves[1].latch().hold(cx)).flatten(),
        ];
        let (_, links, index) = self.descend(hash);
        let width = 1 << (depth.next_multiple_of(BRANCH_BITS) - depth);
        if is_split && width == 1 {
            let branch = std::array::from_fn(|index| Link::to(halves[index * 2 / FAN_OUT]));
            links[index].branch.set(cx, Some(cx.try_alloc(branch)?));
            links[index].table.set(cx, None);
        } else {
            for (offset, link) in links[index & !(width - 1)..][..width].iter().enumerate() {
                link.table.set(cx, Some(halves[offset * 2 / width]));
            }
        }
        old.held.retire();
        Ok(())
    }
}

/// Divides a large table's entries by the next bit of their hashes. If a poor `Hash` puts nearly all
/// on one side it declines, and the table grows instead.
fn split<T>(entries: &mut [(u64, T)], depth: u32) -> Option<Halves<'_, T>> {
    if entries.len() < SPLIT_AT || depth == DEEPEST {
        return None;
    }
    let mut low = 0;
    for index in 0..entries.len() {
        // Swapping either way spares a branch that cannot be predicted.
        entries.swap(low, index);
        low += usize::from(entries[low].0 << depth >> 63 == 0);
    }
    (low.min(entries.len() - low) > entries.len() / 8).then(|| entries.split_at(low))
}

type Halves<'a, T> = (&'a [(u64, T)], &'a [(u64, T)]);
