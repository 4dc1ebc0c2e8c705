//! What could not be loaded as the same graph is not saved.

use gc_core::{GcMutex, Heap, Save, Trace, project};

use super::{assert_says, node};

#[test]
fn a_pointer_to_part_of_an_object_is_refused() {
    const PART: &str = "points to part of an object";
    Heap::new().enter(|cx| {
        let (text, numbers) = (cx.alloc_str("text"), cx.alloc_slice([1u8, 2, 3]));
        let (pointers, array) = (cx.alloc_slice([text; 2]), cx.alloc([1u8]));
        for error in [
            cx.save(&project!(node(cx, 1, None), .key)).err(),
            cx.save(&project!(array, [0])).err(),
            cx.save(&project!(array, as [u8])).err(),
            cx.save(&project!(numbers, [0])).err(),
            cx.save(&project!(numbers, [1..])).err(),
            cx.save(&project!(pointers, [1..])).err(),
            cx.save(&project!(text, [1..])).err(),
            cx.save(&[text, project!(text, [..2])]).err(),
            cx.save(&[project!(pointers, [..1]), pointers]).err(),
            cx.save(&cx.alloc_with_header(1u8, [2u8]).items()).err(),
        ] {
            assert_says(error.unwrap(), PART);
        }
    });
}

#[test]
fn an_object_that_is_reached_as_two_types_is_refused() {
    Heap::new().enter(|cx| {
        let text = cx.alloc_thin_str("text");
        assert_says(
            cx.save(&(text, text.to_gc())).unwrap_err(),
            "object 1 is reached both as",
        );
    });
}

#[test]
fn a_value_that_is_still_being_built_is_refused() {
    Heap::new().enter(|cx| {
        cx.new_cyclic(|late| {
            assert_says(cx.save(&late).unwrap_err(), "has not been built");
            0u8
        });
    });
}

#[test]
fn a_mutex_that_this_thread_holds_is_refused() {
    Heap::new().enter(|cx| {
        let mutex = GcMutex::new(cx, 1u8);
        let guard = mutex.lock(cx);
        assert_says(cx.save(&mutex).unwrap_err(), "GcMutex");
        drop(guard);
        assert!(cx.save(&mutex).is_ok());
    });
}

#[test]
fn boxes_nest_as_deep_as_can_be_read_and_no_deeper() {
    #[derive(Trace, Save)]
    struct Chain(Option<Box<Chain>>);
    let chain = |depth| (1..depth).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
    Heap::new().enter(|cx| {
        assert_says(cx.save(&chain(129)).unwrap_err(), "nest more than 128 deep");
        let mut bytes = postcard::to_stdvec(&cx.save(&chain(128)).unwrap()).unwrap();
        assert!(
            cx.load::<Chain>(postcard::from_bytes(&bytes).unwrap())
                .is_ok()
        );
        bytes.splice(20..20, vec![1; 1_000_000]);
        assert!(postcard::from_bytes::<gc_core::Saved<Chain>>(&bytes).is_err());
    });
}
