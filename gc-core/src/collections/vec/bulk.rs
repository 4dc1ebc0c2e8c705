//! A vector's operations on many elements. Other writers wait for each.

use std::alloc::Layout;
use std::cmp::Ordering;
use std::iter::repeat_n;

use super::segments::Slot;
use super::{GcVec, out_of_bounds};
use crate::api::{allocating, or_raise};
use crate::collections::CellValue;
use crate::memory::Refusal;
use crate::{AllocError, Mutator};

/// `extend` draws this many items at a time, since the iterator must not run under the latch.
const BATCH: usize = 256;

impl<'gc, T: CellValue<'gc>> GcVec<'gc, T> {
    allocating!(
        /// A vector of all that an iterator yields.
        #[panicking(from_iter_in)]
        pub fn try_from_iter_in(
            cx: &Mutator<'gc>,
            items: impl IntoIterator<Item = T>,
        ) -> Result<Self, AllocError> {
            let vec = Self::new();
            vec.try_extend(cx, items)?;
            Ok(vec)
        }
    );

    allocating!(
        /// Appends all that an iterator yields. Other threads' pushes may fall in between.
        ///
        /// If memory runs out, the items up to some point stay, and up to 256 after it have been drawn.
        #[panicking(extend)]
        pub fn try_extend(
            &self,
            cx: &Mutator<'gc>,
            items: impl IntoIterator<Item = T>,
        ) -> Result<(), AllocError> {
            let (mut items, mut batch) = (items.into_iter(), Vec::new());
            loop {
                batch.extend(items.by_ref().take(BATCH));
                self.try_extend_from_slice(cx, &batch)?;
                if batch.len() < BATCH {
                    return Ok(());
                }
                batch.clear();
            }
        }
    );

    allocating!(
        /// Appends the items in one step, and returns the index of the first.
        #[panicking(extend_from_slice)]
        pub fn try_extend_from_slice(
            &self,
            cx: &Mutator<'gc>,
            items: &[T],
        ) -> Result<usize, AllocError> {
            let _held = self.hold(cx);
            let start = self.len();
            self.replace_from(cx, start, items.iter().copied())?;
            Ok(start)
        }
    );

    allocating!(
        /// Inserts an element at `index`, and moves the later ones up.
        ///
        /// # Panics
        ///
        /// If `index` is greater than the length.
        #[panicking(insert)]
        #[track_caller]
        pub fn try_insert(
            &self,
            cx: &Mutator<'gc>,
            index: usize,
            value: T,
        ) -> Result<(), AllocError> {
            let _held = self.hold(cx);
            if index > self.len() {
                out_of_bounds(index, self.len());
            }
            let tail: Vec<T> = [value].into_iter().chain(self.iter_from(index)).collect();
            self.replace_from(cx, index, tail.into_iter())
        }
    );

    /// Removes the element at `index`, and moves the later ones down.
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    #[track_caller]
    pub fn remove(&self, cx: &Mutator<'gc>, index: usize) -> T {
        let _held = self.hold(cx);
        let (mut hole, removed) = self.occupied(index);
        let last = self.len() - 1;
        for next in index + 1..=last {
            let (slot, value) = self.occupied(next);
            hole.set(cx, Some(value));
            hole = slot;
        }
        self.take_last(cx, last);
        removed
    }

    /// Removes every element from `len` on. It takes no longer for more of them.
    pub fn truncate(&self, cx: &Mutator<'gc>, len: usize) {
        let _held = self.hold(cx);
        self.shorten(cx, len);
    }

    /// Removes every element. It takes no longer for more of them.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        self.truncate(cx, 0);
    }

    /// Truncates to `len`, or appends copies of `value` up to it.
    ///
    /// # Panics
    ///
    /// If that many elements would take more than `isize::MAX` bytes.
    #[track_caller]
    pub fn resize(&self, cx: &Mutator<'gc>, len: usize, value: T) {
        assert!(
            Layout::array::<Slot<T>>(len).is_ok(),
            "a GcVec of {len} elements would not fit in the address space"
        );
        or_raise(self.try_resize(cx, len, value));
    }

    /// As [`resize`](Self::resize), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// As for [`Mutator::try_alloc`], or if the elements would not fit in the address space.
    pub fn try_resize(&self, cx: &Mutator<'gc>, len: usize, value: T) -> Result<(), AllocError> {
        // Segments are small, so no single allocation would refuse it.
        Layout::array::<Slot<T>>(len)
            .map_err(|_| cx.refused(len.saturating_mul(size_of::<Slot<T>>()), Refusal::System))?;
        let _held = self.hold(cx);
        let kept = len.min(self.len());
        self.replace_from(cx, kept, repeat_n(value, len - kept))
    }

    /// Removes the elements from `at` on, if there are any, and returns them.
    pub fn split_off(&self, cx: &Mutator<'gc>, at: usize) -> Vec<T> {
        let _held = self.hold(cx);
        let tail = self.iter_from(at).collect();
        self.shorten(cx, at);
        tail
    }

    /// A copy of the elements as they stood at one moment.
    pub fn to_vec(&self, cx: &Mutator<'gc>) -> Vec<T> {
        let _held = self.hold(cx);
        let mut copy = Vec::with_capacity(self.len());
        self.iter().for_each(|item| copy.push(item));
        copy
    }

    allocating!(
        /// Lets `change` do anything to a copy of the elements, and stores the result, in one step. If
        /// `change` panics, or memory runs out, the vector is left as it was.
        ///
        /// Other writers wait meanwhile, as for a mutex. So `change` must not wait for one of them, and
        /// edits that write to other vectors must do so in one order.
        ///
        /// # Panics
        ///
        /// If `change` writes to this vector, or calls [`to_vec`](Self::to_vec) on it. It may use `get`
        /// and `iter`.
        #[panicking(edit)]
        pub fn try_edit<R>(
            &self,
            cx: &Mutator<'gc>,
            change: impl FnOnce(&mut Vec<T>) -> R,
        ) -> Result<R, AllocError> {
            let _held = self.hold(cx);
            let mut copy = self.iter().collect();
            let result = change(&mut copy);
            self.replace_from(cx, 0, copy.into_iter())?;
            Ok(result)
        }
    );

    /// Keeps the elements that `keep` accepts, by way of [`edit`](Self::edit).
    pub fn retain(&self, cx: &Mutator<'gc>, keep: impl FnMut(&T) -> bool) {
        self.edit(cx, |items| items.retain(keep));
    }

    /// Sorts stably, by way of [`edit`](Self::edit).
    pub fn sort_by(&self, cx: &Mutator<'gc>, compare: impl FnMut(&T, &T) -> Ordering) {
        self.edit(cx, |items| items.sort_by(compare));
    }

    /// Reverses the order of the elements.
    pub fn reverse(&self, cx: &Mutator<'gc>) {
        self.edit(cx, |items| items.reverse());
    }

    /// Makes `items` the elements from `start` on. The latch is held.
    fn replace_from(
        &self,
        cx: &Mutator<'gc>,
        start: usize,
        mut items: impl ExactSizeIterator<Item = T>,
    ) -> Result<(), AllocError> {
        let end = start + items.len();
        // Every segment comes first, so that running out of memory changes no element.
        let mut index = self.len();
        while index < end {
            let run = self.segments.make_run(cx, index, end);
            let run = run.inspect_err(|_| self.segments.cut(cx, self.len()))?;
            index += run.len();
        }
        index = start;
        while index < end {
            let run = self.segments.make_run(cx, index, end)?;
            for (slot, item) in run.iter().zip(&mut items) {
                slot.set(cx, Some(item));
            }
            index += run.len();
        }
        self.shorten(cx, end);
        self.set_len(end);
        Ok(())
    }

    /// The latch is held.
    fn shorten(&self, cx: &Mutator<'gc>, len: usize) {
        if len < self.len() {
            self.set_len(len);
            self.segments.cut(cx, len);
        }
    }
}
