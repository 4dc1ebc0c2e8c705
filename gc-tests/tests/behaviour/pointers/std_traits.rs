//! The standard traits, as users of `Rc` expect them.

use std::collections::HashMap;
use std::panic::{RefUnwindSafe, UnwindSafe};

use gc_core::{
    Gc, GcAny, GcCell, GcMutex, GcOnce, GcSlice, Heap, Identity, Late, Root, Stash, Trace, Weak,
    WeakRoot,
};

use super::support::manual_heap;

#[derive(Trace, Debug)]
struct Node<'gc> {
    key: u32,
    next: [GcCell<Option<Gc<'gc, Node<'gc>>>>; 2],
}

fn node<'gc>(key: u32, next: [Option<Gc<'gc, Node<'gc>>>; 2]) -> Node<'gc> {
    Node {
        key,
        next: next.map(GcCell::new),
    }
}

#[test]
fn debug_names_a_cycle_and_does_not_follow_it() {
    manual_heap().enter(|cx| {
        let first = cx.alloc(node(1, [None; 2]));
        first.next[0].set(cx, Some(cx.alloc(node(2, [Some(first), None]))));
        let expected = format!(
            "Node {{ key: 1, next: [GcCell(Some(Node {{ key: 2, next: \
             [GcCell(Some(<cycle to {:#x}>)), GcCell(None)] }})), GcCell(None)] }}",
            Gc::addr(first)
        );
        assert_eq!(format!("{first:?}"), expected);
        assert_eq!(format!("{first:?}"), expected, "it kept state");
    });
}

#[test]
fn debug_survives_cycles_through_every_kind_of_pointer() {
    #[derive(Trace, Debug)]
    struct Cyclic<'gc>(Late<'gc, Cyclic<'gc>>);
    #[derive(Trace, Debug, Clone, Copy)]
    struct Row<'gc>(GcSlice<'gc, GcCell<Option<Row<'gc>>>>);

    manual_heap().enter(|cx| {
        let row = Row(cx.alloc_with_header((), [GcCell::new(None)]));
        row.0[0].set(cx, Some(row));
        for shown in [format!("{row:?}"), format!("{:?}", cx.new_cyclic(Cyclic))] {
            assert_eq!(shown.matches("<cycle to").count(), 1, "{shown}");
        }
    });
}

#[test]
fn debug_of_a_long_list_or_a_much_shared_graph_stays_short() {
    manual_heap().enter(|cx| {
        let list = (0..100_000).fold(None, |next, key| Some(cx.alloc(node(key, [next, None]))));
        let ladder = (0..60).fold(None, |next, key| Some(cx.alloc(node(key, [next; 2]))));
        for shown in [format!("{list:?}"), format!("{ladder:?}")] {
            assert!(shown.contains("<more at") && shown.len() < 100_000);
        }
    });
}

#[test]
fn debug_shows_a_shared_value_each_time() {
    manual_heap().enter(|cx| {
        let shared = cx.alloc(cx.alloc(1u8));
        assert_eq!(format!("{:?}", cx.alloc([shared; 2])), "[1, 1]");
    });
}

#[test]
fn formatting_goes_to_the_value_with_its_flags() {
    manual_heap().enter(|cx| {
        let (number, text) = (cx.alloc(1.5f64), cx.alloc_thin_str("a"));
        let shown = format!("{number:>6.2}|{number:?}|{text:<2}|{text:?}");
        assert_eq!(shown, "  1.50|1.5|a |\"a\"");
        assert_eq!(format!("{number:p}"), format!("{:#x}", Gc::addr(number)));
        assert_eq!(format!("{:?}", GcMutex::new(cx, 3u8).lock(cx)), "3");
    });
}

#[test]
fn pointers_compare_sort_and_hash_by_value() {
    manual_heap().enter(|cx| {
        let mut wide = ["b", "c", "a"].map(|text| cx.alloc_str(text));
        let mut thin = ["b", "c", "a"].map(|text| cx.alloc_thin_str(text));
        wide.sort();
        thin.sort();
        assert_eq!(wide.map(Gc::as_ref), ["a", "b", "c"]);
        assert_eq!(thin.map(|text| text.as_str()), ["a", "b", "c"]);
        assert_eq!(HashMap::from([(wide[0], 1)]).get("a"), Some(&1));
        assert_eq!(HashMap::from([(thin[0], 1)]).get("a"), Some(&1));

        let nan = cx.alloc(f64::NAN);
        let same = nan;
        assert!(nan != same && nan.partial_cmp(&same).is_none());
    });
}

#[test]
fn cells_have_defaults_and_compare_by_value() {
    #[derive(Trace, Default)]
    struct Blank<'gc>(GcCell<Option<Gc<'gc, u8>>>, GcOnce<u8>);

    let blank = Blank::default();
    assert!(blank.0.get().is_none() && blank.1.get().is_none());
    assert_eq!(GcCell::from(2u8).clone(), GcCell::new(2));
    assert_ne!(GcCell::default(), GcCell::new(2));
}

#[test]
fn handles_are_small_and_cross_threads_and_panics() {
    fn words<T: Send + Sync>() -> usize {
        size_of::<Option<T>>() / size_of::<usize>()
    }
    fn unwind_safe<T: Send + Sync + UnwindSafe + RefUnwindSafe>() -> usize {
        words::<T>()
    }
    assert_eq!([words::<Gc<u8>>(), words::<Gc<str>>()], [1, 2]);
    assert_eq!([words::<Weak<str>>(), words::<GcMutex<u8>>()], [1, 1]);
    assert_eq!([unwind_safe::<Heap>(), unwind_safe::<Root<str>>()], [1, 1]);
    assert_eq!(
        unwind_safe::<WeakRoot<Node>>(),
        unwind_safe::<Stash<Gc<Node>>>()
    );
}

#[test]
fn handles_that_cannot_show_a_value_show_their_kind() {
    manual_heap().enter(|cx| {
        let (gc, mutex) = (cx.alloc(1u8), GcMutex::new(cx, 1u8));
        let (any, row) = (GcAny::new(gc).unwrap(), cx.alloc_with_header((), [1u8]));
        assert_eq!(
            format!("{:?} {:?} {any:?}", cx.root(gc), Identity(gc)),
            format!("Root({gc:p}) Identity({gc:p}) GcAny(u8 at {gc:p})")
        );
        assert_eq!(
            format!("{mutex:?} {:?}", row.object()),
            format!(
                "GcMutex({:#x}) SliceObject({:#x})",
                mutex.addr(),
                row.addr()
            )
        );
        assert_eq!(
            format!("{:?} {:?} {:?}", cx.stash(gc), cx.weak_root(gc), cx.share()),
            "Stash { .. } WeakRoot { .. } SharedScope { .. }"
        );
    });
}
