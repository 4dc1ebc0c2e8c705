//! Trait objects, erased pointers and identity.

use std::collections::{BTreeSet, HashSet};

use gc_core::{Gc, GcAny, Identity, Root, Trace, project, rebrand_dyn};

use super::support::{Token, Tokens, manual_heap};

trait Named: Send + Sync {
    fn name(&self) -> String;
}
rebrand_dyn!(dyn Named);

#[derive(Trace)]
struct Wrapper<'gc>(Gc<'gc, Token>);

impl Named for Token {
    fn name(&self) -> String {
        format!("token {}", self.id)
    }
}

impl Named for Wrapper<'_> {
    fn name(&self) -> String {
        format!("wrapped {}", self.0.name())
    }
}

#[test]
fn trait_object_is_rooted_called_and_traced_as_its_own_type() {
    #[derive(Trace)]
    struct Both<'gc>([Gc<'gc, dyn Named + 'gc>; 2]);

    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (both, second): (_, Root<dyn Named>) = heap.enter(|cx| {
        let plain = project!(cx.alloc(tokens.make()), as dyn Named);
        let wrapper = cx.alloc(Wrapper(cx.alloc(tokens.make())));
        let wrapper = project!(wrapper, as dyn Named);
        (cx.root(cx.alloc(Both([plain, wrapper]))), cx.root(wrapper))
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 2);
    let names = both.with(|_, both| both.0.map(|named| named.name()));
    assert_eq!(names, ["token 0", "wrapped token 1"]);

    drop(both);
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
    assert_eq!(second.with(|_, named| named.name()), "wrapped token 1");
}

#[test]
fn erased_pointer_is_one_word_and_downcasts_only_to_its_type() {
    assert_eq!(size_of::<Option<GcAny>>(), size_of::<usize>());
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let any = heap.enter(|cx| cx.stash(cx.alloc_any(Wrapper(cx.alloc(tokens.make())))));
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
    heap.enter(|cx| {
        let any = any.get(cx);
        assert!(any.type_name().contains("Wrapper"));
        assert!(!any.is::<Gc<Token>>() && any.downcast::<usize>().is_none());
        let wrapper = any.downcast::<Wrapper>().unwrap();
        assert_eq!(wrapper.name(), "wrapped token 0");
        assert_eq!(GcAny::new(wrapper), Some(any));
    });
}

#[test]
fn part_of_an_object_cannot_be_erased() {
    manual_heap().enter(|cx| {
        let (array, slice) = (cx.alloc([1u32, 2]), cx.alloc_slice_copy(&[1u32, 2]));
        for index in 0..2 {
            assert_eq!(GcAny::new(project!(array, [index])), None);
            assert_eq!(GcAny::new(project!(slice, [index])), None);
        }
    });
}

#[test]
fn identity_tells_equal_values_apart() {
    manual_heap().enter(|cx| {
        let (one, twin) = (cx.alloc(1u32), cx.alloc(1u32));
        assert!(one == twin && !Gc::ptr_eq(one, twin) && Gc::ptr_eq(one, one));
        let pointers = [one, twin, one];
        assert_eq!(HashSet::from(pointers).len(), 1);
        assert_eq!(HashSet::from(pointers.map(Identity)).len(), 2);
        assert_eq!(BTreeSet::from(pointers.map(Identity)).len(), 2);
    });
}

#[test]
fn set_by_identity_keeps_its_members_and_finds_them_after_a_cycle() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (set, member) = heap.enter(|cx| {
        let members = [(); 3].map(|()| Identity(cx.alloc(tokens.make())));
        let set = cx.alloc(HashSet::from(members));
        (cx.root(set), cx.root(members[1].0))
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 3);
    set.with(|cx, set| assert!(set.contains(&Identity(member.get(cx)))));
}
