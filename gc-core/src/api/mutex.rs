//! A lock around any traced value (rule 9).

use std::cell::{Cell, UnsafeCell};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::mem::needs_drop;
use std::ops::{Deref, DerefMut};

use super::thin_object::recast;
use super::{AllocError, Gc, Mutator, ObjectOf, allocating, debug_as, pointer_wrapper};
use crate::marking::MutexHead;
use crate::trace::{Address, Walk, forward};
use crate::{Trace, Tracer};

/// The heap object behind a [`GcMutex`].
#[repr(C)]
struct Locked<T> {
    head: MutexHead,
    /// Writes until the contents are measured again. The longer that takes, the less often it is done.
    unmeasured: Cell<usize>,
    contents: UnsafeCell<T>,
}

// SAFETY: all but the head is written only under the lock, and read under that or a share.
unsafe impl<T: Send + Sync> Sync for Locked<T> {}

// SAFETY: rule 9 covers writes to the contents, and a mutex that is found locked is reported.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for Locked<T> {
    fn has_pointers() -> bool {
        T::has_pointers()
    }

    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: it starts with its head, which was given the scan that suits it.
        unsafe { MutexHead::trace(Address::of(self), tracer) }
    }

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if walk.measures() {
            // SAFETY: it is measured whole only on its way into the heap.
            unsafe { &*self.contents.get() }.__walk(tracer, walk);
        } else {
            self.trace(tracer);
        }
    }

    fn __is_mutex() -> bool {
        true
    }
}

unsafe fn scan_contents<'gc, T: Trace<'gc>>(object: Address, tracer: &mut Tracer) {
    // SAFETY: the caller passes a live mutex of this type, and keeps writers out.
    unsafe { &*(*object.pointer::<Locked<T>>()).contents.get() }.trace(tracer);
}

/// A pointer to a lock around any traced value, for one writer or many readers. Its contents are
/// written with no barrier.
///
/// It suits an interpreter's stack. The collector scans the contents whole, and again after they
/// change during a cycle, so keep bulk data in a `GcVec` or a `GcMap`. It is never poisoned.
///
/// What the contents own counts toward the heap's size. It is measured as a guard that wrote is
/// dropped, or every n/2 writes if n elements own memory themselves.
///
/// ```
/// use gc_core::{GcMutex, Heap};
///
/// Heap::new().enter(|cx| {
///     let stack = GcMutex::new(cx, Vec::new());
///     stack.lock(cx).push(cx.alloc(1u32));
///     assert_eq!(*stack.read(cx), *stack.read(cx));
/// });
/// ```
pub struct GcMutex<'gc, T>(Gc<'gc, Locked<T>>);

pointer_wrapper!(GcMutex<T>);
// Reading the contents takes a `Mutator`.
debug_as!([T] GcMutex<'_, T>, "GcMutex({:#x})", |mutex: &Self| mutex.addr());

impl<'gc, T> GcMutex<'gc, T> {
    /// The object's address.
    #[inline]
    pub fn addr(self) -> usize {
        Gc::addr(self.0)
    }

    /// Whether both are the same mutex.
    pub fn ptr_eq(self, other: Self) -> bool {
        self.addr() == other.addr()
    }

    /// Whether this thread holds the lock, so that `lock` and `read` would panic. A failed `try_lock`
    /// does not show that, even in a program of one thread, since the collector takes the lock too.
    #[inline]
    pub fn is_locked_here(self, cx: &Mutator<'gc>) -> bool {
        self.0.head.is_held_by(cx.local.locks.holder())
    }

    /// A `Gc` to the mutex, for weak pointers, weak containers, cleanups and roots.
    #[inline]
    pub fn object(self) -> Gc<'gc, ObjectOf<Self>> {
        // SAFETY: an empty value is at every address of the object.
        unsafe { recast(self.0) }
    }

    /// The inverse of [`object`](Self::object).
    #[inline]
    pub fn from_object(object: Gc<'gc, ObjectOf<Self>>) -> Self {
        // SAFETY: an `ObjectOf` cannot be built or moved, so this one came from `object`.
        Self(unsafe { recast(object) })
    }
}

