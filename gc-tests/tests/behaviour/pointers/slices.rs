//! Slices and strings, wide and thin, and builders that go wrong.

use gc_core::{Gc, GcCell, GcSlice, GcStr, Mutator, project};

use super::support::{Token, Tokens, assert_panics, busy_heap, every_step, manual_heap};

#[test]
fn slice_of_cells_is_built_from_an_iterator_and_written() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let cells = heap.enter(|cx| {
        // A filter does not know its length.
        let odd = (0..10).filter(|n| n % 2 == 1);
        cx.root(cx.alloc_slice(odd.map(|_| GcCell::new(cx.alloc(tokens.make())))))
    });
    cells.with(|cx, cells| cells[4].set(cx, cells[0].get()));
    assert_eq!(tokens.alive_after_collecting(&heap), 4);
    let ids: Vec<_> = cells.with(|_, cells| cells.iter().map(|cell| cell.get().id).collect());
    assert_eq!(ids, [0, 1, 2, 3, 0]);
}

#[test]
fn header_and_items_are_one_object_behind_one_word() {
    assert_eq!(size_of::<Option<GcSlice<u8, u64>>>(), size_of::<usize>());
    // The longest is scanned in pieces.
    for len in [0, 3, 5000] {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let (header, items) = heap.enter(|cx| {
            let header = cx.alloc(tokens.make());
            let row = cx.alloc_with_header(header, (0..len).map(|_| cx.alloc(tokens.make())));
            assert_eq!((row.header().id, row.len()), (0, len));
            (cx.root(row.header_gc()), cx.root(row.items()))
        });
        drop(header);
        assert_eq!(tokens.alive_after_collecting(&heap), len + 1);
        assert_eq!(heap.stats().allocated_objects, len as u64 + 2);
        drop(items);
        assert_eq!(tokens.alive_after_collecting(&heap), 0);
    }
}

#[test]
fn thin_pointer_is_recovered_only_from_its_whole_slice() {
    manual_heap().enter(|cx| {
        let row = cx.alloc_with_header(7u8, [1u32, 2, 3]);
        let recover = GcSlice::<u32, u8>::from_items;
        assert!(recover(row.items()).is_some_and(|found| found.ptr_eq(row)));
        assert!(recover(project!(row.items(), [1..])).is_none());
        assert!(recover(project!(row.items(), [..2])).is_none());
        assert!(recover(cx.alloc_slice_copy(&[1, 2, 3])).is_none());
        assert!(GcSlice::<u32, i8>::from_items(row.items()).is_none());

        let text = cx.alloc_thin_str("héllo");
        assert!(GcStr::from_gc(text.to_gc()).is_some_and(|found| found.ptr_eq(text)));
        assert!(GcStr::from_gc(cx.alloc_str("héllo")).is_none());
    });
}

#[test]
fn strings_outlive_their_scope() {
    let heap = manual_heap();
    for text in ["", "a", "snowman ☃", &"long ".repeat(10_000)] {
        let both = heap.enter(|cx| cx.stash((cx.alloc_str(text), cx.alloc_thin_str(text))));
        heap.collect();
        heap.enter(|cx| {
            cx.alloc_str(&"x".repeat(text.len()));
            let (wide, thin) = both.get(cx);
            assert_eq!((&*wide, &*thin), (text, text));
        });
    }
}

/// Claims to have `claimed` items.
struct Liar<I> {
    items: I,
    claimed: usize,
}

impl<I: Iterator> Iterator for Liar<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.items.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.claimed, Some(self.claimed))
    }
}

/// Has both a destructor and a pointer.
fn item<'gc>(cx: &Mutator<'gc>, tokens: &Tokens) -> (Token, Gc<'gc, Token>) {
    (tokens.make(), cx.alloc(tokens.make()))
}

/// Checks that `build` panics, and that what it made is dropped once, at any point of a cycle.
#[track_caller]
fn check_failed_build(message: &str, build: impl Fn(&Mutator<'_>, &Tokens)) {
    for step in every_step().take(10) {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        // The slot that the build takes has held other items, whose bytes are still there.
        heap.enter(|cx| _ = cx.alloc_slice_fn(5, |_| item(cx, &tokens)));
        heap.collect();
        step.interrupt(&heap, || {
            heap.enter(|cx| assert_panics(message, || build(cx, &tokens)));
        });
        assert!(tokens.made() > 10);
        assert_eq!(tokens.alive_after_collecting(&heap), 0, "{step:?}");
    }
}

#[test]
fn items_built_before_a_panic_are_dropped_once() {
    fn three_items<'gc>(cx: &Mutator<'gc>, tokens: &Tokens, n: usize) -> (Token, Gc<'gc, Token>) {
        assert!(n < 3, "on purpose");
        item(cx, tokens)
    }
    check_failed_build("on purpose", |cx, tokens| {
        cx.alloc_slice_fn(5, |n| three_items(cx, tokens, n));
    });
    check_failed_build("on purpose", |cx, tokens| {
        let of_unknown_length = (0..9).filter(|n| n % 2 == 0);
        cx.alloc_slice(of_unknown_length.map(|n| three_items(cx, tokens, n)));
    });
    check_failed_build("on purpose", |cx, tokens| {
        cx.alloc_with_header(tokens.make(), (0..5).map(|n| three_items(cx, tokens, n)));
    });
}

#[test]
fn clones_made_before_a_panic_are_dropped_once() {
    #[derive(gc_core::Trace)]
    struct Brittle(Token, #[trace(skip)] Tokens);
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            assert!(self.0.id % 5 != 3, "on purpose");
            Self(self.1.make(), self.1.clone())
        }
    }
    check_failed_build("on purpose", |cx, tokens| {
        let originals = [(); 5].map(|()| Brittle(tokens.make(), tokens.clone()));
        cx.alloc_slice(originals.iter().cloned());
    });
}

#[test]
fn iterator_that_misreports_its_length_panics_and_leaks_nothing() {
    for (len, message) in [(3, "fewer items"), (8, "more items")] {
        check_failed_build(message, |cx, tokens| {
            let items = (0..len).map(|_| item(cx, tokens));
            cx.alloc_slice(Liar { items, claimed: 5 });
        });
        check_failed_build(message, |cx, tokens| {
            let items = (0..len).map(|_| item(cx, tokens));
            cx.alloc_with_header(tokens.make(), Liar { items, claimed: 5 });
        });
    }
}

#[test]
fn impossible_length_is_an_error() {
    manual_heap().enter(|cx| {
        for claimed in [
            usize::MAX,
            usize::MAX / 8 + 1,
            1 << (usize::BITS - 4).min(50),
        ] {
            let items = std::iter::repeat(0u64);
            assert!(cx.try_alloc_slice(Liar { items, claimed }).is_err());
        }
        assert_eq!(cx.alloc_slice_copy(&[(); usize::MAX]).len(), usize::MAX);
    });
}

#[test]
fn slice_whose_building_starts_a_cycle_keeps_every_item() {
    let (heap, tokens) = (busy_heap(), Tokens::default());
    let build = |_| heap.enter(|cx| cx.root(cx.alloc_slice_fn(2000, |_| item(cx, &tokens))));
    let slices: Vec<_> = (0..20).map(build).collect();
    assert_eq!(tokens.alive_after_collecting(&heap), tokens.made());
    for slice in slices {
        assert!(slice.with(|_, items| items.iter().all(|(own, far)| own.id + 1 == far.id)));
    }
}
