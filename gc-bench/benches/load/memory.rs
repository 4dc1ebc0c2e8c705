//! Memory follows the settings and the live data, at a bounded cost.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use gc_core::{Charge, Gogc, Heap, HeapBuilder, Trace};
use sysinfo::{ProcessesToUpdate, System};

use crate::window::{KIB, MIB, Window};

fn process_resident() -> u64 {
    let this = sysinfo::get_current_pid().expect("the system has process ids");
    let mut system = System::new().expect("the system can be inspected");
    system.refresh_processes(ProcessesToUpdate::Some(&[this]), false);
    system.process(this).expect("this process exists").memory()
}

pub fn spike() {
    let before = process_resident();
    let growth = || process_resident().saturating_sub(before);
    let heap = Heap::new();
    let _survivor = Window::new(&heap, MIB);
    drop(Window::new(&heap, 1024 * MIB));
    let peak = growth();
    heap.collect();
    let (start, goal) = (Instant::now(), heap.stats().goal_bytes);
    while growth() >= 2 * goal && start.elapsed() < Duration::from_secs(10) {
        thread::sleep(Duration::from_millis(20));
    }
    let (waited, left) = (start.elapsed(), growth() as f64 / MIB as f64);
    println!(
        "  the process's growth went from {} MiB to {left:.1} MiB in {waited:.1?}, with a goal of {} MiB",
        peak / MIB,
        goal / MIB
    );
}

/// Allocates 2 GiB beside `live` bytes.
fn steady(label: &str, builder: HeapBuilder, live: u64) {
    let heap = builder.build();
    let mut window = Window::new(&heap, live);
    window.churn(256 * MIB);
    let (before, start, mut resident) = (heap.stats(), Instant::now(), 0);
    for _ in 0..128 {
        window.churn(16 * MIB);
        resident = resident.max(heap.stats().resident_bytes);
    }
    let (after, wall) = (heap.stats(), start.elapsed());
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let cpu = after.cpu - before.cpu;
    let percent = |time: Duration| 100.0 * time.div_duration_f64(wall * cores);
    println!(
        "  {label}: {wall:.2?}, {} cycles, {:.0}% of the cores and {:.0}% that were idle, {} MiB resident",
        after.cycles - before.cycles,
        percent(cpu.total() - cpu.idle),
        percent(cpu.idle),
        resident / MIB
    );
}

pub fn min_heap() {
    for min_heap in [4, 32] {
        steady(
            &format!("{min_heap} MiB"),
            Heap::builder().min_heap(min_heap * MIB),
            MIB,
        );
    }
}

pub fn limit() {
    steady("GOGC=100", Heap::builder(), 64 * MIB);
    for limit in [256, 128, 96, 72, 16] {
        let builder = Heap::builder().gogc(Gogc::Off).memory_limit(limit * MIB);
        steady(&format!("{limit} MiB"), builder, 64 * MIB);
    }
}

/// A small object that owns a large buffer, and may be slow to release it.
#[derive(Trace)]
struct Buffer<'gc> {
    contents: Contents,
    charge: Charge<'gc>,
}

#[derive(Trace)]
struct Contents {
    bytes: Vec<u8>,
    release_time: Duration,
    count: Arc<()>,
}

impl Drop for Contents {
    fn drop(&mut self) {
        thread::sleep(self.release_time);
    }
}

pub fn buffers() {
    const SIZE: usize = 256 * KIB as usize;
    for (charged, release_time) in [(0, 0), (SIZE, 0), (SIZE, 200)] {
        let release_time = Duration::from_micros(release_time);
        let (heap, count, mut most) = (Heap::new(), Arc::new(()), 0);
        for _ in 0..4096 {
            let contents = Contents {
                bytes: Vec::with_capacity(SIZE),
                release_time,
                count: count.clone(),
            };
            heap.enter(|cx| {
                _ = cx.alloc(Buffer {
                    contents,
                    charge: cx.charge(charged),
                })
            });
            most = most.max(Arc::strong_count(&count) - 1);
        }
        let held = (most * SIZE) as u64 / MIB;
        println!(
            "  charged {charged} bytes, dropped in {release_time:?}: at most {held} MiB of 1024 held"
        );
    }
}
