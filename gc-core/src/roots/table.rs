//! The root table: chunks of counted slots (rule 8).
//!
//! A thread fills free slots of the one chunk that it holds, so making a root takes no lock and no
//! read-modify-write. Dropping one takes a single decrement, on any thread. Roots may outlive the
//! heap: teardown orphans their slots, and a chunk goes with its last orphan.
//!
//! A chunk is a page of the table's own, since `malloc` would keep the memory of a spike for good.

use std::any::Any;
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::Location;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock, Weak};

use super::origins::Origins;
use super::{Origin, RawPointer};
use crate::memory::{PAGE, PageRequest, Pages, Region};
use crate::sync::{AcqRel, Acquire, AtomicUsize, Mutex, Relaxed, Release, sized, write_in_place};
use crate::trace::{Address, Tracer};

const SLOTS: usize = sized((PAGE - 64) / size_of::<RootSlot>(), 2);
/// Free chunks stay resident up to this many bytes, since faulting one in costs more than filling it.
const SPARE_BYTES: usize = 4 << 20;
/// Chunks that one call of `trim_some` looks at.
const TRIMMED: usize = sized(32, 1);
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
}

#[repr(align(8192))]
struct Chunk {
    heap_id: u64,
    heap: Weak<dyn Any + Send + Sync>,
    /// After teardown, the slots still in use, and one for teardown itself.
    orphans: AtomicUsize,
    /// Its place among all chunks, under the table's lock.
    index: UnsafeCell<usize>,
    region: Arc<Region>,
    slots: [RootSlot; SLOTS],
}

const _: () = assert!(size_of::<Chunk>() == PAGE);

impl RootSlot {
    #[inline]
    fn chunk_of(slot: *const Self) -> *mut Chunk {
        Address::new(slot.addr() & !(PAGE - 1)).pointer()
    }

    #[inline]
    fn chunk(&self) -> &Chunk {
        // SAFETY: the slot is part of its chunk.
        unsafe { &*Self::chunk_of(self) }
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
                Chunk::forget_orphans(NonNull::new_unchecked(Self::chunk_of(slot.as_ptr())), 1);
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
                Self::destroy(chunk);
            }
        }
    }

    /// # Safety
    ///
    /// The chunk is not used again.
    unsafe fn destroy(chunk: NonNull<Self>) {
        // SAFETY: the caller's promise. The region is held until the chunk's fields have gone.
        unsafe {
            let _region = chunk.as_ref().region.clone();
            chunk.drop_in_place();
        }
    }
}

/// A thread's place in the chunk that it holds.
pub(crate) struct RootCursor {
    chunk: Option<NonNull<Chunk>>,
    next: usize,
    /// Free slots met on this pass over the chunk.
    found: usize,
    /// Whether it is the one that fills every slot of a heap that tracks origins.
    is_shared: bool,
}

impl RootCursor {
    pub fn new() -> Self {
        Self {
            chunk: None,
            next: SLOTS,
            found: 0,
            is_shared: false,
        }
    }

    pub(super) fn shared() -> Self {
        Self {
            is_shared: true,
            ..Self::new()
        }
    }

