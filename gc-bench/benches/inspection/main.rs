//! Times the census, `why_alive` and a snapshot.
//!
//! `cargo bench -p gc-bench --bench inspection` prints the median of three runs of each.

#![forbid(unsafe_code)]

use std::io::{self, Write};
use std::time::{Duration, Instant};

use gc_core::{Gc, Gogc, Heap, Root, Trace};

#[derive(Trace)]
struct Node<'gc>([Option<Gc<'gc, Node<'gc>>>; 2]);

/// A binary tree. If `scattered`, each level is shuffled, so that a walk jumps about in memory.
fn tree(heap: &Heap, objects: usize, scattered: bool) -> Root<Node<'static>> {
    let mut seed = 1u64;
    heap.enter(|cx| {
        // A tree of `n` inner nodes has `n + 1` empty places below them.
        let mut level = vec![None; objects + 1];
        while level.len() > 1 {
            for last in (1..level.len()).rev().filter(|_| scattered) {
                seed = seed.wrapping_mul(0x2545_f491_4f6c_dd1d).wrapping_add(1);
                level.swap(last, (seed >> 32) as usize % (last + 1));
            }
            let (pairs, odd) = level.as_chunks();
            let parents = pairs.iter().map(|&pair| Some(cx.alloc(Node(pair))));
            level = parents.chain(odd.iter().copied()).collect();
        }
        cx.root(level[0].expect("a tree has an object"))
    })
}

/// Counts what is written, so that no disk is timed.
struct Length(usize);

impl Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += std::hint::black_box(bytes).len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn median(mut run: impl FnMut()) -> Duration {
    let mut times = [(); 3].map(|()| {
        let start = Instant::now();
        run();
        start.elapsed()
    });
    times.sort();
    times[1]
}

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    println!("| Objects | Layout | `collect` | `census` | `why_alive` | Snapshot | Its size |");
    println!("|---|---|---|---|---|---|---|");
    for (objects, scattered) in [(10_000, false), (8_000_000, false), (8_000_000, true)] {
        let heap = Heap::builder().gogc(Gogc::Off).build();
        let _tree = tree(&heap, objects, scattered);
        let collect = median(|| heap.collect());
        let census = median(|| assert_eq!(heap.census().objects(), objects as u64));
        // Nothing leads to this address, so the whole heap is searched.
        let search = median(|| assert!(heap.why_alive(0).is_err()));
        let mut length = Length(0);
        let snapshot = median(|| {
            length.0 = 0;
            assert!(heap.write_snapshot(&mut length).unwrap().is_empty());
        });
        let layout = if scattered { "scattered" } else { "in order" };
        println!(
            "| {objects} | {layout} | {collect:.2?} | {census:.2?} | {search:.2?} | {snapshot:.2?} | {:.1} MB |",
            length.0 as f64 / 1e6
        );
    }
}
