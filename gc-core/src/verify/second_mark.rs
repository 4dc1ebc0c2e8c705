//! A second mark, which shares no code with the first, between a cycle's end and its sweep.
//!
//! Each thread stops where it would first act on the cycle's end. A scope that is still open holds
//! only black pointers and allocates black (rule 5), so it may run on, and is never waited for.

use std::io::Write;
use std::iter;
use std::ops::ControlFlow;
use std::time::Duration;

use parking_lot::Condvar;

use super::VERIFIES;
use crate::alloc::contain_panic;
use crate::collector::Shared;
use crate::inspect::walk::{Edge, Effort, Object, Visitor, walk};
use crate::inspect::{Link, PathStep, RootPath};
use crate::memory::{Epoch, Span};
use crate::protocol::{Phase, State};
use crate::sync::PlainMutex;

/// The holder of a locked mutex may be waiting for the second mark, so it is soon passed over.
const EFFORT: Effort = Effort {
    passes: 1,
    patience: Duration::from_micros(100),
};

pub(crate) struct SecondMark {
    /// The latest Off round that threads may take up.
    cleared: PlainMutex<u64>,
    done: Condvar,
}

impl SecondMark {
    pub fn new() -> Self {
        Self {
            cleared: PlainMutex::new(State::FIRST.round()),
            done: Condvar::new(),
        }
    }

    /// Holds a thread that is about to take up `state`, until the cycle before it has been checked.
    #[inline]
    pub fn wait(&self, state: State) {
        if VERIFIES && state.phase() == Phase::Off {
            let is_due = |cleared: &mut u64| *cleared < state.round();
            self.done.wait_while(&mut self.cleared.lock(), is_due);
        }
    }

    /// Checks the cycle that the driver has just ended, whose last state was `before`.
    #[inline]
    pub fn run(&self, heap: &Shared, before: State) {
        if !VERIFIES {
            return;
        }
        if !before.has(State::INCOMPLETE) {
            let mut reached = Reached {
                epoch: before.epoch(),
                edges: Vec::new(),
            };
            // SAFETY: no thread can sweep or clear a weak pointer before it has taken up the new
            // round, and rewinding frees only what was never published.
            if contain_panic(|| _ = unsafe { walk(heap, EFFORT, &mut reached) }) {
                let objects = reached.edges.iter().map(|edge| edge.to).collect();
                let regions = heap.space.with_pages(|pages| pages.regions());
                // SAFETY: as above.
                unsafe { heap.space.suspects.gather(objects, &regions) };
            }
        }
        *self.cleared.lock() = before.round() + 1;
        self.done.notify_all();
    }
}

struct Reached {
    epoch: Epoch,
    /// By object's number: the edge that led to it.
    edges: Vec<Discovery>,
}

#[derive(Clone, Copy)]
struct Discovery {
    from: Option<u32>,
    link: Link,
    to: Object,
}

impl Visitor for Reached {
    fn edge(&mut self, edge: Edge) -> ControlFlow<()> {
        if edge.discovers {
            self.edges.push(Discovery {
                from: edge.from.map(|from| from.number),
                link: edge.link,
                to: edge.to,
            });
            // SAFETY: the walk has just reached it.
            if !unsafe { Span::is_marked_at(edge.to.start, self.epoch) } {
                self.abort(edge.to);
            }
        }
        ControlFlow::Continue(())
    }
}

impl Reached {
    /// The sweep would free a live object, and no thread could go on safely.
    #[cold]
    fn abort(&self, unmarked: Object) -> ! {
        let back = |edge: &&Discovery| Some(&self.edges[edge.from? as usize]);
        let mut steps: Vec<_> = iter::successors(self.edges.last(), back)
            .map(|edge| PathStep {
                link: edge.link,
                type_name: edge.to.type_name,
                address: edge.to.start,
            })
            .collect();
        steps.reverse();
        // Not `eprintln!`, whose text a test harness would capture and lose.
        let _ = writeln!(
            std::io::stderr(),
            "gc-core verify: a cycle ended with a reachable `{}` unmarked:\n{}\n\
             Either the last holder has a hand-written `Trace` and changes its pointers outside a \
             `GcCell` or `GcMutex`, or the collector is at fault.",
            unmarked.type_name,
            RootPath { steps },
        );
        std::process::abort()
    }
}
