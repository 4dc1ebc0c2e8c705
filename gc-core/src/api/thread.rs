//! Safepoints beneath live stack frames.

use std::fmt;

use super::{Heap, Mutator};
use crate::mutator::Token;

/// A thread's place in a heap, for work that is long, recursive or blocking. It comes from
/// [`Heap::attach`].
///
/// Each [`safepoint`](Self::safepoint) lends a [`Mutator`] whose brand is that borrow. So using the
/// thread again, or passing it to a function, ends every pointer from before, and the collector can
/// get on. What must outlive that goes in a [`Kept`](crate::Kept).
///
/// ```
/// use gc_core::{Gc, Heap, Kept, Thread};
///
/// /// Boxes every number, and collects as it goes.
/// fn fib(thread: &mut Thread, n: u64) -> Kept<Gc<'static, u64>> {
///     if n < 2 {
///         let cx = thread.safepoint();
///         return cx.keep(cx.alloc(n));
///     }
///     let (a, b) = (fib(thread, n - 1), fib(thread, n - 2));
///     let cx = thread.safepoint();
///     cx.keep(cx.alloc(*a.get(cx) + *b.get(cx)))
/// }
///
/// let sum = Heap::new().attach(|thread| *fib(thread, 25).get(thread.safepoint()));
/// assert_eq!(sum, 75_025);
/// ```
pub struct Thread<'heap> {
    token: Token<'heap>,
    heap: &'heap Heap,
}

impl Heap {
    /// Runs `work` with this thread attached, so that cycles can end while it runs.
    ///
    /// Calls nest, as when C calls back. Inside [`blocking`](Thread::blocking) the inner one has
    /// safepoints of its own. Inside an open scope it works, but that scope holds the collector up.
    ///
    /// # Panics
    ///
    /// - If the thread has passed a safepoint of another heap, and is not in that one's `blocking`.
    /// - If a [`Kept`](crate::Kept) outlives the outermost call. The heap is then never dropped.
    #[track_caller]
    pub fn attach<R>(&self, work: impl FnOnce(&mut Thread<'_>) -> R) -> R {
        work(&mut Thread {
            token: Token::new(self.core()),
            heap: self,
        })
    }
}

impl<'heap> Thread<'heap> {
    /// Lets the collector get on if it is waiting, and gives access to the heap until the thread is
    /// next used. It costs a load and a branch.
    #[inline(always)]
    pub fn safepoint<'gc>(&'gc mut self) -> &'gc Mutator<'gc> {
        // SAFETY: the scope ends only when the thread is used again, which ends this brand. Any
        // other token that could have the same brand has the same scope.
        unsafe { Mutator::new(self.token.safepoint()) }
    }

    /// Runs `wait` outside the heap, where it delays no one: to block, call C, wait for other
    /// threads, suspend a coroutine or call [`Heap::collect`]. Handles stay good.
    pub fn blocking<R>(&mut self, wait: impl FnOnce() -> R) -> R {
        self.token.leave();
        wait()
    }

    /// The heap.
    pub fn heap(&self) -> &'heap Heap {
        self.heap
    }
}

impl Drop for Thread<'_> {
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        if !unsafe { self.token.end() } {
            std::mem::forget(self.heap.clone());
            assert!(
                std::thread::panicking(),
                "a `Kept` outlived `Heap::attach`, or was forgotten: use `root` or `stash` for a \
                 value that must last longer"
            );
        }
    }
}

impl fmt::Debug for Thread<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Thread").finish_non_exhaustive()
    }
}
