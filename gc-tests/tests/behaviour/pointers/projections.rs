//! Pointers to part of an object.

use std::cell::Cell;
use std::fmt::Debug;
use std::ops::Bound;

use gc_core::{Gc, GcSlice, GcStr, Trace, Untraced, project};

use super::support::{Token, Tokens, assert_panics, every_step, manual_heap};

#[test]
fn pointer_to_a_field_keeps_the_whole_object_and_its_targets() {
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let whole =
            heap.enter(|cx| cx.root(cx.alloc((tokens.make(), cx.alloc(tokens.make()), 7u8))));
        let field = step.interrupt(&heap, move || {
            whole.with(|cx, whole| cx.root(project!(whole, .2)))
        });
        assert_eq!(tokens.alive_after_collecting(&heap), 2, "{step:?}");
        assert_eq!(field.with(|_, field| *field), 7);
        drop(field);
        assert_eq!(tokens.alive_after_collecting(&heap), 0, "{step:?}");
    }
}

#[test]
fn pointer_to_an_element_keeps_its_slice_and_no_other() {
    // From a slice that shares a span to one that takes many pages.
    for len in [1, 7, 500, 20_000] {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let last = heap.enter(|cx| {
            let [_, middle, _] = [(); 3].map(|()| cx.alloc_slice_fn(len, |_| tokens.make()));
            cx.root(project!(middle, [len - 1]))
        });
        assert_eq!(tokens.alive_after_collecting(&heap), len);
        assert_eq!(last.with(|_, token| token.id), 2 * len - 1);
    }
}

#[test]
fn empty_part_at_the_end_keeps_its_own_object_and_not_the_next() {
    let (heap, tokens, others) = (manual_heap(), Tokens::default(), Tokens::default());
    let _end = heap.enter(|cx| {
        let (own, _next) = (cx.alloc([tokens.make()]), cx.alloc([others.make()]));
        cx.root(project!(own, [1..]))
    });
    heap.collect();
    assert_eq!((tokens.alive(), others.alive()), (1, 0));
}

#[test]
fn empty_field_at_the_end_is_aligned_and_keeps_its_own_object() {
    #[derive(Trace)]
    #[repr(align(64))]
    struct Wide;
    #[derive(Trace)]
    #[repr(C)]
    struct Padded(Token, Wide);

    let (heap, tokens, others) = (manual_heap(), Tokens::default(), Tokens::default());
    let end = heap.enter(|cx| {
        let [own, next] = [&tokens, &others].map(|maker| cx.alloc(Padded(maker.make(), Wide)));
        assert_eq!((&raw const own.1).addr(), Gc::addr(next));
        cx.root(project!(own, .1))
    });
    heap.collect();
    assert_eq!((tokens.alive(), others.alive()), (1, 0));
    assert!(end.addr().is_multiple_of(64));
}

#[test]
fn steps_chain_and_lead_to_the_part_itself() {
    #[derive(Trace)]
    struct Grid {
        rows: [(u8, (u16, [u32; 3])); 2],
    }

    manual_heap().enter(|cx| {
        let rows = [(1, (2, [3, 4, 5])), (6, (7, [8, 9, 10]))];
        let grid = cx.alloc(Grid { rows });
        let last = project!(grid, .rows[1].1.1[1..][1]);
        assert!(std::ptr::eq(&*last, &grid.rows[1].1.1[2]));
        let shown = project!(grid, .rows[0].1.0 as dyn Debug + Sync);
        assert_eq!(format!("{:?}", &*shown), "2");
    });
}

#[test]
fn every_kind_of_range_selects_items_or_text() {
    manual_heap().enter(|cx| {
        let (array, text) = (cx.alloc([1u8, 2, 3]), cx.alloc_str("héllo"));
        assert_eq!(*project!(array, [..]), [1, 2, 3]);
        assert_eq!(*project!(array, [..=1]), [1, 2]);
        assert_eq!(
            *project!(array, [(Bound::Excluded(0), Bound::Unbounded)]),
            [2, 3]
        );
        assert_eq!(&*project!(text, [1..4]), "él");
        assert_eq!(&*project!(text, [6..]), "");
    });
}

#[test]
fn index_out_of_range_panics() {
    manual_heap().enter(|cx| {
        let (items, text) = (cx.alloc_slice_copy(&[1u8, 2]), cx.alloc_str("é"));
        assert_panics("the len is 2 but the index is 2", || project!(items, [2]));
        assert_panics("out of range", || project!(items, [1..3]));
        assert_panics("out of bounds", || project!(text, [3..]));
        assert_panics("not a char boundary", || project!(text, [1..]));
    });
}

