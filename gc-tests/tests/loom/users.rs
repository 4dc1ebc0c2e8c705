//! What a user's own model can count on.

use gc_core::{GcCell, GcOnce, Heap, Trace};

use crate::search::{assert_reached, both, explore, reach, script};

#[test]
fn public_api_works_in_a_plain_loom_model() {
    loom::model(|| {
        let heap = Heap::new();
        let once = heap.enter(|cx| cx.root(cx.alloc(GcOnce::<u8>::new())));
        let clone = once.clone();
        let other = loom::thread::spawn(move || clone.with(|cx, once| once.set(cx, 1u8).is_ok()));
        let won = once.with(|cx, once| once.set(cx, 2).is_ok());
        assert_ne!(won, other.join().unwrap());
        heap.collect();
        assert_eq!(
            once.with(|_, once| once.get().copied()),
            Some(1 + won as u8)
        );
    });
}

#[test]
fn read_is_tried_both_before_and_after_another_threads_update() {
    explore(2, || {
        Heap::new().enter(|cx| {
            let (cell, shared) = (cx.alloc(GcCell::new(0usize)), cx.share());
            let update = || _ = shared.enter(|cx| cell.update(cx, |old| old + 1));
            both(update, || reach(["before", "after"][cell.get()]));
        });
    });
    assert_reached(&["before", "after"]);
}

#[test]
#[should_panic = "a destructor's assertion"]
fn panic_in_a_destructor_fails_the_model() {
    #[derive(Trace)]
    struct Failing;

    impl Drop for Failing {
        fn drop(&mut self) {
            panic!("a destructor's assertion");
        }
    }

    script(|| {
        let heap = Heap::new();
        heap.enter(|cx| _ = cx.alloc(Failing));
        heap.collect();
    });
}
