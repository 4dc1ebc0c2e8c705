//! Memory from the global allocator, where there are no pages to speak of.

use std::alloc::{self, Layout};
use std::io;
use std::ops::Range;

/// Bytes left for other allocations. A WebAssembly memory keeps them for good, so they are few.
pub(crate) const MALLOC_RESERVE: usize = 1 << 20;

pub(crate) fn page_size() -> usize {
    1
}

pub(crate) fn huge_page_size() -> Option<usize> {
    None
}

pub(crate) struct Mapping {
    start: usize,
    layout: Layout,
}

impl Mapping {
    pub fn reserve(len: usize) -> io::Result<Self> {
        Self::new(len, alloc::alloc)
    }

    pub fn zeroed(len: usize) -> io::Result<Self> {
        Self::new(len, alloc::alloc_zeroed)
    }

    fn new(len: usize, allocate: unsafe fn(Layout) -> *mut u8) -> io::Result<Self> {
        let layout = Layout::from_size_align(len.max(1), align_of::<u64>());
        let layout = layout.or(Err(io::ErrorKind::OutOfMemory))?;
        // SAFETY: its size is not zero.
        match unsafe { allocate(layout) }.expose_provenance() {
            0 => Err(io::ErrorKind::OutOfMemory.into()),
            start => Ok(Self { start, layout }),
        }
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn commit(&self, _: &Range<usize>) -> bool {
        true
    }

    pub unsafe fn release(&self, _: &Range<usize>) -> bool {
        false
    }

    pub fn use_huge_pages(&self, _: &Range<usize>, _wanted: bool) {}
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let start = std::ptr::with_exposed_provenance_mut(self.start);
        // SAFETY: `new` allocated it so.
        unsafe { alloc::dealloc(start, self.layout) };
    }
}
