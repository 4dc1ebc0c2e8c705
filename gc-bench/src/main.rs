//! Workloads and plots.

fn main() {}
