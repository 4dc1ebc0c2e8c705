//! Names a scope that holds up a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::Location;
use std::time::Duration;

use crate::protocol::Round;
use crate::threads::{Label, Registry};

/// Shorter than the stop-the-world mode's wait for open scopes, so that a look follows each.
const LONGEST_BETWEEN_LOOKS: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct HoldUps {
    last_look: Duration,
    /// By round, thread and its count of slow edges: since when every look has found it in the way.
    suspects: BTreeMap<(Round, u32, u64), Duration>,
    /// Each thread's `enter` call is named only once.
    named: BTreeSet<(u32, &'static Location<'static>)>,
}

impl HoldUps {
    /// A warning for each scope that has newly held `round` up for longer than `patience`. Scopes
    /// of that round count too if the driver `wants_all` to end.
    pub fn look(
        &mut self,
        threads: &Registry,
        round: Round,
        wants_all: bool,
        now: Duration,
        patience: Duration,
    ) -> Vec<String> {
        let mut warnings = Vec::new();
        if now.abs_diff(self.last_look) < LONGEST_BETWEEN_LOOKS.min(patience / 8) {
            return warnings;
        }
        self.last_look = now;
        let earlier = std::mem::take(&mut self.suspects);
        threads.for_each(|record| {
            if (record.presence().round()).is_some_and(|seen| wants_all || seen != round) {
                let label = record.label();
                let scope = (round, label.number(), label.slow_edges());
                let since =
                    *(self.suspects.entry(scope)).or_insert(*earlier.get(&scope).unwrap_or(&now));
                let waited = now.saturating_sub(since);
                if waited > patience && self.named.insert((label.number(), label.entered_at())) {
                    warnings.push(describe(label, waited));
                }
            }
        });
        warnings
    }

    /// No cycle is waiting.
    pub fn clear(&mut self) {
        self.suspects.clear();
    }
}

fn describe(label: &Label, waited: Duration) -> String {
    let (thread, place) = (label.name(), label.entered_at());
    format!(
        "the scope that thread {thread} entered at {place} has held up garbage collection for {waited:.1?}; \
         memory grows until it ends. Run long or recursive work under `Heap::attach`, call \
         `Thread::safepoint` as it goes, and wait or call C inside `Thread::blocking`"
    )
}
