//! Inspecting a heap while threads change it and cycles run.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;

use gc_core::{Collector, Ephemeron, Gc, GcCell, GcMutex, Heap, Rootable, Trace, Tracer, WeakHeap};

use super::snapshot::read_snapshot;
use super::{Node, list, node, quiet_heap, rooted_list};
use crate::bounds::{PATIENCE, Watchdog, receive, until_cycles};

/// Stops the other threads even if an assertion fails.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Runs a hook each time that it is traced, to act at a chosen point of a walk.
struct Tripwire(Box<dyn Fn() + Send + Sync>);

// SAFETY: it holds no pointer. The hooks wait for a thread, but these tests run no cycle.
unsafe impl Trace<'_> for Tripwire {
    fn trace(&self, _: &mut Tracer) {
        self.0();
    }
}

// SAFETY: it has no brand.
unsafe impl Rootable for Tripwire {
    type Of<'a> = Self;
}

#[test]
fn what_stays_put_is_always_found_among_what_does_not() {
    let _watchdog = Watchdog::start();
    for collector in [Collector::Concurrent, Collector::StopTheWorld] {
        let heap = Heap::builder()
            .collector(collector)
            .min_heap(128 << 10)
            .build();
        let (fixed, last) = heap.enter(|cx| {
            let items = cx.alloc_slice_fn(500, |index| cx.alloc(index as u32));
            (cx.root(items), Gc::addr(items[499]))
        });
        let shared = heap.enter(|cx| {
            let pairs = cx.alloc_slice_fn(64, |_| GcCell::new(None::<Ephemeron<Node, Node>>));
            let keys = cx.alloc_slice_fn(8, |_| GcCell::new(None::<Gc<Node>>));
            cx.stash((pairs, keys, GcMutex::new(cx, Vec::<Gc<Node>>::new())))
        });
        let mutate = |turn: usize| {
            heap.enter(|cx| {
                let (pairs, keys, stack) = shared.get(cx);
                let key = list(cx, 3);
                keys[turn % 8].set(cx, Some(key));
                pairs[turn % 64].set(cx, Some(Ephemeron::new(cx, key, list(cx, 30))));
                *stack.lock(cx) = vec![list(cx, 10), key];
                cx.root(key)
            });
            // This publishes nothing, so it is rewound.
            heap.enter(|cx| _ = list(cx, if turn.is_multiple_of(64) { 5_000 } else { 1 }));
        };
        let stop = AtomicBool::new(false);
        thread::scope(|threads| {
            let _stop = StopOnDrop(&stop);
            for _ in 0..2 {
                threads.spawn(|| (0..).take_while(|_| !stop.load(Relaxed)).for_each(mutate));
            }
            for () in [(); 10].into_iter().chain(until_cycles(&heap, 20)) {
                assert_eq!(heap.census().of::<u32>().unwrap().objects, 500);
                let path = heap.enter(|_| heap.why_alive(last)).unwrap();
                assert_eq!((path.steps.len(), path.steps[1].address), (2, last));
                let entries = read_snapshot(&heap);
                assert_eq!(
                    entries.iter().filter(|entry| entry.name == "u32").count(),
                    500
                );
            }
        });
        drop(fixed);
    }
}

/// Moves a list of 50 during `inspect`, which gets the addresses of its new holder and its head.
fn move_a_list_behind_the_walk(inspect: impl FnOnce(&gc_core::Heap, usize, usize)) {
    let heap = quiet_heap();
    let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
    let once = Mutex::new(Some((ask, answered)));
    let tripwire = Tripwire(Box::new(move || {
        if let Some((ask, answered)) = once.lock().unwrap().take() {
            ask.send(()).unwrap();
            receive(&answered)
        }
    }));
    // The walk reads these three in order.
    let root = heap.enter(|cx| {
        cx.root(cx.alloc((
            node(cx, 0, None),
            cx.alloc(tripwire),
            node(cx, 0, Some(list(cx, 50))),
        )))
    });
    thread::scope(|threads| {
        let root = &root;
        threads.spawn(move || {
            receive(&asked);
            root.with(|cx, three| three.0.next.set(cx, three.2.next.swap(cx, None)));
            answer.send(()).unwrap();
        });
        let (holder, head) =
            root.with(|_, three| (Gc::addr(three.0), Gc::addr(three.2.next.get().unwrap())));
        inspect(&heap, holder, head);
    });
}

