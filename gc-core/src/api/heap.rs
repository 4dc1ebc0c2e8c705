//! The heap's handle.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{self, Arc};
use std::time::Duration;

use super::{AllocError, HeapBuilder, Mutator};
use crate::cycle::{Core, Kind};
use crate::mutator::{Scope, drop_returned, is_inside_scope};
use crate::runtime::{self, Owner};
use crate::trace::leaf;
use crate::{ConfigError, Gogc, Phase, Stats};

/// A garbage-collected heap that any number of threads can share. Clones refer to the same heap.
///
/// Dropping the last handle drops every object that is left, reachable or not.
#[derive(Clone)]
pub struct Heap(pub(super) Arc<Owner>);

impl Heap {
    /// A heap with the default settings. It ignores environment variables.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// A heap set up by `GOGC`, `GOMEMLIMIT` and `GODEBUG`.
    ///
    /// # Errors
    ///
    /// If a variable has a value that it does not accept.
    pub fn from_env() -> Result<Self, ConfigError> {
        Ok(Self::builder().env()?.build())
    }

    /// Starts from the default settings.
    pub fn builder() -> HeapBuilder {
        HeapBuilder::default()
    }

    /// The heap that a root table refers to, unless it has been dropped.
    pub(super) fn behind(owner: &sync::Weak<dyn std::any::Any + Send + Sync>) -> Option<Self> {
        owner.upgrade()?.downcast().ok().map(Self)
    }

    #[inline(always)]
    pub(crate) fn core(&self) -> &Core {
        self.0.core()
    }

