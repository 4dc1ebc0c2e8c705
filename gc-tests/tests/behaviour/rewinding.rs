//! What leaves a scope, by any door, is not among the spans that are freed as the scope ends.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{iter, mem, thread};

use gc_core::{
    Ephemeron, Gc, GcCell, GcMap, GcMutex, GcOnce, GcVec, Gogc, Heap, Mutator, Root, Trace,
};

/// Enough to fill several spans.
const LINKS: usize = 20_000;
const KEPT: u64 = 1;
const JUNK: u64 = 2;

#[derive(Trace)]
struct Link<'gc>(u64, Option<Gc<'gc, Link<'gc>>>);

/// Small objects and a large one, with no destructor, since that would keep them from being rewound.
#[derive(Trace)]
struct Contents<'gc>(Option<Gc<'gc, Link<'gc>>>, Gc<'gc, [u64]>);
type Parcel<'gc> = Gc<'gc, Contents<'gc>>;

fn parcel<'gc>(cx: &Mutator<'gc>, stamp: u64) -> Parcel<'gc> {
    let list = (0..LINKS).fold(None, |next, _| Some(cx.alloc(Link(stamp, next))));
    cx.alloc(Contents(list, cx.alloc_slice_fn(LINKS, |_| stamp)))
}

#[derive(Trace)]
struct Doors<'gc> {
    cell: GcCell<Option<Parcel<'gc>>>,
    outside_the_heap: Arc<GcCell<Option<Parcel<'gc>>>>,
    once: GcOnce<Parcel<'gc>>,
    mutex: GcMutex<'gc, Option<Parcel<'gc>>>,
    vec: GcVec<'gc, Parcel<'gc>>,
    map: GcMap<'gc, u8, Parcel<'gc>>,
}

/// Runs `escape` in a scope, has the thread reuse all that it can, and checks what `find` gives.
fn check<K>(
    escape: impl for<'gc> FnOnce(&Mutator<'gc>, &Doors<'gc>) -> K,
    find: impl for<'gc> FnOnce(&Mutator<'gc>, &Doors<'gc>, K) -> Option<Parcel<'gc>>,
) {
    let heap = Heap::builder().gogc(Gogc::Off).workers(0).build();
    let doors: Root<Doors> = heap.enter(|cx| {
        cx.root(cx.alloc(Doors {
            cell: GcCell::new(None),
            outside_the_heap: Arc::default(),
            once: GcOnce::new(),
            mutex: GcMutex::new(cx, None),
            vec: GcVec::new(),
            map: GcMap::new(),
        }))
    });
    let churn = || {
        let before = heap.stats().rewound_bytes;
        (0..8).for_each(|_| heap.enter(|cx| _ = parcel(cx, JUNK)));
        assert!(heap.stats().rewound_bytes > before, "nothing was rewound");
    };
    churn();
    let key = doors.with(|cx, doors| escape(cx, &doors));
    churn();
    doors.with(|cx, doors| {
        let Contents(list, large) = *find(cx, &doors, key).expect("the parcel is gone");
        let links = iter::successors(list, |link| link.1).take(LINKS + 1);
        assert_eq!(links.take_while(|link| link.0 == KEPT).count(), LINKS);
        assert!(large.iter().all(|&stamp| stamp == KEPT));
    });
}

fn check_cell(escape: impl for<'gc> FnOnce(&Mutator<'gc>, &GcCell<Option<Parcel<'gc>>>)) {
    check(
        |cx, doors| escape(cx, &doors.cell),
        |_, doors, ()| doors.cell.get(),
    );
}

fn check_mutex(escape: impl for<'gc> FnOnce(&Mutator<'gc>, GcMutex<'gc, Option<Parcel<'gc>>>)) {
    check(
        |cx, doors| escape(cx, doors.mutex),
        |cx, doors, ()| *doors.mutex.lock(cx),
    );
}

#[test]
fn through_a_cell() {
    check_cell(|cx, cell| cell.set(cx, Some(parcel(cx, KEPT))));
    check_cell(|cx, cell| _ = cell.update(cx, |_| Some(parcel(cx, KEPT))));
    check_cell(|cx, cell| _ = cell.compare_exchange(cx, None, Some(parcel(cx, KEPT))));
    check(
        |cx, doors| doors.outside_the_heap.set(cx, Some(parcel(cx, KEPT))),
        |_, doors, ()| doors.outside_the_heap.get(),
    );
}

