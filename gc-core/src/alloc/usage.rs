//! Byte counts. Threads add them up locally, and bill the heap every few kilobytes.

use super::Judged;
use crate::stats::Stats;
use crate::sync::{Gauge, MOST_BYTES};

#[derive(Default)]
pub(crate) struct Usage {
    /// What the pacer steers by: the last cycle's survivors, and all allocated since. A balance.
    heap: Gauge,
    /// The most that `heap` was before a fall: ever, and since the last cycle ended.
    peak: Gauge,
    cycle_peak: Gauge,
    /// The part of `heap` that open scopes are expected to rewind.
    set_aside: Gauge,
    /// Allocated black in this cycle. A balance.
    black: Gauge,
    /// What a minor cycle will keep without marking it, but for the black. A balance.
    old: Gauge,
    /// What finalizers have kept of the last cycle's garbage, until the pacer is told.
    revived: Gauge,
    /// What objects own outside the heap, until their destructors have run. A balance.
    owned: Gauge,
    allocated_bytes: Gauge,
    allocated_objects: Gauge,
    freed_bytes: Gauge,
    freed_objects: Gauge,
    rewound_bytes: Gauge,
}

#[derive(Clone, Copy)]
pub(crate) struct Reading(u64);

/// A thread's allocation since it last billed. Slots count when a cursor takes them, and are
/// refunded if it gives them back, and a mutex can shrink, so the first four can be negative.
#[derive(Default)]
pub(super) struct Bill {
    pub bytes: i64,
    pub objects: i64,
    pub owned: i64,
    /// The part of `owned` by which old objects have grown.
    pub aged: i64,
    pub external: u64,
    pub rewound_bytes: u64,
    pub rewound_objects: u64,
}

impl Bill {
    #[inline]
    pub fn add(&mut self, slots: i64, slot_size: usize) {
        self.objects += slots;
        self.bytes += slots * slot_size as i64;
    }
}

impl Usage {
    #[inline]
    pub fn heap(&self) -> u64 {
        self.heap.balance()
    }

    #[inline]
    pub fn set_aside(&self) -> u64 {
        self.set_aside.get()
    }

    pub fn owned(&self) -> u64 {
        self.owned.balance()
    }

    pub(super) fn disown(&self, bytes: u64) {
        self.owned.sub(bytes);
    }

    /// Replaces one scope's share of `set_aside`.
    pub fn change_set_aside(&self, old: u64, new: u64) {
        if old != new {
            self.set_aside.add(new.wrapping_sub(old));
        }
    }

    pub fn objects(&self) -> u64 {
        (self.allocated_objects.balance()).saturating_sub(self.freed_objects.get())
    }

    /// Returns the heap's size.
    pub fn begin_cycle(&self) -> u64 {
        self.old.add(self.black.take());
        self.heap()
    }

    /// The heap's balance, read just before a cycle may end, since threads then bill the next.
    pub fn before_end(&self) -> Reading {
        Reading(self.heap.get())
    }

    /// Replaces what the heap held with what survives: what was `marked` or not `judged`, or with
    /// `None` all of it. Returns the size as it was, the live bytes and the black ones.
    pub fn end_cycle(
        &self,
        Reading(before): Reading,
        marked: Option<u64>,
        judged: Judged,
    ) -> [u64; 3] {
        let (size, black) = (Gauge::as_balance(before), self.black.balance());
        let all = size.saturating_sub(black);
        let live = marked.map_or(all, |marked| match judged {
            Judged::All => marked,
            // A charge counts as old at once, and again if it is found.
            Judged::Young => (self.old.balance() + marked).min(all),
        });
        self.old.set(live);
        self.change_heap((live + black).wrapping_sub(before));
        [size, live, black]
    }

    pub fn revive(&self, bytes: u64) {
        self.revived.add_bytes(bytes);
        self.heap.add_bytes(bytes);
    }

    pub fn take_revived(&self) -> u64 {
        self.revived.take()
    }

    /// The most that the heap held before any fall since the last call.
    pub fn take_cycle_peak(&self) -> u64 {
        self.cycle_peak.take()
    }

    /// Every change goes through here, so that no peak is missed. Growth pays nothing for that.
    fn change_heap(&self, growth: u64) {
        if growth.cast_signed() < 0 {
            let size = self.heap();
            self.peak.raise(size);
            self.cycle_peak.raise(size);
        }
        self.heap.add(growth);
    }

    pub fn fill_in(&self, stats: &mut Stats) {
        stats.heap_bytes = self.heap();
        stats.owned_bytes = self.owned();
        stats.peak_heap_bytes = self.peak.get().max(stats.heap_bytes);
        stats.allocated_bytes = self.allocated_bytes.balance();
        stats.allocated_objects = self.allocated_objects.balance();
        stats.freed_bytes = self.freed_bytes.get();
        stats.freed_objects = self.freed_objects.get();
        stats.rewound_bytes = self.rewound_bytes.get();
    }

    pub(super) fn free(&self, objects: u64, bytes: u64) {
        self.freed_objects.add(objects);
        self.freed_bytes.add(bytes);
    }

    /// A `stale` bill is for white objects that a cycle has judged since, and so already counted.
    pub(super) fn settle(&self, bill: Bill, black: bool, stale: bool) {
        let bytes = bill.bytes.cast_unsigned();
        self.allocated_bytes.add(bytes);
        self.allocated_objects.add(bill.objects.cast_unsigned());
        if bill.rewound_bytes > 0 {
            self.rewound_bytes.add(bill.rewound_bytes);
            self.free(bill.rewound_objects, bill.rewound_bytes);
        }
        if bill.owned != 0 {
            self.owned.add(bill.owned.cast_unsigned());
        }
        let growth = bytes
            .wrapping_add_signed(bill.owned)
            .wrapping_add(bill.external)
            .wrapping_sub(bill.rewound_bytes);
        // A balance that wrapped would read as nothing.
        let fits = |balance: &Gauge| growth.cast_signed() < 0 || balance.balance() < MOST_BYTES;
        if !stale && fits(&self.heap) {
            self.change_heap(growth);
        }
        if black && fits(&self.black) {
            self.black.add(growth);
        } else if (bill.aged != 0 || bill.external > 0) && self.old.balance() < MOST_BYTES {
            // No one knows which object a charge is for, and a minor cycle must not forget it.
            self.old.add(bill.external.wrapping_add_signed(bill.aged));
        }
    }
}