    /// Runs `scope` with access to the heap. No pointer can leave it, except as a
    /// [`Root`](crate::Root).
    ///
    /// A cycle waits for open scopes, so this is for brief work. Use [`attach`](Self::attach) for
    /// anything long, recursive or blocking. Scopes nest, and only the outermost is a safepoint.
    #[inline]
    #[track_caller]
    pub fn enter<R>(&self, scope: impl for<'gc> FnOnce(&Mutator<'gc>) -> R) -> R {
        let open = Scope::open(self.core());
        // SAFETY: the closure takes any brand, so this one is used by no other scope.
        scope(unsafe { Mutator::new(open.local()) })
    }

    /// As [`enter`](Self::enter), but if `scope` runs out of memory, collects and runs it once more.
    ///
    /// An open scope keeps whatever it could have seen, so only this can free what was unlinked
    /// just before. Inside another scope it cannot collect, and runs `scope` once.
    ///
    /// # Errors
    ///
    /// The error of the last run of `scope`.
    #[track_caller]
    pub fn try_enter<R>(
        &self,
        mut scope: impl for<'gc> FnMut(&Mutator<'gc>) -> Result<R, AllocError>,
    ) -> Result<R, AllocError> {
        match self.enter(&mut scope) {
            // A failed allocation makes the thread's next scope collect before it opens.
            Err(_) if !is_inside_scope(self.core()) => self.enter(scope),
            result => result,
        }
    }

    /// Runs a whole cycle, and waits for its sweep, destructors and cleanups.
    ///
    /// Another thread's [`ThreadBound`](crate::ThreadBound) values are only sent back to it.
    ///
    /// It waits for scopes that are open on other threads. It stops waiting for a destructor that
    /// has been stuck for ten seconds, since that may want a lock which the caller holds.
    ///
    /// # Panics
    ///
    /// Inside a scope of this heap, which the cycle would wait for.
    #[track_caller]
    pub fn collect(&self) {
        runtime::collect(self.outside_scope("collect"));
        drop_returned();
    }

    /// Asks for a whole cycle, and returns at once. It may be called inside a scope.
    pub fn request_collection(&self) {
        self.core().request_cycle(Kind::Whole, true);
    }

    /// Asks for a minor cycle, as between two frames, and returns at once.
    ///
    /// It is whole if a whole one is due, or if the heap has not been remembering stores. From the
    /// first call on, it remembers them after every cycle.
    pub fn request_minor_collection(&self) {
        self.core().request_cycle(Kind::Any, false);
    }

    /// Does the collector's work on this thread for about `budget`, and says whether any is left.
    ///
    /// It returns early if there is nothing to do, or if an open scope holds the cycle up. It can stop
    /// between destructors, but not within one.
    ///
    /// # Panics
    ///
    /// Inside a scope of this heap.
    #[track_caller]
    pub fn step(&self, budget: Duration) -> bool {
        runtime::step_for(self.outside_scope("step"), budget);
        drop_returned();
        runtime::has_work(self.core())
    }

    /// Takes one step of the collector, following about `pointers` pointers at most, and says
    /// whether it got anywhere. It reads no clock, so tests and loom models drive cycles with it.
    ///
    /// # Panics
    ///
    /// Inside a scope of this heap.
    #[track_caller]
    pub fn step_once(&self, pointers: usize) -> bool {
        runtime::step(self.outside_scope("step_once"), pointers, || true)
    }

    #[track_caller]
    pub(crate) fn outside_scope(&self, method: &str) -> &Core {
        assert!(
            !is_inside_scope(self.core()),
            "`Heap::{method}` was called inside a scope, which the collector would wait for: call it after `enter` returns, or inside `Thread::blocking`"
        );
        self.core()
    }

    /// Waits until the observer and the trace line have seen every cycle that has ended, and the
    /// trace and the metrics have the heap's peak and its present figures.
    ///
    /// # Panics
    ///
    /// Inside a scope of this heap.
    #[track_caller]
    pub fn flush_reports(&self) {
        let core = self.outside_scope("flush_reports");
        core.report_final();
        runtime::flush_jobs(core);
    }

    /// A number that no other heap of this process has, or has had.
    pub fn id(&self) -> u64 {
        self.core().id()
    }

    /// Where the heap is in its cycle.
    pub fn phase(&self) -> Phase {
        self.core().rounds.glance().phase()
    }

    /// The collector's figures. Threads report allocation in strides of up to 64 KiB, so the counts
    /// are exact only after a [`collect`](Self::collect) with no scope open.
    pub fn stats(&self) -> Stats {
        self.core().stats()
    }

    /// Changes `GOGC`, and returns the old value.
    pub fn set_gogc(&self, gogc: Gogc) -> Gogc {
        self.core().tune(|pacer| pacer.set_gogc(gogc))
    }

    /// Changes the soft limit, in bytes, and returns the old value.
    pub fn set_memory_limit(&self, bytes: impl Into<Option<u64>>) -> Option<u64> {
        let bytes = bytes.into();
        self.core().tune(|pacer| pacer.set_memory_limit(bytes))
    }

    /// A handle that does not keep the heap alive, for destructors, cleanups and tasks that enter it.
    pub fn downgrade(&self) -> WeakHeap {
        WeakHeap(Arc::downgrade(&self.0))
    }
}

/// loom cannot see that `Arc` orders each handle's uses before teardown. The first lock that
/// teardown takes stands in for the count.
#[cfg(loom)]
impl Drop for Heap {
    fn drop(&mut self) {
        self.core().threads.for_each(|_| ());
    }
}

impl Default for Heap {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for Heap {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Heap {}

// A panic in a scope ends the scope, and leaves the heap whole.
impl UnwindSafe for Heap {}
impl RefUnwindSafe for Heap {}

impl fmt::Debug for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heap")
            .field("id", &self.id())
            .field("phase", &self.phase())
            .finish_non_exhaustive()
    }
}

/// A [`Heap`] handle that an object can hold without keeping its own heap alive.
#[derive(Clone, Debug, Default)]
pub struct WeakHeap(sync::Weak<Owner>);

impl WeakHeap {
    /// The heap, unless its last handle has been dropped. The result is a handle too, so the heap
    /// cannot go between asking and entering.
    pub fn upgrade(&self) -> Option<Heap> {
        self.0.upgrade().map(Heap)
    }
}

leaf!([] Heap, align = ());
leaf!([] WeakHeap, align = ());
