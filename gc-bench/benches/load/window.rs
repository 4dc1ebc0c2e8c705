//! The steady load that the scenarios share.

use std::time::Instant;

use gc_core::{Gc, GcCell, Heap, Histogram, Mutator, Root, Trace};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

#[derive(Trace)]
pub struct Link<'gc> {
    next: Chain<'gc>,
    payload: [u64; 7],
}

pub type Chain<'gc> = Option<Gc<'gc, Link<'gc>>>;

/// One KiB, in 16 linked objects.
pub fn chain<'gc>(cx: &Mutator<'gc>) -> Chain<'gc> {
    (0..16).fold(None, |next, index| {
        Some(cx.alloc(Link {
            next,
            payload: [index; 7],
        }))
    })
}

/// A fixed amount of live data, of which the oldest is replaced again and again.
pub struct Window {
    heap: Heap,
    slots: Root<[GcCell<Chain<'static>>]>,
    written: usize,
}

impl Window {
    pub fn new(heap: &Heap, live: u64) -> Self {
        let empty = (live / KIB) as usize;
        let slots =
            heap.enter(|cx| cx.root(cx.alloc_slice_fn(empty, |_| GcCell::<Chain<'_>>::new(None))));
        let mut window = Self {
            heap: heap.clone(),
            slots,
            written: 0,
        };
        window.churn(live);
        window
    }

    /// Allocates this many bytes, a KiB to a scope.
    pub fn churn(&mut self, bytes: u64) {
        for _ in 0..bytes / KIB {
            self.heap.enter(|cx| {
                let slots = self.slots.get(cx);
                slots[self.written % slots.len()].set(cx, chain(cx));
            });
            self.written += 1;
        }
    }
}

pub fn time<R>(times: &mut Histogram, operation: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = operation();
    times.record(start.elapsed());
    result
}

pub fn quantiles(times: &Histogram) -> String {
    let [p50, p99, p999] = [0.5, 0.99, 0.999].map(|fraction| times.quantile(fraction));
    let (count, max) = (times.count(), times.max());
    format!("{count} with p50 {p50:.1?}, p99 {p99:.1?}, p99.9 {p999:.1?}, max {max:.1?}")
}
