//! Following and converting pointers. None of it reads the collector's state, so it is timed idle.

use std::any::Any;
use std::hint::black_box;
use std::sync::Arc;

use criterion::Criterion;
use gc_core::{GcAny, project};

use crate::harness::{Group, manual_heap};

pub fn bench(criterion: &mut Criterion) {
    manual_heap().enter(|cx| {
        let (arc, gc) = (Arc::new([1u64, 2]), cx.alloc([1u64, 2]));
        let thin = cx.alloc_with_header((), *gc);
        Group::new(criterion, "read")
            .twin("reference", || black_box(&*arc)[1])
            .twin("Gc", || black_box(gc)[1])
            .twin("GcSlice", || black_box(thin)[1])
            .twin("project", || *project!(black_box(gc), [1]));

        let (boxed, any): (Box<dyn Any>, _) = (Box::new(1u64), cx.alloc_any(1u64));
        Group::new(criterion, "downcast")
            .twin("dyn Any", || black_box(&*boxed).downcast_ref::<u64>())
            .twin("GcAny", || black_box(any).downcast::<u64>())
            .twin("GcAny::new", || GcAny::new(black_box(gc)));
    });
}
