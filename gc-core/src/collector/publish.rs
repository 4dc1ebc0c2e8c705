//! The ways in which a pointer leaves a scope: cells, roots, mutexes and weak pointers.
//!
//! Each runs its barrier, and notes the publication for rule 13.

use std::ptr::NonNull;

use super::Local;
use crate::memory::Span;
use crate::protocol::{MutexHead, Phase, State};
use crate::roots::{Cleanup, RawPointer, RootSlot, Watch};
use crate::sync::sized;
use crate::trace::{Address, Tracer};

/// Noted pointers are shaded, and grey objects handed over, in packets of this many.
const PACKET: usize = sized(256, 2);

impl Local {
    /// Rule 3, for a new black object. Until the scope publishes something no one else can see it,
    /// so its pointers wait to be shaded in bulk.
    ///
    /// # Safety
    ///
    /// The barrier is on, and `trace` reports pointers into live objects of this heap.
    #[inline(always)]
    pub(crate) unsafe fn note_newborn(&self, trace: impl FnOnce(&mut Tracer)) {
        self.flag_exit();
        self.with_noted(trace);
        if self.with_noted(|noted| noted.edges.len() >= PACKET) || self.shared_out.get() {
            self.shade_noted();
        }
    }

    /// Rule 1, for every pointer of a value that is about to be published.
    ///
    /// # Safety
    ///
    /// As for `note_newborn`.
    #[inline(always)]
    pub(crate) unsafe fn shade_all(&self, trace: impl FnOnce(&mut Tracer)) {
        // Flagged first, so that the scope's end forgets what a `Trace` noted before it panicked.
        self.flag_exit();
        self.with_noted(trace);
        self.shade_noted();
    }

    #[inline(always)]
    pub(super) fn shade_noted(&self) {
        if self.with_noted(|noted| !noted.edges.is_empty()) {
            self.shade_some_noted();
        }
    }

    #[inline(never)]
    fn shade_some_noted(&self) {
        let epoch = self.view().epoch();
        let any_white = self.with_noted(|noted| {
            // SAFETY: the scope that noted them is open, and a cycle starts only once the last sweep
            // is over.
            let is_white = |&edge: &Address| unsafe { !Span::is_marked_at(edge, epoch) };
            let first = noted.edges.iter().position(is_white);
            if let Some(first) = first {
                self.shade_each(&noted.edges[first..]);
            }
            noted.edges.clear();
            first.is_some()
        });
        if any_white {
            self.shaded();
        }
    }

    #[inline(never)]
    fn shade_each(&self, edges: &[Address]) {
        let epoch = self.view().epoch();
        self.with_marker(|marker| {
            for &edge in edges {
                // SAFETY: as in `shade_noted`.
                unsafe { marker.shade(edge, epoch) };
            }
        });
    }

    /// As the scope ends. What it never published is garbage, whatever that points to.
    pub(super) fn forget_noted(&self) {
        self.with_noted(|noted| {
            noted.edges.clear();
            noted.edges.shrink_to(16 * PACKET);
            noted.ephemerons.clear();
        });
    }

    /// Rule 1, for one pointer that is about to be published.
    ///
    /// # Safety
    ///
    /// `target` is in a live object.
    #[inline(always)]
    pub(crate) unsafe fn publish(&self, target: Address) {
        self.published.set(true);
        if self.barrier.get() {
            // SAFETY: the caller's promise.
            unsafe { self.shade(target) };
        }
    }

    #[cold]
    unsafe fn shade(&self, target: Address) {
        // SAFETY: the caller's promise.
        let is_marked = unsafe { Span::is_marked_at(target, self.view().epoch()) };
        if is_marked && self.with_noted(|noted| noted.edges.is_empty()) {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe { self.shade_all(|noted| noted.visit(target)) };
    }

    #[inline]
    fn shaded(&self) {
        self.flag_exit();
        if self.with_marker(|marker| marker.grey.len() >= PACKET) {
            self.hand_over();
        }
    }

    /// Rule 8.
    ///
    /// # Safety
    ///
    /// `target` is in a live object.
    #[inline]
    pub(crate) unsafe fn root(&self, target: Address, pointer: RawPointer) -> NonNull<RootSlot> {
        // SAFETY: the caller's promise. The cursor belongs to this thread, and is lent nowhere else.
        unsafe {
            self.publish(target);
            (*self.root_cursor.get()).insert(&self.heap().roots, target, pointer)
        }
    }

    /// Rule 9. Says whether it got the lock, which it waits for if `wait`.
    ///
    /// # Safety
    ///
    /// `object` is a live mutex.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn lock(&self, object: Address, wait: bool) -> bool {
        // SAFETY: the caller's promise.
        let head = unsafe { MutexHead::at(object) };
        if !head.lock.try_lock() {
            if !wait {
                return false;
            }
            self.wait_for_lock(head);
        }
        head.set_holder(self.locker());
        // From here the scope's end releases it, even if a `Trace` panics below.
        self.with_held(|held| held.push(object));
        self.flag_exit();
        if self.barrier.get() && head.stamp().is_some_and(|stamp| stamp < self.date()) {
            // SAFETY: we hold the lock.
            unsafe { self.retrace(object) };
        }
        true
    }

