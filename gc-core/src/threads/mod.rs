//! The threads that use a heap, as other threads see them.

mod bound;
mod record;
mod registry;

pub(crate) use bound::{Binding, drop_returns, has_returns};
pub(crate) use record::{Label, Record};
pub(crate) use registry::{Member, Registry};
