//! A span: pages cut into equal slots for one type.
//!
//! Its geometry and marks are shared with every marker. The rest belongs to whoever holds its one
//! [`SpanRef`]: a cursor, a list, a sweeper or the destructor queue.

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::ops::{Deref, Range};
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU32;

use super::bits::{count_gaps, flip_bits, take_lowest_run};
use super::holes::Holes;
use super::kind::{Kind, first_slot};
use super::marks::Marks;
use super::shadow::Shadow;
use super::{Epoch, POISONS, address_map};
use crate::sync::Relaxed;
use crate::trace::{Address, GRAIN, PIECE_BYTES, Scan, Tracer, TypeInfo};

/// Exact for any offset and slot size whose product is below 2^40.
const RECIPROCAL_SHIFT: u32 = 40;

#[repr(C, align(64))]
pub(crate) struct Span {
    base: Address,
    reciprocal: u64,
    marks: Marks,
    pub slot_size: usize,
    /// What the marker calls on an object, unless the type has no pointers and can own nothing.
    pub scan: Option<Scan>,
    /// What each slot's object owns outside the heap, in grains, or null if the type cannot own any.
    /// Relaxed, since one thread at a time writes an entry, and the others only pace by it.
    owned: *const AtomicU32,
    pub type_id: TypeId,
    pub info: &'static TypeInfo,
    /// Which list of the heap's the span returns to.
    pub class: usize,
    pub slots: usize,
    occupancy: UnsafeCell<Occupancy>,
    /// A large object's side area, so that an object of whole pages needs no more.
    large_side: Option<Box<UnsafeCell<[u64; 10]>>>,
    pub(super) shadow: Shadow,
}

struct Occupancy {
    used_bits: *mut u64,
    /// Slots that hold an object, or overlap a hole. The others' marks are white (rule 10).
    used: usize,
    holes: Holes,
    /// Where the search for a free slot starts. It wraps round.
    search_from: usize,
    /// How many sweeps the heap had begun when this span was last swept, or made.
    swept: u64,
}

// SAFETY: shared access reaches only immutable fields and atomic marks.
unsafe impl Sync for Span {}

impl Span {
    /// # Safety
    ///
    /// `address` is in an object that is not swept while the result is in use.
    #[inline(always)]
    pub unsafe fn of<'a>(address: Address) -> &'a Self {
        // SAFETY: a span lasts as long as any of its objects.
        unsafe { &*address_map::lookup(address.get()) }
    }

