//! Workloads and plots.

#![forbid(unsafe_code)]

mod measure;

fn main() {}
