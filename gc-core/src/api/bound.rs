//! Values that are not `Send` or `Sync`.

use std::any::type_name;
use std::marker::PhantomData;
use std::rc::Rc;
use std::thread::Thread;

use super::{Mutator, debug_as};
use crate::Tracer;
use crate::mutator::Bell;
use crate::threads::Binding;
use crate::trace::{Walk, leaf};

/// Lets a value that is not `Send` or `Sync` live in the heap. Only the thread that made it can
/// reach it, and it is dropped on that thread.
///
/// If another thread drops the wrapper, as the collector's do, the value is sent back. Its thread
/// drops it when it next has no scope open: in `enter`, at a safepoint, in [`Heap::collect`] or as
/// it drops the heap. A thread that exits drops all its values, even those whose wrappers live on.
///
/// ```
/// use gc_core::{Heap, ThreadBound};
/// use std::{cell::RefCell, rc::Rc};
///
/// let (heap, log) = (Heap::new(), Rc::new(RefCell::new(Vec::new())));
/// heap.enter(|cx| {
///     let bound = cx.alloc(ThreadBound::new(cx, log.clone()));
///     bound.get().borrow_mut().push("used");
///     std::thread::scope(|threads| _ = threads.spawn(|| assert!(bound.try_get().is_none())));
/// });
/// heap.collect();
/// assert_eq!(Rc::strong_count(&log), 1);
/// ```
///
/// [`Heap::collect`]: crate::Heap::collect
pub struct ThreadBound<T> {
    binding: Binding,
    bell: Bell,
    of: PhantomData<fn(T) -> T>,
}

/// What a value takes besides itself: its `Rc`'s counts, and its place in the table.
const OVERHEAD: usize = 5 * size_of::<usize>();

leaf!([T: 'static] ThreadBound<T>, align = (), owns = |_| size_of::<T>() + OVERHEAD);
debug_as!([T] ThreadBound<T>, "ThreadBound({})", |bound: &Self| name_of(bound.binding.thread()));

impl<T: 'static> ThreadBound<T> {
    /// Binds a value to this thread.
    #[inline]
    pub fn new(cx: &Mutator<'_>, value: T) -> Self {
        Self {
            binding: Binding::new(Rc::new(value)),
            bell: Bell::of(&cx.local),
            of: PhantomData,
        }
    }

    /// The value. It is lent as an `Rc`, which keeps it even past its thread's cleanup.
    ///
    /// # Panics
    ///
    /// On any other thread, or once its own has begun to drop its values as it exits.
    #[inline]
    #[track_caller]
    pub fn get(&self) -> Rc<T> {
        match self.try_get() {
            Some(value) => value,
            None => refuse(&self.binding, type_name::<T>()),
        }
    }

    /// As [`get`](Self::get), but gives `None` where that would panic.
    #[inline]
    pub fn try_get(&self) -> Option<Rc<T>> {
        self.binding.get()?.downcast().ok()
    }
}

impl<T> Drop for ThreadBound<T> {
    #[inline]
    fn drop(&mut self) {
        if self.binding.release() {
            self.bell.ring();
        }
    }
}

#[cold]
#[track_caller]
fn refuse(binding: &Binding, value: &str) -> ! {
    let owner = name_of(binding.thread());
    assert!(
        !binding.has_exited(),
        "this `ThreadBound<{value}>` belonged to thread {owner}, which dropped it as it exited"
    );
    let user = name_of(&std::thread::current());
    panic!("this `ThreadBound<{value}>` belongs to thread {owner}, and was used on thread {user}")
}

/// Threads of a pool share a name, so the number is given too.
fn name_of(thread: &Thread) -> String {
    let id = thread.id();
    (thread.name()).map_or_else(|| format!("{id:?}"), |name| format!("'{name}' {id:?}"))
}