    /// An address's span and slot.
    ///
    /// # Safety
    ///
    /// As for [`Span::of`].
    #[inline(always)]
    pub unsafe fn locate<'a>(address: Address) -> (&'a Self, usize) {
        // SAFETY: the caller's promise.
        let span = unsafe { Self::of(address) };
        (span, span.index_of(address))
    }

    /// As [`Span::of`], or `None` if the address is in no span.
    ///
    /// # Safety
    ///
    /// Any span that `address` is in lasts while the result is in use.
    #[inline(always)]
    pub unsafe fn find<'a>(address: Address) -> Option<&'a Self> {
        // SAFETY: the caller's promise.
        unsafe { address_map::lookup_any(address.get()).as_ref() }
    }

    /// The slot that holds an address of this span.
    #[inline(always)]
    pub fn index_of(&self, address: Address) -> usize {
        (((address - self.base) as u64 * self.reciprocal) >> RECIPROCAL_SHIFT) as usize
    }

    #[inline(always)]
    pub fn object(&self, index: usize) -> Address {
        self.base + index * self.slot_size
    }

    /// The start of the object that holds an address of this span.
    #[inline(always)]
    pub fn start_of(&self, address: Address) -> Address {
        self.object(self.index_of(address))
    }

    #[inline(always)]
    pub fn is_marked(&self, index: usize, epoch: Epoch) -> bool {
        debug_assert!(index < self.slots);
        self.marks.get(index) == epoch
    }

    /// # Safety
    ///
    /// `index` is a slot, and no thread is sweeping this span (rule 10).
    #[inline(always)]
    pub unsafe fn mark(&self, index: usize, epoch: Epoch) {
        debug_assert!(index < self.slots);
        self.marks.set(index, epoch);
    }

    #[inline(always)]
    pub fn prefetch_mark(&self, index: usize) {
        super::prefetch(self.marks.address(index));
    }

    /// Whether the object at an address is marked.
    ///
    /// # Safety
    ///
    /// As for [`Span::of`].
    #[inline]
    pub unsafe fn is_marked_at(address: Address, epoch: Epoch) -> bool {
        // SAFETY: the caller's promise.
        let (span, index) = unsafe { Self::locate(address) };
        span.is_marked(index, epoch)
    }

    /// The bytes that a slot's object owns outside the heap.
    #[inline(always)]
    pub fn owned(&self, index: usize) -> u64 {
        (self.owned_entry(index)).map_or(0, |entry| u64::from(entry.load(Relaxed)) * GRAIN)
    }

    /// Notes what an object owns, up to 64 GiB, and returns by how much that has grown.
    #[inline]
    pub fn set_owned(&self, index: usize, bytes: u64) -> i64 {
        let (old, grains) = (
            self.owned(index),
            u32::try_from(bytes / GRAIN).unwrap_or(u32::MAX),
        );
        (self.owned_entry(index)).inspect(|entry| entry.store(grains, Relaxed));
        self.owned(index).wrapping_sub(old).cast_signed()
    }

    #[inline(always)]
    fn owned_entry(&self, index: usize) -> Option<&AtomicU32> {
        debug_assert!(index < self.slots);
        // SAFETY: there is an entry for each slot, and it lasts as long as the span.
        (!self.owned.is_null()).then(|| unsafe { &*self.owned.add(index) })
    }

    pub fn clear_marks(&self) {
        (0..self.slots).for_each(|index| self.marks.set(index, Epoch::WHITE));
    }
}

/// The right to allocate from a span, sweep it or free it.
pub(crate) struct SpanRef(NonNull<Span>);

// SAFETY: it is unique, and the state that it guards is tied to no thread.
unsafe impl Send for SpanRef {}

impl Deref for SpanRef {
    type Target = Span;

    #[inline]
    fn deref(&self) -> &Span {
        // SAFETY: only `into_pages` frees the span, and it consumes this handle.
        unsafe { self.0.as_ref() }
    }
}

impl SpanRef {
    /// # Safety
    ///
    /// `pages` came from the page heap for this kind, and pass to the span.
    pub unsafe fn new(pages: Range<usize>, kind: Kind, class: usize, swept: u64) -> Self {
        let Kind {
            info, slot_size, ..
        } = kind;
        let large_side = kind.is_large().then(|| Box::new(UnsafeCell::new([0; _])));
        let (slots, reciprocal) = match large_side {
            Some(_) => (1, 0),
            None => (
                kind.slots_in(pages.len()),
                (1u64 << RECIPROCAL_SHIFT).div_ceil(slot_size as u64),
            ),
        };
        let scan: Option<Scan> = match (info.drop, (info.has_pointers)()) {
            (None, false) => None,
            (None, true) if slot_size <= PIECE_BYTES => Some(info.scan),
            (None, true) => Some(info.scan_in_pieces),
            (Some(_), false) => Some(scan_owner::<false>),
            (Some(_), true) => Some(scan_owner::<true>),
        };
        let shadow = Shadow::new(pages.clone(), slots, slot_size);
        let groups = slots.div_ceil(64);
        let side = large_side
            .as_ref()
            .map_or(pages.end - kind.side_bytes(slots), |side| {
                side.get().expose_provenance()
            });
        let used_bits = ptr::with_exposed_provenance_mut::<u64>(side);
        let owned = ptr::with_exposed_provenance_mut::<u8>(side + groups * (8 + 64));
        // SAFETY: the side area is ours, aligned for words, and holds these three in turn.
        let marks = unsafe {
            used_bits.write_bytes(0, groups);
            owned.write_bytes(0, slots * kind.owned_entry_bytes());
            Marks::new(Address::new(side + groups * 8), slots)
        };
        let span = NonNull::from(Box::leak(Box::new(Span {
            base: Address::new(pages.start),
            reciprocal,
            marks,
            slot_size,
            scan,
            owned: info.drop.map_or(ptr::null(), |_| owned.cast()),
            type_id: (info.id)(),
            info,
            class,
            slots,
            occupancy: UnsafeCell::new(Occupancy {
                used_bits,
                used: 0,
                holes: Holes::none(
                    pages.len(),
                    slots,
                    slot_size,
                    side.wrapping_sub(pages.start),
                ),
                search_from: first_slot(class, slot_size, slots),
                swept,
            }),
            large_side,
            shadow,
        })));
        // SAFETY: the caller's promise.
        unsafe { address_map::assign(pages, span.as_ptr()) };
        Self(span)
    }

