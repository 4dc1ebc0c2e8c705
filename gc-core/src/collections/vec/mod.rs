//! The growable array, and its operations on one element.

mod bulk;
mod iter;
mod segments;

pub use iter::VecIter;

use super::CellValue;
use super::latch::{Hold, Latch};
use crate::api::allocating;
use crate::sync::{Acquire, AtomicUsize, Release};
use crate::{AllocError, CellAlign, Mutator, Trace};
use segments::{Segments, Slot};

/// A growable array that many threads can use at once. It is a field, as a `Vec` is, and an empty
/// one allocates nothing; share it as a `Gc<GcVec<T>>`.
///
/// Writers take turns, so no write is lost. Readers do not wait for them, and may see a change to
/// several elements half done; [`to_vec`](Self::to_vec) does not. It grows by small segments that
/// never move, so no push and no step of marking takes longer as it grows.
///
/// ```
/// use gc_core::{GcVec, Heap};
///
/// Heap::new().enter(|cx| {
///     let names = cx.alloc(GcVec::new());
///     names.push(cx, cx.alloc_thin_str("Ada"));
///     names.push(cx, cx.alloc_thin_str("Grace"));
///     assert_eq!(&*names.get(1).unwrap(), "Grace");
///     assert_eq!(format!("{names:?}"), r#"["Ada", "Grace"]"#);
/// });
/// ```
#[derive(Trace)]
pub struct GcVec<'gc, T: CellAlign + Copy> {
    segments: Segments<'gc, T>,
    #[trace(skip)]
    len: AtomicUsize,
    #[trace(skip)]
    latch: Latch,
}

impl<T: CellAlign + Copy> GcVec<'_, T> {
    /// An empty vector.
    pub fn new() -> Self {
        Self {
            segments: Segments::new(),
            len: AtomicUsize::new(0),
            latch: Latch::new(),
        }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        // Pairs with `set_len`: whoever sees a length sees the elements below it.
        self.len.load(Acquire)
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn set_len(&self, len: usize) {
        self.len.store(len, Release);
    }

    #[inline]
    fn hold(&self, cx: &Mutator<'_>) -> Hold<'_> {
        self.latch.hold(cx).expect("a vector is never retired")
    }
}

impl<'gc, T: CellValue<'gc>> GcVec<'gc, T> {
    /// The element at `index`, or `None` past the end.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        // A push fills its cell first, and must not show here before it shows in the length.
        if index >= self.len() {
            return None;
        }
        self.segments.slot(index)?.get()
    }

    /// The first element.
    #[inline]
    pub fn first(&self) -> Option<T> {
        self.get(0)
    }

    /// The last element.
    #[inline]
    pub fn last(&self) -> Option<T> {
        loop {
            // It is missing only if another thread has just shortened the vector.
            if let Some(last) = self.get(self.len().checked_sub(1)?) {
                return Some(last);
            }
        }
    }

    /// Replaces the element at `index`, and returns the old one.
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    #[inline]
    #[track_caller]
    pub fn set(&self, cx: &Mutator<'gc>, index: usize, value: T) -> T {
        let _held = self.hold(cx);
        let (slot, old) = self.occupied(index);
        slot.set(cx, Some(value));
        old
    }

    /// Replaces the element at `index` with what `change` makes of it, atomically, and returns the
    /// old one, or `None` past the end. `change` runs again if another thread got there first.
    #[inline]
    pub fn update(
        &self,
        cx: &Mutator<'gc>,
        index: usize,
        mut change: impl FnMut(T) -> T,
    ) -> Option<T> {
        loop {
            let releases = self.segments.releases();
            let (mut held, mut is_stale) = (None, false);
            let slot = self.segments.slot(index)?;
            let result = slot.try_update(cx, |old| {
                // `change` runs with the latch free. The cell's compare-and-swap runs with it held,
                // so that it cannot fall between another writer's read and write.
                held = None;
                let new = change(old?);
                held = Some(self.hold(cx));
                is_stale =
                    self.segments.releases() != releases && !self.segments.holds(index, slot);
                (!is_stale).then_some(Some(new))
            });
            if !is_stale {
                return result.ok().flatten();
            }
        }
    }

    allocating!(
        /// Appends an element, and returns its index.
        #[panicking(push)]
        #[inline]
        pub fn try_push(&self, cx: &Mutator<'gc>, value: T) -> Result<usize, AllocError> {
            let _held = self.hold(cx);
            let index = self.len();
            self.segments.make_run(cx, index, index + 1)?[0].set(cx, Some(value));
            self.set_len(index + 1);
            Ok(index)
        }
    );

    /// Removes the last element.
    #[inline]
    pub fn pop(&self, cx: &Mutator<'gc>) -> Option<T> {
        let _held = self.hold(cx);
        let index = self.len().checked_sub(1)?;
        Some(self.take_last(cx, index))
    }

    /// Removes the element at `index`, and puts the last one in its place.
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    #[track_caller]
    pub fn swap_remove(&self, cx: &Mutator<'gc>, index: usize) -> T {
        let _held = self.hold(cx);
        let (slot, removed) = self.occupied(index);
        let last = self.len() - 1;
        slot.set(cx, self.get(last));
        self.take_last(cx, last);
        removed
    }

    /// Exchanges two elements.
    ///
    /// # Panics
    ///
    /// If either index is past the end.
    #[track_caller]
    pub fn swap(&self, cx: &Mutator<'gc>, a: usize, b: usize) {
        let _held = self.hold(cx);
        let ((slot_a, value_a), (slot_b, value_b)) = (self.occupied(a), self.occupied(b));
        slot_a.set(cx, Some(value_b));
        slot_b.set(cx, Some(value_a));
    }

    /// The latch is held, and `index` is the last.
    #[inline(always)]
    fn take_last(&self, cx: &Mutator<'gc>, index: usize) -> T {
        let (slot, last) = self.occupied(index);
        self.set_len(index);
        slot.set(cx, None);
        self.segments.trim(cx, index);
        last
    }

    /// An element and its cell. The latch is held.
    #[inline(always)]
    #[track_caller]
    fn occupied(&self, index: usize) -> (&'gc Slot<T>, T) {
        let found = self.segments.slot(index);
        match found.and_then(|slot| Some((slot, slot.get()?))) {
            Some(found) => found,
            None => out_of_bounds(index, self.len()),
        }
    }
}

#[cold]
#[track_caller]
fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index {index} is out of bounds for a GcVec of length {len}")
}

impl<T: CellAlign + Copy> Default for GcVec<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}
