//! The path from a root to an object.

use std::panic::Location;
use std::{fmt, iter};

use super::Edge;

/// How an object is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Link {
    /// By a [`Root`](crate::Root) or a [`Stash`](crate::Stash).
    Root,
    /// By a pointer in the object before it.
    Pointer,
    /// As the value of a live [`Ephemeron`](crate::Ephemeron), whose key is the object before it.
    Ephemeron,
}

/// One object on a [`RootPath`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathStep {
    /// How it is held.
    pub link: Link,
    /// As in a [`Census`](crate::Census).
    pub type_name: &'static str,
    /// Where the object starts.
    pub address: usize,
}

/// Why an object is alive. It prints a line for each step, and one for a long run of one type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RootPath {
    /// From a rooted object to the one that was asked about, both included.
    pub steps: Vec<PathStep>,
    /// Where the roots and stashes that hold the first object were made, each place once. It is empty
    /// unless the heap was built with [`track_roots`](crate::HeapBuilder::track_roots).
    pub rooted_at: Vec<&'static Location<'static>>,
}

impl fmt::Display for PathStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let link = match self.link {
            Link::Root => "a root holds",
            Link::Pointer => "  which holds",
            Link::Ephemeron => "  which is the ephemeron key for",
        };
        write!(f, "{link} {} at {:#x}", self.type_name, self.address)
    }
}

impl fmt::Display for RootPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alike = |a: &PathStep, b: &PathStep| (a.link, a.type_name) == (b.link, b.type_name);
        let mut lines = Vec::new();
        for run in self.steps.chunk_by(alike) {
            match run {
                [first, between @ .., last] if between.len() > 1 => lines.extend([
                    first.to_string(),
                    format!("  ... {} more of these", between.len()),
                    last.to_string(),
                ]),
                _ => lines.extend(run.iter().map(PathStep::to_string)),
            }
        }
        lines.extend((self.rooted_at.iter()).map(|place| format!("the root was made at {place}")));
        f.write_str(&lines.join("\n"))
    }
}

/// By object's number: how each was first reached, and from which.
#[derive(Default)]
pub(crate) struct Trail(Vec<(PathStep, Option<u32>)>);

impl Trail {
    /// Takes an edge that discovers.
    pub fn push(&mut self, Edge { from, to, link, .. }: Edge) {
        let step = PathStep {
            link,
            type_name: to.type_name,
            address: to.start.get(),
        };
        self.0.push((step, from.map(|from| from.number)));
    }

    /// The path to the last object discovered.
    pub fn path(&self) -> RootPath {
        let holder = |&&(_, from): &&(PathStep, Option<u32>)| Some(&self.0[from? as usize]);
        let mut steps: Vec<_> =
            (iter::successors(self.0.last(), holder).map(|&(step, _)| step)).collect();
        steps.reverse();
        let rooted_at = Vec::new();
        RootPath { steps, rooted_at }
    }
}
