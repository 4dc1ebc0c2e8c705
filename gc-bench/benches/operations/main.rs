//! Times each public operation beside its plain Rust twin.

#![forbid(unsafe_code)]

mod allocation;
mod cells;
mod fast_paths;
mod generations;
mod handles;
mod harness;
mod kept;
mod marking;
mod pointers;
mod search;
mod types;
mod values;

use std::time::Duration;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(200))
        .sample_size(20)
        .nresamples(2000)
        .configure_from_args();
    for bench in [
        handles::bench,
        kept::bench,
        allocation::bench,
        cells::bench,
        generations::bench,
        values::bench,
        pointers::bench,
        fast_paths::bench,
        search::bench,
        types::bench,
        marking::bench,
    ] {
        bench(&mut criterion);
    }
    criterion.final_summary();
}
