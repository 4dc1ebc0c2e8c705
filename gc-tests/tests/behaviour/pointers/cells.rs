//! `GcCell` is atomic for values of every size, and every write goes through the barrier.

use std::thread;

use gc_core::{CellAlign, Gc, GcCell, Heap, Mutator, Plain, Root, Trace};

use super::support::{Token, Tokens, busy_heap, every_step, manual_heap};
use crate::bounds::until_cycles;

/// An interpreter's value.
#[derive(Trace, Clone, Copy)]
enum Value<'gc> {
    Nil,
    Number(u64),
    Object(Gc<'gc, Token>),
}

#[test]
fn cells_of_a_word_or_less_are_lock_free_wherever_they_lie() {
    #[derive(Trace, Clone, Copy)]
    struct Padded(u8, u32);

    manual_heap().enter(|cx| {
        let pointer = GcCell::new(Some(cx.alloc(0u8)));
        let (number, padded) = (GcCell::new(Some(1u32)), GcCell::new(Padded(1, 2)));
        for cells in
            [(); 4].map(|()| cx.alloc((0u8, pointer.clone(), number.clone(), padded.clone())))
        {
            assert!(cells.1.is_lock_free() && cells.2.is_lock_free() && cells.3.is_lock_free());
        }
        assert!(!cx.alloc(GcCell::new([0u64; 3])).is_lock_free());
    });
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[test]
fn sixteen_byte_value_is_lock_free_wherever_it_lies() {
    assert_eq!(size_of::<GcCell<Value>>(), 16);
    manual_heap().enter(|cx| {
        let nil = || GcCell::new(Value::Nil);
        let row = cx.alloc_with_header(0u8, (0..3).map(|_| nil()));
        let fields = [(); 3].map(|()| cx.alloc((0u64, nil())));
        for cell in row.iter().chain(fields.iter().map(|pair| &pair.1)) {
            #[cfg(target_arch = "x86_64")]
            assert_eq!(cell.is_lock_free(), is_x86_feature_detected!("avx"));
            #[cfg(target_arch = "aarch64")]
            assert!(cell.is_lock_free());
        }
    });
}

/// Three threads count up in one cell. `read` must panic on a torn value.
fn check_atomic<T: Plain + CellAlign + Copy>(make: fn(u8) -> T, read: fn(T) -> u8) {
    const TURNS: usize = 10_001;
    let heap = Heap::new();
    let cell = GcCell::new(make(0));
    let overwritten = GcCell::new(make(0));
    let count = |cx: &Mutator<'_>| {
        for _ in 0..TURNS {
            let old = cell.update(cx, |old| make(read(old).wrapping_add(1)));
            overwritten.set(cx, old);
            read(overwritten.get());
        }
    };
    thread::scope(|threads| (0..3).for_each(|_| _ = threads.spawn(|| heap.enter(count))));
    assert_eq!(read(cell.get()), (3 * TURNS) as u8);
}

#[test]
fn updates_are_neither_lost_nor_torn_at_any_size() {
    fn whole<const N: usize>(bytes: [u8; N]) -> u8 {
        assert_eq!(bytes, [bytes[0]; N], "torn");
        bytes[0]
    }
    check_atomic(|n| n, |n| n);
    check_atomic(|n| [n; 3], whole);
    check_atomic(|n| [n; 8], whole);
    check_atomic(|n| [n; 24], whole);
    check_atomic(|n| u128::from_ne_bytes([n; 16]), |n| whole(n.to_ne_bytes()));
}

#[test]
fn updates_end_and_are_not_lost_when_the_value_has_padding() {
    check_atomic(
        |n| (n > 0).then_some(n.into()),
        |n: Option<u32>| n.unwrap_or(0) as u8,
    );
    check_atomic(
        |n| (n > 0).then_some(n.into()),
        |n: Option<u64>| n.unwrap_or(0) as u8,
    );
    check_atomic(|n| (n, 0u64, 0u64), |(n, ..)| n);
}

#[test]
fn compare_exchange_goes_by_address_and_by_bits() {
    manual_heap().enter(|cx| {
        let (one, twin, two) = (cx.alloc(1u32), cx.alloc(1u32), cx.alloc(2u32));
        let cell = GcCell::new(one);
        assert!(cell.compare_exchange(cx, twin, two).is_err());
        assert!(cell.compare_exchange(cx, one, two).is_ok());
        assert_eq!(*cell.swap(cx, one), 2);
        assert_eq!(cell.try_update(cx, |_| None), Err(one));

        let number = GcCell::new(f64::NAN);
        assert!(number.compare_exchange(cx, f64::NAN, 0.0).is_ok());
        assert_eq!(number.compare_exchange(cx, -0.0, 1.0), Err(0.0));
    });
}

#[test]
fn every_kind_of_write_runs_the_barrier() {
    type Write = for<'gc> fn(&Mutator<'gc>, &GcCell<Value<'gc>>, Value<'gc>);
    let writes: [Write; 4] = [
        |cx, cell, value| cell.set(cx, value),
        |cx, cell, value| _ = cell.swap(cx, value),
        |cx, cell, value| _ = cell.update(cx, |_| value),
        |cx, cell, value| _ = cell.try_update(cx, |_| Some(value)),
    ];
    for (write, step) in every_step().flat_map(|step| writes.map(|write| (write, step))) {
        for (from, to) in [(0, 1), (1, 0)] {
            let (heap, tokens) = (manual_heap(), Tokens::default());
            let cells = heap.enter(|cx| {
                let cells = [(); 2].map(|()| cx.alloc(GcCell::new(Value::Nil)));
                cells[from].set(cx, Value::Object(cx.alloc(tokens.make())));
                cx.root(cx.alloc(cells))
            });
            step.interrupt(&heap, || {
                cells.with(|cx, cells| write(cx, &cells[to], cells[from].swap(cx, Value::Nil)));
            });
            assert_eq!(tokens.alive(), 1, "{step:?}");
        }
    }
}

#[test]
fn marker_never_takes_a_number_for_a_pointer() {
    let (heap, tokens) = (busy_heap(), Tokens::default());
    let cell: Root<GcCell<Value>> = heap.enter(|cx| cx.root(cx.alloc(GcCell::new(Value::Nil))));
    let flip = || {
        for () in until_cycles(&heap, 20) {
            for _ in 0..100 {
                cell.with(|cx, cell| match cell.get() {
                    Value::Object(token) => {
                        assert!(token.id < tokens.made());
                        cell.set(cx, Value::Number(u64::MAX));
                    }
                    _ => cell.set(cx, Value::Object(cx.alloc(tokens.make()))),
                });
            }
        }
    };
    thread::scope(|threads| (0..2).for_each(|_| _ = threads.spawn(flip)));
    assert!(tokens.alive_after_collecting(&heap) <= 1);
}
