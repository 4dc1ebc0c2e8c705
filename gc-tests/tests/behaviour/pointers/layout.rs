//! Objects of every size and alignment get the right address, and leave their neighbours intact.

use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use gc_core::{Gc, GcSlice, Mutator, Plain, Root, Trace};

use super::support::{Tokens, manual_heap};

/// Allocates values alone and in slices, frees some, refills the holes, and checks all that is left.
fn check_layout<T: Plain + PartialEq + Debug>(make: fn(u8) -> T) {
    let heap = manual_heap();
    let batch = |seeds: std::ops::Range<u8>| {
        let build = |seed: u8| {
            let items = || (0..seed % 4).map(|index| make(seed + index));
            heap.enter(|cx| {
                let alone: Root<T> = cx.root_as(cx.alloc(make(seed)));
                let slice: Root<[T]> = cx.root_as(cx.alloc_slice(items()));
                let thin = cx.alloc_with_header(seed, items());
                let thin: Root<GcSlice<T, u8>> = cx.root_as(cx.alloc(thin));
                (seed, alone, slice, thin)
            })
        };
        seeds.map(build).collect::<Vec<_>>()
    };
    let mut kept = batch(0..24);
    kept.retain(|(seed, ..)| seed % 3 != 0);
    heap.collect();
    kept.extend(batch(100..124));
    heap.collect();

    let mut addresses = HashSet::new();
    heap.enter(|cx| {
        for (seed, alone, slice, thin) in &kept {
            let (alone, slice, thin) = (alone.get(cx), slice.get(cx), *thin.get(cx));
            let items: Vec<_> = (0..seed % 4).map(|index| make(seed + index)).collect();
            assert_eq!(*alone, make(*seed));
            assert_eq!((&*slice, &*thin), (&*items, &*items));
            assert_eq!(thin.header(), seed);
            for address in [Gc::addr(alone), Gc::addr(slice), Gc::addr(thin.items())] {
                assert_eq!(address % align_of::<T>(), 0);
                assert!(addresses.insert(address), "two objects share an address");
            }
        }
    });
}

macro_rules! check_alignments {
    ($($align:literal),*) => {$({
        #[derive(Trace, PartialEq, Debug)]
        #[repr(align($align))]
        struct Aligned([u8; $align]);
        check_layout(|seed| Aligned([seed; $align]));
    })*};
}

#[test]
fn over_aligned_values_are_aligned_alone_and_in_slices() {
    check_alignments!(64, 4096, 16384);
}

#[test]
fn zero_sized_values_have_addresses_of_their_own() {
    #[derive(Trace, PartialEq, Debug)]
    #[repr(align(64))]
    struct AlignedNothing;

    check_layout(|_| ());
    check_layout(|_| AlignedNothing);
}

#[test]
fn sized_values_at_the_edges_of_spans_keep_their_bytes() {
    check_layout(|seed| [seed; 3]);
    check_layout(|seed| [seed; 8191]);
    check_layout(|seed| [seed; 32768]);
    check_layout(|seed| [seed; 32769]);
}

#[test]
fn zero_sized_values_are_dropped_once_each() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Trace)]
    struct Nothing;
    impl Drop for Nothing {
        fn drop(&mut self) {
            DROPS.fetch_add(1, SeqCst);
        }
    }

    let heap = manual_heap();
    let slice = heap.enter(|cx| {
        (0..10).for_each(|_| _ = cx.alloc(Nothing));
        cx.root(cx.alloc_slice_fn(1000, |_| Nothing))
    });
    heap.collect();
    assert_eq!(DROPS.load(SeqCst), 10);
    drop(slice);
    heap.collect();
    assert_eq!(DROPS.load(SeqCst), 1010);
}

/// Every length up to 300, and those beside each sixteenth of every doubling up to `most`.
fn lengths_around_class_edges(most: usize) -> impl Iterator<Item = usize> {
    let edges = (8..most.ilog2()).flat_map(|power| (16..=32).map(move |n| n << (power - 4)));
    (0..=300).chain(edges.flat_map(|edge: usize| [edge - 2, edge - 1, edge, edge + 1]))
}

#[test]
fn byte_slices_around_each_class_edge_leave_their_neighbours_intact() {
    let heap = manual_heap();
    let fill = |byte: u8| {
        let make = |len| heap.enter(|cx| cx.root(cx.alloc_slice_copy(&vec![byte; len])));
        let lengths = lengths_around_class_edges(64 << 10);
        lengths
            .map(|len| (len, byte, make(len)))
            .collect::<Vec<_>>()
    };
    let mut kept = fill(1);
    drop(fill(2));
    kept.extend(fill(3));
    heap.collect();
    kept.extend(fill(4));
    heap.collect();
    for (len, byte, root) in kept {
        assert!(root.with(|_, bytes| *bytes == vec![byte; len]), "{len}");
    }
}

#[test]
fn pointer_slices_around_each_class_edge_are_scanned_to_both_ends() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let make = |len: usize| {
        heap.enter(|cx| {
            let is_end = |index| index == 0 || index + 1 == len;
            let item = |index| is_end(index).then(|| cx.alloc(tokens.make()));
            cx.root(cx.alloc_slice_fn(len, item))
        })
    };
    let slices: Vec<_> = lengths_around_class_edges(8 << 10).map(make).collect();
    assert_eq!(tokens.alive_after_collecting(&heap), tokens.made());
    drop(slices);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

/// Calls a generic function with each of sixteen numbers, from `$base * 16`.
macro_rules! sixteen {
    ($function:ident, $base:expr) => {
        sixteen!($function, $base; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($function:ident, $base:expr; $($offset:literal)*) => {
        [$($function::<{ $base * 16 + $offset }> as fn(&Mutator<'_>) -> usize),*]
    };
}

#[test]
fn interleaved_types_are_spread_over_the_cache() {
    #[derive(Trace)]
    struct Pair<const KIND: usize>([u64; 2]);
    fn allocate<const KIND: usize>(cx: &Mutator<'_>) -> usize {
        Gc::addr(cx.alloc(Pair::<KIND>([0; 2])))
    }

    let kinds = [sixteen!(allocate, 0), sixteen!(allocate, 1)].concat();
    let mut addresses = HashSet::new();
    manual_heap().enter(|cx| {
        for _ in 0..2000 {
            let mut lines_in_set = [0; 64];
            for address in kinds.iter().map(|allocate| allocate(cx)) {
                assert!(addresses.insert(address), "two objects share an address");
                lines_in_set[address / 64 % 64] += 1;
            }
            // A set of the first-level cache commonly has eight ways.
            assert!(lines_in_set.iter().all(|&lines| lines <= 8));
        }
    });
}
