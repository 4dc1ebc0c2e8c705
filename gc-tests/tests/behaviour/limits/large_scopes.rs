//! The goal and the limits hold though one scope allocates much of the room between cycles.

use std::sync::{Condvar, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use gc_core::{CycleRecord, Gogc, Heap, HeapBuilder, Mutator, Root};

use super::load::{Chain, KIB, MIB, Window, threadless, try_chain};
use crate::bounds::{PATIENCE, Watchdog, until, whole_cycles};

const CROWD: usize = 24;

fn list<'gc>(cx: &Mutator<'gc>, bytes: u64) -> Chain<'gc> {
    (0..bytes / KIB).fold(None, |rest, stamp| try_chain(cx, stamp, rest).unwrap())
}

/// One scope, whose objects outlive it.
fn kept_list(heap: &Heap, bytes: u64) -> Root<Chain<'static>> {
    heap.enter(|cx| cx.root(cx.alloc(list(cx, bytes))))
}

/// One scope, from which nothing escapes. Returns the heap's size as it ends.
fn private_list(heap: &Heap, bytes: u64) -> u64 {
    heap.enter(|cx| {
        list(cx, bytes);
        heap.stats().heap_bytes
    })
}

/// Runs `work` on another thread, so that this one has published nothing. This one must have entered
/// already, or it takes over the other's state.
fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|threads| threads.spawn(work).join().unwrap())
}

/// Lets threads run one at a time, in the order of their turns' numbers.
#[derive(Default)]
struct Baton {
    turn: Mutex<usize>,
    passed: Condvar,
}

impl Baton {
    fn wait_for(&self, turn: usize) {
        let now = self.turn.lock().unwrap();
        let waited = (self.passed).wait_timeout_while(now, PATIENCE, |now| *now < turn);
        let is_late = waited.unwrap().1.timed_out();
        assert!(!is_late, "turn {turn} never came");
    }

    fn pass(&self) {
        *self.turn.lock().unwrap() += 1;
        self.passed.notify_all();
    }

    fn take(&self, turn: usize, act: impl FnOnce()) {
        self.wait_for(turn);
        act();
        self.pass();
    }
}

/// Whole cycles 5 to 16, while threads take turns to replace their own list of `bytes`.
fn cycles_of(builder: HeapBuilder, threads: usize, bytes: u64) -> Vec<CycleRecord> {
    const TURNS: usize = 240;
    let baton = Baton::default();
    let (observed, records) = mpsc::channel();
    let heap = builder
        .on_cycle(move |record| _ = observed.send(record.clone()))
        .build();
    let play = |first| {
        let mut _latest = None;
        for turn in (first..TURNS).step_by(threads) {
            baton.take(turn, || {
                if whole_cycles(&heap) < 17 {
                    _latest = Some(kept_list(&heap, bytes));
                }
            });
        }
        baton.wait_for(TURNS);
    };
    thread::scope(|scope| (0..threads).for_each(|first| _ = scope.spawn(move || play(first))));
    heap.flush_reports();
    let records: Vec<_> = records
        .try_iter()
        .filter(|record| !record.minor)
        .skip(4)
        .take(12)
        .collect();
    assert_eq!(records.len(), 12);
    records
}

#[test]
fn the_goal_has_room_for_a_scope_that_is_larger_than_gogc_allows() {
    for record in cycles_of(threadless().gogc(Gogc::Percent(25)), 1, 2 * MIB) {
        assert!(record.heap_end <= record.goal * 21 / 20, "{record:?}");
        assert!(record.goal <= 11 * MIB, "{record:?}");
    }
}

#[test]
fn a_crowd_of_large_scopes_keeps_to_the_goal() {
    for record in cycles_of(threadless().gogc(Gogc::Percent(25)), CROWD, MIB) {
        assert!(record.heap_end <= record.goal * 11 / 10, "{record:?}");
    }
}

