//! Reading a vector from end to end.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use super::GcVec;
use super::segments::Slot;
use crate::collections::CellValue;
use crate::{CellAlign, GcCell};

/// The elements of a [`GcVec`], each as it is when the iterator gets there. It stops at the length
/// that the vector had at the start, or sooner if the vector has shrunk.
#[derive(Clone)]
pub struct VecIter<'a, 'gc, T: CellAlign + Copy> {
    vec: &'a GcVec<'gc, T>,
    /// Cells to read before the indices of `rest`.
    run: std::slice::Iter<'a, Slot<T>>,
    rest: Range<usize>,
    /// The vector's count of releases, from before `run` was found.
    releases: usize,
}

impl<'gc, T: CellValue<'gc>> GcVec<'gc, T> {
    /// The elements in order. The vector may be changed meanwhile.
    #[inline]
    pub fn iter(&self) -> VecIter<'_, 'gc, T> {
        self.iter_from(0)
    }

    /// The elements from `start` on, so that a long loop can go on in a new scope.
    #[inline]
    pub fn iter_from(&self, start: usize) -> VecIter<'_, 'gc, T> {
        VecIter {
            vec: self,
            run: [].iter(),
            rest: start..self.len(),
            releases: 0,
        }
    }

    /// Whether any element equals `value`.
    pub fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| item == *value)
    }
}

impl<'gc, T: CellValue<'gc>> VecIter<'_, 'gc, T> {
    /// Gives what is left of `run` back to `rest`.
    #[inline]
    fn drop_run(&mut self) {
        self.rest.start -= self.run.len();
        self.run = [].iter();
    }

    /// Finds the next element's segment afresh, and reads the element.
    #[inline]
    fn next_run(&mut self) -> Option<T> {
        self.drop_run();
        self.releases = self.vec.segments.releases();
        let run = self.vec.segments.run(self.rest.start).unwrap_or_default();
        self.run = run[..run.len().min(self.rest.len())].iter();
        self.rest.start += self.run.len();
        self.run.next().and_then(GcCell::get)
    }
}

impl<'gc, T: CellValue<'gc>> Iterator for VecIter<'_, 'gc, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let item = if self.releases == self.vec.segments.releases()
            && let Some(slot) = self.run.next()
        {
            slot.get()
        } else {
            self.next_run()
        };
        if item.is_none() {
            (self.run, self.rest) = ([].iter(), 0..0);
        }
        item
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.run.len() + self.rest.len()))
    }
}

impl<'gc, T: CellValue<'gc>> DoubleEndedIterator for VecIter<'_, 'gc, T> {
    fn next_back(&mut self) -> Option<T> {
        self.drop_run();
        (self.rest.by_ref().rev()).find_map(|index| self.vec.get(index))
    }
}

impl<'gc, T: CellValue<'gc>> FusedIterator for VecIter<'_, 'gc, T> {}

impl<'gc, T: CellValue<'gc> + fmt::Debug> fmt::Debug for VecIter<'_, 'gc, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl<'a, 'gc, T: CellValue<'gc>> IntoIterator for &'a GcVec<'gc, T> {
    type Item = T;
    type IntoIter = VecIter<'a, 'gc, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A cycle has to pass through a pointer, whose `Debug` cuts it.
impl<'gc, T: CellValue<'gc> + fmt::Debug> fmt::Debug for GcVec<'gc, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl<'gc, T: CellValue<'gc> + PartialEq> PartialEq for GcVec<'gc, T> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other)
    }
}

impl<'gc, T: CellValue<'gc> + Eq> Eq for GcVec<'gc, T> {}
