use std::{io, thread};

use gc_core::{Gc, GcMutex, Gogc, Heap, Mutator, Phase, Root, Stats};

use crate::cache::{Cache, Site};
use crate::class::{Class, Instance};
use crate::interpret;
use crate::strings::Strings;
use crate::value::Value;

const ENDLESS: &str = include_str!("endless.lox");

/// Takes output until the heap has allocated `until` bytes, and notes the most that it held.
struct Watcher<'a> {
    heap: &'a Heap,
    until: u64,
    peak: u64,
}

impl io::Write for Watcher<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Stats {
            heap_bytes,
            allocated_bytes,
            ..
        } = self.heap.stats();
        self.peak = self.peak.max(heap_bytes);
        if allocated_bytes > self.until {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn endless_cyclic_garbage_runs_in_flat_memory() {
    // With no background thread, the peak does not depend on the scheduler.
    let heap = &Heap::builder().workers(0).min_heap(1 << 20).build();
    let mut watcher = Watcher {
        heap,
        until: 64 << 20,
        peak: 0,
    };
    let failure = interpret(heap, ENDLESS, &mut watcher).unwrap_err();
    assert_eq!(failure.exit_code(), 74, "{failure}");
    assert!(watcher.peak < 4 << 20, "the heap reached {}", watcher.peak);
}

#[test]
fn loop_that_never_prints_lets_cycles_end() {
    let heap = Heap::builder().workers(0).min_heap(64 << 10).build();
    let source = "class A {} for (var i = 0; i < 100000; i = i + 1) { var a = A(); a.a = a; }";
    interpret(&heap, source, &mut io::sink()).unwrap();
    assert!(heap.stats().cycles > 10);
}

#[test]
fn interning_keeps_no_string_alive() {
    let heap = Heap::new();
    let strings = heap.enter(|cx| cx.root(cx.alloc(Strings::default())));
    strings.with(|cx, strings| _ = strings.intern(cx, &"x".repeat(1 << 20)));
    heap.collect();
    assert!(heap.stats().live_bytes < 1 << 20);
}

fn new_site(heap: &Heap) -> Root<Site<'static>> {
    heap.enter(|cx| cx.root(Site::new(cx, Strings::default().intern(cx, "x"))))
}

/// Stores through the site into an instance of a new class, and says what the cache became.
fn meet<'gc>(cx: &Mutator<'gc>, site: Gc<'gc, Site<'gc>>) -> &'static str {
    let class = Class::new(cx, site.name, std::iter::empty());
    site.store(cx, Instance::new(cx, class), Value::Nil);
    match site.cache.get() {
        Cache::Empty => "empty",
        Cache::Monomorphic(_) => "mono",
        Cache::Polymorphic(_) => "poly",
        Cache::Megamorphic => "mega",
    }
}

#[test]
fn live_shapes_take_a_site_through_its_states() {
    let heap = Heap::new();
    let states = new_site(&heap).with(|cx, site| [(); 6].map(|()| meet(cx, site)));
    assert_eq!(states, ["mono", "poly", "poly", "poly", "mega", "mega"]);
}

#[test]
fn cached_shapes_die_and_leave_the_site_monomorphic() {
    let heap = Heap::new();
    let site = new_site(&heap);
    for _ in 0..10 {
        assert_eq!(site.with(meet), "mono");
        heap.collect();
    }
}

/// The machine is nearly always locked, so its stack is first traced as a cycle tries to close.
#[test]
#[cfg_attr(target_family = "wasm", ignore = "it needs a second thread")]
fn heap_behind_a_locked_stack_is_shared_with_every_marker() {
    let heap = Heap::builder().workers(0).gogc(Gogc::Off).build();
    let stack = heap.enter(|cx| {
        let list = (0..200_000).fold(cx.alloc_any(()), |rest, _| cx.alloc_any(rest));
        cx.stash(GcMutex::new(cx, list))
    });
    heap.request_collection();
    while heap.phase() != Phase::Mark {
        heap.step_once(1);
    }
    heap.enter(|cx| {
        let _running = stack.get(cx).lock(cx);
        thread::scope(|threads| _ = threads.spawn(|| heap.step_once(usize::MAX >> 1)));
    });

    let mut steps = 0;
    while heap.phase() != Phase::Off {
        heap.step_once(usize::MAX >> 1);
        steps += 1;
    }
    assert!(steps < 20, "the driver marked alone, in {steps} steps");
    while heap.step_once(1000) {}
    assert_eq!(heap.stats().freed_objects, 0);
}