    /// Passes each run of its pages to `free`.
    ///
    /// # Safety
    ///
    /// Nothing can reach any object in the span.
    pub unsafe fn into_pages(mut self, mut free: impl FnMut(Range<usize>)) {
        let (base, holes) = (self.base.get(), self.state().0.holes);
        // SAFETY: with no pointer into the span, no one looks it up.
        unsafe {
            self.poison_all();
            drop(Box::from_raw(self.0.as_ptr()));
        }
        for run in holes.kept() {
            // SAFETY: the pages are ours.
            free(unsafe { disown(base + run.start..base + run.end) });
        }
    }

    /// Whether `trim` would give up enough to be worth it.
    pub fn is_sparse(&mut self) -> bool {
        let (occupancy, bits) = self.state();
        occupancy.holes.is_sparse(bits, occupancy.used)
    }

    pub fn free_bytes(&mut self) -> usize {
        (self.slots - self.state().0.used) * self.slot_size
    }

    /// Whether its runs of free slots are shorter than this, on average.
    pub fn has_runs_below(&mut self, bytes: usize) -> bool {
        self.slot_size < bytes && self.free_bytes() < count_gaps(self.state().1) * bytes
    }

    /// Passes each run of pages that no object touches to `free`. Their slots stay taken for good.
    pub fn trim(&mut self, mut free: impl FnMut(Range<usize>)) {
        if POISONS {
            // Slots that a cursor gave back would be poisoned later, in another span's pages.
            _ = self.poison_free();
        }
        let base = self.base.get();
        let (occupancy, bits) = self.state();
        for run in occupancy.holes.widen(bits, &mut occupancy.used) {
            // SAFETY: the pages are ours, and nothing points into them.
            free(unsafe { disown(base + run.start..base + run.end) });
        }
    }

    pub fn as_ptr(&self) -> NonNull<Span> {
        self.0
    }

    #[inline]
    fn state(&mut self) -> (&mut Occupancy, &mut [u64]) {
        // SAFETY: this handle is the only way to either.
        unsafe {
            let occupancy = &mut *self.occupancy.get();
            let bits = std::slice::from_raw_parts_mut(occupancy.used_bits, self.slots.div_ceil(64));
            (occupancy, bits)
        }
    }

    /// How many objects it holds.
    pub fn used(&mut self) -> usize {
        let occupancy = self.state().0;
        occupancy.used - occupancy.holes.taken()
    }

    pub fn is_full(&mut self) -> bool {
        self.state().0.used == self.slots
    }

    pub fn used_bytes(&mut self) -> u64 {
        (self.used() * self.slot_size) as u64
    }

    pub fn swept(&mut self) -> &mut u64 {
        &mut self.state().0.swept
    }

