//! A safepoint must not grow with what the thread keeps.

use std::time::{Duration, Instant};

use gc_core::{Gc, Heap, Histogram, Mutator, Thread};

use crate::window::{Chain, chain, quantiles};

const CYCLES: u64 = 20;
/// A safepoint with nothing to do is quicker than this, and would swamp the quantiles.
const NOTICEABLE: Duration = Duration::from_micros(1);

/// Many handles, and then as many pointers in one handle. Each step replaces one of the pointers.
pub fn handles() {
    for count in [1_000, 1_000_000] {
        println!("  {count} handles");
        Heap::new().attach(|thread| {
            let mut handles = Vec::new();
            for number in 0..count {
                let cx = thread.safepoint();
                handles.push(cx.keep(cx.alloc(number)));
            }
            measure(thread, |cx, at| handles[at % count].set(cx, cx.alloc(at)));
        });
        println!("  {count} pointers in one handle");
        Heap::new().attach(|thread| {
            let cx = thread.safepoint();
            let numbers: Vec<Gc<usize>> = (0..count).map(|number| cx.alloc(number)).collect();
            let mut numbers = cx.keep(numbers);
            measure(thread, |cx, at| {
                numbers.update(cx, |numbers| numbers[at % count] = cx.alloc(at));
            });
        });
    }
}

/// Times the writes too, since work that a safepoint puts off falls to them.
fn measure(thread: &mut Thread<'_>, mut write: impl for<'gc> FnMut(&Mutator<'gc>, usize)) {
    let heap = thread.heap();
    let mut newest = thread.safepoint().keep(Chain::None);
    let [mut safepoints, mut writes] = <[Histogram; 2]>::default();
    let (last, mut at) = (heap.stats().cycles + CYCLES, 0_usize);
    while heap.stats().cycles < last {
        for _ in 0..1000 {
            // A prime stride, so that writes fall all over the handles.
            at = at.wrapping_add(7919);
            let start = Instant::now();
            let cx = thread.safepoint();
            let passed = Instant::now();
            write(cx, at);
            for (times, time) in [
                (&mut writes, passed.elapsed()),
                (&mut safepoints, passed - start),
            ] {
                if time > NOTICEABLE {
                    times.record(time);
                }
            }
            newest.set(cx, chain(cx));
        }
    }
    println!(
        "    safepoints over {NOTICEABLE:?}: {}",
        quantiles(&safepoints)
    );
    println!("    writes over {NOTICEABLE:?}: {}", quantiles(&writes));
}
