//! Looking at what is alive, while other threads run.

mod census;
#[cfg(feature = "profile")]
mod profile;
mod snapshot;
mod why_alive;

use std::time::Duration;

pub use census::{Census, TypeCount};
pub use why_alive::NoPath;

use crate::walk::{Effort, Gaps, Visitor, walk_until_still};
use crate::{Heap, runtime};

impl Heap {
    /// Walks the heap from any thread, in a scope or not. No cycle starts or ends until `then` returns.
    fn inspect<V: Visitor, R>(&self, visitor: &mut V, then: impl FnOnce(&V, Gaps) -> R) -> R {
        let effort = Effort {
            passes: 4,
            patience: Duration::from_millis(500),
        };
        let heap = self.core();
        let was_still = || {
            let mut all = true;
            (heap.threads).for_each(|record| all &= record.presence().has_stayed_outside());
            all
        };
        runtime::hold_cycle(heap, || {
            // SAFETY: rules 10 and 13. With the cycle held, the sweep frees only what the last one found
            // unreachable, and rewinding only what was never published. Weak pointers are cleared.
            let gaps =
                unsafe { walk_until_still(&heap.space, &heap.roots, effort, visitor, was_still) };
            then(visitor, gaps)
        })
    }
}
