//! Benchmarks of operations.

fn main() {}
