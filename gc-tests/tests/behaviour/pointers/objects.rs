//! A `GcMutex` or a `GcAny` as a `Gc`, and a `Gc` from a raw pointer.

use std::sync::mpsc;

use gc_core::{Ephemeron, Gc, GcAny, GcMutex, ObjectOf, Trace, WeakKeyMap, WeakSet};

use super::support::{Token, Tokens, every_step, manual_heap};

type Table<'gc> = GcMutex<'gc, Vec<Gc<'gc, Token>>>;

#[test]
fn mutex_is_held_weakly_and_has_a_cleanup() {
    let (heap, tokens, (clean, cleaned)) = (manual_heap(), Tokens::default(), mpsc::channel());
    let (root, weak) = heap.enter(|cx| {
        let object = Table::new(cx, vec![cx.alloc(tokens.make())]).object();
        cx.add_cleanup(object, move || clean.send(()).unwrap());
        (cx.root(object), cx.weak_root(object))
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
    heap.enter(|cx| {
        let table = Table::from_object(weak.upgrade(cx).unwrap());
        assert_eq!((table.addr(), table.read(cx)[0].id), (root.addr(), 0));
    });
    assert!(cleaned.try_recv().is_err());
    drop(root);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
    assert!(cleaned.try_recv().is_ok() && heap.enter(|cx| weak.upgrade(cx).is_none()));
}

#[test]
fn any_is_held_weakly_keeps_its_type_and_has_a_cleanup() {
    let (heap, (clean, cleaned)) = (manual_heap(), mpsc::channel());
    let (strong, weak) = heap.enter(|cx| {
        let any = cx.alloc_any(7u32);
        cx.add_cleanup(any.object(), move || clean.send(()).unwrap());
        (cx.stash(any), cx.weak_root(any.object()))
    });
    heap.collect();
    heap.enter(|cx| {
        let any = GcAny::from_object(weak.upgrade(cx).unwrap());
        assert_eq!(any.downcast::<u32>().as_deref(), Some(&7));
    });
    assert!(cleaned.try_recv().is_err());
    drop(strong);
    heap.collect();
    assert!(cleaned.try_recv().is_ok() && heap.enter(|cx| weak.upgrade(cx).is_none()));
}

#[test]
fn both_are_weak_keys() {
    #[derive(Trace)]
    struct Notes<'gc> {
        by_table: WeakKeyMap<'gc, ObjectOf<Table<'gc>>, Token>,
        by_any: Ephemeron<'gc, ObjectOf<GcAny<'gc>>, Token>,
        set: WeakSet<'gc, ObjectOf<GcAny<'gc>>>,
    }
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (notes, keys) = heap.enter(|cx| {
        let (table, any) = (Table::new(cx, Vec::new()), cx.alloc_any(()));
        let notes = cx.alloc(Notes {
            by_table: WeakKeyMap::new(),
            by_any: Ephemeron::new(cx, any.object(), cx.alloc(tokens.make())),
            set: WeakSet::new(),
        });
        (notes.by_table).insert(cx, table.object(), cx.alloc(tokens.make()));
        for member in [any, any, cx.alloc_any(())] {
            notes.set.get_or_insert(cx, member.object());
        }
        assert_eq!(notes.set.iter(cx).count(), 2);
        (cx.root(notes), cx.stash((table, any)))
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 2);
    notes.with(|cx, notes| {
        let note = notes.by_table.get(cx, keys.get(cx).0.object());
        assert_eq!((note.unwrap().id, notes.set.iter(cx).count()), (1, 1));
    });
    drop(keys);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn pointer_that_comes_back_from_raw_can_be_kept_at_each_point_of_a_cycle() {
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let (table, raw) = heap.enter(|cx| {
            let token = cx.alloc(tokens.make());
            (cx.stash(Table::new(cx, vec![token])), Gc::as_ptr(token))
        });
        let root = step.interrupt(&heap, || {
            heap.enter(|cx| {
                // SAFETY: the table has kept it alive.
                let token = unsafe { Gc::from_ptr(cx, raw) };
                table.get(cx).lock(cx).clear();
                cx.root(token)
            })
        });
        assert_eq!(tokens.alive_after_collecting(&heap), 1, "{step:?}");
        assert_eq!(root.with(|_, token| token.id), 0);
    }
}