    #[cold]
    #[track_caller]
    fn wait_for_lock(&self, head: &MutexHead) {
        assert!(
            !head.is_held_by(self.locker()),
            "this thread has locked this GcMutex already"
        );
        self.heap().follow_fork();
        head.lock.lock();
    }

    #[cold]
    unsafe fn retrace(&self, object: Address) {
        // SAFETY: the caller holds the lock, with the barrier on.
        self.with_marker(|marker| unsafe {
            MutexHead::retrace(object, marker, self.view().epoch(), &self.heap().rounds)
        });
        self.shaded();
    }

    /// # Safety
    ///
    /// This scope locked the mutex at `object`, and nothing borrows its contents.
    #[inline(always)]
    pub(crate) unsafe fn unlock(&self, object: Address, written: bool) {
        self.with_held(|held| held.remove(object));
        if written {
            self.published.set(true);
            if self.barrier.get() {
                self.shade_noted();
                // SAFETY: the caller's promise.
                unsafe { self.heap().stamps.stamp(object, self.date()) };
            }
        }
        // SAFETY: the caller's promise.
        unsafe {
            let head = MutexHead::at(object);
            head.set_holder(0);
            head.lock.unlock();
        }
    }

    pub(super) fn release_forgotten_guards(&self) {
        while let Some(object) = self.with_held(|held| held.last().copied()) {
            // SAFETY: the scope is ending, and a guard's borrows end with its `Mutator`.
            unsafe { self.unlock(object, true) };
        }
    }

    /// Rule 7: lists a new weak pointer's watch, whose target the barrier has seen.
    ///
    /// # Safety
    ///
    /// `watch` starts a live object.
    pub(crate) unsafe fn watch(&self, watch: Address) {
        // SAFETY: the caller's promise.
        let owes_sweep = unsafe {
            self.publish(watch);
            self.heap().weaks.add_watch(watch, self.view().finished())
        };
        if owes_sweep {
            self.sweep(1);
        }
    }

    /// # Safety
    ///
    /// `target` is in a live object.
    pub(crate) unsafe fn add_cleanup(&self, target: Address, cleanup: Cleanup) {
        // SAFETY: the caller's promise.
        let owes_sweep = unsafe {
            self.publish(target);
            self.heap()
                .weaks
                .add_cleanup(target, cleanup, self.view().finished())
        };
        if owes_sweep {
            self.sweep(1);
        }
    }

    /// Rule 7: whether this scope may use the watch's target.
    #[inline]
    pub(crate) fn revive(&self, watch: &Watch) -> bool {
        watch.survives(self.view().epoch())
            || watch.target().is_some() && self.revive_unvouched(watch)
    }

    #[cold]
    fn revive_unvouched(&self, watch: &Watch) -> bool {
        let (heap, view) = (self.heap(), self.view());
        let epoch = view.epoch();
        heap.weaks.hold(|| {
            let Some(target) = watch.target() else {
                return false;
            };
            // SAFETY: the watch is not cleared, and cannot be while we hold the table.
            let is_marked = || unsafe { Span::is_marked_at(target, epoch) };
            if watch.survives(epoch) {
                return true;
            }
            if !is_marked() {
                let running = if view.phase() == Phase::Off {
                    Err(view)
                } else {
                    heap.rounds.flag_if_running(State::SPOILED)
                };
                match running {
                    Ok(_) => {
                        heap.cycles.weak_spoiled.set(1);
                        // SAFETY: the cycle cannot end now without waiting for this scope.
                        unsafe { self.shade(target) };
                    }
                    // Having seen the end, we see every mark.
                    Err(ended) if ended.has(State::INCOMPLETE) || is_marked() => {}
                    Err(_) => return false,
                }
            }
            watch.vouch(epoch);
            true
        })
    }
}
