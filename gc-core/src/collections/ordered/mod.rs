//! The maps that keep an order: of their keys, or of insertion.
//!
//! Both point to entries that are objects of their own, and have one latch, which is held to add or
//! remove an entry. A writer searches with the latch free, then takes it and checks by address alone
//! that what it found still holds. So no `Ord`, `Hash`, `Eq` or closure of the user's runs under it.

mod btree;
mod entry;
mod index;
mod methods;

pub use btree::{BTreeMapIter, GcBTreeMap};
pub use index::{GcIndexMap, IndexMapIter, UnknownKey};
