//! Loads that have made other collectors slow or large.
//!
//! `cargo bench -p gc-bench --bench load -- NAME...` runs the named scenarios, or all of them.

#![forbid(unsafe_code)]

mod goal;
mod latency;
mod memory;
mod safepoints;
mod search;
mod starvation;
mod window;

/// `spike` reads the whole process's memory, so it comes first.
const SCENARIOS: [(&str, fn()); 13] = [
    ("spike", memory::spike),
    ("min-heap", memory::min_heap),
    ("limit", memory::limit),
    ("buffers", memory::buffers),
    ("requests", latency::requests),
    ("roots", latency::roots),
    ("full-spans", latency::full_spans),
    ("frames", latency::frames),
    ("handles", safepoints::handles),
    ("search", search::search),
    ("weak-cache", starvation::weak_cache),
    ("hot-mutex", starvation::hot_mutex),
    ("goal", goal::goal),
];

fn main() {
    let (flags, wanted): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|arg| arg.starts_with('-'));
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return;
    }
    let names = SCENARIOS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        // The filter may be meant for another of the package's benchmarks.
        eprintln!(
            "no scenario is called {unknown:?}: there are {}",
            names.join(", ")
        );
    }
    for (name, scenario) in SCENARIOS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("{name}");
            scenario();
        }
    }
}
