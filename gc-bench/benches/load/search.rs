//! A long search that allocates, beside short requests, under a soft limit. `peers/go-search` does
//! the same work in Go.

use std::collections::VecDeque;
use std::time::{Duration, Instant};
use std::{fs, thread};

use gc_core::{Gc, GcCell, Heap, Histogram, Mutator, Root, Thread, Trace};

use crate::window::{KIB, MIB, Window, quantiles, time};

const NODES: usize = 2_000_000;
const SEARCHES: u64 = 4;
/// `GOMEMLIMIT` overrides it.
const LIMIT: u64 = 640 * MIB;
const BETWEEN_REQUESTS: Duration = Duration::from_micros(500);

type Edge<'gc> = GcCell<Option<Gc<'gc, Node<'gc>>>>;

#[derive(Trace)]
struct Node<'gc> {
    edges: [Edge<'gc>; 4],
    /// The last search to reach it.
    reached_by: GcCell<u64>,
    tolls: [u64; 11],
}

/// A way to a node, which shares its start with others.
#[derive(Trace)]
struct Path<'gc> {
    end: Gc<'gc, Node<'gc>>,
    before: Option<Gc<'gc, Path<'gc>>>,
    costs: [u64; 6],
}

impl<'gc> Path<'gc> {
    fn new(
        cx: &Mutator<'gc>,
        before: Option<Gc<'gc, Self>>,
        end: Gc<'gc, Node<'gc>>,
    ) -> Gc<'gc, Self> {
        let so_far = before.map_or([0; 6], |before| before.costs);
        let costs = std::array::from_fn(|kind| so_far[kind] + end.tolls[kind]);
        cx.alloc(Self { end, before, costs })
    }
}

pub fn search() {
    forget_peak_resident();
    let builder = Heap::builder().memory_limit(LIMIT).env();
    let heap = builder.expect("the settings are valid").build();
    let graph = heap.attach(new_graph);
    let mut sessions = Window::new(&heap, 4 * MIB);
    heap.collect();

    let (before, start) = (heap.stats(), Instant::now());
    let mut requests = Histogram::default();
    let checksum: u64 = thread::scope(|scope| {
        let searcher = scope.spawn(|| {
            heap.attach(|thread| {
                (1..=SEARCHES)
                    .map(|number| explore(thread, &graph, number))
                    .sum()
            })
        });
        while !searcher.is_finished() {
            time(&mut requests, || sessions.churn(4 * KIB));
            thread::sleep(BETWEEN_REQUESTS);
        }
        searcher.join().expect("the search ends")
    });
    let (wall, cycles) = (start.elapsed(), heap.stats().cycles - before.cycles);
    println!("  checksum {checksum} in {wall:.2?} and {cycles} cycles");
    let peak = peak_resident().map_or("unknown".into(), |bytes| format!("{} MiB", bytes / MIB));
    println!(
        "  graph: {} MiB, peak resident: {peak}",
        before.live_bytes / MIB
    );
    println!("  requests: {}", quantiles(&requests));
}

fn new_graph(thread: &mut Thread<'_>) -> Root<[Edge<'static>]> {
    let cx = thread.safepoint();
    let graph = cx.root(cx.alloc_slice_fn(NODES, |_| Edge::new(None)));
    for index in 0..NODES {
        let cx = thread.safepoint();
        let node = cx.alloc(Node {
            edges: Default::default(),
            reached_by: GcCell::new(0),
            tolls: [index as u64 % 100; _],
        });
        graph.get(cx)[index].set(cx, Some(node));
    }
    let mut random = 1_u64;
    for index in 0..NODES {
        let cx = thread.safepoint();
        let nodes = graph.get(cx);
        for edge in &nodes[index].get().expect("it was filled").edges {
            random = random
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            edge.set(cx, nodes[(random >> 33) as usize % NODES].get());
        }
    }
    graph
}

/// Searches breadth first from node `number`, and sums the costs of the paths that it finds.
fn explore(thread: &mut Thread<'_>, graph: &Root<[Edge<'static>]>, number: u64) -> u64 {
    let cx = thread.safepoint();
    let origin = graph.get(cx)[number as usize].get().expect("it was filled");
    origin.reached_by.set(cx, number);
    let mut queue = cx.keep(VecDeque::from([Path::new(cx, None, origin)]));
    let mut sum = 0;
    loop {
        let cx = thread.safepoint();
        let Some(path) = queue.update(cx, |queue| queue.pop_front()) else {
            return sum;
        };
        sum += path.costs[0];
        for next in path.end.edges.iter().filter_map(GcCell::get) {
            // Made before it is known to be wanted, so three in four are garbage.
            let longer = Path::new(cx, Some(path), next);
            if next.reached_by.get() != number {
                next.reached_by.set(cx, number);
                queue.update(cx, |queue| queue.push_back(longer));
            }
        }
    }
}

/// So that earlier scenarios do not count.
fn forget_peak_resident() {
    _ = fs::write("/proc/self/clear_refs", "5");
}

/// The whole process's, which only Linux tells.
fn peak_resident() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let (_, rest) = status.split_once("VmHWM:")?;
    Some(rest.split_whitespace().next()?.parse::<u64>().ok()? * KIB)
}