impl<'gc, T: Trace<'gc>> GcMutex<'gc, T> {
    allocating!(
        /// Allocates a mutex.
        #[panicking(new)]
        #[inline]
        pub fn try_new(cx: &Mutator<'gc>, value: T) -> Result<Self, AllocError> {
            cx.try_alloc(Locked {
                head: MutexHead::new(scan_contents::<T>),
                unmeasured: Cell::new(0),
                contents: UnsafeCell::new(value),
            })
            .map(Self)
        }
    );

    /// Waits for the lock. If the guard is forgotten, the end of the scope releases it.
    ///
    /// # Panics
    ///
    /// If this thread holds the lock already, or is reading.
    #[inline]
    #[track_caller]
    pub fn lock<'cx>(self, cx: &'cx Mutator<'gc>) -> GcMutexGuard<'cx, 'gc, T> {
        // SAFETY: a `Gc` of this brand is live.
        unsafe { cx.local.locks.lock(&cx.local, Gc::address(self.0), true) };
        self.guard(cx)
    }

    /// The lock, unless there is a reader, or a thread or the collector holds it.
    #[inline]
    pub fn try_lock<'cx>(self, cx: &'cx Mutator<'gc>) -> Option<GcMutexGuard<'cx, 'gc, T>> {
        // SAFETY: a `Gc` of this brand is live.
        unsafe { cx.local.locks.lock(&cx.local, Gc::address(self.0), false) }
            .then(|| self.guard(cx))
    }

    /// Waits for shared access, which any number of threads may have at once, and one thread many
    /// times. A waiting writer goes first, unless this thread is reading already. If the guard is
    /// forgotten, the end of the scope releases it.
    ///
    /// # Panics
    ///
    /// If this thread holds the lock.
    #[inline]
    #[track_caller]
    pub fn read<'cx>(self, cx: &'cx Mutator<'gc>) -> GcMutexReadGuard<'cx, 'gc, T> {
        self.share(cx, true).expect("it has waited")
    }

    /// Shared access, unless [`read`](Self::read) would wait for a thread or the collector, or panic.
    #[inline]
    pub fn try_read<'cx>(self, cx: &'cx Mutator<'gc>) -> Option<GcMutexReadGuard<'cx, 'gc, T>> {
        self.share(cx, false)
    }

    #[inline(always)]
    #[track_caller]
    fn share<'cx>(
        self,
        cx: &'cx Mutator<'gc>,
        waits: bool,
    ) -> Option<GcMutexReadGuard<'cx, 'gc, T>> {
        // SAFETY: a `Gc` of this brand is live.
        let key = unsafe { cx.local.locks.read(&cx.local, Gc::address(self.0), waits) }?;
        Some(GcMutexReadGuard {
            mutex: self,
            cx,
            key,
        })
    }

    #[inline]
    fn guard<'cx>(self, cx: &'cx Mutator<'gc>) -> GcMutexGuard<'cx, 'gc, T> {
        GcMutexGuard {
            mutex: self,
            cx,
            written: false,
            contents: PhantomData,
        }
    }
}

/// Access to a [`GcMutex`]'s contents, until it is dropped.
#[must_use = "the lock is released at once if the guard is unused"]
pub struct GcMutexGuard<'cx, 'gc, T: Trace<'gc>> {
    mutex: GcMutex<'gc, T>,
    cx: &'cx Mutator<'gc>,
    written: bool,
    contents: PhantomData<&'cx mut T>,
}

impl<'gc, T: Trace<'gc>> Deref for GcMutexGuard<'_, 'gc, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: we hold the lock.
        unsafe { &*self.mutex.0.contents.get() }
    }
}

impl<'gc, T: Trace<'gc>> DerefMut for GcMutexGuard<'_, 'gc, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.written = true;
        // SAFETY: we hold the lock, and this is its one guard.
        unsafe { &mut *self.mutex.0.contents.get() }
    }
}

impl<'gc, T: Trace<'gc>> Drop for GcMutexGuard<'_, 'gc, T> {
    #[inline]
    fn drop(&mut self) {
        let (local, was_written) = (&self.cx.local, self.written && T::has_pointers());
        let has_grown = needs_drop::<T>() && self.written && self.measure();
        // SAFETY: this scope took the lock, and the guard's borrows have ended.
        unsafe {
            local
                .locks
                .unlock(local, Gc::address(self.mutex.0), was_written)
        }
        if has_grown {
            local.note_growth();
        }
    }
}

impl<'gc, T: Trace<'gc>> GcMutexGuard<'_, 'gc, T> {
    /// Notes what the contents own, if it is time to. Says whether that has grown.
    #[inline]
    fn measure(&self) -> bool {
        /// Contents this small are always measured, or an emptied mutex would count as full.
        const FEW_PARTS: usize = 4;
        let unmeasured = &self.mutex.0.unmeasured;
        let left = unmeasured.get().checked_sub(1);
        let most = left.map_or(usize::MAX, |_| FEW_PARTS);
        let owned = Walk::measure_up_to::<T>(self, most);
        // So each write pays for a look at two elements.
        unmeasured.set(left.unwrap_or(owned.parts / 2));
        if owned.parts > most {
            return false;
        }
        // SAFETY: it is live, and we hold its lock.
        unsafe { (self.cx.local).change_owned(Gc::address(self.mutex.0), owned.bytes) }
    }
}

forward!(['gc, T: Trace<'gc>] GcMutexGuard<'_, 'gc, T> where [T], Deref::deref => Debug);

/// Shared access to a [`GcMutex`]'s contents, until it is dropped.
#[must_use = "writers are let in at once if the guard is unused"]
pub struct GcMutexReadGuard<'cx, 'gc, T> {
    mutex: GcMutex<'gc, T>,
    cx: &'cx Mutator<'gc>,
    key: usize,
}

impl<T> Deref for GcMutexReadGuard<'_, '_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: we hold a share, so there is no writer.
        unsafe { &*self.mutex.0.contents.get() }
    }
}

impl<T> Drop for GcMutexReadGuard<'_, '_, T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this scope took the share, and the guard's borrows have ended.
        unsafe { (self.cx.local.locks).end_read(Gc::address(self.mutex.0), self.key) }
    }
}

forward!([T] GcMutexReadGuard<'_, '_, T> where [T], Deref::deref => Debug);