#[test]
fn value_is_unsized_and_its_unsized_tail_is_a_field() {
    #[derive(Trace)]
    struct Tagged<T: ?Sized> {
        tag: u8,
        tail: T,
    }

    manual_heap().enter(|cx| {
        assert_eq!(project!(cx.alloc([1u8, 2]), as [u8]).len(), 2);
        let tagged = cx.alloc(Tagged {
            tag: 1,
            tail: [2u64, 3],
        });
        let slice = project!(tagged, as Tagged<[u64]>);
        assert_eq!(
            (*project!(slice, .tag), &*project!(slice, .tail)),
            (1, &[2, 3][..])
        );
        let object = project!(tagged, as Tagged<dyn Debug + Sync>);
        assert_eq!(format!("{:?}", &*project!(object, .tail)), "[2, 3]");
    });
}

#[test]
fn trait_object_becomes_its_supertraits() {
    trait Counted: Sync {
        fn count(&self) -> u8;
    }
    trait Both: Debug + Counted {}
    impl Counted for u8 {
        fn count(&self) -> u8 {
            *self
        }
    }
    impl Both for u8 {}

    manual_heap().enter(|cx| {
        let both = project!(cx.alloc(7u8), as dyn Both);
        assert_eq!(project!(both, as dyn Counted).count(), 7);
    });
}

#[test]
fn field_of_a_variant_is_found_only_in_that_variant_and_keeps_its_object() {
    #[derive(Trace)]
    enum Shape {
        Circle { radius: u8, _owner: Token },
        Oblong(u8, u8),
    }

    let (heap, tokens) = (manual_heap(), Tokens::default());
    let radius = heap.enter(|cx| {
        let pair = cx.alloc((Some(1u8), None::<u8>));
        assert_eq!(project!(pair, .0 if Some(_)).as_deref(), Some(&1));
        assert_eq!(project!(pair, .1 if Some(_)), None);

        let oblong = cx.alloc(Shape::Oblong(2, 3));
        assert_eq!(
            project!(
                oblong,
                if Shape::Oblong {
                    0
                }
            )
            .as_deref(),
            Some(&2)
        );
        assert_eq!(
            project!(
                oblong,
                if Shape::Oblong {
                    1
                }
            )
            .as_deref(),
            Some(&3)
        );
        assert_eq!(
            project!(
                oblong,
                if Shape::Circle {
                    radius
                }
            ),
            None
        );

        let circle = cx.alloc(Shape::Circle {
            radius: 4,
            _owner: tokens.make(),
        });
        cx.root(
            project!(
                circle,
                if Shape::Circle {
                    radius
                }
            )
            .unwrap(),
        )
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
    assert_eq!(radius.with(|_, radius| *radius), 4);
}

#[test]
fn type_with_a_deref_still_gives_its_own_fields() {
    manual_heap().enter(|cx| {
        let wrapped = cx.alloc(Untraced((1u8, 2u8)));
        assert_eq!(*project!(wrapped, .0.1), 2);
    });
}

#[test]
fn pointer_and_indices_are_evaluated_once_and_in_order() {
    let calls = Cell::new(0);
    let next = || calls.replace(calls.get() + 1);
    manual_heap().enter(|cx| {
        let item = project!(cx.alloc((next(), [[0u8; 3], [1, 2, 3]])), .1[next()][next()]);
        assert_eq!((*item, calls.get()), (3, 3));
    });
}

#[test]
fn part_is_not_taken_for_a_whole_slice_or_string() {
    manual_heap().enter(|cx| {
        // An empty range at the end moves to where the items start.
        let row = cx.alloc_with_header([1u32, 2], [3u32, 4]);
        let recover = GcSlice::<u32, [u32; 2]>::from_items;
        assert!(recover(project!(row.items(), [2..])).is_none());
        assert!(recover(project!(row.header_gc(), as [u32])).is_none());
        assert!(recover(project!(row.items(), [..])).is_some());

        let text = cx.alloc_thin_str("text").to_gc();
        assert!(GcStr::from_gc(project!(text, [4..])).is_none());
        assert!(GcStr::from_gc(project!(text, [..2])).is_none());
    });
}

#[test]
fn projecting_out_of_the_value_panics() {
    static ELSEWHERE: u8 = 0;
    let expected = "part of the value itself";
    manual_heap().enter(|cx| {
        // `0.0` is one token, so the macro cannot look at the type between the two fields.
        let boxed = cx.alloc((Box::new((1u8,)),));
        assert_panics(expected, || project!(boxed, .0.0));

        let (text, pointer) = (cx.alloc(String::from("text")), cx.alloc(cx.alloc(1u8)));
        // SAFETY: each call panics.
        unsafe {
            assert_panics(expected, || Gc::project(text, String::as_str));
            assert_panics(expected, || Gc::project(text, |_| &ELSEWHERE));
            assert_panics(expected, || Gc::project(pointer, |inner| &**inner));
        }
    });
}
