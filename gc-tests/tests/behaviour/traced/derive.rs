//! `#[derive(Trace)]` on each shape of type.

#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gc_core::{CellAlign, Gc, GcCell, Heap, Mutator, Plain, Root, Trace, project, rebrand_dyn};

use crate::probes::{Probe, Probes, assert_traced};

/// Implements none of the crate's traits.
struct Foreign;

#[derive(Trace)]
enum Tree<T> {
    Empty,
    Leaf(T),
    Branch { left: Box<Self>, right: Forest<T> },
}

#[derive(Trace)]
struct Forest<T>(Vec<Tree<T>>);

#[derive(Clone, Copy, Trace)]
enum Value<'gc> {
    Number(f64),
    Probe(Probe<'gc>),
    Object(Gc<'gc, Object<'gc>>),
    Array(Gc<'gc, [GcCell<Self>; 2]>),
}

#[derive(Trace)]
struct Object<'gc> {
    next: GcCell<Option<Gc<'gc, Self>>>,
    items: Gc<'gc, [GcCell<Value<'gc>>]>,
    value: GcCell<Value<'gc>>,
}

#[test]
fn recursive_generic_enum_traces_every_variant() {
    assert_traced!(|p| Tree::Branch {
        left: Box::new(Tree::Leaf(p())),
        right: Forest(vec![Tree::Empty, Tree::Leaf(p())]),
    });
}

#[test]
fn types_that_recur_through_cells_are_traced() {
    assert_traced!(|cx, p| {
        let cells = || [Value::Probe(p()), Value::Number(1.0)].map(GcCell::new);
        let object = cx.alloc(Object {
            next: GcCell::new(None),
            items: cx.alloc_slice(cells()),
            value: GcCell::new(Value::Array(cx.alloc(cells()))),
        });
        object.next.set(cx, Some(object));
        Value::Object(object)
    });
}

#[test]
fn cell_is_aligned_to_a_size_that_one_instruction_can_move() {
    #[derive(Clone, Copy, Trace)]
    struct Colour([u8; 4]);
    #[derive(Clone, Copy, Trace)]
    struct Odd([u8; 3]);

    assert_eq!((align_of::<Value>(), align_of::<GcCell<Value>>()), (8, 16));
    assert_eq!(align_of::<GcCell<Option<Value>>>(), 16);
    assert_eq!(align_of::<GcCell<Colour>>(), 4);
    assert_eq!(align_of::<GcCell<Odd>>(), 1);
}

#[test]
fn bounds_defaults_and_const_parameters_carry_over_to_roots() {
    #[derive(Trace)]
    struct Table<K: Ord, V = u8, const N: usize = 1>(BTreeMap<K, [V; N]>)
    where
        V: Clone,
        for<'a> &'a V: PartialEq;

    #[derive(Trace)]
    struct Slot<'gc, T: Trace<'gc> + CellAlign + Copy + 'gc>(Gc<'gc, GcCell<T>>);

    #[derive(Trace)]
    struct Keyed<'gc, K: Plain>(K, Probe<'gc>);

    assert_traced!(|p| Table(BTreeMap::from([(p(), [p(), p()])])));
    assert_traced!(|cx, p| Slot(cx.alloc(GcCell::new(p()))));
    assert_traced!(|p| Keyed(1u8, p()));
}

#[test]
fn unsized_parameter_is_traced() {
    #[derive(Trace)]
    struct Boxed<T: ?Sized>(Box<T>);

    assert_traced!(|p| Boxed::<[_]>(Box::new([p(), p()])));
}

#[test]
fn associated_type_of_a_marker_is_traced() {
    trait Language {
        type Value<'gc>;
    }
    impl Language for Foreign {
        type Value<'gc> = Probe<'gc>;
    }
    #[derive(Trace)]
    struct Stack<'gc, L: Language>(Vec<L::Value<'gc>>);

    assert_traced!(|p| Stack::<Foreign>(vec![p(), p()]));
}

#[test]
fn untraced_fields_hide_none_of_their_neighbours() {
    #[derive(Trace)]
    struct Mixed<'gc, T, S> {
        before: T,
        #[trace(skip)]
        foreign: (Foreign, PhantomData<S>),
        name: &'static str,
        native: fn(&Mutator<'gc>, &[Value<'gc>]) -> usize,
        after: Probe<'gc>,
    }

    assert_traced!(|p| Mixed {
        before: p(),
        foreign: (Foreign, PhantomData::<Foreign>),
        name: "len",
        native: |_, arguments| arguments.len(),
        after: p(),
    });
}

