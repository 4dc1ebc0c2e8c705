//! The search for a path from a root to an object.

use std::error::Error;
use std::fmt;
use std::ops::ControlFlow;

use crate::Heap;
use crate::memory::Span;
use crate::trace::Address;
use crate::walk::{Detail, Edge, Gaps, RootPath, Trail, Visitor};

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
    wanted: Address,
    found: bool,
    trail: Trail,
}

impl Visitor for Search {
    const DETAIL: Detail = Detail::Edges;

    fn edge(&mut self, edge: Edge) -> ControlFlow<()> {
        if edge.discovers {
            self.trail.push(edge);
            self.found = (edge.to.start..edge.to.start + edge.to.bytes).contains(&self.wanted);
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
    ///
    /// # Errors
    ///
    /// If no root was found to lead there.
    pub fn why_alive(&self, address: usize) -> Result<RootPath, NoPath> {
        let mut search = Search {
            wanted: Address::new(address),
            found: false,
            trail: Trail::default(),
        };
        self.inspect(&mut search, |search, gaps| {
            if !search.found {
                return Err(NoPath { address, gaps });
            }
            let mut path = search.trail.path();
            let rooted = Address::new(path.steps[0].address);
            // SAFETY: the cycle is still held, so neither the object nor a chunk of roots is freed.
            path.rooted_at = unsafe {
                let slot = rooted..rooted + Span::of(rooted).slot_size;
                self.core().roots.origins_in(slot)
            };
            Ok(path)
        })
    }
}
