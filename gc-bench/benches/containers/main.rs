//! The containers beside std's behind a lock.
//!
//! With no argument, or a filter, criterion times each operation. Other arguments print tables:
//! `stalls` and `ordered-stalls`, of the slowest single operations on very large containers, and
//! `weak-cycles`, of what weak entries cost a cycle.

mod harness;
mod lru;
mod map;
mod ordered;
mod stalls;
mod vec;
mod weak;
mod weak_cycles;

use std::time::Duration;

use criterion::Criterion;

/// One size fits the first-level cache, and the other fits none.
const SIZES: [usize; 2] = [100, 2_000_000];

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("stalls") => stalls::report(),
        Some("ordered-stalls") => ordered::report_stalls(),
        Some("weak-cycles") => weak_cycles::report(),
        _ => time_operations(),
    }
}

fn time_operations() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(40))
        .measurement_time(Duration::from_millis(160))
        .sample_size(10)
        .nresamples(1001)
        .configure_from_args();
    // A map of so few entries has no table.
    map::bench(&mut criterion, 4);
    for size in SIZES {
        vec::bench(&mut criterion, size);
        map::bench(&mut criterion, size);
        ordered::bench(&mut criterion, size);
        weak::bench(&mut criterion, size);
    }
    criterion.final_summary();
}