#[test]
fn through_a_write_once_cell() {
    check(
        |cx, doors| _ = doors.once.get_or_init(cx, || parcel(cx, KEPT)),
        |_, doors, ()| doors.once.get().copied(),
    );
}

#[test]
fn through_a_container() {
    check(
        |cx, doors| doors.vec.push(cx, parcel(cx, KEPT)),
        |_, doors, index| doors.vec.get(index),
    );
    check(
        |cx, doors| _ = doors.map.insert(cx, 0, parcel(cx, KEPT)),
        |_, doors, ()| doors.map.get(&0),
    );
}

#[test]
fn through_a_root_or_a_stash() {
    check(
        |cx, _| cx.root(parcel(cx, KEPT)),
        |cx, _, root| Some(root.get(cx)),
    );
    check(
        |cx, _| cx.stash(Some(parcel(cx, KEPT))),
        |cx, _, stash| stash.get(cx),
    );
}

#[test]
fn through_a_weak_pointer_or_an_ephemeron() {
    check(
        |cx, _| cx.weak_root(parcel(cx, KEPT)),
        |cx, _, weak| weak.upgrade(cx),
    );
    check(
        |cx, _| cx.stash(Ephemeron::new(cx, cx.alloc(0u8), parcel(cx, KEPT))),
        |cx, _, pair| Some(pair.get(cx).upgrade(cx)?.1),
    );
}

#[test]
fn through_a_mutex() {
    check_mutex(|cx, mutex| {
        let mut guard = mutex.lock(cx);
        *guard = Some(parcel(cx, KEPT));
        // These refills come after the write, and before anything has noted it.
        parcel(cx, JUNK);
    });
}

#[test]
fn through_a_forgotten_guard() {
    check_mutex(|cx, mutex| {
        let mut guard = mutex.lock(cx);
        *guard = Some(parcel(cx, KEPT));
        mem::forget(guard);
    });
}

#[test]
fn through_a_guard_that_a_panic_drops() {
    check_mutex(|cx, mutex| {
        let unwound = catch_unwind(AssertUnwindSafe(|| {
            let mut guard = mutex.lock(cx);
            *guard = Some(parcel(cx, KEPT));
            resume_unwind(Box::new(()));
        }));
        assert!(unwound.is_err());
    });
}

#[test]
fn through_a_store_by_another_thread() {
    check_cell(|cx, cell| {
        let (shared, kept) = (cx.share(), parcel(cx, KEPT));
        thread::scope(|threads| _ = threads.spawn(|| shared.enter(|cx| cell.set(cx, Some(kept)))));
    });
}

#[test]
fn as_the_result_of_a_shared_scope() {
    check_cell(|cx, cell| {
        let (shared, heap) = (cx.share(), cx.heap());
        let on_its_own_thread = || {
            let kept = shared.enter(|cx| parcel(cx, KEPT));
            (0..8).for_each(|_| heap.enter(|cx| _ = parcel(cx, JUNK)));
            kept
        };
        let kept = thread::scope(|threads| threads.spawn(on_its_own_thread).join().unwrap());
        cell.set(cx, Some(kept));
    });
}

#[test]
fn after_nested_scopes_of_this_heap_and_another_have_ended() {
    check_cell(|cx, cell| {
        let kept = parcel(cx, KEPT);
        for heap in [cx.heap(), Heap::new()] {
            (0..4).for_each(|_| heap.enter(|inner| _ = parcel(inner, JUNK)));
        }
        cell.set(cx, Some(kept));
    });
}

#[test]
fn as_the_target_of_a_cleanup() {
    let ran = Arc::new(AtomicBool::new(false));
    let heap = Heap::builder().gogc(Gogc::Off).workers(0).build();
    let address = heap.enter(|cx| {
        let (target, ran) = (cx.alloc_slice_fn(LINKS, |_| KEPT), ran.clone());
        cx.add_cleanup(target, move || ran.store(true, SeqCst));
        Gc::addr(target)
    });
    // A new object in the target's slot would keep the cleanup from running.
    for _ in 0..8 {
        heap.enter(|cx| assert_ne!(Gc::addr(cx.alloc_slice_fn(LINKS, |_| JUNK)), address));
    }
    heap.collect();
    assert!(ran.load(SeqCst));
}
