//! Names a scope that holds up a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::Location;
use std::time::Duration;

use super::Shared;
use crate::config::Collector;
use crate::protocol::State;
use crate::sync::Relaxed;

/// Shorter than the baseline mode's wait for open scopes, so that a look follows each such wait.
const LONGEST_BETWEEN_LOOKS: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct StallWatch {
    round: u64,
    last_look: Duration,
    /// By thread and its count of slow edges: since when every look has found it holding up this round.
    suspects: BTreeMap<(u32, u64), Duration>,
    /// Each thread's `enter` call is named only once.
    named: BTreeSet<(u32, &'static Location<'static>)>,
}

impl Shared {
    /// A message for each scope that has newly held this round for too long.
    pub(super) fn find_stalls(&self, watch: &mut StallWatch, state: State) -> Vec<String> {
        let mut messages = Vec::new();
        if cfg!(loom) || !self.is_collecting() {
            watch.suspects.clear();
            return messages;
        }
        let (now, patience) = (self.clock.now(), self.settings.stall_warning);
        if now.saturating_sub(watch.last_look) < LONGEST_BETWEEN_LOOKS.min(patience / 8) {
            return messages;
        }
        watch.last_look = now;
        let mut earlier = std::mem::take(&mut watch.suspects);
        if std::mem::replace(&mut watch.round, state.round()) != state.round() {
            earlier.clear();
        }
        // A full stop waits for every scope, but those that end in time take a slow path as they do.
        let wants_all =
            self.settings.collector == Collector::StopTheWorld && self.cycles.sweeping.get() == 0;
        let holds_up = |round| wants_all || round != state.round();
        for local in self.locals.lock().iter() {
            if !local.presence.round().is_some_and(holds_up) {
                continue;
            }
            let scope = (local.number, local.slow_edges.get());
            let since = earlier.get(&scope).copied().unwrap_or(now);
            watch.suspects.insert(scope, since);
            // SAFETY: it always holds a `&'static Location`, which is constant data.
            let location = unsafe { &*local.entered_at.load(Relaxed) };
            let waited = now.saturating_sub(since);
            if waited > patience && watch.named.insert((local.number, location)) {
                let thread = local.thread_name.lock();
                messages.push(format!(
                    "the scope that thread {thread} entered at {location} has held up garbage collection for {waited:.1?}; \
                     memory grows until it ends, so leave it when `should_yield` is true, and before blocking"
                ));
            }
        }
        messages
    }
}
