//! The path from a root to an object.

use std::error::Error;
use std::ops::ControlFlow;
use std::{fmt, iter};

use super::Gaps;
use super::walk::{Edge, Visitor};
use crate::Heap;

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
    /// As [`std::any::type_name`] gives it.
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
        f.write_str(&lines.join("\n"))
    }
}

/// No root was found to lead to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoPath {
    /// The address that was asked about.
    pub address: usize,
    /// What could not be searched.
    pub gaps: Gaps,
}

impl fmt::Display for NoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no root leads to {:#x}", self.address)?;
        self.gaps.append_to(f)
    }
}

impl Error for NoPath {}

struct Search {
    wanted: usize,
    found: bool,
    /// By object number: how each was first reached, and from which.
    trail: Vec<(PathStep, Option<u32>)>,
}

impl Visitor for Search {
    fn edge(&mut self, edge: Edge) -> ControlFlow<()> {
        let Edge {
            from,
            to,
            link,
            discovers,
        } = edge;
        if discovers {
            let step = PathStep {
                link,
                type_name: to.type_name,
                address: to.start,
            };
            self.trail.push((step, from.map(|from| from.number)));
            self.found = (to.start..to.start + to.bytes).contains(&self.wanted);
        }
        if self.found {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Heap {
    /// A path from a root to the object that holds `address`, which any pointer's `addr` gives. In a
    /// heap at rest, it is a shortest one, ephemerons aside.
    ///
    /// The address is only compared, so a stale or made-up one is harmless. The search runs beside
    /// other threads as [`census`](Self::census) does.
    ///
    /// ```
    /// use gc_core::{Gc, Heap};
    ///
    /// let heap = Heap::new();
    /// let (root, address) = heap.enter(|cx| {
    ///     let text = cx.alloc_str("leaked");
    ///     (cx.root(cx.alloc(vec![text])), Gc::addr(text))
    /// });
    /// let path = heap.why_alive(address)?;
    /// assert_eq!((path.steps[0].address, path.steps[1].type_name), (root.addr(), "str"));
    /// drop(root);
    /// assert!(heap.why_alive(address).is_err());
    /// # Ok::<(), gc_core::NoPath>(())
    /// ```
    pub fn why_alive(&self, address: usize) -> Result<RootPath, NoPath> {
        let mut search = Search {
            wanted: address,
            found: false,
            trail: Vec::new(),
        };
        let gaps = self.shared().inspect(&mut search);
        if !search.found {
            return Err(NoPath { address, gaps });
        }
        let holder = |&&(_, from): &&(PathStep, Option<u32>)| Some(&search.trail[from? as usize]);
        let mut steps: Vec<_> = iter::successors(search.trail.last(), holder)
            .map(|&(step, _)| step)
            .collect();
        steps.reverse();
        Ok(RootPath { steps })
    }
}
