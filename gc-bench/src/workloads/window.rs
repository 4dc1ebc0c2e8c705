//! Keeps the latest messages in one large array of pointers: a big live set that all turns over.

use gc_core::{Gc, GcCell, Heap};

use super::{Job, fold};
use crate::measure::Meter;

pub const MESSAGE_BYTES: usize = 1024;

type Message = [u8; MESSAGE_BYTES];
type Slot<'gc> = GcCell<Option<Gc<'gc, Message>>>;

pub fn run(heap: &Heap, job: &Job, seed: u64, meter: &mut Meter<'_>) -> u64 {
    let window = heap.enter(|cx| cx.root(cx.alloc_slice_fn(job.size, |_| Slot::new(None))));
    let mut sum = 0;
    meter.time_each(job.ops, |op| {
        heap.enter(|cx| {
            let slot = &window.get(cx)[op % job.size];
            if let Some(old) = slot.get() {
                sum = fold(sum, old[op % MESSAGE_BYTES].into());
            }
            let byte = (op as u64).wrapping_add(seed) as u8;
            slot.set(cx, Some(cx.alloc_with(|| [byte; MESSAGE_BYTES])));
        });
    });
    sum
}