#[test]
fn type_that_opts_out_of_roots_is_still_traced() {
    #[derive(Trace)]
    #[trace(no_root)]
    struct Inner<'gc>(Probe<'gc>);
    #[derive(Trace)]
    struct Outer<'gc>(Gc<'gc, Inner<'gc>>);

    assert_traced!(|cx, p| Outer(cx.alloc(Inner(p()))));
}

#[test]
fn names_in_scope_do_not_disturb_the_derive() {
    #[expect(dead_code, non_camel_case_types)]
    struct bool;
    #[expect(dead_code)]
    struct Option;
    macro_rules! declare {
        ($name:ident, $ty:ty) => {
            #[derive(Trace)]
            struct $name<T> {
                r#type: $ty,
                tracer: T,
            }
        };
    }
    declare!(Declared, Vec<T>);

    assert_traced!(|p| Declared {
        r#type: vec![p()],
        tracer: p(),
    });
}

#[test]
fn function_pointer_that_comes_through_a_macro_may_take_references() {
    macro_rules! declare {
        ($ty:ty) => {
            #[derive(Trace)]
            struct Native<'gc>($ty, Probe<'gc>);
        };
    }
    declare!(fn(&str) -> usize);

    assert_traced!(|p| Native(str::len, p()));
}

#[test]
fn only_a_brand_or_a_parameter_gives_a_type_pointers() {
    #[derive(Trace)]
    enum Never {}
    #[derive(Trace)]
    struct Chain(String, Option<Box<Chain>>);

    assert!(!Never::has_pointers());
    assert!(!Chain::has_pointers());
    assert!(!Tree::<u8>::has_pointers());
    assert!(Tree::<Probe>::has_pointers());
    assert!(Value::has_pointers());
}

#[test]
fn pointer_free_types_may_implement_drop() {
    #[derive(Trace)]
    struct Counter(Arc<AtomicUsize>);
    impl Drop for Counter {
        fn drop(&mut self) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    #[derive(Trace)]
    #[trace(no_pointers)]
    struct Defer<F: Fn()>(F);
    impl<F: Fn()> Drop for Defer<F> {
        fn drop(&mut self) {
            self.0();
        }
    }

    let (heap, drops) = (Heap::new(), Arc::new(AtomicUsize::new(0)));
    let deferred = drops.clone();
    heap.enter(|cx| {
        cx.alloc(Counter(drops.clone()));
        cx.alloc(Defer(move || _ = deferred.fetch_add(10, Relaxed)));
    });
    heap.collect();
    assert_eq!(drops.load(Relaxed), 11);
}

trait Holder<'gc>: Trace<'gc> {
    fn held(&self) -> Probe<'gc>;
}
rebrand_dyn!(<'gc> dyn Holder<'gc>);

impl<'gc> Holder<'gc> for Probe<'gc> {
    fn held(&self) -> Probe<'gc> {
        *self
    }
}

#[test]
fn boxed_trait_object_is_traced() {
    #[derive(Trace)]
    struct Boxed<'gc>(Box<dyn Holder<'gc> + 'gc>);

    assert_traced!(|p| Boxed(Box::new(p())));
}

#[test]
fn trait_object_is_rooted_and_called_in_a_later_scope() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let root: Root<dyn Holder<'static>> = heap.enter(|cx| {
        let holder = cx.alloc(probes.make(cx));
        cx.root(project!(holder, as dyn Holder))
    });
    heap.collect();
    assert_eq!(heap.enter(|cx| root.get(cx).held().0), 0);
    probes.assert_held_by(&heap, root);
}

#[test]
fn pointer_to_a_trait_object_is_traced_as_its_own_type() {
    trait Named: Sync {}
    impl Named for Probe<'_> {}

    #[derive(Trace)]
    struct Field<'gc>(Gc<'gc, dyn Named + 'gc>);

    assert_traced!(|cx, p| Field(project!(cx.alloc(p()), as dyn Named)));
}

#[test]
fn derives_reach_the_crate_by_the_path_that_they_are_given() {
    mod facade {
        pub use gc_core as gc;
    }

    #[derive(Clone, Copy, Trace, gc_core::Pack, gc_core::Save)]
    #[trace(crate = facade::gc)]
    enum Bare<'gc> {
        Number(Gc<'gc, u32>),
    }

    #[derive(Trace)]
    #[trace(crate = "facade::gc")]
    struct Quoted<'gc>(gc_core::Packed<Bare<'gc>>, Probe<'gc>);

    assert_traced!(|cx, p| Quoted(Bare::Number(cx.alloc(1)).into(), p()));
}
