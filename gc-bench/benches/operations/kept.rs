//! Safepoints, and the handles that live across them.

use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;

use criterion::Criterion;

use crate::harness::Group;

pub fn bench(criterion: &mut Criterion) {
    Group::new(criterion, "safepoint")
        .attached("safepoint", |thread, batch| {
            batch.time(|| _ = black_box(black_box(&mut *thread).safepoint()))
        })
        .attached("after_blocking", |thread, batch| {
            batch.time(|| {
                thread.blocking(|| ());
                black_box(thread.safepoint());
            })
        });

    let rc = Rc::new(1u64);
    Group::new(criterion, "keep")
        .twin("Rc::clone", || black_box(&rc).clone())
        .attached("keep_and_drop", |thread, batch| {
            let cx = thread.safepoint();
            let number = cx.alloc(1u64);
            batch.time(|| cx.keep(black_box(number)))
        });
    Group::new(criterion, "kept_read")
        .twin("Rc", || **black_box(&rc))
        .attached("Kept::get", |thread, batch| {
            let cx = thread.safepoint();
            let kept = cx.keep(cx.alloc(1u64));
            batch.time(|| *black_box(&kept).get(cx))
        });
    let held = Cell::new(rc.clone());
    Group::new(criterion, "kept_write")
        .twin("Rc", || black_box(&held).set(black_box(&rc).clone()))
        .attached("Kept::set", |thread, batch| {
            let cx = thread.safepoint();
            let number = cx.alloc(1u64);
            let mut kept = cx.keep(number);
            batch.time(|| black_box(&mut kept).set(cx, black_box(number)))
        });
}
