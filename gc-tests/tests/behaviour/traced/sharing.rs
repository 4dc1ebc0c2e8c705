//! `Arc`s with several owners.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use gc_core::{GcOnce, Mutator, Rootable, Trace, Tracer};

use super::support::{Leaked, manual_heap, on_a_small_stack};
use crate::probes::{Probe, Probes, assert_traced};

/// A value that runs some code whenever it is traced.
struct Spy<'gc>(Box<dyn Fn(&mut Tracer) + Send + Sync + 'gc>);

// SAFETY: each test's code reports the pointers that it captures.
unsafe impl<'gc> Trace<'gc> for Spy<'gc> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0(tracer);
    }
}

// SAFETY: only the brand changes.
unsafe impl Rootable for Spy<'_> {
    type Of<'a> = Spy<'a>;
}

fn spy<'gc>(code: impl Fn(&mut Tracer) + Send + Sync + 'gc) -> Spy<'gc> {
    Spy(Box::new(code))
}

/// Lends a tracer to `code`, through a value that is stashed.
fn with_a_tracer(cx: &Mutator<'_>, code: &'static (dyn Fn(&mut Tracer) + Sync)) {
    #[derive(Clone, Copy)]
    struct Lend(&'static (dyn Fn(&mut Tracer) + Sync));
    // SAFETY: it holds no pointer.
    unsafe impl Trace<'_> for Lend {
        fn trace(&self, tracer: &mut Tracer) {
            self.0(tracer);
        }
    }
    // SAFETY: it has no brand.
    unsafe impl Rootable for Lend {
        type Of<'a> = Self;
    }
    cx.stash(Lend(code));
}

#[derive(Trace)]
struct Module<'gc> {
    import: GcOnce<Box<dyn Trace<'gc> + 'gc>>,
    probe: Probe<'gc>,
}

/// Modules that import each other in a ring, each through `link`.
fn ring<'gc, L: Trace<'gc> + 'gc>(
    cx: &Mutator<'gc>,
    probes: impl Iterator<Item = Probe<'gc>>,
    link: impl Fn(Arc<Module<'gc>>) -> L,
) -> Leaked<Arc<Module<'gc>>> {
    let module = |probe| {
        let import = GcOnce::new();
        Arc::new(Module { import, probe })
    };
    let modules: Vec<_> = probes.map(module).collect();
    for (module, next) in modules.iter().zip(modules.iter().cycle().skip(1)) {
        (module.import).get_or_init(cx, || Box::new(link(next.clone())));
    }
    Leaked::new(modules[0].clone())
}

#[test]
fn cycle_of_any_length_is_traced() {
    on_a_small_stack(|| {
        for length in [1, 2, 100_000] {
            assert_traced!(|cx, p| ring(cx, (0..length).map(|_| p()), |next| next));
        }
    });
}

#[test]
fn cycle_through_hand_written_impls_is_traced() {
    assert_traced!(|cx, p| ring(cx, (0..3).map(|_| p()), Leaked::new));
}

#[test]
fn chain_of_diamonds_reaches_its_end_once() {
    #[derive(Trace)]
    enum Diamond<'gc> {
        End(Spy<'gc>),
        Fork(Arc<Self>, Arc<Self>),
    }

    on_a_small_stack(|| {
        let (heap, probes) = (manual_heap(), Probes::default());
        let visits = Arc::new(AtomicUsize::new(0));
        let root = heap.enter(|cx| {
            let (probe, visits) = (probes.make(cx), visits.clone());
            let end = Arc::new(Diamond::End(spy(move |tracer| {
                visits.fetch_add(1, Relaxed);
                probe.trace(tracer);
            })));
            let fork = |next, _| Arc::new(Diamond::Fork(Arc::clone(&next), next));
            cx.root(cx.alloc(Leaked::new((0..100_000).fold(end, fork))))
        });
        heap.collect();
        // The `verify` feature marks twice.
        assert!((1..=2).contains(&visits.load(Relaxed)));
        probes.assert_held_by(&heap, root);
    });
}

#[test]
fn elements_that_share_a_target_trace_it_once() {
    static VISITS: AtomicUsize = AtomicUsize::new(0);
    manual_heap().enter(|cx| {
        with_a_tracer(cx, &|tracer| {
            let shared = Arc::new(spy(|_| _ = VISITS.fetch_add(1, Relaxed)));
            let owners = vec![shared; 100];
            owners.trace(tracer);
            owners.as_slice().trace(tracer);
        });
    });
    assert_eq!(VISITS.load(Relaxed), 2);
}

#[test]
fn owner_in_another_object_does_not_rely_on_the_first() {
    let (heap, probes) = (manual_heap(), Probes::default());
    let [first, second] = heap.enter(|cx| {
        let shared = Arc::new(vec![probes.make(cx)]);
        [shared.clone(), shared].map(|owner| cx.root(cx.alloc(owner)))
    });
    heap.collect();
    drop(first);
    probes.assert_held_by(&heap, second);
}

#[test]
fn temporary_that_reuses_an_address_is_not_taken_as_seen() {
    assert_traced!(|p| {
        let probes = [p(), p(), p()];
        Box::new(spy(move |tracer| {
            let mut reused = Arc::new(Vec::new());
            for probe in probes {
                *Arc::get_mut(&mut reused).unwrap() = vec![probe];
                reused.clone().trace(tracer);
            }
        }))
    });
}

#[test]
fn panic_leaves_nothing_seen_or_waiting() {
    static PANICS: AtomicBool = AtomicBool::new(true);
    static VISITS: AtomicUsize = AtomicUsize::new(0);
    manual_heap().enter(|cx| {
        with_a_tracer(cx, &|tracer| {
            let bottom: Box<dyn Trace<'_>> = Box::new(spy(|_| _ = VISITS.fetch_add(1, Relaxed)));
            let deep = (0..100).fold(bottom, |inner, _| Box::new(inner));
            let shared = Arc::new((deep, spy(|_| assert!(!PANICS.swap(false, Relaxed)))));
            let _other_owner = shared.clone();

            catch_unwind(AssertUnwindSafe(|| shared.trace(tracer))).unwrap_err();
            assert_eq!(VISITS.load(Relaxed), 0, "the bottom was still waiting");
            shared.trace(tracer);
        });
    });
    assert_eq!(VISITS.load(Relaxed), 1);
}