#[test]
fn a_crowd_of_large_scopes_waits_for_room() {
    let heap = threadless().gogc(Gogc::Percent(25)).build();
    let (baton, entries) = (Baton::default(), Mutex::new(Vec::new()));
    let play = |place| {
        // Two large scopes in a row lead the heap to expect a third.
        let mut _latest = None;
        for round in 0..2 {
            baton.take(round * CROWD + place, || {
                _latest = Some(kept_list(&heap, MIB))
            });
        }
        // The third stays open and empty, so only the room kept for it can hold up the next thread.
        baton.wait_for(2 * CROWD + 1 + place);
        let before = heap.stats().throttle_time;
        heap.enter(|_| {
            entries
                .lock()
                .unwrap()
                .push(heap.stats().throttle_time > before);
            baton.pass();
            baton.wait_for(3 * CROWD + 1);
        });
    };
    let mut start = heap.stats();
    thread::scope(|threads| {
        (0..CROWD).for_each(|place| _ = threads.spawn(move || play(place)));
        baton.take(2 * CROWD, || {
            heap.collect();
            start = heap.stats();
        });
    });
    let entries = entries.into_inner().unwrap();
    let at_once = entries.iter().take_while(|&&waited| !waited).count() as u64;
    let peak = start.heap_bytes + at_once * MIB;
    assert!(
        (start.goal_bytes - MIB..=start.goal_bytes * 11 / 10).contains(&peak),
        "{at_once} entered with no wait: {start:?}"
    );
}

#[test]
fn one_large_scope_leaves_the_goal_alone() {
    let heap = threadless().gogc(Gogc::Percent(25)).build();
    let mut window = Window::new(&heap, 64 * KIB);
    let _list = kept_list(&heap, 8 * MIB);
    window.churn_for_cycles(1);
    assert!(heap.stats().goal_bytes < 11 * MIB, "{:?}", heap.stats());
}

#[test]
fn the_goal_comes_down_once_large_scopes_are_over() {
    for ends_with_collect in [false, true] {
        let heap = threadless().build();
        let mut window = Window::new(&heap, 64 * KIB);
        (0..4).for_each(|_| drop(kept_list(&heap, 4 * MIB)));
        assert!(heap.stats().goal_bytes > 7 * MIB);
        if ends_with_collect {
            heap.collect();
        } else {
            window.churn_for_cycles(3);
        }
        assert_eq!(heap.stats().goal_bytes, 4 * MIB);
    }
}

#[test]
fn a_scope_may_wait_for_a_thread_whose_scopes_do_not_fit() {
    let _watchdog = Watchdog::start();
    for heap in [Heap::new(), threadless().build()] {
        heap.enter(|_| elsewhere(|| (0..8).for_each(|_| drop(kept_list(&heap, MIB)))));
        assert!(heap.stats().allocated_bytes >= 7 * MIB);
        heap.collect();
        assert_eq!(heap.stats().live_bytes, 0);
    }
}

#[test]
fn a_step_keeps_to_its_budget_after_a_large_scope() {
    let heap = threadless().build();
    let _list = kept_list(&heap, 16 * MIB);
    heap.request_collection();
    let mut steps = 0;
    for () in until(|| !heap.step(Duration::ZERO)) {
        steps += 1;
        assert_eq!(heap.stats().throttle_time, Duration::ZERO);
    }
    assert!(steps > 100, "{steps}");
}

#[test]
fn private_scopes_start_no_cycle_far_from_a_limit() {
    for builder in [threadless(), threadless().memory_limit(64 * MIB)] {
        let heap = builder.build();
        heap.enter(|_| ());
        let _window = elsewhere(|| Window::new(&heap, 2 * MIB));
        (0..5).for_each(|_| _ = private_list(&heap, 3 * MIB));
        assert!(!heap.step(Duration::MAX));
        assert_eq!(heap.stats().cycles, 0);
    }
}

#[test]
fn private_scopes_count_against_a_soft_limit() {
    let heap = threadless().gogc(Gogc::Off).memory_limit(32 * MIB).build();
    heap.enter(|_| ());
    elsewhere(|| Window::new(&heap, MIB).churn(16 * MIB));
    assert_eq!(heap.stats().cycles, 0);
    // Nothing can be collected until the first has ended.
    assert!(private_list(&heap, 16 * MIB) > 32 * MIB);
    let peaks = [(); 4].map(|()| private_list(&heap, 16 * MIB));
    assert!(peaks[1..].iter().all(|&peak| peak < 28 * MIB), "{peaks:?}");
}

#[test]
fn garbage_leaves_room_for_private_scopes_under_a_hard_limit() {
    for builder in [Heap::builder(), threadless()] {
        let heap = builder.gogc(Gogc::Off).hard_limit(16 * MIB).build();
        heap.enter(|_| ());
        let mut window = elsewhere(|| Window::new(&heap, MIB));
        for _ in 0..24 {
            private_list(&heap, 6 * MIB);
            elsewhere(|| window.churn(MIB));
        }
        assert!(heap.stats().resident_bytes <= 16 * MIB);
    }
}
