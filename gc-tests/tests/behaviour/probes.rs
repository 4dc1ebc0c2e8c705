//! Checks that a value keeps alive exactly what it points to.

use std::sync::Arc;

use gc_core::{Gc, Heap, Mutator};

/// Each probe has its own number, so that sets keep them all.
pub type Probe<'gc> = Gc<'gc, (usize, Arc<()>)>;

/// Makes heap objects, and counts those that have not been dropped.
#[derive(Default)]
pub struct Probes(Arc<()>);

impl Probes {
    pub fn make<'gc>(&self, cx: &Mutator<'gc>) -> Probe<'gc> {
        cx.alloc((self.alive(), self.0.clone()))
    }

    pub fn alive(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    #[track_caller]
    pub fn assert_held_by<R>(&self, heap: &Heap, root: R) {
        let made = self.alive();
        assert!(made > 0);
        heap.collect();
        assert_eq!(self.alive(), made, "a pointer was not traced");
        drop(root);
        heap.collect();
        assert_eq!(self.alive(), 0, "the probes outlived their holder");
    }
}

/// Roots the value of `$holder`, in which `$probe()` makes a pointer, and checks every pointer.
macro_rules! assert_traced {
    (|$probe:ident| $holder:expr) => {
        assert_traced!(|_cx, $probe| $holder)
    };
    (|$cx:ident, $probe:ident| $holder:expr) => {{
        let (heap, probes) = (gc_core::Heap::new(), $crate::probes::Probes::default());
        let root = heap.enter(|$cx| {
            let $probe = || probes.make($cx);
            $cx.root($cx.alloc($holder))
        });
        probes.assert_held_by(&heap, root);
    }};
}
pub(crate) use assert_traced;
