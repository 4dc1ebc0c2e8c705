//! Objects of any size and alignment are aligned, apart from each other, and intact until dropped.

use std::ops::Range;

use gc_core::{Gc, Heap, Mutator, Root, Trace, project};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// A single item, in a slot of its exact size.
    Sized,
    Slice,
    /// A slice that follows its length and a header.
    Headed,
}

#[derive(Clone, Debug)]
enum Step {
    /// Several alike, so that spans fill. Only every `keep_every`th is kept.
    Allocate {
        unit: usize,
        shape: Shape,
        bytes: usize,
        count: usize,
        keep_every: usize,
    },
    Free(Index),
    Collect,
}

/// An object that is held only by a pointer to its last item.
struct Block {
    /// The addresses of all its items.
    items: Range<usize>,
    last: Root<[u8]>,
    fill: u8,
}

/// Allocates about so many bytes, all alike. Returns where the items are, and the last of them.
type Allocate = for<'gc> fn(&Mutator<'gc>, Shape, usize, u8) -> (Range<usize>, Gc<'gc, [u8]>);

macro_rules! units {
    ($($size:literal / $align:literal),*) => {[$({
        #[derive(Trace, Clone, Copy)]
        #[repr(align($align))]
        struct Unit([u8; $size]);

        let allocate: Allocate = |cx, shape, bytes, fill| {
            let len = bytes.checked_div($size).unwrap_or(bytes % 100);
            let items = std::iter::repeat_n(Unit([fill; $size]), len.max(1));
            let items = match shape {
                Shape::Sized => project!(cx.alloc([Unit([fill; $size])]), as [Unit]),
                Shape::Slice => cx.alloc_slice(items),
                Shape::Headed => cx.alloc_with_header(fill, items).items(),
            };
            let start = Gc::addr(items);
            assert!(start.is_multiple_of($align), "an object is misaligned");
            (start..start + size_of_val(&*items), project!(items, [items.len() - 1].0[..]))
        };
        allocate
    }),*]};
}

/// By size and alignment. They include none, less than a word, a page, and more than a small object.
const UNITS: [Allocate; 12] = units! {
    0 / 1, 0 / 64, 1 / 1, 3 / 1, 6 / 2, 12 / 4, 8 / 8, 48 / 16, 128 / 128,
    8192 / 8192, 16384 / 16384, 32776 / 8
};

fn step() -> impl Strategy<Value = Step> {
    let shape = prop_oneof![Just(Shape::Sized), Just(Shape::Slice), Just(Shape::Headed)];
    // Any size, and those beside each power of two, where classes and span lengths change.
    let bytes = prop_oneof![
        0..300usize,
        0..70_000usize,
        (4..18u32, 0..32usize).prop_map(|(power, past)| (1 << power) - 16 + past),
    ];
    let allocate = (0..UNITS.len(), shape, bytes, 1..80usize, 1..12usize).prop_map(
        |(unit, shape, bytes, count, keep_every)| Step::Allocate {
            unit,
            shape,
            bytes,
            count: count.min(1 + (128 << 10) / bytes.max(1)),
            keep_every,
        },
    );
    prop_oneof![4 => allocate, 3 => any::<Index>().prop_map(Step::Free), 1 => Just(Step::Collect)]
}

fn assert_apart_and_intact(heap: &Heap, blocks: &mut [Block]) {
    blocks.sort_by_key(|block| block.items.start);
    for [low, high] in blocks.array_windows() {
        // Even objects of no size have addresses of their own.
        let end = low.items.end.max(low.items.start + 1);
        assert!(
            end <= high.items.start,
            "{:x?} overlaps {:x?}",
            low.items,
            high.items
        );
    }
    heap.enter(|cx| {
        for Block { items, last, fill } in blocks {
            assert_eq!(last.addr() + last.get(cx).len(), items.end);
            let start = std::ptr::with_exposed_provenance::<u8>(items.start);
            // SAFETY: a pointer into an object keeps all of it, and the items have no padding.
            let bytes = unsafe { std::slice::from_raw_parts(start, items.len()) };
            assert!(
                *bytes == *vec![*fill; bytes.len()],
                "{items:x?} was overwritten"
            );
        }
    });
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn objects_of_any_size_and_alignment_stay_apart_and_intact(steps in vec(step(), 0..32)) {
        let heap = Heap::builder().workers(0).min_heap(256 << 10).huge_pages(false).build();
        let (mut blocks, mut made) = (Vec::new(), 0);
        for step in steps {
            match step {
                Step::Allocate { unit, shape, bytes, count, keep_every } => heap.enter(|cx| {
                    for number in 1..=count {
                        made += 1;
                        let fill = made as u8;
                        let (items, last) = UNITS[unit](cx, shape, bytes, fill);
                        if number % keep_every == 0 {
                            blocks.push(Block { items, last: cx.root(last), fill });
                        }
                    }
                }),
                Step::Free(_) if blocks.is_empty() => {}
                Step::Free(block) => _ = blocks.swap_remove(block.index(blocks.len())),
                Step::Collect => {
                    assert_apart_and_intact(&heap, &mut blocks);
                    heap.collect();
                }
            }
        }
        heap.collect();
        heap.collect();
        assert_apart_and_intact(&heap, &mut blocks);
        let stats = heap.stats();
        assert_eq!([stats.allocated_objects, stats.freed_objects], [made, made - blocks.len() as u64]);
        assert_eq!(stats.allocated_bytes - stats.freed_bytes, stats.live_bytes);
        assert!(stats.live_bytes >= blocks.iter().map(|block| block.items.len() as u64).sum());
    }
}

#[test]
#[cfg(gc_asan)]
fn address_sanitizer_is_told_of_swept_and_rewound_slots() {
    unsafe extern "C" {
        safe fn __asan_address_is_poisoned(address: usize) -> i32;
    }
    let is_poisoned = |address| __asan_address_is_poisoned(address) != 0;
    let heap = Heap::builder().workers(0).build();
    let (kept, swept) = heap.enter(|cx| (cx.root(cx.alloc(1u64)), Gc::addr(cx.alloc(2u64))));
    heap.collect();
    assert_eq!([kept.addr(), swept].map(is_poisoned), [false, true]);

    let rewound = heap.enter(|cx| Gc::addr(cx.alloc_slice_copy(&[3u64; 8192])) + 60_000);
    assert!(!is_poisoned(rewound));
    heap.enter(|cx| _ = cx.alloc(0u8));
    assert!(is_poisoned(rewound));
}
