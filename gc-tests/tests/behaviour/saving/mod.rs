//! Saving a graph, and loading it into another heap.

mod cycles;
mod damage;
mod derive;
mod files;
mod racing;
mod refusals;
mod scale;
mod types;

use std::fmt::Debug;

use gc_core::{Gc, GcCell, Heap, Mutator, Rootable, Save, Saved, Trace};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Trace, Save)]
struct Node<'gc> {
    key: u64,
    next: GcCell<Option<Gc<'gc, Node<'gc>>>>,
}

fn node<'gc>(cx: &Mutator<'gc>, key: u64, next: Option<Gc<'gc, Node<'gc>>>) -> Gc<'gc, Node<'gc>> {
    let next = GcCell::new(next);
    cx.alloc(Node { key, next })
}

/// The value, after a trip through each format.
fn through_formats<T: Serialize + DeserializeOwned>(value: &T) -> [T; 2] {
    [
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_stdvec(value).unwrap()).unwrap(),
    ]
}

/// Saves `$make`, and runs `$check` on it as it is loaded from each format into a new heap.
macro_rules! round_trip {
    (|$cx:ident| $make:expr, |$later:pat_param, $value:pat_param| $check:expr) => {{
        let saved = gc_core::Heap::new().enter(|$cx| $cx.save(&$make)).unwrap();
        for saved in super::through_formats(&saved) {
            let heap = gc_core::Heap::new();
            let root = heap.enter(|cx| cx.root(cx.alloc(cx.load(saved).unwrap())));
            heap.collect();
            heap.enter(|cx| {
                let ($later, $value) = (cx, gc_core::Gc::as_ref(root.get(cx)));
                $check
            });
        }
    }};
}
use round_trip;

fn document(root: &str, objects: &str) -> String {
    format!(r#"["gc-core graph",1,{root},[{objects}]]"#)
}

/// Why a document does not load. The heap must be left with nothing.
#[track_caller]
fn refusal<S: Save<'static> + Rootable>(json: &str) -> String
where
    for<'gc> S::Of<'gc>: Save<'gc>,
{
    let saved: Saved<S> = match serde_json::from_str(json) {
        Ok(saved) => saved,
        Err(error) => return error.to_string(),
    };
    let heap = Heap::new();
    let error = heap.enter(|cx| cx.load(saved).err()).expect("it loaded");
    heap.collect();
    assert_eq!(heap.stats().heap_bytes, 0);
    error.to_string()
}

#[track_caller]
fn assert_says(message: impl ToString + Debug, cause: &str) {
    assert!(message.to_string().contains(cause), "{message:?}");
}
