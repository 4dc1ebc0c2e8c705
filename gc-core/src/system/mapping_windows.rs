//! Reserved address space, as the pages for `VirtualAlloc` and `VirtualFree` describe it. Both act on
//! every page that a range touches, so each range is whole pages.

use std::ffi::c_void;
use std::io;
use std::ops::Range;
use std::ptr::{null, with_exposed_provenance_mut};

pub(crate) use page_size::get as page_size;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};

/// Bytes left for `malloc`, whose failure aborts. Spans' records and marking need it, as does the program.
pub(crate) const MALLOC_RESERVE: usize = 16 << 20;

/// Large pages need a privilege, and can never be decommitted.
pub(crate) fn huge_page_size() -> Option<usize> {
    None
}

pub(crate) struct Mapping(usize);

impl Mapping {
    pub fn reserve(len: usize) -> io::Result<Self> {
        Self::new(len, MEM_RESERVE)
    }

    pub fn zeroed(len: usize) -> io::Result<Self> {
        Self::new(len, MEM_RESERVE | MEM_COMMIT)
    }

    fn new(len: usize, kind: u32) -> io::Result<Self> {
        // SAFETY: with no address it touches no memory that is in use.
        match unsafe { VirtualAlloc(null(), len, kind, PAGE_READWRITE) }.expose_provenance() {
            0 => Err(io::Error::last_os_error()),
            start => Ok(Self(start)),
        }
    }

    pub fn start(&self) -> usize {
        self.0
    }

    pub fn commit(&self, range: &Range<usize>) -> bool {
        // This is where Windows refuses, so every so often the reserve is held meanwhile.
        let step = MALLOC_RESERVE / 4;
        let is_due = range.start / step != range.end / step;
        let Ok(_reserve) = is_due.then(|| Self::zeroed(MALLOC_RESERVE)).transpose() else {
            return false;
        };
        // SAFETY: the pages are this mapping's, and any that are committed keep their contents.
        !unsafe { VirtualAlloc(at(range.start), range.len(), MEM_COMMIT, PAGE_READWRITE) }.is_null()
    }

    pub unsafe fn release(&self, range: &Range<usize>) -> bool {
        // SAFETY: nothing uses the pages, by the caller's promise.
        unsafe { VirtualFree(at(range.start), range.len(), MEM_DECOMMIT) != 0 }
    }

    pub fn use_huge_pages(&self, _: &Range<usize>, _wanted: bool) {}
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: it is the address that `new` got, and a size of zero means all of it.
        unsafe { VirtualFree(at(self.0), 0, MEM_RELEASE) };
    }
}

fn at(address: usize) -> *mut c_void {
    with_exposed_provenance_mut(address)
}
