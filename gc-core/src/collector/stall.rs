//! Names a scope that holds up a cycle.

use std::time::Duration;

use super::Shared;
use crate::config::Collector;
use crate::protocol::{Phase, State};
use crate::sync::Relaxed;

#[derive(Default)]
pub(super) struct StallWatch {
    /// The round that is being waited on, and since when.
    round: u64,
    since: Duration,
    reported: bool,
}

impl Shared {
    /// A message for each scope that has held this round for too long, once a round.
    pub(super) fn find_stalls(&self, watch: &mut StallWatch, state: State) -> Vec<String> {
        if cfg!(loom) || state.phase() == Phase::Off && !self.wants_cycle() {
            return Vec::new();
        }
        let now = self.clock.now();
        if watch.round != state.round() {
            *watch = StallWatch {
                round: state.round(),
                since: now,
                reported: false,
            };
        }
        let waited = now - watch.since;
        if watch.reported || waited < self.settings.stall_warning {
            return Vec::new();
        }
        let holds_up =
            |round| round != state.round() || self.settings.collector == Collector::StopTheWorld;
        let locals = self.locals.lock();
        let culprits = locals
            .iter()
            .filter(|local| local.presence.round().is_some_and(holds_up));
        let messages: Vec<_> = culprits
            .map(|local| {
                // SAFETY: it always holds a `&'static Location`, which is constant data.
                let location = unsafe { &*local.entered_at.load(Relaxed) };
                let thread = local.thread_name.lock();
                format!(
                    "the scope that thread {thread} entered at {location} has held up garbage collection for {waited:.1?}; \
                     memory grows until it ends, so leave it when `should_yield` is true, and before blocking"
                )
            })
            .collect();
        watch.reported = !messages.is_empty();
        messages
    }
}
