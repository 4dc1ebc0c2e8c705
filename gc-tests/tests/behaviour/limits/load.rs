//! A steady load, and ways to watch a heap under it.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use gc_core::{AllocError, CycleRecord, Gc, GcCell, Heap, HeapBuilder, Mutator, Root, Trace};

use crate::bounds::{Watchdog, until, until_cycles, whole_cycles};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

#[derive(Trace)]
pub struct Link<'gc> {
    pub next: Chain<'gc>,
    stamp: [u64; 7],
}

pub type Chain<'gc> = Option<Gc<'gc, Link<'gc>>>;

/// Puts one KiB of links before `rest`.
pub fn try_chain<'gc>(
    cx: &Mutator<'gc>,
    stamp: u64,
    rest: Chain<'gc>,
) -> Result<Chain<'gc>, AllocError> {
    (0..KIB as usize / size_of::<Link<'_>>()).try_fold(rest, |next, _| {
        cx.try_alloc(Link {
            next,
            stamp: [stamp; 7],
        })
        .map(Some)
    })
}

/// A fixed amount of live data, of which the oldest is replaced again and again.
pub struct Window {
    slots: Root<[GcCell<Chain<'static>>]>,
    len: u64,
    written: u64,
}

impl Window {
    pub fn new(heap: &Heap, live: u64) -> Self {
        let len = live / KIB;
        let slots = heap.enter(|cx| {
            cx.root(cx.alloc_slice_fn(len as usize, |_| GcCell::<Chain<'_>>::new(None)))
        });
        let mut window = Self {
            slots,
            len,
            written: 0,
        };
        window.churn(live);
        window
    }

    /// Allocates this many bytes, a KiB to a scope, and checks what they replace.
    pub fn churn(&mut self, bytes: u64) {
        for stamp in self.written..self.written + bytes / KIB {
            self.slots.with(|cx, slots| {
                let new = try_chain(cx, stamp, None).unwrap();
                if let Some(old) = slots[(stamp % self.len) as usize].swap(cx, new) {
                    assert_eq!(old.stamp, [stamp - self.len; 7]);
                }
            });
        }
        self.written += bytes / KIB;
    }

    /// Goes on for this many whole cycles.
    #[track_caller]
    pub fn churn_for_cycles(&mut self, cycles: u64) {
        let heap = self.slots.heap().unwrap();
        let last = whole_cycles(&heap) + cycles;
        while whole_cycles(&heap) < last {
            until_cycles(&heap, heap.stats().cycles + 1).for_each(|()| self.churn(128 * KIB));
        }
    }
}

/// A heap whose cycles depend on allocation alone, and not on the scheduler.
pub fn threadless() -> HeapBuilder {
    Heap::builder().workers(0)
}

/// The records of `cycles` whole cycles under a steady load, once the pacer has settled.
pub fn settled_cycles(builder: HeapBuilder, live: u64, cycles: u64) -> Vec<CycleRecord> {
    let (observed, records) = mpsc::channel();
    let heap = builder
        .on_cycle(move |record| _ = observed.send(record.clone()))
        .build();
    let mut window = Window::new(&heap, live);
    let unsettled = whole_cycles(&heap) as usize + 4;
    window.churn_for_cycles(4 + cycles);
    heap.flush_reports();
    let settled: Vec<_> = records
        .try_iter()
        .filter(|record| !record.minor)
        .skip(unsettled)
        .collect();
    assert!(settled.len() as u64 >= cycles);
    settled
}

/// Polls until `done`. The limit only turns a hang into a failure.
#[track_caller]
pub fn eventually(done: impl FnMut() -> bool) {
    until(done).for_each(|()| thread::sleep(Duration::from_millis(1)));
}

/// Runs `body` while `threads` others do `background`, which must return once its flag is false.
#[track_caller]
pub fn beside<R>(
    threads: usize,
    background: impl Fn(&AtomicBool) + Sync,
    body: impl FnOnce() -> R,
) -> R {
    /// Ends the background even if the body panics.
    struct Running<'a>(&'a AtomicBool);
    impl Drop for Running<'_> {
        fn drop(&mut self) {
            self.0.store(false, SeqCst);
        }
    }
    let _watchdog = Watchdog::start();
    let running = AtomicBool::new(true);
    thread::scope(|scope| {
        let _running = Running(&running);
        for _ in 0..threads {
            let builder = thread::Builder::new().name("background".into());
            builder
                .spawn_scoped(scope, || background(&running))
                .unwrap();
        }
        body()
    })
}
