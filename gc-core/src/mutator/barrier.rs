//! The barrier (rules 1, 3 and 8), and the notes of publication that rewinding goes by (rule 13).

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;

use super::Local;
use crate::alloc::Allocator;
use crate::marking::{Marker, Marking};
use crate::memory::{Epoch, Span};
use crate::protocol::{Phase, Round, State};
use crate::roots::{Origin, RawPointer, RootSlot};
use crate::sync::sized;
use crate::trace::{Address, Pointers, Tracer, TypeInfo};

/// Deferred pointers are shaded, and grey objects handed over, in packets of this many.
const PACKET: usize = sized(256, 2);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Duty {
    #[default]
    None,
    /// Between cycles, if the next may be minor.
    Remember,
    /// During one. The barrier is then *on*.
    Shade,
}

#[repr(C)]
pub(super) struct Barrier {
    /// The pointers of black newborns, to shade before the scope next publishes anything.
    deferred: UnsafeCell<Tracer>,
    marker: UnsafeCell<Marker>,
    /// The allocator's count of publications when the last cycle ended.
    publications_seen: Cell<u64>,
    duty: Cell<Duty>,
    /// Whether new objects are born marked.
    is_black: Cell<bool>,
    /// Whether anything has been published since the last refill.
    has_published: Cell<bool>,
    /// The scope is shared with other threads, so everything in it counts as published.
    is_shared: Cell<bool>,
}

impl Barrier {
    pub fn new() -> Self {
        let (publications_seen, duty, is_black, has_published, is_shared) = Default::default();
        let (deferred, marker) = (Tracer::new().into(), Marker::default().into());
        Self {
            deferred,
            marker,
            publications_seen,
            duty,
            is_black,
            has_published,
            is_shared,
        }
    }

    pub fn follow(&self, view: State) {
        self.duty.set(match view.phase() {
            Phase::Off if view.has(State::MINOR) => Duty::Remember,
            Phase::Off => Duty::None,
            _ => Duty::Shade,
        });
    }

    pub fn set_black(&self, is_black: bool) {
        self.is_black.set(is_black);
    }

    /// Whether anything has been published since the last refill.
    pub fn is_publishing(&self) -> bool {
        self.has_published.get()
    }

    /// As `is_publishing`, for a refill.
    pub fn take_published(&self) -> bool {
        self.has_published.replace(self.is_shared.get())
    }

    /// Whether anything has been published since the last cycle.
    pub fn has_published(&self, allocator: &Allocator) -> bool {
        self.is_publishing() || allocator.publications() != self.publications_seen.get()
    }

    pub fn forget_publications(&self, allocator: &Allocator) {
        self.publications_seen.set(allocator.publications());
    }
}

impl Local {
    /// Lends the marker. Being `Send`, the closure cannot reach this `Local` to ask again, and the
    /// only user's code that it runs is `Trace`, which uses no heap.
    #[inline(always)]
    pub(super) fn with_marker<R>(&self, access: impl FnOnce(&mut Marker) -> R + Send) -> R {
        // SAFETY: it belongs to this thread, and loans do not nest.
        access(unsafe { &mut *self.barrier.marker.get() })
    }

    #[inline(always)]
    fn with_deferred<R>(&self, access: impl FnOnce(&mut Tracer) -> R + Send) -> R {
        // SAFETY: as in `with_marker`.
        access(unsafe { &mut *self.barrier.deferred.get() })
    }

    /// Lends an empty tracer, on the same terms.
    #[inline]
    pub fn with_scratch<R>(&self, access: impl FnOnce(&mut Tracer) -> R + Send) -> R {
        self.with_marker(|marker| access(marker.scratch()))
    }

