//! The heap's clock, where the time goes, and the statistics made of it.

use std::mem::{replace, take};
use std::time::Duration;

use super::HoldUps;
use crate::pacing::constants::LONGEST_SLICE;
use crate::stats::ActivityKind::{self, Close, Gate, Mark, Marking, Prepare, Sweep};
use crate::stats::{Activity, CpuTimes, CycleRecord, Stats};
use crate::sync::{Clock, PlainMutex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Mutator,
    /// A mutator in a call of `collect`. It asked for the work, so that is no stall.
    Volunteer,
    Worker,
    /// A worker on a core that no mutator wants.
    SpareWorker,
}

impl Role {
    pub fn is_worker(self) -> bool {
        matches!(self, Self::Worker | Self::SpareWorker)
    }
}

/// A thread's number, and what its time counts as.
#[derive(Clone, Copy)]
pub(crate) struct Actor(pub u32, pub Role);

pub(crate) struct Ledger {
    clock: Clock,
    books: PlainMutex<Books>,
    hold_ups: HoldUps,
}

#[derive(Default)]
struct Books {
    /// Only the times, counts and histograms are kept up to date here.
    totals: Stats,
    /// If they are wanted.
    activities: Option<Vec<Activity>>,
    /// When the last cycle ended, and the totals then.
    last_end: Duration,
    last_cpu: CpuTimes,
    last_whole_end: Duration,
    /// Since then: what mutators lost to assists and waits, and the collector's work on all threads.
    lost: Duration,
    worked: Duration,
}

impl Ledger {
    pub fn new(records_activity: bool) -> Self {
        let activities = records_activity.then(Vec::new);
        Self {
            clock: Clock::start(),
            books: PlainMutex::new(Books {
                activities,
                ..Books::default()
            }),
            hold_ups: HoldUps::default(),
        }
    }

    #[inline]
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn hold_ups(&self) -> &HoldUps {
        &self.hold_ups
    }

    pub fn since_whole_cycle(&self) -> Duration {
        self.clock.since(self.books.lock().last_whole_end)
    }

    pub fn totals(&self) -> Stats {
        self.books.lock().totals.clone()
    }

    /// Runs collector's work on this thread, and books it if it says that there was any.
    pub fn timed(
        &self,
        Actor(thread, role): Actor,
        kind: ActivityKind,
        work: impl FnOnce() -> bool,
    ) -> bool {
        let start = self.clock.now();
        let worked = work();
        if worked {
            let (background, duration) = (role.is_worker(), self.clock.since(start));
            self.book(
                role,
                Activity {
                    thread,
                    background,
                    kind,
                    start,
                    duration,
                },
            );
        }
        worked
    }

    /// Counts a wait towards the collector's load, as one that more room would have spared.
    pub fn add_lost(&self, time: Duration) {
        self.books.lock().lost += time;
    }

    fn book(&self, role: Role, activity: Activity) {
        let Activity {
            background,
            kind,
            duration,
            ..
        } = activity;
        let cost = if background {
            duration
        } else {
            duration.min(LONGEST_SLICE)
        };
        let books = &mut *self.books.lock();
        let totals = &mut books.totals;
        let cpu = match (kind, role) {
            (Mark, Role::Mutator | Role::Volunteer) => {
                books.lost += cost;
                Some(&mut totals.cpu.assist)
            }
            (Mark, Role::Worker) => Some(&mut totals.cpu.background),
            (Mark, Role::SpareWorker) => Some(&mut totals.cpu.idle),
            (Sweep, _) => Some(&mut totals.cpu.sweep),
            _ => None,
        };
        if let Some(cpu) = cpu {
            *cpu += duration;
            books.worked += cost;
        }
        if role == Role::Mutator {
            *match kind {
                Mark => &mut totals.assist_time,
                Sweep => &mut totals.sweep_time,
                Gate => &mut totals.gate_time,
                _ => &mut totals.throttle_time,
            } += duration;
            totals.stalls.record(duration);
        }
        if let Some(activities) = &mut books.activities {
            activities.push(activity);
        }
    }

    /// Fills in a cycle's times, and returns the share of the time since the last one that went to
    /// collecting. `phases` holds the starts of Prepare, Mark and Close, and the end.
    pub fn close(&self, record: &mut CycleRecord, phases: [Duration; 4], mutators: usize) -> f64 {
        let books = &mut *self.books.lock();
        let totals = &mut books.totals;
        totals.cycles = record.number;
        totals.forced_cycles += u64::from(record.forced);
        totals.minor_cycles += u64::from(record.minor);
        totals.live_bytes = record.live;
        if !record.minor {
            books.last_whole_end = phases[3];
        }
        totals.cpu.pause += record.paused();
        (record.pauses.iter()).for_each(|pause| totals.pauses.record(pause.duration));

        let share = |time: Duration, of: Duration, threads: usize| {
            time.as_secs_f64() / (of.as_secs_f64() * threads as f64).max(1e-9)
        };
        record.cpu = totals.cpu - replace(&mut books.last_cpu, totals.cpu);
        let taken = totals.cpu.assist + totals.cpu.background + totals.cpu.pause_on(record.cores);
        // Threads that outnumber the cores can book more time than there was.
        record.cpu_fraction = share(taken, phases[3], record.cores).min(1.0);
        if let Some(activities) = &mut books.activities {
            for (kind, &[start, end]) in [Prepare, Marking, Close]
                .into_iter()
                .zip(phases.array_windows())
            {
                let (thread, duration) = (Activity::NO_THREAD, end.saturating_sub(start));
                activities.push(Activity {
                    thread,
                    background: true,
                    kind,
                    start,
                    duration,
                });
            }
            record.activities = take(activities);
        }

        let period = phases[3].saturating_sub(replace(&mut books.last_end, phases[3]));
        let of_cores = share(
            take(&mut books.worked) + record.paused(),
            period,
            record.cores,
        );
        of_cores.max(share(take(&mut books.lost), period, mutators.max(1)))
    }
}
