//! A queue of objects that have died (rule 18).

use std::marker::PhantomData;

use super::{AllocError, Gc, Mutator, allocating, debug_as, pointer_wrapper};
use crate::mutator::{add_will, finish_reviving};
use crate::roots::{Inbox, RawPointer, Will};

/// Pointers go both in and out.
type Invariant<T> = PhantomData<fn(T) -> T>;

/// A pointer to a queue that objects are put in as they die, whole and with all that they lead to.
/// The program takes them out when it chooses, to run a script's `__gc` or `__del__`.
///
/// Objects that die together arrive together, in no particular order, even if they form a ring. Weak
/// pointers to them, and to what only they lead to, are cleared first. Destructors and cleanups wait
/// until they have died again. A queue that dies takes nothing more, and nor does one whose heap is
/// dropped. The cycle after one that has revived an object is whole.
///
/// ```
/// use gc_core::{Finalizers, Heap};
///
/// let heap = Heap::new();
/// let dead = heap.enter(|cx| {
///     let dead = Finalizers::new(cx);
///     dead.watch(cx, cx.alloc(7u32));
///     cx.stash(dead)
/// });
/// heap.collect();
/// heap.enter(|cx| assert_eq!(dead.get(cx).pop(cx).as_deref(), Some(&7)));
/// ```
pub struct Finalizers<'gc, T: ?Sized>(Gc<'gc, Inbox>, Invariant<Gc<'gc, T>>);

pointer_wrapper!(Finalizers<T: ?Sized>);
debug_as!([T: ?Sized] Finalizers<'_, T>, "Finalizers({} waiting)", |queue: &Self| queue.len());

impl<'gc, T: ?Sized> Finalizers<'gc, T> {
    allocating!(
        /// Allocates an empty queue.
        #[panicking(new)]
        pub fn try_new(cx: &Mutator<'gc>) -> Result<Self, AllocError> {
            Ok(Self(cx.try_alloc(Inbox::default())?, PhantomData))
        }
    );

    /// Has `target` put in this queue when its object dies, once for each call.
    pub fn watch(self, cx: &Mutator<'gc>, target: Gc<'gc, T>) {
        let will = Will {
            target: Gc::address(target),
            pointer: RawPointer::new(target.pointer),
            inbox: Gc::address(self.0),
        };
        // SAFETY: a `Gc` of this brand is live, and this inbox takes only this type.
        unsafe { add_will(&cx.local, will) };
    }

    /// Takes out an object that has died. It is then like any other, and may be kept or watched again.
    ///
    /// Before it says that there is none, it finishes handing over all that the last cycle found dead.
    /// So an object whose weak pointers are cleared is here, or has been taken.
    pub fn pop(self, cx: &Mutator<'gc>) -> Option<Gc<'gc, T>> {
        let popped = self.0.pop().or_else(|| {
            finish_reviving(&cx.local);
            self.0.pop()
        });
        // SAFETY: it was made from a `Gc<T>`, and the inbox has kept it as a cell would.
        popped.map(|pointer| unsafe { Gc::from_raw(pointer.get::<T>().as_ptr()) })
    }

    /// How many objects have arrived and are waiting.
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether none is.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }
}
