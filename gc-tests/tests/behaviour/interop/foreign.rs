use std::ffi::c_void;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use gc_core::{Gc, Heap, Root};

use super::{Link, collect_and_overwrite, push, values};
use crate::probes::Probes;

#[test]
fn root_passes_through_an_opaque_handle() {
    extern "C" fn callback(user_data: *mut c_void) -> u64 {
        // SAFETY: the test passes a root of this type, once.
        let list = unsafe { Root::<Link>::from_raw(user_data) };
        list.with(|_, list| values(Some(list)).iter().sum())
    }

    let heap = Heap::new();
    let handle = heap.enter(|cx| cx.root(push(cx, 40, Some(push(cx, 2, None)))).into_raw());
    collect_and_overwrite(&heap);
    assert_eq!(callback(handle), 42);
    heap.collect();
    assert_eq!(heap.stats().live_bytes, 0);
}

#[test]
fn handle_keeps_its_object_until_it_is_taken_back() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let handle = heap.enter(|cx| cx.root(probes.make(cx)).into_raw());
    heap.collect();
    assert_eq!(probes.alive(), 1);
    // SAFETY: it is a probe's root, taken back once.
    let root = unsafe { Root::<(usize, std::sync::Arc<()>)>::from_raw(handle) };
    probes.assert_held_by(&heap, root);
}

#[test]
fn rooted_buffer_keeps_its_address_and_bytes() {
    let heap = Heap::new();
    for len in [1, 100, 5000, 1 << 20] {
        let (root, address) = heap.enter(|cx| {
            let buffer = cx.alloc_slice_fn(len, |_| AtomicU8::new(0));
            (cx.root(buffer), Gc::as_ptr(buffer))
        });
        // SAFETY: the buffer is rooted, and is written outside any scope as C would write it.
        unsafe { address.cast::<u8>().cast_mut().write_bytes(7, len) };
        for _ in 0..3 {
            heap.collect();
            heap.enter(|cx| (0..4).for_each(|_| _ = cx.alloc_slice_fn(len, |_| AtomicU8::new(9))));
        }
        root.with(|_, buffer| {
            assert_eq!(Gc::as_ptr(buffer), address);
            assert!(buffer.iter().all(|byte| byte.load(Relaxed) == 7));
        });
    }
}
