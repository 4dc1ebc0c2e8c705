//! The `verify` feature, against `Trace` implementations that are wrong on purpose.
#![cfg(not(loom))]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Barrier};
use std::{env, thread};

use gc_core::{Gc, GcMutex, Heap, Root, Rootable, Trace, Tracer};

fn manual_heap() -> Heap {
    Heap::builder().workers(0).build()
}

fn panic_message(code: impl FnOnce()) -> String {
    let payload = catch_unwind(AssertUnwindSafe(code)).expect_err("the fault went unnoticed");
    *payload.downcast().expect("the panic has a message")
}

/// Its `Trace` leaves out `missed`, until `confesses` is set.
#[repr(C)]
struct Forgetful<'gc> {
    traced: Gc<'gc, u64>,
    missed: Gc<'gc, u64>,
    missed_list: Vec<Gc<'gc, String>>,
    /// Whether each call of `trace` makes the next one tell the truth.
    is_fickle: bool,
    confesses: AtomicBool,
}

// SAFETY: it is not safe, and `verify` must stop each use that would show it.
unsafe impl<'gc> Trace<'gc> for Forgetful<'gc> {
    fn trace(&self, tracer: &mut Tracer) {
        self.traced.trace(tracer);
        if self.confesses.fetch_or(self.is_fickle, Relaxed) {
            self.missed.trace(tracer);
        }
    }
}

// SAFETY: only the brand changes.
unsafe impl Rootable for Forgetful<'_> {
    type Of<'a> = Forgetful<'a>;
}

fn forgetful(heap: &Heap, is_fickle: bool) -> Root<Forgetful<'static>> {
    heap.enter(|cx| {
        cx.root(cx.alloc(Forgetful {
            traced: cx.alloc(1),
            missed: cx.alloc(2),
            missed_list: vec![cx.alloc(String::new())],
            is_fickle,
            confesses: AtomicBool::new(false),
        }))
    })
}

#[test]
fn a_missed_field_is_named_by_type_and_offset_however_late_it_is_used() {
    let heap = manual_heap();
    let holder = forgetful(&heap, false);
    for _ in 0..3 {
        heap.collect();
        // These would move into the slot, if they could.
        let _others = heap.enter(|cx| cx.root(cx.alloc_slice_fn(5000, |_| cx.alloc(3u64))));
        heap.enter(|cx| assert_eq!(*holder.get(cx).traced, 1));
        let message = panic_message(|| {
            heap.enter(|cx| {
                let copy = holder.get(cx).missed;
                assert_eq!(*copy, 2);
            });
        });
        assert!(message.contains("`Gc<u64>` was used after"), "{message}");
        assert!(message.contains("Forgetful<'_>`, at byte 8"), "{message}");
    }
}

#[test]
fn a_missed_vector_is_caught_and_its_target_named() {
    let heap = manual_heap();
    let holder = forgetful(&heap, false);
    heap.collect();
    let message = panic_message(|| heap.enter(|cx| _ = holder.get(cx).missed_list[0].len()));
    assert!(message.contains("String>` was used after"), "{message}");
    assert!(message.contains("leaves out a `Vec`"), "{message}");
}

