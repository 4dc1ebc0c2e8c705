//! Nothing that a mutator waits for may grow with the heap.

use std::hint::black_box;
use std::time::Duration;

use gc_core::{Gogc, Heap, Histogram, Phase, Root};

use crate::window::{KIB, MIB, Window, quantiles, time};

/// Requests that each allocate 4 KiB beside a large heap, with and without other work to do.
pub fn requests() {
    for multiplications in [20_000, 0] {
        let heap = Heap::new();
        let mut window = Window::new(&heap, 256 * MIB);
        window.churn(512 * MIB);
        let [mut idle, mut marking] = <[Histogram; 2]>::default();
        let last = heap.stats().cycles + 3;
        while heap.stats().cycles < last {
            for _ in 0..1000 {
                let times = if heap.phase() == Phase::Off {
                    &mut idle
                } else {
                    &mut marking
                };
                time(times, || {
                    window.churn(4 * KIB);
                    black_box(
                        (0..multiplications).fold(black_box(3u64), |x, _| x.wrapping_mul(x) ^ 1),
                    );
                });
            }
        }
        println!("  {multiplications} multiplications a request");
        println!("    between cycles: {}", quantiles(&idle));
        println!("    during cycles: {}", quantiles(&marking));
        println!("    stalls: {}", quantiles(&heap.stats().stalls));
    }
}

pub fn roots() {
    for count in [4_000, 4_000_000] {
        let heap = Heap::new();
        let _roots: Vec<Root<u64>> = (0..count)
            .map(|number| heap.enter(|cx| cx.root(cx.alloc(number))))
            .collect();
        let mut window = Window::new(&heap, MIB);
        while heap.stats().cycles < 30 {
            window.churn(MIB);
        }
        let stats = heap.stats();
        println!("  {count} roots");
        println!("    pauses: {}", quantiles(&stats.pauses));
        println!("    stalls: {}", quantiles(&stats.stalls));
    }
}

/// The allocations that follow a cycle which freed nothing, with no worker to sweep for them.
pub fn full_spans() {
    for live in [32 * MIB, 512 * MIB] {
        let heap = Heap::builder()
            .gogc(Gogc::Off)
            .workers(0)
            .huge_pages(false)
            .build();
        let _full = Window::new(&heap, live);
        let mut window = Window::new(&heap, 64 * KIB);
        let mut times = Histogram::default();
        for cycle in 1..=5 {
            heap.request_collection();
            while heap.stats().cycles < cycle {
                heap.step_once(1 << 20);
            }
            (0..1000).for_each(|_| time(&mut times, || window.churn(KIB)));
        }
        println!("  {} MiB full: {}", live / MIB, quantiles(&times));
    }
}

/// A game's loop: no threads, and a millisecond for the collector after each frame.
pub fn frames() {
    let heap = Heap::builder().workers(0).build();
    let mut window = Window::new(&heap, 64 * MIB);
    heap.collect();
    let [mut frames, mut steps] = <[Histogram; 2]>::default();
    for _ in 0..4000 {
        time(&mut frames, || window.churn(256 * KIB));
        time(&mut steps, || heap.step(Duration::from_millis(1)));
    }
    println!("  frames: {}", quantiles(&frames));
    println!("  steps: {}", quantiles(&steps));
}
