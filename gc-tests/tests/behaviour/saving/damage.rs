//! Damaged input gets an error that names the cause.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use gc_core::{Gc, GcMap, GcOnce, Heap, Late, Save, Saved, Trace};
use serde::{Deserialize, Deserializer, Serialize};

use super::files::{POSTCARD, Sample, read_json};
use super::{Node, assert_says, document, refusal};

#[test]
fn another_format_or_version_is_refused() {
    assert_says(refusal::<u8>(r#"["other",1,0,[]]"#), "not a saved graph");
    assert_says(
        refusal::<u8>(r#"["gc-core graph",2,0,[]]"#),
        "saved in format 2",
    );
    assert_says(
        refusal::<u8>(r#"["gc-core graph",1,0]"#),
        "invalid length 3",
    );
    assert_says(refusal::<u8>("{}"), "expected a saved graph");
}

#[test]
fn a_number_with_no_object_is_refused() {
    let next = |id: u32| document("1", &format!(r#"{{"key":0,"next":{id}}}"#));
    for id in [2, 3, u32::MAX] {
        assert_says(
            refusal::<Gc<Node>>(&next(id)),
            &format!("object {id}, which is missing"),
        );
    }
    assert_says(refusal::<Gc<Node>>(&next(0)), "not weak leads to object 0");
}

#[test]
fn an_object_that_nothing_before_it_points_to_is_refused() {
    assert_says(
        refusal::<Gc<u8>>(&document("1", "7,8")),
        "nothing before object 2",
    );
    assert_says(
        refusal::<Gc<u8>>(&document("2", "7,8")),
        "nothing before object 1",
    );
}

#[test]
fn an_object_under_two_types_is_refused() {
    type Pair = (Gc<'static, u8>, Gc<'static, i8>);
    assert_says(
        refusal::<Pair>(&document("[1,1]", "7")),
        "object 1 is reached both as",
    );
    assert_says(
        refusal::<Pair>(&document("[2,2]", "7,7")),
        "object 2 is reached both as",
    );
    assert_says(refusal::<Gc<Node>>(&document("1", "7")), "expected Node");
}

#[test]
fn a_cycle_that_no_program_could_build_is_refused() {
    #[derive(Trace, Save)]
    struct Fixed<'gc>(Option<Gc<'gc, Self>>);
    #[derive(Trace, Save)]
    struct Endless<'gc>(gc_core::GcCell<Gc<'gc, Self>>);
    const CYCLE: &str = "on a cycle that cannot be built";
    assert_says(refusal::<Gc<Fixed>>(&document("1", "1")), CYCLE);
    assert_says(refusal::<Gc<Fixed>>(&document("1", "2,3,2")), CYCLE);
    assert_says(refusal::<Gc<Endless>>(&document("1", "1")), CYCLE);
}

#[test]
fn contents_of_the_wrong_size_are_refused() {
    assert_says(
        refusal::<[u8; 2]>(&document("[1]", "")),
        "an array of 2 has 1",
    );
    assert_says(
        refusal::<GcOnce<u8>>(&document("[1,2]", "")),
        "has two values",
    );
    assert_says(
        refusal::<HashSet<Gc<u8>>>(&document("[1,2]", "7,7")),
        "two equal keys",
    );
    type Map = std::collections::HashMap<u8, u8>;
    assert_says(
        refusal::<Map>(&document("[[1,2],[1,3]]", "")),
        "two equal keys",
    );
}

#[test]
fn a_hash_that_follows_an_unbuilt_pointer_is_refused() {
    #[derive(Trace, Save)]
    struct Owner<'gc>(u8, HashSet<Key<'gc>>);
    #[derive(Trace, Save)]
    struct Key<'gc>(Late<'gc, Owner<'gc>>);
    impl Hash for Key<'_> {
        fn hash<H: Hasher>(&self, state: &mut H) {
            self.0.0.hash(state);
        }
    }
    impl PartialEq for Key<'_> {
        fn eq(&self, other: &Self) -> bool {
            self.0.0 == other.0.0
        }
    }
    impl Eq for Key<'_> {}
    assert_says(
        refusal::<Gc<Owner>>(&document("1", "[7,[1]]")),
        "was followed before",
    );
}

#[test]
fn a_deserialize_that_panics_is_refused() {
    #[derive(Clone, Serialize)]
    struct Fussy;
    impl<'de> Deserialize<'de> for Fussy {
        fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
            panic!("too fussy")
        }
    }
    type Pointer = Gc<'static, gc_core::Untraced<Fussy>>;
    assert_says(
        refusal::<Pointer>(&document("1", "null")),
        "a panic: too fussy",
    );
}

#[test]
fn a_huge_length_allocates_nothing() {
    const HUGE: u64 = 1 << 60;
    let head = ("gc-core graph", 1u32, 1u32);
    let objects = postcard::to_stdvec(&(head, HUGE)).unwrap();
    let items = postcard::to_stdvec(&(head, 1u32, HUGE)).unwrap();
    for bytes in [objects, items] {
        let error = postcard::from_bytes::<Saved<Gc<[u64]>>>(&bytes).unwrap_err();
        assert_eq!(error, postcard::Error::DeserializeUnexpectedEnd);
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for len in 0..POSTCARD.len() {
        assert!(postcard::from_bytes::<Saved<Gc<Sample>>>(&POSTCARD[..len]).is_err());
    }
    let json = read_json();
    for len in 0..json.len() {
        assert!(serde_json::from_slice::<Saved<Gc<Sample>>>(&json.as_bytes()[..len]).is_err());
    }
}

#[test]
fn a_file_with_any_byte_changed_is_refused_or_gives_a_graph_that_can_be_saved() {
    let (heap, mut loaded) = (Heap::new(), 0);
    for (at, byte) in (0..POSTCARD.len()).flat_map(|at| (0..12).chain([255]).map(move |b| (at, b)))
    {
        let mut bytes = POSTCARD.to_vec();
        bytes[at] = byte;
        let Ok(saved) = postcard::from_bytes::<Saved<Gc<Sample>>>(&bytes) else {
            continue;
        };
        heap.enter(|cx| match cx.load(saved) {
            Ok(sample) => loaded += usize::from(cx.save(&sample).map(|_| true).unwrap()),
            Err(error) => assert!(!error.to_string().contains("panic"), "{error}"),
        });
    }
    heap.collect();
    assert!(loaded > 0 && heap.stats().heap_bytes == 0);
}

#[test]
fn a_graph_past_the_hard_limit_is_refused_and_the_heap_goes_on() {
    let saved = Heap::new().enter(|cx| {
        let rows = (0..64u8).map(|key| (key, cx.alloc_slice_fn(1 << 14, |_| 0u64)));
        cx.save(&GcMap::<_, _>::from_iter_in(cx, rows)).unwrap()
    });
    let heap = Heap::builder().hard_limit(4 << 20).build();
    let error = heap.enter(|cx| cx.load(saved).err()).unwrap();
    assert_eq!(error.alloc_error().unwrap().limit(), Some(4 << 20));
    heap.collect();
    assert_eq!(heap.stats().heap_bytes, 0);
    assert_eq!(heap.enter(|cx| *cx.alloc(1u8)), 1);
}
