//! Anonymous mappings, as `mmap(2)`, `madvise(2)` and `mlock(2)` describe them. Each range is of
//! addresses in the mapping, and is whole pages.

use std::io;
use std::ops::Range;
use std::sync::LazyLock;

use memmap2::{MmapMut, MmapRaw};
pub(crate) use page_size::get as page_size;

/// Bytes left for `malloc`, whose failure aborts. Spans' records and marking need it, as does the program.
pub(crate) const MALLOC_RESERVE: usize = 16 << 20;

pub(crate) struct Mapping(MmapRaw);

impl Mapping {
    /// Address space, whose pages must be committed before they are used.
    pub fn reserve(len: usize) -> io::Result<Self> {
        Self::zeroed(len)
    }

    /// Memory that can be used at once.
    pub fn zeroed(len: usize) -> io::Result<Self> {
        #[cfg(all(target_os = "linux", not(loom)))]
        if let Some(mut page) = Self::locked_page()? {
            let options = memmap2::RemapOptions::new().may_move(true);
            // SAFETY: it is anonymous, and nothing points into it.
            unsafe { page.0.remap(len, options) }?;
            return Ok(page);
        }
        Ok(Self(MmapMut::map_anon(len)?.into()))
    }

    /// After `mlockall`, a new mapping is filled whole at once. So it starts as this one page, which
    /// is locked only as it is touched, and grows.
    #[cfg(all(target_os = "linux", not(loom)))]
    fn locked_page() -> io::Result<Option<Self>> {
        let page = Self(MmapMut::map_anon(page_size())?.into());
        let (start, len) = (page.0.as_ptr(), page.0.len());
        // SAFETY: no one uses the page. Only a locked one refuses this advice.
        let is_locked = unsafe {
            !page.advise(&(start.addr()..start.addr() + len), libc::MADV_DONTNEED)
                && libc::syscall(libc::SYS_mlock2, start, len, libc::MLOCK_ONFAULT) == 0
        };
        Ok(is_locked.then_some(page))
    }

    /// Its provenance is exposed.
    pub fn start(&self) -> usize {
        self.0.as_mut_ptr().expose_provenance()
    }

    /// Readies pages for use, and says whether the system had them to give.
    #[cfg_attr(not(target_vendor = "apple"), expect(unused_variables))]
    pub fn commit(&self, range: &Range<usize>) -> bool {
        // It only has them counted in the process's footprint again.
        #[cfg(target_vendor = "apple")]
        // SAFETY: it leaves the contents alone.
        let _ = unsafe { self.advise(range, libc::MADV_FREE_REUSE) };
        true
    }

    /// Gives the memory behind pages back, and says whether the system took it.
    ///
    /// # Safety
    ///
    /// Nothing uses them.
    pub unsafe fn release(&self, range: &Range<usize>) -> bool {
        let choices = cfg_select! {
            any(target_os = "linux", target_os = "android") => {
                // Locked pages need the second, which Linux has had since 5.18.
                [libc::MADV_DONTNEED, MADV_DONTNEED_LOCKED]
            }
            target_vendor = "apple" => { [libc::MADV_FREE_REUSABLE] }
            _ => { [] }
        };
        // SAFETY: the caller's promise, so no one sees the contents vanish.
        (choices.into_iter()).any(|advice| unsafe { self.advise(range, advice) })
    }

    /// Asks for huge pages, or for none.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn use_huge_pages(&self, range: &Range<usize>, wanted: bool) {
        #[cfg(target_os = "linux")]
        {
            let advice = if wanted {
                libc::MADV_HUGEPAGE
            } else {
                libc::MADV_NOHUGEPAGE
            };
            // SAFETY: neither changes the contents.
            unsafe { self.advise(range, advice) };
        }
    }

    /// Says whether the advice was taken.
    ///
    /// # Safety
    ///
    /// Nothing uses the pages, if it discards their contents.
    unsafe fn advise(&self, range: &Range<usize>, advice: libc::c_int) -> bool {
        let start = self.0.as_mut_ptr().with_addr(range.start).cast();
        // SAFETY: the caller's promise, and the pages are this mapping's.
        unsafe { libc::madvise(start, range.len(), advice) == 0 }
    }
}

#[cfg(any(target_os = "linux", target_os = "android"))]
const MADV_DONTNEED_LOCKED: libc::c_int = 24;

/// With 16 and 64 KiB pages it is 32 and 512 MiB.
pub(crate) fn huge_page_size() -> Option<usize> {
    static SIZE: LazyLock<usize> = LazyLock::new(|| {
        let text = std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");
        // Where /sys is hidden, it follows from a table's being one page of 8-byte entries.
        (text.ok().and_then(|text| text.trim().parse().ok())).unwrap_or(page_size().pow(2) / 8)
    });
    cfg!(target_os = "linux").then(|| *SIZE)
}
