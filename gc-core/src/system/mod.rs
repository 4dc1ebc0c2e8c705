//! All that differs by operating system.
//!
//! | | Linux | macOS | Windows | WebAssembly, Miri |
//! |---|---|---|---|---|
//! | Memory comes from | `mmap` | `mmap` | `VirtualAlloc`, reserved and then committed | The global allocator |
//! | Pages go back by | `MADV_DONTNEED` | `MADV_FREE_REUSABLE` | `MEM_DECOMMIT` | Only whole mappings do |
//!
//! Other Unix systems map as Linux does, and give back only whole mappings.

mod cgroup;
mod cores;
mod library;
#[cfg_attr(all(unix, not(miri)), path = "mapping_unix.rs")]
#[cfg_attr(all(windows, not(miri)), path = "mapping_windows.rs")]
#[cfg_attr(any(miri, not(any(unix, windows))), path = "mapping_plain.rs")]
mod mapping;
mod threads;
mod time;

pub(crate) use cgroup::container_limit;
pub(crate) use cores::cores;
pub(crate) use library::*;
pub(crate) use mapping::{MALLOC_RESERVE, Mapping, huge_page_size, page_size};
pub(crate) use threads::*;
pub(crate) use time::*;
