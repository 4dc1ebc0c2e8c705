//! Times a scope that holds up a cycle, and names it.
//!
//! Entering a scope reads no clock, so its age counts from the first look that found it in the way.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::Location;
use std::time::Duration;

use crate::protocol::Round;
use crate::sync::PlainMutex;
use crate::threads::{Label, Record, Registry};

/// Shorter than the stop-the-world mode's wait for open scopes, so that a look follows each.
const LONGEST_BETWEEN_LOOKS: Duration = Duration::from_millis(10);

/// A scope's round, its thread, and that thread's count of slow edges.
type ScopeId = (Round, u32, u64);

/// Only the driver looks. Any thread may ask what it found.
#[derive(Default)]
pub(crate) struct HoldUps(PlainMutex<Findings>);

#[derive(Default)]
struct Findings {
    last_look: Option<Duration>,
    /// Since when every look has found each in the way.
    suspects: BTreeMap<ScopeId, Duration>,
    /// Each thread's `enter` call is named only once.
    named: BTreeSet<(u32, &'static Location<'static>)>,
}

impl HoldUps {
    /// A warning for each scope whose round has newly been in the way for longer than `patience`.
    pub fn look(
        &self,
        threads: &Registry,
        is_in_the_way: impl Fn(Round) -> bool,
        now: Duration,
        patience: Duration,
    ) -> Vec<String> {
        let (found, mut warnings) = (&mut *self.0.lock(), Vec::new());
        let is_recent = |last| now.abs_diff(last) < LONGEST_BETWEEN_LOOKS.min(patience / 8);
        if found.last_look.is_some_and(is_recent) {
            return warnings;
        }
        found.last_look = Some(now);
        let earlier = std::mem::take(&mut found.suspects);
        threads.for_each(|record| {
            if let Some(scope) = open_scope(record).filter(|scope| is_in_the_way(scope.0)) {
                let since = *earlier.get(&scope).unwrap_or(&now);
                found.suspects.insert(scope, since);
                let (label, waited) = (record.label(), now.saturating_sub(since));
                if waited > patience && found.named.insert((label.number(), label.entered_at())) {
                    warnings.push(describe(label, waited));
                }
            }
        });
        warnings
    }

    /// When the oldest scope that is still open was first found in the way.
    pub fn oldest(&self, threads: &Registry) -> Option<Duration> {
        let (found, mut open) = (self.0.lock(), Vec::new());
        if !found.suspects.is_empty() {
            threads.for_each(|record| open.extend(open_scope(record)));
        }
        let since = open.iter().filter_map(|scope| found.suspects.get(scope));
        since.min().copied()
    }

    /// No cycle is waiting.
    pub fn clear(&self) {
        let mut found = self.0.lock();
        found.last_look = None;
        found.suspects.clear();
    }
}

fn open_scope(record: &Record) -> Option<ScopeId> {
    let (label, round) = (record.label(), record.presence().round()?);
    Some((round, label.number(), label.slow_edges()))
}

fn describe(label: &Label, waited: Duration) -> String {
    let (thread, place) = (label.name(), label.entered_at());
    format!(
        "the scope that thread {thread} entered at {place} has held up garbage collection for {waited:.1?}; \
         memory grows until it ends. Run long or recursive work under `Heap::attach`, call \
         `Thread::safepoint` as it goes, and wait or call C inside `Thread::blocking`"
    )
}
