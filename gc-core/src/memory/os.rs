//! Anonymous mappings. Advice is a hint, so a system that refuses it is no error.

use std::io;
use std::ops::Range;

use memmap2::{MmapMut, MmapRaw};

use super::PAGE;

/// Left for `malloc`, whose failure aborts. Spans' records and marking need it, as does the program.
const MALLOC_RESERVE: usize = 16 << 20;

/// Zeroed memory that lasts as long as the process.
pub(super) fn map_for_ever(len: usize) -> io::Result<*mut u8> {
    let mapping = std::mem::ManuallyDrop::new(MmapRaw::from(MmapMut::map_anon(len)?));
    Ok(mapping.as_mut_ptr())
}

/// One mapping. Its usable part never touches another's, so free runs cannot merge across regions.
pub(crate) struct Region {
    mapping: MmapRaw,
    pub usable: Range<usize>,
}

impl Region {
    pub fn map(len: usize, align: usize) -> io::Result<Self> {
        let padded = len
            .checked_add(align + PAGE)
            .ok_or(io::ErrorKind::OutOfMemory)?;
        // Held only meanwhile, so that the system refuses us while it still has this much to give.
        let _reserve = (!cfg!(any(loom, miri)))
            .then(|| MmapMut::map_anon(MALLOC_RESERVE))
            .transpose()?;
        let mapping = MmapRaw::from(MmapMut::map_anon(padded)?);
        let start = mapping
            .as_mut_ptr()
            .expose_provenance()
            .next_multiple_of(align);
        Ok(Self {
            mapping,
            usable: start..start + len,
        })
    }

    /// The offset in the mapping, and the length, of the system's whole pages within `range`.
    #[cfg(unix)]
    fn locate(&self, range: &Range<usize>) -> (usize, usize) {
        let page = page_size::get();
        let start = range.start.next_multiple_of(page);
        (
            start - self.mapping.as_ptr().addr(),
            (range.end / page * page).saturating_sub(start),
        )
    }

    /// Backs `range` with huge pages now, so that no mutator waits for one to be cleared.
    ///
    /// # Safety
    ///
    /// Nothing uses `range`.
    pub unsafe fn fault_in_huge(&self, range: &Range<usize>) {
        self.prefer_huge(range);
        super::asan::permit(range.clone());
        // `MADV_POPULATE_WRITE` would hold the whole address space's lock while it cleared the page,
        // and so stall any thread that maps memory or grows its `malloc` arena.
        for page in range.clone().step_by(page_size::get()) {
            // SAFETY: the caller's promise.
            unsafe { std::ptr::with_exposed_provenance_mut::<u8>(page).write_volatile(0) };
        }
    }

    /// Keeps the whole mapping on small pages. Small heaps' mappings then merge and stay merged,
    /// where advice on parts would split each in three, and the kernel limits how many there are.
    pub fn keep_small(&self) {
        #[cfg(all(target_os = "linux", not(miri)))]
        let _ = self.mapping.advise(memmap2::Advice::NoHugePage);
    }

    pub fn prefer_huge(&self, #[allow(unused_variables)] range: &Range<usize>) {
        #[cfg(target_os = "linux")]
        {
            let (offset, len) = self.locate(range);
            let _ = self
                .mapping
                .advise_range(memmap2::Advice::HugePage, offset, len);
        }
    }

    /// Gives the memory behind `range` back to the system.
    ///
    /// # Safety
    ///
    /// Nothing uses `range`.
    pub unsafe fn release(&self, #[allow(unused_variables)] range: &Range<usize>) {
        #[cfg(target_os = "linux")]
        {
            // Otherwise the kernel would fill the hole again, to make a huge page of what is left.
            let huge = super::HUGE_PAGE;
            let around = (range.start / huge * huge).max(self.usable.start)
                ..range.end.next_multiple_of(huge).min(self.usable.end);
            let (offset, len) = self.locate(&around);
            let _ = self
                .mapping
                .advise_range(memmap2::Advice::NoHugePage, offset, len);
        }
        #[cfg(unix)]
        if let (offset, len @ 1..) = self.locate(range) {
            // SAFETY: the caller's promise, so no one sees the contents vanish.
            let _ = unsafe {
                self.mapping
                    .unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, offset, len)
            };
        }
    }
}
