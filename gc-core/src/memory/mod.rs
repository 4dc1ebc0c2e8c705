//! Memory from the system, cut into spans.
//!
//! ```text
//! region  | span | span      | free run       | span |      whole pages, from one mapping
//! span    | slot | slot | ... | slot | used bits | marks | owned |   one type, one slot size
//! ```

mod address_map;
mod asan;
mod bits;
mod free_runs;
mod holes;
mod kind;
mod marks;
mod pages;
mod prefetch;
mod region;
mod shadow;
mod span;
mod suspects;

pub(crate) use kind::Kind;
pub(crate) use marks::Epoch;
pub(crate) use pages::{Block, PageRequest, Pages, Refusal};
pub(crate) use prefetch::{prefetch, prefetch_to_write};
pub(crate) use region::Region;
pub(crate) use shadow::assert_live;
pub(crate) use span::{Span, SpanRef};
pub(crate) use suspects::{Holder, Suspects};

pub(crate) const PAGE_SHIFT: u32 = 13;
/// The unit in which spans are sized and found.
pub(crate) const PAGE: usize = 1 << PAGE_SHIFT;
/// The step in which memory is faulted in ahead. Larger huge pages are not used.
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Whether the `verify` feature acts. A loom model cannot wait for the second mark's real lock.
pub(crate) const VERIFIES: bool = cfg!(all(feature = "verify", not(loom)));
/// Whether freed slots are tracked and poisoned.
const POISONS: bool = VERIFIES || cfg!(gc_asan);
