//! Where the time goes, and the statistics made of it.

use std::mem::take;
use std::time::Duration;

use super::workers::is_worker;
use super::{Local, Shared};
use crate::stats::{Activity, ActivityKind, CpuTimes, CycleRecord, Stats};

/// A mutator's slice of marking or sweeping that took longer than this lost its core on the way.
const LONGEST_SLICE: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Ledger {
    /// Only the times, counts and histograms are kept up to date here.
    totals: Stats,
    activities: Vec<Activity>,
    threads: u32,
    /// When the last cycle ended, and the totals then.
    last_end: Duration,
    last_cpu: CpuTimes,
    /// Since then: what mutators lost to assists and waits, and the collector's work on all threads.
    lost: Duration,
    worked: Duration,
    #[cfg(feature = "metrics")]
    share_of_metrics: Option<crate::stats::metrics::Share>,
}

impl Ledger {
    pub fn next_thread_number(&mut self) -> u32 {
        self.threads += 1;
        self.threads - 1
    }

    pub fn last_end(&self) -> Duration {
        self.last_end
    }
}

impl Local {
    /// Runs collector's work on this thread, and books it if it says that there was any.
    pub(super) fn timed(&self, kind: ActivityKind, work: impl FnOnce() -> bool) -> bool {
        let heap = self.heap();
        let start = heap.clock.now();
        let worked = work();
        if worked {
            let duration = heap.clock.since(start);
            heap.book(Activity {
                thread: self.number,
                background: is_worker(),
                kind,
                start,
                duration,
            });
        }
        worked
    }
}

impl Shared {
    fn book(&self, activity: Activity) {
        let Activity {
            background,
            kind,
            duration,
            ..
        } = activity;
        // Threads that outnumber the cores would have spent most of a long wait without one anyway.
        let crowd = self.admission.allocators().div_ceil(self.cores as u64);
        let shared = duration / crowd as u32;
        let cost = if background {
            duration
        } else {
            duration.min(LONGEST_SLICE).max(shared)
        };
        let mut ledger = self.ledger.lock();
        match kind {
            ActivityKind::Mark | ActivityKind::Sweep => ledger.worked += cost,
            ActivityKind::Throttle => ledger.lost += shared,
            _ => {}
        }
        if kind == ActivityKind::Mark && !background {
            ledger.lost += cost;
        }
        let totals = &mut ledger.totals;
        match kind {
            ActivityKind::Mark if !background => totals.cpu.assist += duration,
            ActivityKind::Mark if self.workers.is_on_idle_core() => totals.cpu.idle += duration,
            ActivityKind::Mark => totals.cpu.background += duration,
            ActivityKind::Sweep => totals.cpu.sweep += duration,
            _ => {}
        }
        if !background {
            *match kind {
                ActivityKind::Mark => &mut totals.assist_time,
                ActivityKind::Sweep => &mut totals.sweep_time,
                ActivityKind::Gate => &mut totals.gate_time,
                _ => &mut totals.throttle_time,
            } += duration;
            totals.stalls.record(duration);
        }
        if self.settings.record_activity && self.observer.is_some() {
            ledger.activities.push(activity);
        }
    }

    /// Fills in a cycle's times, and returns the share of the time since the last one that went to
    /// collecting. `phases` holds the starts of Prepare, Mark and Close, and the end.
    pub(super) fn close_books(&self, record: &mut CycleRecord, phases: [Duration; 4]) -> f64 {
        let now = phases[3];
        let mutators = self.busy_mutators().max(1);
        record.heap = self.id;
        let mut ledger = self.ledger.lock();
        #[cfg(feature = "metrics")]
        ledger
            .share_of_metrics
            .get_or_insert_with(|| crate::stats::metrics::Share(self.id));
        let Ledger {
            totals,
            activities,
            last_end,
            last_cpu,
            lost,
            worked,
            ..
        } = &mut *ledger;
        totals.cycles = record.number;
        totals.forced_cycles += u64::from(record.forced);
        totals.live_bytes = record.live;
        totals.cpu.pause += record.paused();
        record
            .pauses
            .iter()
            .for_each(|pause| totals.pauses.record(pause.duration));

        let share = |time: Duration, of: Duration, threads: usize| {
            time.as_secs_f64() / (of.as_secs_f64() * threads as f64).max(1e-9)
        };
        record.cpu = totals.cpu - std::mem::replace(last_cpu, totals.cpu);
        record.cpu_fraction = share(totals.cpu.total(), now, self.cores);
        if self.settings.record_activity {
            record.activities = take(activities);
            let kinds = [
                ActivityKind::Prepare,
                ActivityKind::Marking,
                ActivityKind::Close,
            ];
            record
                .activities
                .extend(
                    kinds
                        .into_iter()
                        .zip(phases.windows(2))
                        .map(|(kind, bounds)| Activity {
                            thread: Activity::NO_THREAD,
                            background: true,
                            kind,
                            start: bounds[0],
                            duration: bounds[1].saturating_sub(bounds[0]),
                        }),
                );
        }

        let period = now.saturating_sub(std::mem::replace(last_end, now));
        share(take(worked) + record.paused(), period, self.cores).max(share(
            take(lost),
            period,
            mutators,
        ))
    }

    /// Runs `inspect` while no cycle can start or end, and no weak pointer is due to be cleared.
    pub fn hold_cycle<R>(&self, inspect: impl FnOnce() -> R) -> R {
        let _errand = self.errand();
        // Otherwise one inspection after another would keep the collector from ever catching up.
        if self.space.usage.heap.balance() > self.targets.plan().goal && !self.is_inside_scope() {
            self.collect_for_room();
        }
        // Every wait of the driver's is bounded, so this is safe inside a scope too.
        let _driver = self.driver.lock();
        if let Some(sweep) = self.rounds.load().sweep() {
            while !self.weaks.is_cleared(sweep.epoch) {
                self.sweep_some(sweep);
            }
        }
        inspect()
    }

    pub fn stats(&self) -> Stats {
        let _errand = self.errand();
        let usage = &self.space.usage;
        let (resident, mapped) = self
            .space
            .with_pages(|pages| (pages.resident(), pages.mapped));
        let (gogc, memory_limit) = {
            let pacer = self.pacer.lock();
            (pacer.gogc, pacer.memory_limit)
        };
        Stats {
            heap_bytes: usage.heap.balance(),
            goal_bytes: self.targets.plan().goal,
            allocated_bytes: usage.allocated_bytes.balance(),
            allocated_objects: usage.allocated_objects.balance(),
            freed_bytes: usage.freed_bytes.get(),
            freed_objects: usage.freed_objects.get(),
            rewound_bytes: usage.rewound_bytes.get(),
            resident_bytes: resident as u64,
            mapped_bytes: mapped as u64,
            gogc,
            memory_limit,
            ..self.ledger.lock().totals.clone()
        }
    }
}