/// Runs the calling test again in a new process, where `fault` must abort with a path to a `u64`.
fn assert_aborts_with_a_path(fault: impl FnOnce(&Heap)) {
    const IN_CHILD: &str = "GC_TESTS_CHILD";
    if env::var_os(IN_CHILD).is_some() {
        return fault(&manual_heap());
    }
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env(IN_CHILD, "1")
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&child.stderr);
    assert!(!child.status.success());
    for words in [
        "a reachable `u64` unmarked",
        "a root holds verify::",
        "Forgetful",
        "which holds u64",
    ] {
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_reachable_object_left_unmarked_aborts_with_its_path() {
    assert_aborts_with_a_path(|heap| {
        let _holder = forgetful(heap, true);
        heap.collect();
    });
}

#[test]
fn an_old_object_that_gains_a_pointer_unseen_aborts_the_next_minor_cycle() {
    struct ForgetfulOfStores<'gc>(std::sync::Mutex<Option<Gc<'gc, u64>>>);
    // SAFETY: it is not safe, and `verify` must stop the sweep that would show it.
    unsafe impl<'gc> Trace<'gc> for ForgetfulOfStores<'gc> {
        fn trace(&self, tracer: &mut Tracer) {
            self.0.lock().unwrap().trace(tracer);
        }
    }
    // SAFETY: only the brand changes.
    unsafe impl Rootable for ForgetfulOfStores<'_> {
        type Of<'a> = ForgetfulOfStores<'a>;
    }
    assert_aborts_with_a_path(|heap| {
        let cycle = || {
            heap.request_minor_collection();
            while heap.step_once(usize::MAX) {}
        };
        let holder = heap.enter(|cx| cx.root(cx.alloc(ForgetfulOfStores(None.into()))));
        cycle();
        holder.with(|cx, holder| *holder.0.lock().unwrap() = Some(cx.alloc(2)));
        cycle();
    });
}

#[derive(Trace)]
#[trace(no_pointers)]
struct Counted(Arc<AtomicUsize>);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}

#[test]
fn an_address_kept_as_a_number_changes_no_lifetime() {
    let (heap, drops) = (manual_heap(), Arc::new(AtomicUsize::new(0)));
    let keep_address =
        || heap.enter(|cx| cx.root(cx.alloc(Gc::addr(cx.alloc(Counted(drops.clone()))))));
    let (brief, _lasting) = (keep_address(), keep_address());
    heap.collect();
    assert_eq!(drops.load(Relaxed), 2);
    heap.collect();
    drop(brief);
    heap.collect();
    let stats = heap.stats();
    assert_eq!((stats.allocated_objects, stats.freed_objects), (4, 3));
    drop(heap);
    assert_eq!(drops.load(Relaxed), 2);
}

/// The word at a freed object's address.
#[cfg(not(gc_asan))]
fn read_freed(address: usize) -> u64 {
    // SAFETY: the heap has no thread that could unmap the page or write to it.
    unsafe { std::ptr::with_exposed_provenance::<u64>(address).read_volatile() }
}

#[test]
#[cfg(not(gc_asan))]
fn swept_and_rewound_objects_are_poisoned() {
    const POISON: u64 = 0xdbdb_dbdb_dbdb_dbdb;
    let heap = manual_heap();
    let (_neighbour, swept) = heap.enter(|cx| (cx.root(cx.alloc(1u64)), Gc::addr(cx.alloc(2u64))));
    heap.collect();
    assert_eq!(read_freed(swept), POISON);

    // The next refill rewinds it, and reuses only its first page.
    let rewound = heap.enter(|cx| Gc::addr(cx.alloc_slice_copy(&[3u64; 8192])) + 60_000);
    heap.enter(|cx| _ = cx.alloc(0u8));
    let stats = heap.stats();
    assert_eq!((read_freed(rewound), stats.cycles), (POISON, 1));
}

#[test]
fn the_second_mark_waits_for_no_open_scope_and_no_lock() {
    let heap = manual_heap();
    let mutex = heap.enter(|cx| cx.stash(GcMutex::new(cx, cx.alloc(7u64))));
    heap.request_collection();
    while heap.phase() != gc_core::Phase::Close {
        heap.step_once(100);
    }
    let meeting = Barrier::new(2);
    thread::scope(|threads| {
        threads.spawn(|| {
            heap.enter(|cx| {
                let guard = mutex.get(cx).lock(cx);
                meeting.wait();
                meeting.wait();
                assert_eq!(**guard, 7);
            });
        });
        meeting.wait();
        while heap.phase() != gc_core::Phase::Off {
            heap.step_once(100);
        }
        meeting.wait();
    });
}
