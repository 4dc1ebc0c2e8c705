//! Graphs of any depth take a bounded stack.

use std::iter::successors;
use std::thread;

use gc_core::{Gc, GcMutex, Gogc, Heap, Save, Trace};

use super::{node, round_trip};

const LONG: u64 = 30_000;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    let builder = thread::Builder::new().stack_size(256 << 10);
    builder.spawn(test).unwrap().join().unwrap();
}

#[derive(Trace, Save)]
struct Cons<'gc>(u32, Option<Gc<'gc, Self>>);

fn list_is_kept(len: u32) {
    on_a_small_stack(move || {
        let heap = || Heap::builder().gogc(Gogc::Off).build();
        let saved = heap()
            .enter(|cx| cx.save(&(0..len).fold(None, |rest, key| Some(cx.alloc(Cons(key, rest))))));
        let bytes = postcard::to_stdvec(&saved.unwrap()).unwrap();
        heap().enter(|cx| {
            let list = cx.load::<Option<Gc<Cons>>>(postcard::from_bytes(&bytes).unwrap());
            let keys = successors(list.unwrap(), |cons| cons.1).map(|cons| cons.0);
            assert!(keys.eq((0..len).rev()));
        });
    });
}

#[test]
fn a_long_list_is_kept() {
    list_is_kept(LONG as u32);
}

#[test]
#[ignore = "takes seconds"]
fn a_list_ten_million_long_is_kept() {
    list_is_kept(10_000_000);
}

#[test]
fn a_long_ring_of_cells_is_kept() {
    on_a_small_stack(|| {
        round_trip!(
            |cx| {
                let last = node(cx, 0, None);
                let first = (1..LONG).fold(last, |next, key| node(cx, key, Some(next)));
                last.next.set(cx, Some(first));
                last
            },
            |_, &last| {
                let ring = successors(last.next.get(), |node| node.next.get());
                let keys = ring.map(|node| node.key).take(LONG as usize + 1);
                assert!(keys.eq((0..LONG).rev().chain([LONG - 1])));
            }
        )
    });
}

#[test]
fn a_long_ring_of_mutexes_is_kept() {
    #[derive(Trace, Save)]
    struct Link<'gc>(Option<GcMutex<'gc, Self>>);
    on_a_small_stack(|| {
        round_trip!(
            |cx| {
                let last = GcMutex::new(cx, Link(None));
                let first = (1..LONG).fold(last, |next, _| GcMutex::new(cx, Link(Some(next))));
                last.lock(cx).0 = Some(first);
                last
            },
            |cx, &last| {
                let ring = successors(Some(last), |link| link.lock(cx).0);
                let mut ring = ring.skip(1).take(LONG as usize);
                assert_eq!(
                    ring.position(|link| link.ptr_eq(last)),
                    Some(LONG as usize - 1)
                );
            }
        )
    });
}
