//! Letting other threads mutate within a scope (rule 14).

use std::marker::PhantomData;

use super::{Brand, Mutator, debug_as};
use crate::cycle::Core;
use crate::mutator::Scope;
use crate::protocol::Round;

/// Lets other threads join a scope, with its pointers. It comes from [`Mutator::share`].
///
/// ```
/// use gc_core::{GcCell, Heap};
///
/// Heap::new().enter(|cx| {
///     let cell = cx.alloc(GcCell::new(None));
///     let shared = cx.share();
///     std::thread::scope(|threads| {
///         threads.spawn(|| shared.enter(|cx| cell.set(cx, Some(cx.alloc(7u32)))));
///     });
///     assert_eq!(cell.get().as_deref(), Some(&7));
/// });
/// ```
#[derive(Clone, Copy)]
pub struct SharedScope<'cx, 'gc> {
    heap: &'cx Core,
    date: Round,
    parent: usize,
    brand: Brand<'gc>,
}

impl<'gc> SharedScope<'_, 'gc> {
    /// Runs `scope` on this thread, under the same brand. Pointers may be returned from it.
    #[track_caller]
    pub fn enter<R>(&self, scope: impl FnOnce(&Mutator<'gc>) -> R) -> R {
        let open = Scope::open_shared(self.heap, self.date, self.parent);
        // SAFETY: the parent scope outlasts this borrow of it, and holds up any cycle that could free
        // what either has seen.
        scope(unsafe { Mutator::new(open.local()) })
    }
}

debug_as!([] SharedScope<'_, '_>, "SharedScope {{ .. }}");

impl<'gc> Mutator<'gc> {
    /// A handle through which scoped threads, or rayon's, can allocate and write in this scope.
    /// They need none to read.
    pub fn share(&self) -> SharedScope<'_, 'gc> {
        SharedScope {
            heap: self.local.heap(),
            date: self.local.share(),
            parent: std::ptr::from_ref(&self.local).addr(),
            brand: PhantomData,
        }
    }
}
