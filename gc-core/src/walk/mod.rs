//! A traversal of the heap that shares no code with the marker, for inspecting it and checking that.

mod gaps;
mod nearby;
mod objects;
mod path;
mod second_mark;
mod suspects;
mod traversal;

pub use gaps::Gaps;
pub(crate) use nearby::nearby_bytes;
pub(crate) use objects::Object;
pub(crate) use path::Trail;
pub use path::{Link, PathStep, RootPath};
pub(crate) use second_mark::SecondMark;
pub(crate) use traversal::{Edge, Effort, Visitor, walk};
