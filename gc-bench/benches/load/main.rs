//! Benchmarks of load.

fn main() {}
