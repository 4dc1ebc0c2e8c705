//! Choosing a heap's settings.

use std::fmt;
use std::time::Duration;

use super::Heap;
use crate::config::Settings;
use crate::runtime::Owner;
use crate::services::Observer;
use crate::{Collector, ConfigError, CycleRecord, Gogc};

/// Settings for a new heap. Later calls override earlier ones, [`env`](Self::env) included.
///
/// ```
/// use gc_core::{Gogc, Heap};
///
/// let heap = Heap::builder().gogc(Gogc::Percent(200)).min_heap(64 << 20).env()?.build();
/// # Ok::<(), gc_core::ConfigError>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct HeapBuilder {
    settings: Settings,
    observer: Option<Observer>,
    tracks_roots: bool,
    #[cfg(feature = "profile")]
    sample_period: u64,
}

impl HeapBuilder {
    /// Applies `GOGC`, `GOMEMLIMIT` and `GODEBUG`, where they are set.
    ///
    /// # Errors
    ///
    /// If a variable has a value that it does not accept.
    pub fn env(mut self) -> Result<Self, ConfigError> {
        self.settings.read_env()?;
        Ok(self)
    }

    /// How far the heap may grow past its live data before a cycle ends. The default is 100%.
    pub fn gogc(mut self, gogc: Gogc) -> Self {
        self.settings.gogc = gogc;
        self
    }

    /// A soft limit on the heap's memory, in bytes, as `GOMEMLIMIT` sets.
    ///
    /// It is exceeded if it leaves less room than `GOGC=10` would, and keeping to it would take half
    /// of the processor time. With none, and `GOGC` on, the heap follows its cgroup's
    /// memory limit, unless [`env`](Self::env) finds `GOMEMLIMIT=off`.
    pub fn memory_limit(mut self, bytes: impl Into<Option<u64>>) -> Self {
        self.settings.memory_limit = bytes.into();
        self
    }

    /// A limit on the heap's memory, in bytes, past which allocation fails.
    ///
    /// It counts the pages that hold objects and what the objects own in std's types, but not roots
    /// or a [`Charge`](crate::Charge). A [`GcMutex`](crate::GcMutex)'s contents can grow past it,
    /// and later allocations then fail.
    pub fn hard_limit(mut self, bytes: impl Into<Option<u64>>) -> Self {
        self.settings.hard_limit = bytes.into();
        self
    }

    /// The least goal, in bytes, at `GOGC=100`. It scales with `GOGC`. The default is 4 MiB.
    pub fn min_heap(mut self, bytes: u64) -> Self {
        self.settings.min_heap = bytes;
        self
    }

    /// Whether marking is concurrent, as it is by default.
    pub fn collector(mut self, collector: Collector) -> Self {
        self.settings.collector = collector;
        self
    }

    /// A fixed number of background markers, at most 1,024, in place of following the cores.
    /// Heaps take turns with one pool of threads, as large as the cores or the largest such number.
    ///
    /// With 0 the heap starts no thread, but for a moment to log a warning. Allocation then does the
    /// collecting. Destructors, cleanups and the observer run in [`Heap::step`] and [`Heap::collect`],
    /// and at `enter` or a safepoint once destructors are far behind or a hard limit is near. So do
    /// not enter the heap while holding a lock that one of them takes. On WebAssembly it is always 0.
    pub fn workers(mut self, count: usize) -> Self {
        self.settings.workers = Some(count.min(1024));
        self
    }

    /// Whether the garbage of scopes that published nothing is freed with no cycle. On by default.
    pub fn rewind(mut self, on: bool) -> Self {
        self.settings.rewind = on;
        self
    }

    /// Whether the heap may run minor cycles, which judge only young objects, where they pay. On by
    /// default. The stop-the-world mode runs none.
    pub fn minor_cycles(mut self, on: bool) -> Self {
        self.settings.minor_cycles = on;
        self
    }

    /// Whether a growing heap is backed by transparent huge pages, on Linux. On by default.
    pub fn huge_pages(mut self, on: bool) -> Self {
        self.settings.huge_pages = on;
        self
    }

    /// Whether each cycle prints Go's trace line to standard error, as `GODEBUG=gctrace=1` sets.
    pub fn gctrace(mut self, on: bool) -> Self {
        self.settings.gctrace = on;
        self
    }

    /// Whether each [`CycleRecord`] lists what every thread did for the collector.
    pub fn record_activity(mut self, on: bool) -> Self {
        self.settings.record_activity = on;
        self
    }

    /// How long the heap goes without a whole cycle, unless `GOGC` is off. The default is two minutes.
    pub fn idle_period(mut self, period: Duration) -> Self {
        self.settings.periods.idle = period;
        self
    }

    /// How long a scope may hold up a cycle before it is named in the log. The default is a second.
    ///
    /// Each thread's `enter` call is named once: through the `log` crate, or with no logger on
    /// standard error.
    pub fn stall_warning(mut self, after: Duration) -> Self {
        self.settings.periods.stall_warning = after;
        self
    }

    /// Calls `observer` after each cycle, in order, on the thread that runs destructors.
    pub fn on_cycle(mut self, observer: impl Fn(&CycleRecord) + Send + Sync + 'static) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Whether [`Heap::why_alive`] says where each root and stash was made. Making one then takes a
    /// lock. It is off by default, and then costs nothing.
    pub fn track_roots(mut self, on: bool) -> Self {
        self.tracks_roots = on;
        self
    }

    /// Samples an allocation about once in this many bytes, for [`Heap::write_profile`]. It needs the
    /// `profile` feature.
    ///
    /// This is Go's `MemProfileRate`, for which 512 KiB is usual. 1 records every allocation, and 0,
    /// the default, none.
    #[cfg(feature = "profile")]
    pub fn profile_allocations(mut self, bytes: u64) -> Self {
        self.sample_period = bytes;
        self
    }

    /// Makes the heap. It maps no memory and starts no thread until it is first allocated from.
    pub fn build(self) -> Heap {
        let heap = Heap(Owner::new(self.settings, self.observer));
        if self.tracks_roots {
            heap.core().roots.track_origins();
        }
        #[cfg(feature = "profile")]
        if let Some(period) = std::num::NonZero::new(self.sample_period) {
            (heap.core().space.profiler).get_or_init(|| crate::alloc::Profiler::new(period));
        }
        heap
    }
}

impl fmt::Debug for HeapBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HeapBuilder")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
