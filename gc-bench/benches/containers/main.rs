//! Benchmarks of containers.

fn main() {}
