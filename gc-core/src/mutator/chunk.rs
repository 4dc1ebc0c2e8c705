//! A chunk of handles' slots (rule 15). Writes need no atomic and no barrier, and a marker scans any
//! chunk that is not open, whatever its thread is doing.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::Local;
use crate::alloc::Request;
use crate::marking::MutexHead;
use crate::memory::Refusal;
use crate::sync::sized;
use crate::trace::{Address, Scan, Trace, Tracer, TypeInfo};

pub(super) const SLOTS: usize = sized(62, 2);

/// Holds a value of up to three words.
#[repr(C, align(32))]
pub(crate) struct Slot {
    /// While the slot is free, its first word is the next free one.
    value: UnsafeCell<MaybeUninit<[u64; 3]>>,
    /// `None` while it is free.
    scan: Cell<Option<Scan>>,
}

/// Markers use only the head and, under its lock, the slots. The rest is the owner's.
#[repr(C, align(2048))]
pub(crate) struct Handles {
    head: MutexHead,
    owner: *const Local,
    free: Cell<Option<NonNull<Slot>>>,
    entry: Entry,
    slots: [Slot; SLOTS],
}

/// What the owner's table notes of a chunk.
#[derive(Default)]
pub(super) struct Entry {
    pub root: Cell<Option<NonNull<crate::roots::RootSlot>>>,
    /// Its index among the closed chunks that have room.
    pub place: Cell<Option<u32>>,
    /// Loans of its values that could write them.
    pub pins: Cell<u32>,
    /// Whether the owner's scope holds the lock.
    pub is_open: Cell<bool>,
}

const _: () = assert!(size_of::<Handles>() == align_of::<Handles>());

// SAFETY: as the type says. Its values are `Trace`, and so both.
unsafe impl Send for Handles {}
// SAFETY: as above.
unsafe impl Sync for Handles {}

// SAFETY: rule 9 covers writes to the slots, and handles drop their own values.
unsafe impl Trace<'_> for Handles {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: it starts with its head, which was given the scan that suits it.
        unsafe { MutexHead::trace(self.address(), tracer) }
    }

    fn __is_mutex() -> bool {
        true
    }
}

unsafe fn scan_slots(chunk: Address, tracer: &mut Tracer) {
    // SAFETY: the caller passes a live chunk and holds its lock. Each scan suits its slot's value.
    unsafe {
        for slot in &(*chunk.pointer::<Handles>()).slots {
            slot.scan
                .get()
                .inspect(|scan| scan(Address::of(slot), tracer));
        }
    }
}

impl Handles {
    /// An empty chunk, which lasts until the scope ends unless it is rooted.
    pub(super) fn allocate(local: &Local) -> Result<NonNull<Self>, Refusal> {
        let address = local.refill(&Request::sized::<Self>(TypeInfo::of::<Self>()))?;
        let slots = [const {
            Slot {
                value: UnsafeCell::new(MaybeUninit::uninit()),
                scan: Cell::new(None),
            }
        }; SLOTS];
        let (head, free, entry) = (
            MutexHead::new(scan_slots),
            Cell::new(None),
            Entry::default(),
        );
        // SAFETY: the slot was just reserved for this type, and no one else knows of it. Born
        // black or not, it has no pointers yet.
        unsafe {
            let chunk = NonNull::new_unchecked(address.pointer::<Self>());
            chunk.write(Self {
                head,
                owner: local,
                free,
                entry,
                slots,
            });
            (chunk.as_ref().slots.iter().rev()).for_each(|slot| chunk.as_ref().release(slot));
            Ok(chunk)
        }
    }

    pub(super) fn address(&self) -> Address {
        Address::of(self)
    }

    pub(super) fn head(&self) -> &MutexHead {
        &self.head
    }

    #[inline(always)]
    pub(super) fn entry(&self) -> &Entry {
        &self.entry
    }

    #[inline(always)]
    pub(super) fn owner(&self) -> *const Local {
        self.owner
    }

    pub(super) fn has_room(&self) -> bool {
        self.free.get().is_some()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.slots.iter().all(|slot| slot.scan.get().is_none())
    }

    /// Takes a free slot, which the caller fills at once with a value that `scan` suits.
    ///
    /// # Safety
    ///
    /// The chunk is open.
    #[inline(always)]
    pub(super) unsafe fn take(&self, scan: Scan) -> Option<NonNull<Slot>> {
        let slot = self.free.get()?;
        // SAFETY: a free slot is one of ours, and holds the next.
        unsafe {
            self.free.set(slot.cast().read());
            slot.as_ref().scan.set(Some(scan));
        }
        Some(slot)
    }

    /// # Safety
    ///
    /// The slot is this chunk's, its value is done with, and no marker can be reading it.
    #[inline(always)]
    pub(super) unsafe fn release(&self, slot: &Slot) {
        slot.scan.set(None);
        let next = self.free.replace(NonNull::new(Address::of(slot).pointer()));
        // SAFETY: the caller's promise.
        unsafe { slot.value.get().cast::<Option<NonNull<Slot>>>().write(next) };
    }
}

impl Slot {
    /// Whether a `T` can be kept in a slot itself.
    pub const fn fits<T>() -> bool {
        size_of::<T>() <= size_of::<[u64; 3]>() && align_of::<T>() <= align_of::<Self>()
    }

    #[inline(always)]
    pub fn value<T>(&self) -> *mut T {
        self.value.get().cast()
    }

    #[inline(always)]
    pub(super) fn chunk(&self) -> &Handles {
        let start = Address::of(self).get() & !(align_of::<Handles>() - 1);
        // SAFETY: a slot is always in a chunk, which is aligned to its size.
        unsafe { &*Address::new(start).pointer() }
    }
}
