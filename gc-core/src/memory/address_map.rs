//! Finds the span of any address in two loads, which is what makes interior pointers free.
//!
//! The table describes the address space, so it is the one thing that heaps share. Each writes only
//! the entries of its own pages. Entries are relaxed: whoever holds a pointer into a span has
//! already synchronised with the thread that made the span.

use std::io;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::AtomicPtr;

use super::{PAGE, PAGE_SHIFT, Span};
use crate::sync::Relaxed;
use crate::system::Mapping;

const ADDRESS_BITS: u32 = if usize::BITS < 48 { usize::BITS } else { 48 };
const LEAF_SHIFT: u32 = ADDRESS_BITS / 3 * 2;
const LEAF_ENTRIES: usize = 1 << (LEAF_SHIFT - PAGE_SHIFT);
const LEAVES: usize = 1 << (ADDRESS_BITS - LEAF_SHIFT);

type Entry = AtomicPtr<Span>;

static TABLE: [AtomicPtr<Entry>; LEAVES] = [const { AtomicPtr::new(null_mut()) }; LEAVES];

/// Makes room for the entries of a new region.
pub(super) fn cover(region: Range<usize>) -> io::Result<()> {
    let leaves = TABLE
        .get(region.start >> LEAF_SHIFT..=(region.end - 1) >> LEAF_SHIFT)
        .ok_or_else(|| io::Error::other("the address is wider than 48 bits"))?;
    for leaf in leaves.iter().filter(|leaf| leaf.load(Relaxed).is_null()) {
        // No lock, which a fork could leave held. The loser of a race wastes only address space.
        let new = ManuallyDrop::new(Mapping::zeroed(LEAF_ENTRIES * size_of::<Entry>())?);
        let new = with_exposed_provenance_mut(new.start());
        let _ = leaf.compare_exchange(null_mut(), new, Relaxed, Relaxed);
    }
    Ok(())
}

/// # Safety
///
/// `address` is in a region that was covered.
#[inline(always)]
unsafe fn entry(address: usize) -> &'static Entry {
    // SAFETY: the leaf exists.
    unsafe {
        entry_in(
            TABLE.get_unchecked(address >> LEAF_SHIFT).load(Relaxed),
            address,
        )
    }
}

/// # Safety
///
/// `leaf` is in the table.
#[inline(always)]
unsafe fn entry_in(leaf: *mut Entry, address: usize) -> &'static Entry {
    // SAFETY: it is never unmapped, and has an entry for each page.
    unsafe { &*leaf.add((address >> PAGE_SHIFT) % LEAF_ENTRIES) }
}

/// # Safety
///
/// The caller owns these pages of a covered region.
pub(super) unsafe fn assign(pages: Range<usize>, span: *mut Span) {
    for page in pages.step_by(PAGE) {
        // SAFETY: the caller's promise.
        unsafe { entry(page) }.store(span, Relaxed);
    }
}

/// # Safety
///
/// `address` is in a span, or was once.
#[inline(always)]
pub(super) unsafe fn lookup(address: usize) -> *mut Span {
    // SAFETY: spans lie in covered regions.
    unsafe { entry(address) }.load(Relaxed)
}

/// As [`lookup`], for any address at all. It is null outside every span.
#[inline(always)]
pub(super) fn lookup_any(address: usize) -> *mut Span {
    match TABLE
        .get(address >> LEAF_SHIFT)
        .map(|leaf| leaf.load(Relaxed))
    {
        // SAFETY: it was just read from the table.
        Some(leaf) if !leaf.is_null() => unsafe { entry_in(leaf, address) }.load(Relaxed),
        _ => null_mut(),
    }
}
