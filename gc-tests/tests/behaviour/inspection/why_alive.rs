//! `Heap::why_alive`.

use gc_core::{Ephemeron, Gc, GcMutex, Heap, Link, project};

use super::{Node, list, node, quiet_heap};

#[test]
fn path_is_the_shortest_from_a_root() {
    let heap = quiet_heap();
    let (_kept, expected) = heap.enter(|cx| {
        let target = cx.alloc(7u64);
        let far = cx.alloc(cx.alloc(cx.alloc(target)));
        let near = GcMutex::new(cx, vec![target]);
        let holder = cx.alloc((far, near, far));
        (
            cx.root(holder),
            [Gc::addr(holder), near.addr(), Gc::addr(target)],
        )
    });
    let path = heap.why_alive(expected[2]).unwrap();
    let steps: Vec<_> = path
        .steps
        .iter()
        .map(|step| (step.link, step.address))
        .collect();
    let links = [Link::Root, Link::Pointer, Link::Pointer];
    assert_eq!(steps, links.into_iter().zip(expected).collect::<Vec<_>>());
    assert_eq!(path.steps[2].type_name, "u64");
}

#[test]
fn any_address_in_an_object_finds_it_and_no_other_does() {
    let heap = quiet_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc([0u8; 64])));
    let start = root.addr();
    for inside in [start, start + 63] {
        assert_eq!(
            heap.why_alive(inside).unwrap().to_string(),
            format!("a root holds [u8; 64] at {start:#x}")
        );
    }
    for outside in [0, start - 1, start + 64, usize::MAX] {
        assert_eq!(
            heap.why_alive(outside).unwrap_err().to_string(),
            format!("no root leads to {outside:#x}")
        );
    }
}

#[test]
fn object_that_only_a_scope_or_a_weak_pointer_holds_has_no_path() {
    let heap = quiet_heap();
    heap.enter(|cx| {
        let target = node(cx, 0, None);
        let _weak = cx.weak_root(target);
        assert!(
            heap.why_alive(Gc::addr(target))
                .unwrap_err()
                .gaps
                .is_empty()
        );
        let _root = cx.root(target);
        assert!(heap.why_alive(Gc::addr(target)).is_ok());
    });
}

#[test]
fn value_of_an_ephemeron_is_held_by_its_key() {
    let heap = quiet_heap();
    let (key, pair, value) = heap.enter(|cx| {
        let (key, value) = (cx.alloc(1u8), cx.alloc(2u16));
        (
            cx.root(key),
            cx.stash(Ephemeron::new(cx, key, value)),
            Gc::addr(value),
        )
    });
    assert_eq!(
        heap.why_alive(value).unwrap().to_string(),
        format!(
            "a root holds u8 at {:#x}\n  which is the ephemeron key for u16 at {value:#x}",
            key.addr()
        )
    );
    drop(pair);
    assert!(heap.why_alive(value).is_err());
}

#[test]
fn long_path_is_whole_but_prints_briefly() {
    let heap = quiet_heap();
    let (_kept, last) = heap.enter(|cx| {
        let head = list(cx, 100_000);
        let last = std::iter::successors(Some(head), |node| node.next.get())
            .last()
            .unwrap();
        (cx.root(head), Gc::addr(last))
    });
    let path = heap.why_alive(last).unwrap();
    assert_eq!(path.steps.len(), 100_000);
    let text = path.to_string();
    assert_eq!(text.lines().count(), 4);
    assert!(text.contains("... 99997 more of these"), "{text}");
}

#[test]
fn census_gives_an_example_to_ask_about() {
    let heap = quiet_heap();
    let _kept = heap.enter(|cx| cx.root(cx.alloc(vec![list(cx, 3)])));
    let row = *heap.census().of::<Node>().unwrap();
    let path = heap.why_alive(row.example).unwrap();
    assert_eq!((path.steps.len(), path.steps[1].type_name), (2, row.name));
}

#[test]
fn tracked_roots_and_stashes_say_where_they_were_made_until_they_are_dropped() {
    let heap = Heap::builder().workers(0).track_roots(true).build();
    let (roots, stash, target, line) = heap.enter(|cx| {
        let head = list(cx, 2);
        let (_other, line) = (cx.root(list(cx, 1)), line!());
        let roots: Vec<_> = (0..1000).map(|_| cx.root(head)).collect();
        let stash = cx.stash((project!(head, .key), cx.alloc(0u8)));
        (roots, stash, Gc::addr(head.next.get().unwrap()), line)
    });
    let lines = || {
        heap.collect();
        let places = heap.why_alive(target).unwrap().rooted_at;
        assert!(places.iter().all(|place| place.file() == file!()));
        Vec::from_iter(places.iter().map(|place| place.line() - line))
    };
    assert_eq!(lines(), [1, 2]);
    let clone = stash.clone();
    drop((roots, stash));
    assert_eq!(lines(), [2]);
    let text = heap.why_alive(target).unwrap().to_string();
    let place = format!("the root was made at {}:{}:", file!(), line + 2);
    assert!(text.lines().last().unwrap().starts_with(&place), "{text}");
    drop(clone);
    assert!(heap.why_alive(target).is_err());
}

#[test]
fn untracked_root_or_a_handle_has_no_place() {
    let heap = quiet_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(0u8)));
    assert!(heap.why_alive(root.addr()).unwrap().rooted_at.is_empty());

    let heap = Heap::builder().workers(0).track_roots(true).build();
    heap.attach(|thread| {
        let cx = thread.safepoint();
        let target = cx.alloc(0u8);
        let (_kept, address) = (cx.keep(target), Gc::addr(target));
        let path = thread.blocking(|| heap.why_alive(address));
        assert!(path.unwrap().rooted_at.is_empty());
    });
}
