//! Saving a graph and loading it, through serde. `docs/saving.md` has the format.
//!
//! serde's own traits cannot carry a pointer soundly. `Deserialize` would hold for every brand, so
//! safe code could ask for a `Gc<'static, T>`, and a cycle would show it an unbuilt object. So serde
//! sees only a value's *flat* form, which has a number in place of each pointer.
//!
//! 1. The [`Saver`] flattens each object once, breadth first, into a [`Graph`](graph::Graph).
//! 2. `format` writes and reads that. An object's type comes from the first pointer to it.
//! 3. `order` finds the groups of objects that reach each other, and sorts each by its *hard* edges.
//! 4. The [`Loader`] builds a group at a time, by the calls that any program would use. In a cycle
//!    each *place* (a cell, a container or a mutex) starts empty or with a *blank* value, so the
//!    edges in it are *soft*. It is filled, through the barrier, once the whole group exists.
//!
//! So every object is valid from birth, and a failure at any point leaves only garbage.

mod blanks;
mod depth;
mod error;
mod format;
mod graph;
mod loader;
mod order;
mod saved;
mod saver;
mod shelves;
mod traits;
mod types;

use blanks::Blanks;
use error::Result;
pub use error::SaveError;
use graph::Id;
use loader::{Loader, Pass};
pub use saved::Saved;
use saver::Saver;
pub use traits::Save;
use traits::{Flat, Flatten, Object, Place, Visitor};

/// What the derive's output refers to. It is not part of the API.
#[doc(hidden)]
pub mod __save {
    pub use super::blanks::{Blanks, Probe, Unknown};
    pub use super::depth::read_nested;
    pub use super::error::Result;
    pub use super::loader::Loader;
    pub use super::saver::Saver;
    pub use super::traits::{Flatten, Foreign, Visitor};
    pub use serde;
}
