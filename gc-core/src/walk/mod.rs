//! A traversal of the heap that uses neither the marker nor its marks, for inspecting it and checking that.

mod gaps;
mod names;
mod nearby;
mod objects;
mod path;
mod second_mark;
mod suspects;
mod traversal;

pub use gaps::Gaps;
pub(crate) use names::{is_vague, may_be_part_of, shown_name};
pub(crate) use nearby::nearby_bytes;
pub(crate) use objects::Object;
pub(crate) use path::Trail;
pub use path::{Link, PathStep, RootPath};
pub(crate) use second_mark::SecondMark;
pub(crate) use traversal::{Detail, Edge, Effort, Visitor, walk, walk_until_still};
