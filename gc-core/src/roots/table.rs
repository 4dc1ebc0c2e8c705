//! The root table: chunks of counted slots (rule 8).
//!
//! A thread fills free slots of the one chunk that it holds, so making a root takes no lock and no
//! read-modify-write. Dropping one takes a single decrement, on any thread. Roots may outlive the
//! heap: teardown orphans their slots, and a chunk goes with its last orphan.

use std::any::Any;
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Weak;

use super::RawPointer;
use crate::sync::{AcqRel, Acquire, AtomicUsize, Mutex, Relaxed, Release, sized};
use crate::trace::{Address, Tracer};

const SLOTS: usize = sized(128, 2);
const SAMPLED_SLOTS: usize = sized(8, 2);
const SAMPLED_CHUNKS: usize = sized(3, 2);
const ORPHAN: usize = 1 << (usize::BITS - 1);
/// Cloning aborts here, as `Arc`'s does, long before the count could reach the flag.
const TOO_MANY_CLONES: usize = ORPHAN >> 1;

pub(crate) struct RootSlot {
    /// Handles to this slot, and the `ORPHAN` flag. Zero is free.
    count: AtomicUsize,
    /// For the marker, which may read it while the slot is being reused.
    address: AtomicUsize,
    /// For the handles. Written only while the slot is free.
    pointer: UnsafeCell<RawPointer>,
    chunk: NonNull<Chunk>,
}

struct Chunk {
    heap_id: u64,
    heap: Weak<dyn Any + Send + Sync>,
    /// After teardown, the slots still in use, and one for teardown itself.
    orphans: AtomicUsize,
    slots: [RootSlot; SLOTS],
}

impl RootSlot {
    #[inline]
    fn chunk(&self) -> &Chunk {
        // SAFETY: the slot is part of its chunk.
        unsafe { self.chunk.as_ref() }
    }

    #[inline]
    pub fn heap_id(&self) -> u64 {
        self.chunk().heap_id
    }

    pub fn heap(&self) -> &Weak<dyn Any + Send + Sync> {
        &self.chunk().heap
    }

    /// # Safety
    ///
    /// The caller owns a count, and the root was made from a pointer to `T`, lifetimes aside.
    #[inline]
    pub unsafe fn pointer<T: ?Sized>(&self) -> NonNull<T> {
        // SAFETY: the slot is not free, so no one writes it.
        unsafe { (*self.pointer.get()).get() }
    }

    #[inline]
    pub fn address(&self) -> Address {
        // The caller's count orders it after the store.
        Address::new(self.address.load(Relaxed))
    }

    #[inline]
    pub fn retain(&self) {
        // The caller's own count keeps the slot, so nothing needs ordering.
        if self.count.fetch_add(1, Relaxed) & TOO_MANY_CLONES != 0 {
            std::process::abort();
        }
    }

    /// # Safety
    ///
    /// The caller gives up a count that it owns.
    #[inline]
    pub unsafe fn release(slot: NonNull<Self>) {
        // SAFETY: the count keeps the slot until this decrement, and an orphan's keeps the chunk.
        // It releases our reads to the slot's next user, and acquires teardown's count of orphans.
        unsafe {
            if slot.as_ref().count.fetch_sub(1, AcqRel) == ORPHAN | 1 {
                Chunk::forget_orphans(slot.as_ref().chunk, 1);
            }
        }
    }
}

impl Chunk {
    #[cold]
    unsafe fn forget_orphans(chunk: NonNull<Self>, count: usize) {
        // SAFETY: the caller's orphans keep the chunk. As in `Arc`, the last sees all others' uses.
        unsafe {
            if chunk.as_ref().orphans.fetch_sub(count, AcqRel) == count {
                drop(Box::from_raw(chunk.as_ptr()));
            }
        }
    }
}

/// A thread's place in the chunk that it holds.
pub(crate) struct RootCursor {
    chunk: Option<NonNull<Chunk>>,
    next: usize,
    /// Free slots met on this pass over the chunk.
    found: usize,
}

impl RootCursor {
    pub fn new() -> Self {
        Self {
            chunk: None,
            next: SLOTS,
            found: 0,
        }
    }

    /// Roots an object that the barrier has already seen.
    #[inline]
    pub fn insert(
        &mut self,
        table: &RootTable,
        address: Address,
        pointer: RawPointer,
    ) -> NonNull<RootSlot> {
        loop {
            if self.next >= SLOTS {
                table.refill(self);
            }
            // SAFETY: a refill leaves a chunk, and chunks last as long as their table.
            let slot = unsafe {
                self.chunk
                    .unwrap_unchecked()
                    .as_ref()
                    .slots
                    .get_unchecked(self.next)
            };
            self.next += 1;
            // Pairs with `release`: the last handle has finished reading.
            if slot.count.load(Acquire) == 0 {
                self.found += 1;
                // SAFETY: the slot is free, and only this cursor fills its chunk.
                unsafe { *slot.pointer.get() = pointer };
                // Each pairs with a load in `scan`, which then sees a whole, current object.
                slot.address.store(address.get(), Release);
                slot.count.store(1, Release);
                return NonNull::from(slot);
            }
        }
    }
}