#[test]
fn pointer_moved_behind_the_walk_is_found() {
    move_a_list_behind_the_walk(|heap, _, _| {
        assert_eq!(heap.census().of::<Node>().unwrap().objects, 52);
    });
}

#[test]
fn pointer_moved_behind_the_walk_is_put_down_to_its_new_holder() {
    move_a_list_behind_the_walk(|heap, holder, head| {
        let path = heap.why_alive(head).unwrap();
        let addresses: Vec<_> = path.steps.iter().map(|step| step.address).collect();
        assert_eq!(addresses[1..], [holder, head]);
    });
}

#[test]
fn mutex_that_is_unlocked_during_the_walk_is_read() {
    let _watchdog = Watchdog::start();
    let heap = quiet_heap();
    let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel::<()>());
    let answered = Mutex::new(answered);
    let tripwire = Tripwire(Box::new(move || {
        let _ = ask.send(());
        let _ = answered.lock().unwrap().recv_timeout(PATIENCE);
    }));
    let root =
        heap.enter(|cx| cx.root(cx.alloc((GcMutex::new(cx, list(cx, 9)), cx.alloc(tripwire)))));
    thread::scope(|threads| {
        let census = root.with(|cx, two| {
            let _guard = two.0.lock(cx);
            let census = threads.spawn(|| heap.census());
            receive(&asked);
            census
        });
        drop(answer);
        let census = census.join().unwrap();
        assert_eq!(
            (census.of::<Node>().unwrap().objects, census.gaps.is_empty()),
            (9, true)
        );
    });
}

#[test]
#[cfg_attr(any(gc_asan, gc_tsan), ignore = "it takes millions of objects")]
fn walk_gives_up_on_a_list_that_keeps_growing_ahead_of_it() {
    #[derive(Trace)]
    struct Stretch<'gc> {
        grow: Tripwire,
        filler: Gc<'gc, [Gc<'gc, u8>]>,
        next: GcCell<Option<Gc<'gc, Self>>>,
    }

    let heap = quiet_heap();
    let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
    let (answered, stretches) = (Arc::new(Mutex::new(answered)), AtomicUsize::new(0));
    let append = |tail: Option<gc_core::Root<Stretch<'static>>>| {
        let (ask, answered) = (ask.clone(), answered.clone());
        let grow = Tripwire(Box::new(move || {
            ask.send(true).unwrap();
            receive(&answered.lock().unwrap())
        }));
        stretches.fetch_add(1, Relaxed);
        heap.enter(|cx| {
            let filler = cx.alloc_slice_fn(100_000, |_| cx.alloc(0));
            let new = cx.alloc(Stretch {
                grow,
                filler,
                next: GcCell::new(None),
            });
            tail.inspect(|tail| tail.get(cx).next.set(cx, Some(new)));
            cx.root(new)
        })
    };
    let head = append(None);
    let census = thread::scope(|threads| {
        let census = threads.spawn(|| (heap.census(), ask.send(false)).0);
        let mut tail = head.clone();
        while receive(&asked) {
            assert!(stretches.load(Relaxed) < 100, "the walk never gives up");
            tail = append(Some(tail));
            answer.send(()).unwrap();
        }
        census.join().unwrap()
    });
    assert!(
        census.gaps.outrun && stretches.into_inner() < 100,
        "{census}"
    );
}

#[test]
fn observer_may_take_a_census() {
    let _watchdog = Watchdog::start();
    let (handle, (sender, counts)) = (Arc::new(OnceLock::<WeakHeap>::new()), mpsc::channel());
    let own = handle.clone();
    let heap = Heap::builder()
        .on_cycle(move |_| {
            _ = sender.send(own.get().unwrap().upgrade().unwrap().census().objects())
        })
        .build();
    handle.set(heap.downgrade()).unwrap();
    let _kept = rooted_list(&heap, 12);
    heap.collect();
    assert_eq!(receive(&counts), 12);
}
