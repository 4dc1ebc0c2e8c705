//! The write-once cell, and the cycles that it lets one build.

use std::cell::UnsafeCell;
use std::ops::Deref;
use std::{fmt, ptr};

use super::gc_traits::debug_once;
use super::{AllocError, Gc, Mutator, or_raise, pointer_wrapper};
use crate::sync::{Acquire, AtomicU8, Relaxed, Release, wait_briefly};
use crate::trace::{Address, Walk, trace_by_walking};
use crate::{Rootable, Trace, Tracer};

const EMPTY: u8 = 0;
const FILLING: u8 = 1;
const FULL: u8 = 2;

/// A field that is written once and then borrowed freely. It holds any traced value.
pub struct GcOnce<T> {
    state: AtomicU8,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: one thread moves the value in, and others share it only afterwards.
unsafe impl<T: Send + Sync> Sync for GcOnce<T> {}

impl<T> GcOnce<T> {
    /// An empty cell.
    pub fn new() -> Self {
        Self {
            state: AtomicU8::new(EMPTY),
            value: UnsafeCell::new(None),
        }
    }

    /// The value, if it has been set.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: the load pairs with the store in `set`, after which the value never changes.
        (self.state.load(Acquire) == FULL)
            .then(|| unsafe { (*self.value.get()).as_ref().unwrap_unchecked() })
    }

    /// Fills the cell. What the value owns brings the next cycle forward, but is not counted after it.
    ///
    /// # Errors
    ///
    /// Hands the value back if the cell has been filled.
    pub fn set<'gc>(&self, cx: &Mutator<'gc>, value: T) -> Result<(), T>
    where
        T: Trace<'gc>,
    {
        // The cell does not know its object, so this only brings the next cycle forward.
        if let owned @ 1.. = Walk::measure(&value).bytes {
            cx.local.charge(owned);
        }
        self.fill(cx, value)
    }

    fn fill<'gc>(&self, cx: &Mutator<'gc>, value: T) -> Result<(), T>
    where
        T: Trace<'gc>,
    {
        cx.barrier_in_place(Address::of(&self.state), &value);
        // This only picks the writer. The store below publishes the value.
        if self
            .state
            .compare_exchange(EMPTY, FILLING, Relaxed, Relaxed)
            .is_err()
        {
            wait_briefly(|| self.get().is_some());
            return Err(value);
        }
        // SAFETY: we are the one writer, and no one reads before the store.
        unsafe { self.value.get().write(Some(value)) };
        self.state.store(FULL, Release);
        Ok(())
    }

    /// The value, made by `make` if there is none. Racing threads may each run it; one result stays.
    pub fn get_or_init<'gc>(&self, cx: &Mutator<'gc>, make: impl FnOnce() -> T) -> &T
    where
        T: Trace<'gc>,
    {
        self.get().unwrap_or_else(|| {
            let _ = self.set(cx, make());
            self.get().expect("the cell was just filled")
        })
    }
}

// SAFETY: a value that arrives after this has gone through the barrier.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for GcOnce<T> {
    fn has_pointers() -> bool {
        T::has_pointers()
    }

    trace_by_walking!();

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if let Some(value) = self.get() {
            value.__walk(tracer, walk);
        }
    }
}

// SAFETY: only the brand changes.
unsafe impl<T: Rootable> Rootable for GcOnce<T> {
    type Of<'a> = GcOnce<T::Of<'a>>;
}

impl<T> Default for GcOnce<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug> fmt::Debug for GcOnce<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GcOnce").field(&self.get()).finish()
    }
}

/// A strong pointer to a value that [`Mutator::new_cyclic`] is building, or has built.
///
/// Dereferencing it before the value is built panics.
pub struct Late<'gc, T>(Gc<'gc, GcOnce<T>>);

pointer_wrapper!(Late<T>);

impl<'gc, T> Late<'gc, T> {
    /// An ordinary pointer to the value, or `None` if it is not built yet.
    #[inline]
    pub fn try_gc(this: Self) -> Option<Gc<'gc, T>>
    where
        T: Sync + 'gc,
    {
        let value = Gc::as_ref(this.0).get()?;
        // SAFETY: the value lies in the cell, which is never written again.
        Some(unsafe { Gc::project(this.0, |_| value) })
    }

    /// An ordinary pointer to the value.
    #[inline]
    #[track_caller]
    pub fn gc(this: Self) -> Gc<'gc, T>
    where
        T: Sync + 'gc,
    {
        Self::try_gc(this).expect(TOO_EARLY)
    }
}

const TOO_EARLY: &str = "a `Late` pointer was followed before `new_cyclic` had built its value";

impl<T> Deref for Late<'_, T> {
    type Target = T;

    #[inline]
    #[track_caller]
    fn deref(&self) -> &T {
        self.0.get().expect(TOO_EARLY)
    }
}

impl<T: fmt::Debug> fmt::Debug for Late<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.get() {
            Some(value) => debug_once::<T>(ptr::from_ref(value).addr(), f, |f| value.fmt(f)),
            None => f.write_str("<not built yet>"),
        }
    }
}

impl<'gc> Mutator<'gc> {
    /// Allocates a value that points to itself, directly or through other new objects.
    ///
    /// ```
    /// use gc_core::{Gc, Heap, Late, Trace};
    ///
    /// #[derive(Trace)]
    /// struct Parent<'gc> { age: u32, child: Gc<'gc, Child<'gc>> }
    /// #[derive(Trace)]
    /// struct Child<'gc> { parent: Late<'gc, Parent<'gc>> }
    ///
    /// Heap::new().enter(|cx| {
    ///     let parent = cx.new_cyclic(|parent| Parent { age: 40, child: cx.alloc(Child { parent }) });
    ///     assert_eq!(parent.child.parent.age, 40);
    /// });
    /// ```
    pub fn new_cyclic<T>(&self, build: impl FnOnce(Late<'gc, T>) -> T) -> Gc<'gc, T>
    where
        T: Trace<'gc> + 'gc,
    {
        or_raise(self.try_new_cyclic(|late| Ok(build(late))))
    }

    /// As [`new_cyclic`](Self::new_cyclic), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// Any from `build`, or as for [`Mutator::try_alloc`]. The [`Late`] is then never built.
    pub fn try_new_cyclic<T>(
        &self,
        build: impl FnOnce(Late<'gc, T>) -> Result<T, AllocError>,
    ) -> Result<Gc<'gc, T>, AllocError>
    where
        T: Trace<'gc> + 'gc,
    {
        let late = self.reserve_late()?;
        self.build_late(late, build(late)?)
    }

    pub(crate) fn reserve_late<T: Trace<'gc>>(&self) -> Result<Late<'gc, T>, AllocError> {
        self.try_alloc(GcOnce::new()).map(Late)
    }

    /// Whoever reserved `late` calls this, once.
    pub(crate) fn build_late<T: Trace<'gc> + 'gc>(
        &self,
        late: Late<'gc, T>,
        value: T,
    ) -> Result<Gc<'gc, T>, AllocError> {
        let owned = self.admit(Walk::measure(&value).bytes)?;
        // Only this call can fill the cell.
        let _ = late.0.fill(self, value);
        // SAFETY: the cell is a live object, and no mutex.
        unsafe { self.local.change_owned(Gc::address(late.0), owned) };
        Ok(Late::gc(late))
    }
}
