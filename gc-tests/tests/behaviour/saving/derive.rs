//! The shapes and attributes that `derive(Save)` takes, and files from older versions of a type.
#![forbid(unsafe_code)]

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gc_core::{CellAlign, Gc, GcCell, GcMap, GcMutex, Heap, Save, Saved, Trace};
use serde::{Deserialize, Serialize};

use super::{document, round_trip};

#[test]
fn every_shape_is_kept() {
    #[derive(Debug, PartialEq, Trace, Save)]
    struct Unit;
    #[derive(Debug, PartialEq, Trace, Save)]
    enum Never {}
    #[derive(Debug, PartialEq, Trace, Save)]
    enum Tree<'gc, T, const N: usize> {
        Empty,
        Leaf(T, Unit, Option<Never>),
        Boxed(Box<Self>),
        Fork { limbs: [Gc<'gc, Self>; N] },
    }
    fn tree<'gc>(cx: &gc_core::Mutator<'gc>) -> Tree<'gc, Gc<'gc, str>, 2> {
        let limbs = [Tree::Empty, Tree::Leaf(cx.alloc_str("leaf"), Unit, None)];
        let limbs = limbs.map(|limb| cx.alloc(limb));
        Tree::Boxed(Box::new(Tree::Fork { limbs }))
    }
    round_trip!(|cx| tree(cx), |cx, loaded| assert_eq!(*loaded, tree(cx)));
}

#[test]
fn a_type_keeps_its_own_bounds() {
    #[derive(Trace, Save)]
    struct Boxed<'gc, T: gc_core::Plain>(Gc<'gc, T>);
    round_trip!(|cx| Boxed(cx.alloc(3u8)), |_, boxed| assert_eq!(
        *boxed.0,
        3
    ));

    #[derive(Trace, Save)]
    struct Index<'gc, K: Hash + Eq, V: CellAlign + Copy, M>(GcMap<'gc, K, V>, #[trace(skip)] M);
    round_trip!(
        |cx| Index(GcMap::from_iter_in(cx, [(1u8, cx.alloc(2u8))]), 'm'),
        |_, Index(map, mark)| assert_eq!((*map.get(&1).unwrap(), *mark), (2, 'm'))
    );
}

#[test]
fn serdes_attributes_shape_what_is_stored() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Foreign(u8);
    #[derive(Trace, Save)]
    #[serde(rename_all = "camelCase")]
    struct Page<'gc> {
        page_title: Gc<'gc, str>,
        #[serde(rename = "by")]
        #[trace(skip)]
        author: Foreign,
        #[serde(skip)]
        cache: GcCell<Option<Gc<'gc, str>>>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        links: Vec<Gc<'gc, Self>>,
    }
    Heap::new().enter(|cx| {
        let page = Page {
            page_title: cx.alloc_str("Home"),
            author: Foreign(3),
            cache: GcCell::new(Some(cx.alloc_str("rendered"))),
            links: Vec::new(),
        };
        let json = serde_json::to_string(&cx.save(&page).unwrap()).unwrap();
        assert_eq!(json, document(r#"{"pageTitle":1,"by":3}"#, r#""Home""#));
        let page = cx
            .load::<Page>(serde_json::from_str(&json).unwrap())
            .unwrap();
        assert!(page.author.0 == 3 && page.cache.get().is_none() && page.links.is_empty());
    });
}

#[test]
fn a_type_may_be_renamed_and_have_its_fields_reordered_or_added() {
    #[derive(Trace, Save)]
    struct Old<'gc> {
        name: Gc<'gc, str>,
        age: Gc<'gc, u8>,
    }
    #[derive(Trace, Save)]
    struct New<'gc> {
        age: Gc<'gc, u8>,
        friend: Option<Gc<'gc, Self>>,
        name: gc_core::GcStr<'gc>,
    }
    Heap::new().enter(|cx| {
        let (name, age) = (cx.alloc_str("Ada"), cx.alloc(36));
        let json = serde_json::to_value(cx.save(&Old { name, age }).unwrap()).unwrap();
        let saved: Saved<New> = serde_json::from_value(json).unwrap();
        let new = cx.load(saved).unwrap();
        assert!(new.name == "Ada" && *new.age == 36 && new.friend.is_none());
    });
}

#[test]
fn a_type_with_a_destructor_is_only_ever_made_up_by_its_default() {
    static STRANGERS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Trace, Save)]
    struct Ticket(u8);
    impl Default for Ticket {
        fn default() -> Self {
            Self(1)
        }
    }
    impl Drop for Ticket {
        fn drop(&mut self) {
            STRANGERS.fetch_add(usize::from(self.0 == 0), Relaxed);
        }
    }
    #[derive(Trace, Save)]
    struct Holder<'gc>(Ticket, Option<GcMutex<'gc, Self>>);
    round_trip!(
        |cx| {
            let holder = GcMutex::new(cx, Holder(Ticket(2), None));
            holder.lock(cx).1 = Some(holder);
            holder
        },
        |cx, holder| assert_eq!(holder.lock(cx).0.0, 2)
    );
    assert_eq!(STRANGERS.load(Relaxed), 0);
}
