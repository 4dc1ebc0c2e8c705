//! Address space for spans, in whole pages of the system's.

use std::io;
use std::ops::Range;

use super::{HUGE_PAGE, PAGE};
use crate::system::{MALLOC_RESERVE, Mapping, huge_page_size, page_size};

/// The unit in which memory is taken from the system and given back.
pub(super) fn grain() -> usize {
    page_size().max(PAGE)
}

fn has_huge_pages() -> bool {
    huge_page_size().is_some_and(|size| size <= HUGE_PAGE)
}

/// One mapping. Its usable part never touches another's, so free runs cannot merge across regions.
/// Each range that its methods take is whole grains of that part.
pub(crate) struct Region {
    mapping: Mapping,
    pub usable: Range<usize>,
}

impl Region {
    /// `len` and `align` are whole grains. The system chooses its pages if it `may_be_huge`.
    pub fn map(len: usize, align: usize, may_be_huge: bool) -> io::Result<Self> {
        let padded = (len.checked_add(align + grain())).ok_or(io::ErrorKind::OutOfMemory)?;
        // Held only meanwhile, so that the system refuses us while it still has this much to give.
        let _reserve = (!cfg!(loom))
            .then(|| Mapping::zeroed(MALLOC_RESERVE))
            .transpose()?;
        let mapping = Mapping::reserve(padded)?;
        if !(may_be_huge && has_huge_pages()) {
            // All of it, so that small heaps' mappings merge: the kernel limits how many there are.
            mapping.use_huge_pages(&(mapping.start()..mapping.start() + padded), false);
        }
        let start = mapping.start().next_multiple_of(align);
        Ok(Self {
            mapping,
            usable: start..start + len,
        })
    }

    /// Readies pages for use, and says whether the system had them to give.
    pub fn commit(&self, range: &Range<usize>) -> bool {
        self.mapping.commit(range)
    }

    /// As `commit`, and backs them now, so that no mutator waits for a huge page to be cleared.
    ///
    /// # Safety
    ///
    /// Nothing uses `range`.
    pub unsafe fn fault_in_huge(&self, range: &Range<usize>) -> bool {
        if !self.commit(range) {
            return false;
        }
        self.prefer_huge(range);
        super::asan::permit(range.clone());
        // `MADV_POPULATE_WRITE` would hold the whole address space's lock while it cleared the page,
        // and so stall any thread that maps memory or grows its `malloc` arena.
        for page in range.clone().step_by(page_size().max(4 << 10)) {
            // SAFETY: the caller's promise.
            unsafe { std::ptr::with_exposed_provenance_mut::<u8>(page).write_volatile(0) };
        }
        true
    }

    pub fn prefer_huge(&self, range: &Range<usize>) {
        if has_huge_pages() {
            self.mapping.use_huge_pages(range, true);
        }
    }

    /// Gives the memory behind `range` back, and says whether the system took it.
    ///
    /// # Safety
    ///
    /// Nothing uses `range`.
    pub unsafe fn release(&self, range: &Range<usize>) -> bool {
        // Otherwise the kernel would fill the hole again, to make a huge page of what is left.
        let around = (range.start / HUGE_PAGE * HUGE_PAGE).max(self.usable.start)
            ..(range.end.checked_next_multiple_of(HUGE_PAGE))
                .map_or(self.usable.end, |end| end.min(self.usable.end));
        self.mapping.use_huge_pages(&around, false);
        // SAFETY: the caller's promise.
        unsafe { self.mapping.release(range) }
    }
}
