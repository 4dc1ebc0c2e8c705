//! Which slots of a span hold objects, and the poisoning of those that no longer do.

use std::any::type_name;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::{Epoch, Holder, POISONS, Span, SpanRef, Suspects, VERIFIES, asan};
use crate::sync::{PlainMutex, Relaxed};
use crate::trace::Address;

/// Eight of these are no address that a processor accepts.
const POISON: u8 = 0xdb;

/// A span's record of its slots. It takes no room unless they are poisoned.
pub(crate) struct Shadow([Slots; POISONS as usize]);

struct Slots {
    /// Relaxed: whoever holds a pointer has synchronised with the thread that took its slot.
    is_live: Box<[AtomicBool]>,
    /// Freed slots that suspects point to. They count as used, so that nothing else moves in.
    quarantine: PlainMutex<BTreeSet<(usize, Holder)>>,
}

impl Shadow {
    /// For a new span of these pages.
    #[inline]
    pub fn new(pages: Range<usize>, slots: usize, slot_size: usize) -> Self {
        asan::permit(pages.clone());
        asan::forbid(pages.start..pages.start + slots * slot_size);
        Self(std::array::from_fn(|_| Slots {
            is_live: (0..slots).map(|_| AtomicBool::new(false)).collect(),
            quarantine: PlainMutex::default(),
        }))
    }

    #[inline(always)]
    fn slots(&self) -> Option<&Slots> {
        self.0.first()
    }
}

impl Span {
    /// Notes that a cursor has taken these slots.
    #[inline(always)]
    pub(super) fn unpoison(&self, run: Range<usize>) {
        if let Some(slots) = self.shadow.slots() {
            asan::permit(self.object(run.start).get()..self.object(run.end).get());
            (slots.is_live[run].iter()).for_each(|is_live| is_live.store(true, Relaxed));
        }
    }
}

impl SpanRef {
    /// Poisons the slots that a sweep has freed, once their destructors have run.
    #[inline]
    pub fn poison_swept(&mut self, suspects: &Suspects) {
        let Some(slots) = self.shadow.slots() else {
            return;
        };
        let mut held = suspects.in_span(self);
        held.retain(|&(index, _)| slots.is_live[index].load(Relaxed));
        let is_free = self.poison_free();
        held.retain(|&(index, _)| is_free(index));
        slots_of(&held).for_each(|index| self.retake(index));
        self.shadow
            .0
            .iter()
            .for_each(|slots| slots.quarantine.lock().append(&mut held));
    }

    /// Poisons each free slot that has been taken since it last was. Returns which slots are free.
    pub(super) fn poison_free(&mut self) -> impl Fn(usize) -> bool + use<> {
        let groups = self.used_groups();
        let is_free = move |index: usize| groups[index / 64].1 >> (index % 64) & 1 == 0;
        // SAFETY: these slots hold no object.
        unsafe { self.poison((0..self.slots).filter(|&index| is_free(index))) };
        is_free
    }

    /// Poisons the objects of a span that is about to be freed whole.
    ///
    /// # Safety
    ///
    /// Nothing can reach any of them.
    #[inline]
    pub unsafe fn poison_all(&self) {
        if POISONS {
            // SAFETY: the caller's promise.
            unsafe { self.poison(0..self.slots) };
        }
    }

    /// Before `epoch`'s sweep, or with `None` before teardown: frees the quarantined slots that no
    /// suspect points to any more, and marks the rest, so that none is dropped again.
    #[inline]
    pub fn review_quarantine(&mut self, suspects: &Suspects, epoch: Option<Epoch>) {
        let Some(slots) = self.shadow.slots() else {
            return;
        };
        let mut quarantine = slots.quarantine.lock();
        if quarantine.is_empty() {
            return;
        }
        let suspected: BTreeSet<_> = slots_of(&suspects.in_span(self)).collect();
        let released: BTreeSet<_> = quarantine
            .extract_if(.., |(index, _)| {
                epoch.is_none() || !suspected.contains(index)
            })
            .collect();
        // SAFETY: only this handle can sweep the span.
        slots_of(&quarantine)
            .for_each(|index| unsafe { self.mark(index, epoch.unwrap_or(Epoch::WHITE)) });
        drop(quarantine);
        slots_of(&released).for_each(|index| self.give_back(index..index + 1));
    }

    /// # Safety
    ///
    /// Nothing can reach an object in these slots.
    unsafe fn poison(&self, indices: impl Iterator<Item = usize>) {
        let Some(slots) = self.shadow.slots() else {
            return;
        };
        for index in indices.filter(|&index| slots.is_live[index].load(Relaxed)) {
            slots.is_live[index].store(false, Relaxed);
            let start = self.object(index);
            if VERIFIES {
                // SAFETY: the caller's promise, and this handle owns the span's free slots.
                unsafe { start.pointer::<u8>().write_bytes(POISON, self.slot_size) };
            }
            asan::forbid(start.get()..start.get() + self.slot_size);
        }
    }
}

/// Each slot once.
fn slots_of(held: &BTreeSet<(usize, Holder)>) -> impl Iterator<Item = usize> {
    let mut last = None;
    (held.iter().map(|&(index, _)| index)).filter(move |&index| last.replace(index) != Some(index))
}

/// Panics if a `Gc<T>` with this address points to a freed slot.
#[inline(always)]
#[track_caller]
pub(crate) fn assert_live<T: ?Sized>(address: Address) {
    if VERIFIES {
        assert_slot_is_live(address, type_name::<T>());
    }
}

#[track_caller]
fn assert_slot_is_live(address: Address, target: &str) {
    // SAFETY: a `Gc` was made from an address in a span. If that is being freed just now, the
    // program was about to read freed memory anyway.
    let span = unsafe { Span::find(address) };
    let found = span.and_then(|span| Some((span.shadow.slots()?, span.index_of(address))));
    let is_live = |(slots, index): (&Slots, usize)| {
        (slots.is_live.get(index)).is_some_and(|is_live| is_live.load(Relaxed))
    };
    if !found.is_some_and(is_live) {
        panic!(
            "gc-core verify: a `Gc<{target}>` was used after its object at {:#x} was freed. {}",
            address.get(),
            blame(found)
        );
    }
}

#[cold]
fn blame(found: Option<(&Slots, usize)>) -> String {
    let mut holders = String::new();
    if let Some((slots, index)) = found {
        for (_, holder) in (slots.quarantine.lock().iter()).filter(|held| held.0 == index) {
            let _ = write!(holders, "\n    {holder}");
        }
    }
    if holders.is_empty() {
        "No live object held its address. Look for a hand-written `Trace` that leaves out a `Vec` \
         or a `Box` of pointers, or a destructor that follows one."
            .into()
    } else {
        format!("A live object held its address, which `Trace` did not report:{holders}")
    }
}
