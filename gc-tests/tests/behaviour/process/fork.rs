//! The child of a `fork` has a working heap, or is told why not.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;

use gc_core::{Collector, Heap};

use crate::bounds::receive;
use crate::limits::child::isolated;
use crate::limits::load::{KIB, MIB, Window, beside, threadless};
use crate::probes::Probes;

/// Runs `child` in a fork of this process, and checks that it returns.
#[track_caller]
fn in_a_fork(child: impl FnOnce()) {
    // SAFETY: the child ends here, and the alarm turns its hanging into a failure.
    unsafe {
        let pid = libc::fork();
        if pid == 0 {
            libc::alarm(60);
            libc::_exit(catch_unwind(AssertUnwindSafe(child)).is_err().into());
        }
        let mut status = -1;
        libc::waitpid(pid, &mut status, 0);
        assert_eq!(status, 0, "the child failed");
    }
}

fn litter(heap: &Heap, probes: &Probes) {
    (0..50).for_each(|_| heap.enter(|cx| (0..200).for_each(|_| _ = probes.make(cx))));
}

fn assert_works_and_drops(heap: Heap, probes: &Probes) {
    litter(&heap, probes);
    Window::new(&heap, 256 * KIB).churn_for_cycles(1);
    heap.collect();
    assert_eq!(probes.alive(), 0);
    let _root = heap.enter(|cx| cx.root(probes.make(cx)));
    drop(heap);
    assert_eq!(probes.alive(), 0);
}

#[test]
fn child_forked_at_any_point_of_a_cycle_has_a_working_heap() {
    isolated(|| {
        let stop_the_world = Heap::builder().collector(Collector::StopTheWorld);
        for builder in [
            Heap::builder(),
            Heap::builder().workers(3),
            threadless(),
            stop_the_world,
        ] {
            let (mut heap, probes) = (Some(builder.build()), Probes::default());
            let _live = Window::new(heap.as_ref().unwrap(), MIB);
            for _ in 0..8 {
                litter(heap.as_ref().unwrap(), &probes);
                heap.as_ref().unwrap().request_collection();
                in_a_fork(|| assert_works_and_drops(heap.take().unwrap(), &probes));
            }
            assert_works_and_drops(heap.unwrap(), &probes);
        }
    });
}

#[test]
fn child_forked_while_many_heaps_take_turns_can_use_and_drop_each() {
    isolated(|| {
        let tenant = |_| (Heap::new(), Probes::default());
        let mut tenants: Vec<_> = (0..12).map(tenant).collect();
        for _ in 0..4 {
            for (heap, probes) in &tenants {
                heap.enter(|cx| (0..200).for_each(|_| _ = probes.make(cx)));
                heap.request_collection();
            }
            in_a_fork(|| {
                for (heap, probes) in tenants.drain(..) {
                    heap.collect();
                    assert_eq!(probes.alive(), 0);
                    let _root = heap.enter(|cx| cx.root(probes.make(cx)));
                    drop(heap);
                    assert_eq!(probes.alive(), 0);
                }
            });
        }
    });
}

#[test]
fn threads_that_collect_or_read_statistics_do_not_spoil_a_fork() {
    isolated(|| {
        let (heap, probes) = (Heap::new(), Probes::default());
        let _live = Window::new(&heap, MIB);
        let watch = |running: &AtomicBool| {
            while running.load(SeqCst) {
                heap.collect();
                heap.stats();
            }
        };
        let child = || {
            litter(&heap, &probes);
            heap.collect();
            assert_eq!(probes.alive(), 0);
        };
        beside(2, watch, || (0..20).for_each(|_| in_a_fork(child)));
    });
}

#[test]
fn fork_inside_the_only_scope_and_a_fork_of_a_fork_both_work() {
    isolated(|| {
        let (mut heap, probes) = (Some(Heap::new()), Probes::default());
        let parent = heap.as_ref().unwrap();
        litter(parent, &probes);
        parent.collect();
        parent.enter(|cx| {
            let text = cx.alloc_str("before");
            in_a_fork(|| {
                (0..100_000).for_each(|_| _ = probes.make(cx));
                assert_eq!(&*text, "before");
            });
        });
        in_a_fork(|| in_a_fork(|| assert_works_and_drops(heap.take().unwrap(), &probes)));
    });
}

#[test]
fn child_forked_beside_an_open_scope_is_refused_clearly_and_may_make_a_new_heap() {
    isolated(|| {
        let mut heap = Some(Heap::new());
        let (other, (entered, is_inside), (leave, may_leave)) =
            (heap.clone().unwrap(), mpsc::channel(), mpsc::channel());
        other.enter(|_| ());
        let stay = move || other.enter(|_| entered.send(()).map(|()| may_leave.recv()));
        let other = thread::spawn(stay);
        receive(&is_inside);
        in_a_fork(|| {
            let heap = heap.take().unwrap();
            let uses: [&dyn Fn(); 3] = [&|| heap.enter(|_| ()), &|| heap.collect(), &|| {
                _ = heap.stats()
            }];
            for attempt in uses {
                let refusal = catch_unwind(AssertUnwindSafe(attempt)).unwrap_err();
                let message = refusal.downcast_ref::<&str>().unwrap();
                assert!(message.contains("forked while another thread was in"));
            }
            drop(heap);
            assert_works_and_drops(Heap::new(), &Probes::default());
        });
        leave.send(()).unwrap();
        other.join().unwrap().unwrap().unwrap();
    });
}
