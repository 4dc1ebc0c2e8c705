//! Saving and loading beside the collector.

use gc_core::{Gc, Gogc, Heap, Saved};

use super::files::{POSTCARD, Sample};
use crate::bounds::step_to_the_end;

#[test]
fn a_graph_that_is_loaded_at_any_step_of_a_cycle_survives_it() {
    let read = || postcard::from_bytes::<Saved<Gc<Sample>>>(POSTCARD).unwrap();
    let mut phases = Vec::new();
    for steps in 0..40 {
        let heap = Heap::builder().gogc(Gogc::Off).workers(0).build();
        let load = || heap.enter(|cx| cx.root(cx.load(read()).unwrap()));
        let earlier = load();
        heap.request_collection();
        (0..steps).for_each(|_| _ = heap.step_once(2));
        phases.push(heap.phase());
        let later = load();
        step_to_the_end(&heap, 2);
        // Anything that was freed is overwritten.
        (0..3).for_each(|_| drop(load()));
        for root in [earlier, later] {
            let saved = heap.enter(|cx| cx.save(&root.get(cx))).unwrap();
            assert_eq!(postcard::to_stdvec(&saved).unwrap(), POSTCARD);
        }
    }
    assert!(phases.contains(&gc_core::Phase::Mark) && phases.contains(&gc_core::Phase::Close));
}
