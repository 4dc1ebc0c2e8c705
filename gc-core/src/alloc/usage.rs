//! Byte counts. Threads add them up locally, and bill the heap every few kilobytes.

use crate::sync::{Gauge, MOST_BYTES};

#[derive(Default)]
pub(crate) struct Usage {
    /// What the pacer steers by: the last cycle's survivors, and all allocated since. A balance.
    pub heap: Gauge,
    /// The part of `heap` that open scopes are expected to rewind.
    pub set_aside: Gauge,
    /// Allocated black in this cycle. A balance.
    pub black: Gauge,
    pub allocated_bytes: Gauge,
    pub allocated_objects: Gauge,
    pub freed_bytes: Gauge,
    pub freed_objects: Gauge,
    pub rewound_bytes: Gauge,
}

/// A thread's allocation since it last billed. Slots count when a cursor takes them, and are
/// refunded if it gives them back, so the first two fields can be negative.
#[derive(Default)]
pub(super) struct Bill {
    pub bytes: i64,
    pub objects: i64,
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
    /// A `stale` bill is for white objects that a cycle has judged since, and so already counted.
    pub(super) fn settle(&self, bill: Bill, black: bool, stale: bool) {
        let bytes = bill.bytes.cast_unsigned();
        self.allocated_bytes.add(bytes);
        self.allocated_objects.add(bill.objects.cast_unsigned());
        if bill.rewound_bytes > 0 {
            self.rewound_bytes.add(bill.rewound_bytes);
            self.freed_bytes.add(bill.rewound_bytes);
            self.freed_objects.add(bill.rewound_objects);
        }
        let growth = bytes
            .wrapping_add(bill.external)
            .wrapping_sub(bill.rewound_bytes);
        // A balance that wrapped would read as nothing.
        let fits = |balance: &Gauge| growth.cast_signed() < 0 || balance.balance() < MOST_BYTES;
        if !stale && fits(&self.heap) {
            self.heap.add(growth);
        }
        if black && fits(&self.black) {
            self.black.add(growth);
        }
    }
}