pub(crate) struct RootTable {
    heap_id: u64,
    heap: Weak<dyn Any + Send + Sync>,
    chunks: Mutex<Chunks>,
}

/// Drops are not reported, so each refill samples a few chunks, the longest unsampled first. The
/// table grows only while fewer than one in `SAMPLED_CHUNKS` has room.
#[derive(Default)]
struct Chunks {
    all: Vec<NonNull<Chunk>>,
    /// Those that no cursor holds, by how they last looked.
    roomy: Vec<NonNull<Chunk>>,
    crowded: VecDeque<NonNull<Chunk>>,
    /// Where the next sample starts. It moves, so that long-lived roots cannot hide free slots.
    sample_from: usize,
}

impl Chunks {
    fn sample(&mut self) {
        let Some(chunk) = self.crowded.pop_front() else {
            return;
        };
        self.sample_from = (self.sample_from + SAMPLED_SLOTS + 1) % (SLOTS - SAMPLED_SLOTS + 1);
        // SAFETY: chunks last as long as their table.
        let slots = &unsafe { chunk.as_ref() }.slots;
        let run = &slots[self.sample_from..][..SAMPLED_SLOTS];
        // Relaxed, since these counts only choose where to look.
        let is_free = |slot: &&RootSlot| slot.count.load(Relaxed) == 0;
        if 3 * run.iter().filter(is_free).count() >= SAMPLED_SLOTS {
            self.roomy.push(chunk);
        } else {
            self.crowded.push_back(chunk);
        }
    }
}

// SAFETY: the chunks are shared through their atomics alone.
unsafe impl Send for Chunks {}

impl RootTable {
    pub fn new(heap_id: u64, heap: Weak<dyn Any + Send + Sync>) -> Self {
        Self {
            heap_id,
            heap,
            chunks: Mutex::default(),
        }
    }

    #[inline(always)]
    pub fn heap_id(&self) -> u64 {
        self.heap_id
    }

    pub fn heap(&self) -> &Weak<dyn Any + Send + Sync> {
        &self.heap
    }

    #[cold]
    fn refill(&self, cursor: &mut RootCursor) {
        cursor.next = 0;
        let found = std::mem::take(&mut cursor.found);
        if found >= SLOTS.div_ceil(4) {
            return;
        }
        let mut chunks = self.chunks.lock();
        chunks.crowded.extend(cursor.chunk.take());
        (0..SAMPLED_CHUNKS.min(chunks.crowded.len())).for_each(|_| chunks.sample());
        cursor.chunk = chunks.roomy.pop().or_else(|| {
            let chunk = self.new_chunk();
            chunks.all.push(chunk);
            Some(chunk)
        });
    }

    fn new_chunk(&self) -> NonNull<Chunk> {
        let chunk = NonNull::from(Box::leak(Box::<Chunk>::new_uninit())).cast();
        let slots = std::array::from_fn(|_| RootSlot {
            count: AtomicUsize::new(0),
            address: AtomicUsize::new(0),
            pointer: UnsafeCell::new(RawPointer::UNSET),
            chunk,
        });
        let orphans = AtomicUsize::new(SLOTS + 1);
        // SAFETY: the memory was just allocated for a chunk.
        unsafe {
            chunk.write(Chunk {
                heap_id: self.heap_id,
                heap: self.heap.clone(),
                orphans,
                slots,
            })
        };
        chunk
    }

    /// Takes back the chunk of a thread that has exited.
    pub fn take_back(&self, cursor: &mut RootCursor) {
        self.chunks
            .lock()
            .roomy
            .extend(std::mem::replace(cursor, RootCursor::new()).chunk);
    }

    pub fn chunk_count(&self) -> usize {
        self.chunks.lock().all.len()
    }

    pub fn bytes(&self) -> u64 {
        (self.chunk_count() * size_of::<Chunk>()) as u64
    }

    /// Reports the roots in these chunks, and returns how many slots it looked at.
    pub fn scan(&self, chunks: Range<usize>, tracer: &mut Tracer) -> usize {
        let chunks = self.chunks.lock().all[chunks].to_vec();
        for chunk in &chunks {
            // SAFETY: chunks last as long as their table.
            for slot in &unsafe { chunk.as_ref() }.slots {
                // Both pair with `insert`. If the slot is reused in between, its new root is as good.
                if slot.count.load(Acquire) != 0 {
                    tracer.visit(Address::new(slot.address.load(Acquire)));
                }
            }
        }
        chunks.len() * SLOTS
    }
}

impl Drop for RootTable {
    fn drop(&mut self) {
        let chunks = std::mem::take(&mut self.chunks.lock().all);
        for chunk in chunks {
            // SAFETY: teardown's own share of `orphans` keeps the chunk until it is given up here.
            // The flag pairs with `release`: exactly one side learns that a slot is unused.
            unsafe {
                let unused = chunk
                    .as_ref()
                    .slots
                    .iter()
                    .filter(|slot| slot.count.fetch_or(ORPHAN, AcqRel) == 0)
                    .count();
                Chunk::forget_orphans(chunk, unused + 1);
            }
        }
    }
}