    /// The right to mark, if this scope has seen Mark.
    pub(super) fn marking(&self) -> Option<Marking<'_>> {
        // SAFETY: rule 4. The scope is open, and this is its view.
        (self.edges.is_open()).then(|| unsafe { self.heap().marking(self.view()) })?
    }

    #[inline(always)]
    pub fn is_black(&self) -> bool {
        self.barrier.is_black.get()
    }

    #[inline(always)]
    pub(super) fn has_barrier(&self) -> bool {
        self.barrier.duty.get() == Duty::Shade
    }

    #[inline(always)]
    pub fn remembers(&self) -> bool {
        self.barrier.duty.get() == Duty::Remember
    }

    #[inline(always)]
    pub(super) fn epoch(&self) -> Epoch {
        self.view().epoch()
    }

    /// Notes that a value is about to be stored in a cell, and says whether the barrier may have
    /// more to do. This much is inline in every store.
    ///
    /// # Safety
    ///
    /// The cell is live and has a size, and `count` gives live pointers.
    #[inline(always)]
    pub unsafe fn begin_storing(&self, cell: Address, count: impl FnOnce() -> Pointers) -> bool {
        self.barrier.has_published.set(true);
        if self.barrier.duty.get() == Duty::None {
            return false;
        }
        // SAFETY: the caller's promise.
        unsafe {
            match count() {
                Pointers::None => false,
                _ if self.remembers() && self.is_in_young_object(cell) => false,
                Pointers::One(target) => {
                    !Span::is_marked_at(target, self.epoch()) || self.has_deferred()
                }
                Pointers::Unknown => true,
            }
        }
    }

    /// # Safety
    ///
    /// `place` is live, and has a size.
    #[inline(always)]
    unsafe fn is_in_young_object(&self, place: Address) -> bool {
        // SAFETY: the caller's promise.
        unsafe { Span::find(place) }
            .is_some_and(|span| !span.is_marked(span.index_of(place), self.epoch()))
    }

    #[inline(always)]
    fn has_deferred(&self) -> bool {
        self.with_deferred(|deferred| !deferred.edges.is_empty())
    }

    /// Rule 13: notes that a pointer is about to be published. Says whether it must be shaded first.
    #[inline(always)]
    pub fn begin_publishing(&self) -> bool {
        self.barrier.has_published.set(true);
        self.has_barrier()
    }

    /// Rule 3, for a new black object. Until the scope publishes something no one else can see it,
    /// so its pointers wait to be shaded in bulk.
    ///
    /// # Safety
    ///
    /// The barrier is on, and `trace` reports pointers into live objects of this heap.
    #[inline(always)]
    pub unsafe fn defer_newborn(&self, trace: impl FnOnce(&mut Tracer) + Send) {
        self.dues.owe_exit();
        self.with_deferred(trace);
        if self.with_deferred(|deferred| deferred.edges.len() >= PACKET)
            || self.barrier.is_shared.get()
        {
            self.shade_deferred();
        }
    }

    /// As `defer_newborn`, for one that may be long, or own an `Arc` that has been scanned already.
    ///
    /// # Safety
    ///
    /// `object` is new and black, and `info` is its type.
    #[inline(never)]
    pub unsafe fn defer_in_pieces(&self, object: Address, info: &'static TypeInfo) {
        // SAFETY: the caller's promise. It is not swept in this cycle, and its rests end below.
        unsafe {
            self.defer_newborn(|deferred| {
                deferred.rests.clear();
                deferred.recently_shared = Default::default();
                (info.scan_in_pieces)(object, deferred);
            });
        }
        // They are scanned now, since as grey work they would spoil every round.
        while let Some(rest) = self.with_deferred(|deferred| deferred.rests.pop()) {
            let marking = self.marking().expect("objects are black only from Mark on");
            // Other owners of an `Arc` count on this scan, so a panic must stop the sweep.
            marking.contain_panic(|| {
                // SAFETY: as in `with_marker`.
                let deferred = unsafe { &mut *self.barrier.deferred.get() };
                let rest = marking.resume(rest, deferred);
                deferred.rests.extend(rest);
            });
            self.shade_deferred();
        }
    }

    /// Rule 1, for every pointer of a value that is about to be published.
    ///
    /// # Safety
    ///
    /// As for `defer_newborn`.
    #[inline(always)]
    pub unsafe fn shade_all(&self, trace: impl FnOnce(&mut Tracer) + Send) {
        // Owed first, so that the scope's end drops what a `Trace` reported before it panicked.
        self.dues.owe_exit();
        self.with_deferred(trace);
        self.shade_deferred();
    }

    #[inline(always)]
    pub(super) fn shade_deferred(&self) {
        if self.has_deferred() {
            self.shade_some_deferred();
        }
    }

    #[inline(never)]
    fn shade_some_deferred(&self) {
        let epoch = self.epoch();
        // SAFETY: as in `with_marker`.
        let edges = unsafe { &mut (*self.barrier.deferred.get()).edges };
        // SAFETY: rule 10. The scope that holds them is open, and the last sweep is over.
        let is_white = |&edge: &Address| unsafe { !Span::is_marked_at(edge, epoch) };
        if let Some(first) = edges.iter().position(is_white) {
            // SAFETY: as above.
            unsafe { self.shade_each(&edges[first..]) };
        }
        edges.clear();
    }

    #[inline(never)]
    unsafe fn shade_each(&self, edges: &[Address]) {
        let epoch = self.epoch();
        // SAFETY: as in the one caller.
        let shade = |marker: &mut Marker, edge| _ = unsafe { marker.shade(edge, epoch) };
        self.with_marker(|marker| edges.iter().for_each(|&edge| shade(marker, edge)));
        self.after_shading();
    }

    #[inline]
    pub(super) fn after_shading(&self) {
        self.dues.owe_exit();
        if self.with_marker(|marker| marker.shaded_count() >= PACKET) {
            self.hand_over();
        }
    }

    /// Rule 1, for one pointer that is about to be published.
    ///
    /// # Safety
    ///
    /// `target` is in a live object.
    #[inline(always)]
    pub unsafe fn publish(&self, target: Address) {
        if self.begin_publishing() {
            // SAFETY: the caller's promise.
            unsafe { self.shade(target) };
        }
    }

    /// # Safety
    ///
    /// The barrier is on, and `target` is in a live object.
    #[cold]
    unsafe fn shade(&self, target: Address) {
        // SAFETY: the caller's promise.
        let is_marked = unsafe { Span::is_marked_at(target, self.epoch()) };
        if is_marked && !self.has_deferred() {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe { self.shade_all(|deferred| deferred.visit(target)) };
    }

    /// Rule 8.
    ///
    /// # Safety
    ///
    /// `target` is in a live object.
    #[inline]
    pub unsafe fn root(
        &self,
        target: Address,
        pointer: RawPointer,
        origin: Origin,
    ) -> NonNull<RootSlot> {
        // SAFETY: the caller's promise. The cursor is this scope's, and is lent nowhere else.
        unsafe {
            self.publish(target);
            (*self.record.root_cursor()).insert(&self.heap().roots, target, pointer, origin)
        }
    }

    /// Lets other threads reach this scope's objects, and returns its date.
    pub fn share(&self) -> Round {
        self.shade_deferred();
        self.barrier.is_shared.set(true);
        self.barrier.has_published.set(true);
        self.dues.owe_exit();
        self.edges.date(self.view())
    }

    /// Rule 4.
    pub(super) fn hand_over(&self) {
        let heap = self.heap();
        self.with_marker(|marker| marker.hand_over(&heap.grey, &heap.rounds));
    }

    /// Called as the scope ends.
    #[inline]
    pub(super) fn end_barrier(&self) {
        // What it never published is garbage, whatever that points to.
        self.with_deferred(|deferred| {
            deferred.edges.clear();
            deferred.edges.shrink_to(16 * PACKET);
            deferred.ephemerons.clear();
        });
        self.hand_over();
        self.barrier.is_shared.set(false);
    }
}
