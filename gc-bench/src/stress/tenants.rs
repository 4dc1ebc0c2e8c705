//! Small heaps that come and go, and take turns with the graph's heap for the collector's threads.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use gc_core::{Heap, Root};

use super::dice::Dice;

const TENANTS: usize = 8;

struct Tenant {
    heap: Heap,
    /// Each object that is not yet dropped has a count.
    objects: Arc<()>,
    kept: Root<(u64, Arc<()>)>,
    stamp: u64,
}

impl Tenant {
    fn new(stamp: u64) -> Self {
        let (heap, objects) = (Heap::builder().track_roots(true).build(), Arc::new(()));
        let kept = heap.enter(|cx| cx.root(cx.alloc((stamp, objects.clone()))));
        Self {
            heap,
            objects,
            kept,
            stamp,
        }
    }

    fn litter(&self, count: usize) {
        self.kept.with(|cx, kept| {
            assert_eq!(kept.0, self.stamp, "a small heap lost a rooted object");
            (0..count).for_each(|_| _ = cx.alloc((0u64, self.objects.clone())));
        });
        self.heap.request_collection();
    }

    fn audit(&self) {
        self.heap.collect();
        let alive = Arc::strong_count(&self.objects) - 1;
        assert_eq!(alive, 1, "`collect` left a small heap's garbage");
        let path = self.heap.why_alive(self.kept.addr());
        assert_eq!(path.map(|path| path.rooted_at.len()), Ok(1));
    }

    fn evict(self) {
        drop(self.heap);
        let alive = Arc::strong_count(&self.objects) - 1;
        assert_eq!(alive, 0, "objects outlived a small heap");
    }
}

pub fn come_and_go(mut dice: Dice, end: Instant) {
    let mut tenants: [Option<Tenant>; TENANTS] = Default::default();
    while Instant::now() < end {
        let place = &mut tenants[dice.below(TENANTS)];
        let tenant = place.get_or_insert_with(|| Tenant::new(dice.draw()));
        tenant.litter(dice.length(8));
        match dice.below(16) {
            0 => tenant.audit(),
            1 => place.take().into_iter().for_each(Tenant::evict),
            // Most of the processor is for the graph.
            2..8 => thread::sleep(Duration::from_millis(1)),
            _ => {}
        }
    }
}
