//! Minimum mutator utilisation: the least share of any window that a thread keeps for its program.

use std::collections::BTreeMap;

use gc_core::Activity;

use crate::measure::Recording;

/// The time that each mutator lost: to pauses, assists, sweeping and throttling.
pub struct Losses(Vec<Vec<Loss>>);

/// A stretch in nanoseconds that overlaps no other on its thread.
struct Loss {
    start: u64,
    end: u64,
    /// The total of the thread's earlier losses.
    before: u64,
}

impl Losses {
    pub fn of(recording: &Recording) -> Self {
        let mut threads: BTreeMap<u32, Vec<(u64, u64)>> = BTreeMap::new();
        for activity in recording.cycles.iter().flat_map(|cycle| &cycle.activities) {
            if !activity.background && activity.thread != Activity::NO_THREAD {
                threads
                    .entry(activity.thread)
                    .or_default()
                    .push((activity.start_ns, activity.start_ns + activity.duration_ns));
            }
        }
        Self(threads.into_values().map(disjoint).collect())
    }

    /// From 0 to 1, on the worst thread.
    pub fn minimum_utilisation(&self, window_ns: u64) -> f64 {
        // Sliding a window until it starts with a loss never makes it hold less.
        let windows = self.0.iter().flat_map(|losses| {
            losses
                .iter()
                .map(move |first| lost_until(losses, first.start + window_ns) - first.before)
        });
        1.0 - windows.max().unwrap_or(0) as f64 / window_ns as f64
    }
}

fn disjoint(mut stretches: Vec<(u64, u64)>) -> Vec<Loss> {
    stretches.sort_unstable();
    let (mut covered, mut before) = (0, 0);
    let clipped = stretches.into_iter().map(|(start, end)| {
        let loss = Loss {
            start: start.max(covered),
            end: end.max(covered),
            before,
        };
        covered = loss.end;
        before += loss.end - loss.start;
        loss
    });
    clipped.collect()
}

/// `instant` is later than the first loss's start.
fn lost_until(losses: &[Loss], instant: u64) -> u64 {
    let last = &losses[losses.partition_point(|loss| loss.start < instant) - 1];
    last.before + last.end.min(instant) - last.start
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::recording::ActivityKind::{self, Gate, Mark, Marking, Sweep, Throttle};
    use crate::measure::recording::{self, Cycle};

    fn utilisation(activities: &[(u32, bool, ActivityKind, u64, u64)], window_ns: u64) -> f64 {
        let activities = activities
            .iter()
            .map(
                |&(thread, background, kind, start_ns, end)| recording::Activity {
                    thread,
                    background,
                    kind,
                    start_ns,
                    duration_ns: end - start_ns,
                },
            );
        let cycles = vec![Cycle {
            activities: activities.collect(),
            ..Cycle::default()
        }];
        Losses::of(&Recording {
            cycles,
            ..Recording::default()
        })
        .minimum_utilisation(window_ns)
    }

    #[test]
    fn assists_throttling_sweeping_and_waits_all_count() {
        let lost = [
            (0, false, Gate, 100, 110),
            (0, false, Mark, 0, 10),
            (0, false, Throttle, 30, 40),
            (0, false, Sweep, 50, 60),
        ];
        assert_eq!(
            [10, 20, 40, 160].map(|window| utilisation(&lost, window)),
            [0.0, 0.5, 0.5, 0.75]
        );
    }

    #[test]
    fn overlapping_losses_count_once() {
        assert_eq!(
            utilisation(
                &[
                    (0, false, Gate, 0, 50),
                    (0, false, Mark, 10, 20),
                    (0, false, Sweep, 40, 75)
                ],
                100
            ),
            0.25
        );
    }

    #[test]
    fn only_the_worst_mutator_counts() {
        let activities = [
            (0, false, Mark, 0, 25),
            (1, false, Mark, 30, 80),
            (2, true, Mark, 0, 100),
            (Activity::NO_THREAD, false, Marking, 0, 100),
        ];
        assert_eq!(utilisation(&activities, 100), 0.5);
    }
}
