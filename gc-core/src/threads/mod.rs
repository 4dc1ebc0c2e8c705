//! The threads that use a heap, as other threads see them.

mod record;
mod registry;

pub(crate) use record::{Label, Record};
pub(crate) use registry::{Member, Registry};