    /// Takes up to `most` free slots, and gives them this mark. It passes them to `take` in order,
    /// in runs that may adjoin, and stops soon after that says so. Returns how many it took.
    #[inline]
    pub fn take_slots(
        &mut self,
        most: usize,
        mark: Epoch,
        mut take: impl FnMut(Range<Address>) -> bool,
    ) -> usize {
        // SAFETY: this handle keeps the span, and the rest of it is apart from its occupancy.
        let span = unsafe { self.0.as_ref() };
        let (occupancy, bits) = self.state();
        let most = most.min(span.slots - occupancy.used);
        let (mut at, mut left, mut goes_on) = (occupancy.search_from, most, true);
        while left > 0 && goes_on {
            if at >= span.slots {
                at = 0;
            }
            let (first, word) = (at / 64 * 64, &mut bits[at / 64]);
            let in_span = u64::MAX >> (first + 64).saturating_sub(span.slots);
            let found = !*word & in_span & u64::MAX << (at % 64);
            let mut free = found;
            at = first + 64;
            while free != 0 {
                let run = take_lowest_run(&mut free, left);
                let run = first + run.start..first + run.end;
                if mark != Epoch::WHITE {
                    // SAFETY: the slots were free.
                    unsafe { span.marks.fill(run.clone(), mark) };
                }
                span.unpoison(run.clone());
                goes_on = take(span.object(run.start)..span.object(run.end));
                left -= run.len();
                if left == 0 {
                    at = run.end;
                    break;
                }
            }
            *word |= found ^ free;
        }
        occupancy.used += most - left;
        occupancy.search_from = at;
        most - left
    }

    /// Keeps a free slot from being handed out.
    pub fn retake(&mut self, index: usize) {
        let (occupancy, bits) = self.state();
        occupancy.used += 1;
        flip_bits(bits, index..index + 1);
    }

    /// Frees slots that hold no object.
    pub fn give_back(&mut self, slots: Range<usize>) {
        // SAFETY: nothing points to them.
        unsafe { self.marks.fill(slots.clone(), Epoch::WHITE) };
        let (occupancy, bits) = self.state();
        occupancy.used -= slots.len();
        occupancy.search_from = occupancy.search_from.min(slots.start);
        flip_bits(bits, slots);
    }

    /// Frees the slots that `epoch` left unmarked, and passes each group of them to `dead` as its
    /// first slot and a bit mask. Returns how many there were.
    ///
    /// # Safety
    ///
    /// Rule 10: `epoch` has finished, and ended after the span was last allocated from in white.
    #[inline]
    pub unsafe fn sweep(&mut self, epoch: Epoch, mut dead: impl FnMut(usize, u64)) -> usize {
        let (span, origin) = (self.0, first_slot(self.class, self.slot_size, self.slots));
        let (occupancy, bits) = self.state();
        let mut freed = 0;
        occupancy.holes.flip(bits);
        for (first, used) in (0..)
            .step_by(64)
            .zip(&mut *bits)
            .filter(|(_, used)| **used != 0)
        {
            // SAFETY: the next cycle waits for the sweep, so no one marks here.
            let unmarked = unsafe { span.as_ref().marks.whiten_dead(first, *used, epoch) };
            if unmarked != 0 {
                *used ^= unmarked;
                freed += unmarked.count_ones() as usize;
                dead(first, unmarked);
            }
        }
        occupancy.holes.flip(bits);
        occupancy.used -= freed;
        occupancy.search_from = origin;
        freed
    }

    /// Every slot in use, in the form that `sweep` reports.
    pub fn used_groups(&mut self) -> Vec<(usize, u64)> {
        let (occupancy, bits) = self.state();
        let mut bits = bits.to_vec();
        occupancy.holes.flip(&mut bits);
        (0..).step_by(64).zip(bits).collect()
    }
}

/// # Safety
///
/// The caller owns the pages, and nothing points into them.
unsafe fn disown(pages: Range<usize>) -> Range<usize> {
    // SAFETY: the caller's promise.
    unsafe { address_map::assign(pages.clone(), ptr::null_mut()) };
    pages
}

/// Counts what an object owns, so that the marker's loop need not ask of every object.
unsafe fn scan_owner<const HAS_POINTERS: bool>(object: Address, tracer: &mut Tracer) {
    // SAFETY: the marker passes an object that it has marked.
    unsafe {
        let (span, index) = Span::locate(object);
        tracer.external = tracer.external.saturating_add(span.owned(index));
        if HAS_POINTERS {
            (span.info.scan_in_pieces)(object, tracer);
        }
    }
}
