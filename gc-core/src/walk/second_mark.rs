//! A second mark, which shares no code with the first, between a cycle's end and its sweep.
//!
//! Each thread stops where it would first act on the cycle's end. A scope that is still open holds
//! only black pointers and allocates black (rule 5), so it may run on, and is never waited for.
//!
//! It walks old objects too, so after a minor cycle it finds any store that was not remembered.

use std::io::Write;
use std::ops::ControlFlow;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::suspects::find_suspects;
use super::{Edge, Effort, Object, Trail, Visitor, walk};
use crate::alloc::Space;
use crate::memory::{Epoch, Span, VERIFIES};
use crate::process::contain_panic;
use crate::protocol::{Phase, Round, State};
use crate::roots::RootTable;

/// The holder of a locked mutex may be waiting for the second mark, so it is soon passed over.
const EFFORT: Effort = Effort {
    passes: 1,
    patience: Duration::from_micros(100),
};

#[derive(Default)]
pub(crate) struct SecondMark {
    /// The latest Off round that threads may take up.
    cleared: Mutex<Round>,
    done: Condvar,
}

impl SecondMark {
    /// Holds a thread that is about to take up `state`, until the cycle before it has been checked.
    #[inline]
    pub fn wait(&self, state: State) {
        if VERIFIES && state.phase() == Phase::Off {
            let is_due = |cleared: &mut Round| (*cleared).max(State::FIRST.round()) < state.round();
            self.done.wait_while(&mut self.cleared.lock(), is_due);
        }
    }

    /// Checks the cycle that the driver has just ended, whose last state was `before`.
    ///
    /// # Safety
    ///
    /// Every thread has called `wait` before it acts on that end.
    #[inline]
    pub unsafe fn run(&self, space: &Space, roots: &RootTable, before: State) {
        if !VERIFIES {
            return;
        }
        if !before.has(State::INCOMPLETE) {
            let mut reached = Reached {
                epoch: before.epoch(),
                objects: Vec::new(),
                trail: Trail::default(),
            };
            // SAFETY: no thread can sweep or clear a weak pointer before it has taken up the new
            // round, and rewinding frees only what was never published.
            if contain_panic(|| _ = unsafe { walk(space, roots, EFFORT, &mut reached) }) {
                let regions = space.with_pages(|pages| pages.regions());
                // SAFETY: as above.
                space
                    .suspects
                    .replace(unsafe { find_suspects(reached.objects, &regions) });
            }
        }
        *self.cleared.lock() = before.round().next();
        self.done.notify_all();
    }
}

struct Reached {
    epoch: Epoch,
    objects: Vec<Object>,
    trail: Trail,
}

impl Visitor for Reached {
    fn edge(&mut self, edge: Edge) -> ControlFlow<()> {
        if edge.discovers {
            self.objects.push(edge.to);
            self.trail.push(edge);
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
        // Not `eprintln!`, whose text a test harness would capture and lose.
        let _ = writeln!(
            std::io::stderr(),
            "gc-core verify: a cycle ended with a reachable `{}` unmarked:\n{}\n\
             Either the last holder has a hand-written `Trace` and changes its pointers outside a \
             `GcCell` or `GcMutex`, or the collector is at fault.",
            unmarked.type_name,
            self.trail.path(),
        );
        std::process::abort()
    }
}
