//! Who hears of the heap: the trace line, the `tracing` and `metrics` features, and the observer.
//!
//! A cycle can be held up for as long as the process lives, so the trace and the metrics also get
//! reports between the ends of cycles.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use crate::process::fork::Pass;
use crate::stats::{CycleRecord, Stats, export, peak_line};
use crate::sync::{Clock, Flag, Gauge, Moment, PlainMutex};

const HAS_FEATURES: bool = cfg!(any(feature = "tracing", feature = "metrics"));
const HAS_METRICS: bool = cfg!(feature = "metrics");
/// With no thread to export them, this many of the latest records wait for the features.
const KEPT: usize = 64;
/// The least time between interim reports.
const INTERIM_PERIOD: Duration = Duration::from_millis(100);

pub(crate) type Observer = Box<dyn Fn(&CycleRecord) + Send + Sync>;

pub(crate) enum Report {
    Cycle(Box<CycleRecord>),
    /// The figures as they stand. A peak within the goal can wait for its cycle's line.
    Interim,
    /// The same, when no cycle may follow.
    Final,
}

pub(crate) struct Reports {
    observer: Option<Observer>,
    gctrace: bool,
    has_thread: bool,
    kept: PlainMutex<VecDeque<Report>>,
    /// The highest peak in the trace so far, in its whole MiB.
    traced_peak: Gauge,
    interim: Interim,
    #[cfg(feature = "metrics")]
    share: crate::stats::metrics::Share,
}

/// When to offer an interim report. A race costs only one more.
#[derive(Default)]
struct Interim {
    offered: Moment,
    /// Whether a report has been offered since the collector was last at rest.
    is_owed: Flag,
    is_waiting: Flag,
}

impl Reports {
    #[cfg_attr(not(feature = "metrics"), expect(unused_variables))]
    pub fn new(heap: u64, observer: Option<Observer>, gctrace: bool, has_thread: bool) -> Self {
        Self {
            observer,
            gctrace,
            has_thread,
            kept: PlainMutex::default(),
            traced_peak: Gauge::default(),
            interim: Interim::default(),
            #[cfg(feature = "metrics")]
            share: crate::stats::metrics::Share(heap),
        }
    }

    /// Gives the record back if it should be a job.
    pub fn offer(&self, record: CycleRecord) -> Option<Report> {
        self.interim.is_owed.set(true);
        let report = || Report::Cycle(Box::new(record));
        if self.observer.is_some() || self.gctrace || HAS_FEATURES && self.has_thread {
            return Some(report());
        }
        if HAS_FEATURES {
            // The program may not know of the features, and so never take a step for them.
            let mut kept = self.kept.lock();
            if kept.len() == KEPT {
                kept.pop_front();
            }
            kept.push_back(report());
        }
        None
    }

    /// Whether anyone hears of more than cycles.
    pub fn wants_figures(&self) -> bool {
        self.gctrace || HAS_METRICS
    }

    /// An interim report, if one is due. So is one as the collector comes to rest, since the last
    /// report might otherwise show a hold-up for as long as the heap is idle.
    pub fn interim(&self, clock: &Clock, is_collecting: bool) -> Option<Report> {
        let last = &self.interim;
        if !self.wants_figures() || last.is_waiting.get() {
            return None;
        }
        let has_stopped = last.is_owed.get() && !is_collecting;
        (has_stopped || clock.since(last.offered.get()) >= INTERIM_PERIOD).then(|| {
            last.offered.set(clock.now());
            last.is_owed.set(is_collecting);
            last.is_waiting.set(true);
            Report::Interim
        })
    }

    pub fn take_kept(&self) -> VecDeque<Report> {
        let take = |_errand| std::mem::take(&mut *self.kept.lock());
        HAS_FEATURES
            .then(Pass::for_errand)
            .map(take)
            .unwrap_or_default()
    }

    pub fn deliver(&self, report: &Report, clock: &Clock, stats: impl Fn() -> Stats) {
        match report {
            Report::Cycle(record) => self.trace(record.heap_peak, record),
            Report::Interim => {
                self.interim.is_waiting.set(false);
                self.trace_peak(clock, &stats, |stats| stats.goal_bytes);
            }
            Report::Final => self.trace_peak(clock, &stats, |_| 0),
        }
        #[cfg(feature = "metrics")]
        self.share.update(&stats());
        if let Report::Cycle(record) = report {
            export(record);
            if let Some(observer) = &self.observer {
                observer(record);
            }
        }
    }

    /// Traces the heap's peak if it is news, and above the `floor`.
    fn trace_peak(&self, clock: &Clock, stats: impl Fn() -> Stats, floor: fn(&Stats) -> u64) {
        if let Some(stats) = self.gctrace.then(stats)
            && let peak = stats.peak_heap_bytes
            && peak > floor(&stats)
            && peak >> 20 > self.traced_peak.get()
        {
            self.trace(peak, peak_line(clock.now(), peak));
        }
    }

    fn trace(&self, peak: u64, line: impl Display) {
        if self.gctrace {
            self.traced_peak.raise(peak >> 20);
            // One write, so that other threads' output cannot split the line.
            let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
        }
    }
}