    /// Roots an object that the barrier has already seen.
    #[inline]
    pub fn insert(
        &mut self,
        table: &RootTable,
        address: Address,
        pointer: RawPointer,
        origin: Origin,
    ) -> NonNull<RootSlot> {
        loop {
            if self.next >= SLOTS {
                std::hint::cold_path();
                if let Some(origins) = table.origins.get().filter(|_| !self.is_shared) {
                    return origins.insert(table, address, pointer, origin);
                }
                table.refill(self);
            }
            // SAFETY: a refill leaves a chunk, which lasts while a cursor holds it.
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
    origins: OnceLock<Box<Origins>>,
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
    /// How many are still to be looked at by `trim_some` in this cycle.
    untrimmed: usize,
    pages: Pages,
}

impl Chunks {
    fn sample(&mut self) {
        let Some(chunk) = self.crowded.pop_front() else {
            return;
        };
        self.sample_from = (self.sample_from + SAMPLED_SLOTS + 1) % (SLOTS - SAMPLED_SLOTS + 1);
        // SAFETY: a listed chunk lasts while the lock is held.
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
            origins: OnceLock::new(),
        }
    }

    /// Comes before the first root.
    pub fn track_origins(&self) {
        self.origins.get_or_init(|| Box::new(Origins::new()));
    }

    /// Where the roots that point into `object` were made, if that is tracked.
    ///
    /// # Safety
    ///
    /// No chunk is freed meanwhile.
    pub unsafe fn origins_in(&self, object: Range<Address>) -> Vec<&'static Location<'static>> {
        // Relaxed, since the origins' lock orders every insertion before this.
        let holds =
            |slot: &&RootSlot| slot.count.load(Relaxed) != 0 && object.contains(&slot.address());
        let find = || {
            let chunks = self.chunks.lock().all.clone();
            // SAFETY: the caller's promise.
            let slots = (chunks.iter()).flat_map(|chunk| &unsafe { chunk.as_ref() }.slots);
            slots.filter(holds).map(|slot| Address::of(slot)).collect()
        };
        self.origins
            .get()
            .map_or_else(Vec::new, |origins| origins.of(find))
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
        cursor.chunk = (chunks.roomy.pop()).or_else(|| Some(self.new_chunk(&mut chunks)));
    }

    fn new_chunk(&self, chunks: &mut Chunks) -> NonNull<Chunk> {
        let request = PageRequest {
            least: PAGE,
            wanted: PAGE,
            align: PAGE,
        };
        let page = (chunks.pages.allocate(request)).expect("the system refused memory for roots");
        // SAFETY: the page was just allocated, and is the size of a chunk.
        unsafe {
            let chunk = Address::new(page.start).pointer();
            let slots = write_in_place!(
                chunk,
                Chunk {
                    heap_id: self.heap_id,
                    heap: self.heap.clone(),
                    orphans: AtomicUsize::new(SLOTS + 1),
                    index: chunks.all.len().into(),
                    region: chunks.pages.region_of(page.start).clone(),
                    ..slots
                }
            );
            for index in 0..SLOTS {
                (&raw mut (*slots)[index]).write(RootSlot {
                    count: AtomicUsize::new(0),
                    address: AtomicUsize::new(0),
                    pointer: UnsafeCell::new(RawPointer::UNSET),
                });
            }
            let chunk = NonNull::new_unchecked(chunk);
            chunks.all.push(chunk);
            chunk
        }
    }

    /// Returns how many chunks there are to scan.
    pub fn begin_cycle(&self) -> usize {
        let chunks = &mut *self.chunks.lock();
        chunks.untrimmed = chunks.crowded.len() + chunks.roomy.len();
        chunks.all.len()
    }

    /// Frees those among a few chunks that hold no root, and says whether there were any to look at.
    ///
    /// # Safety
    ///
    /// No one is scanning the table.
    pub unsafe fn trim_some(&self) -> bool {
        let chunks = &mut *self.chunks.lock();
        let count = chunks.untrimmed.min(TRIMMED);
        chunks.untrimmed -= count;
        for _ in 0..count {
            let Some(chunk) = chunks.roomy.pop().or_else(|| chunks.crowded.pop_front()) else {
                break;
            };
            // Pairs with `release`: the last handle has finished reading.
            let is_free = |slot: &RootSlot| slot.count.load(Acquire) == 0;
            // SAFETY: we hold the lock. With no cursor and no handle, only a scan could reach it.
            unsafe {
                if !chunk.as_ref().slots.iter().all(is_free) {
                    chunks.crowded.push_back(chunk);
                    continue;
                }
                let index = *chunk.as_ref().index.get();
                chunks.all.swap_remove(index);
                (chunks.all.get(index)).inspect(|moved| *moved.as_ref().index.get() = index);
                Chunk::destroy(chunk);
            }
            chunks
                .pages
                .free(chunk.addr().get()..chunk.addr().get() + PAGE);
        }
        chunks
            .pages
            .release_now(chunks.pages.spare().saturating_sub(SPARE_BYTES));
        count > 0
    }

    pub fn release_spare(&self) {
        self.chunks.lock().pages.release_now(usize::MAX);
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
            // SAFETY: chunks are freed only while no one scans.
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
