//! Who hears of each cycle: the trace line, the `tracing` and `metrics` features, and the observer.

use std::collections::VecDeque;
use std::io::Write;

use crate::process::fork::Pass;
use crate::stats::{CycleRecord, Stats, export};
use crate::sync::PlainMutex;

const HAS_FEATURES: bool = cfg!(any(feature = "tracing", feature = "metrics"));
/// With no thread to export them, this many of the latest records wait for the features.
const KEPT: usize = 64;

pub(crate) type Observer = Box<dyn Fn(&CycleRecord) + Send + Sync>;

pub(crate) struct Reports {
    observer: Option<Observer>,
    gctrace: bool,
    has_thread: bool,
    kept: PlainMutex<VecDeque<CycleRecord>>,
    #[cfg(feature = "metrics")]
    _share: crate::stats::metrics::Share,
}

impl Reports {
    #[cfg_attr(not(feature = "metrics"), expect(unused_variables))]
    pub fn new(heap: u64, observer: Option<Observer>, gctrace: bool, has_thread: bool) -> Self {
        Self {
            observer,
            gctrace,
            has_thread,
            kept: PlainMutex::default(),
            #[cfg(feature = "metrics")]
            _share: crate::stats::metrics::Share(heap),
        }
    }

    /// Gives the record back if it should be a job.
    pub fn offer(&self, record: CycleRecord) -> Option<CycleRecord> {
        if self.observer.is_some() || self.gctrace || HAS_FEATURES && self.has_thread {
            return Some(record);
        }
        if HAS_FEATURES {
            // The program may not know of the features, and so never take a step for them.
            let mut kept = self.kept.lock();
            if kept.len() == KEPT {
                kept.pop_front();
            }
            kept.push_back(record);
        }
        None
    }

    pub fn take_kept(&self) -> VecDeque<CycleRecord> {
        let take = |_errand| std::mem::take(&mut *self.kept.lock());
        HAS_FEATURES
            .then(Pass::for_errand)
            .map(take)
            .unwrap_or_default()
    }

    pub fn deliver(&self, record: &CycleRecord, stats: impl FnOnce() -> Stats) {
        if self.gctrace {
            // One write, so that other threads' output cannot split the line.
            let _ = std::io::stderr().write_all(format!("{record}\n").as_bytes());
        }
        export(record, stats);
        if let Some(observer) = &self.observer {
            observer(record);
        }
    }
}
