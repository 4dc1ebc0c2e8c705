//! Allocating and marking objects of 1, 4 and 32 interleaved types.

use criterion::Criterion;
use gc_core::{GcAny, Mutator, Trace};

use crate::harness::Group;
use crate::marking::{OBJECTS, time_marking};

const ROW: usize = 32;
const ROWS: usize = OBJECTS / ROW;

/// Each `KIND` is a type of its own, with the same layout.
#[derive(Trace)]
struct Link<'gc, const KIND: usize> {
    key: u64,
    next: Option<GcAny<'gc>>,
}

/// Allocates a chain of `ROW` objects, going round the kinds that are listed.
macro_rules! row {
    ($($kind:literal)*) => {
        |cx, mut next| {
            for _ in 0..ROW / [$($kind),*].len() {
                $(next = Some(cx.alloc_any(Link::<$kind> { key: $kind, next }));)*
            }
            next
        }
    };
}

type Row = for<'gc> fn(&Mutator<'gc>, Option<GcAny<'gc>>) -> Option<GcAny<'gc>>;

pub fn bench(criterion: &mut Criterion) {
    let rows: [(&str, Row); 3] = [
        ("1", row!(0)),
        ("4", row!(0 1 2 3)),
        (
            "32",
            row!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31),
        ),
    ];
    let mut group = Group::allocating(criterion, "types_allocate_32", ROW * 16);
    for (name, row) in rows {
        group.scoped(name, |cx, batch| batch.time(|| row(cx, None)));
    }
    drop(group);
    let mut group = Group::new(criterion, "types_mark");
    for (name, row) in rows {
        time_marking(&mut group, name, |cx| {
            cx.root(cx.alloc_slice_fn(ROWS, |_| row(cx, None)))
        });
    }
}
