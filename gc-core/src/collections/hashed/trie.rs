//! Finds a hash's table by the hash's leading bits.
//!
//! A branch doubles until it has 256 links, and only then gets branches of its own. So the trie is
//! about as small as a flat array, but is never copied whole. A table whose depth stops short of its
//! branch's takes several neighbouring links. A replaced branch is left unchanged.

use super::table::{Hashed, Table};
use crate::collections::latch::Latch;
use crate::sync::sized;
use crate::{AllocError, GcCell, GcSlice, Mutator, Trace};

const BRANCH_BITS: u32 = sized(8, 1) as u32;

/// Leads to a table, or else to a branch. It gets one before it loses the other.
#[derive(Trace)]
#[trace(no_root)]
struct Link<'gc, E> {
    table: GcCell<Option<Table<'gc, E>>>,
    branch: GcCell<Option<GcSlice<'gc, Link<'gc, E>>>>,
}

impl<'gc, E: Hashed<'gc>> Link<'gc, E> {
    fn to(table: Option<Table<'gc, E>>) -> Self {
        Self {
            table: GcCell::new(table),
            branch: GcCell::new(None),
        }
    }

    /// Its branch, which is made or widened if it tells apart fewer than `bits` bits.
    fn branch_of(&self, cx: &Mutator<'gc>, bits: u32) -> Result<&'gc [Self], AllocError> {
        let (len, old) = (1 << bits, self.branch.get());
        if let Some(branch) = old.filter(|branch| branch.len() >= len) {
            return Ok(branch.as_slice());
        }
        let old = old.as_deref().unwrap_or(std::slice::from_ref(self));
        let copies = (0..len).map(|index| Self::to(old[index * old.len() / len].table.get()));
        let branch = cx.try_alloc_with_header((), copies)?;
        self.branch.set(cx, Some(branch));
        self.table.set(cx, None);
        Ok(branch.as_slice())
    }
}

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Trie<'gc, E> {
    root: Link<'gc, E>,
    /// Guards every link. Its holder waits for no other latch.
    #[trace(skip)]
    latch: Latch,
}

impl<'gc, E: Hashed<'gc>> Trie<'gc, E> {
    pub fn new(table: Table<'gc, E>) -> Self {
        Self {
            root: Link::to(Some(table)),
            latch: Latch::new(),
        }
    }

    #[inline(always)]
    pub fn table(&self, mut hash: u64) -> Table<'gc, E> {
        let mut link = &self.root;
        loop {
            if let Some(table) = link.table.get() {
                return table;
            }
            // With no branch either, a merge has just given it a table.
            if let Some(branch) = link.branch.get() {
                let shifted = u128::from(hash) * branch.len() as u128;
                (link, hash) = (&branch.as_slice()[(shifted >> 64) as usize], shifted as u64);
            }
        }
    }

    /// Gives the hashes that share `depth` bits with `hash` to one table, or half each to two. If
    /// it fails, they lead where they did.
    pub fn assign(
        &self,
        cx: &Mutator<'gc>,
        hash: u64,
        depth: u32,
        tables: &[Table<'gc, E>],
    ) -> Result<(), AllocError> {
        let _held = self.latch.hold(cx);
        let needed = depth + tables.len().ilog2();
        let (mut links, mut index, mut reached) = (std::slice::from_ref(&self.root), 0, 0);
        while reached < needed {
            links = links[index].branch_of(cx, BRANCH_BITS.min(needed - reached))?;
            reached += links.len().ilog2();
            index = (hash >> (64 - reached)) as usize % links.len();
        }
        let width = 1 << (reached - depth);
        for (offset, link) in links[index & !(width - 1)..][..width].iter().enumerate() {
            link.table
                .set(cx, Some(tables[offset * tables.len() / width]));
            link.branch.set(cx, None);
        }
        Ok(())
    }
}
