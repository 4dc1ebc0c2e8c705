//! Looking at what is alive, while other threads run.

mod census;
mod snapshot;
mod why_alive;

use std::time::Duration;

pub use census::{Census, TypeCount};
pub use why_alive::NoPath;

use crate::walk::{Effort, Gaps, Visitor, walk};
use crate::{Heap, runtime};

impl Heap {
    /// Walks the heap from any thread, in a scope or not. No cycle starts or ends meanwhile.
    fn inspect(&self, visitor: &mut impl Visitor) -> Gaps {
        let effort = Effort {
            passes: 4,
            patience: Duration::from_millis(500),
        };
        let heap = self.core();
        // SAFETY: rules 10 and 13. With the cycle held, the sweep frees only what the last one found
        // unreachable, and rewinding only what was never published. Weak pointers are cleared.
        runtime::hold_cycle(heap, || unsafe {
            walk(&heap.space, &heap.roots, effort, visitor)
        })
    }
}

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/observing.md")]
struct Manual;
