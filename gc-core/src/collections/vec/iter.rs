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
    /// Moves to the next segment's first element, or ends the iteration for good.
    #[inline]
    fn next_run(&mut self) -> Option<T> {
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
        let item = match self.run.next() {
            Some(slot) => slot.get(),
            None => self.next_run(),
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
        let from_rest = (self.rest.by_ref().rev()).find_map(|index| self.vec.get(index));
        from_rest.or_else(|| self.run.by_ref().rev().find_map(GcCell::get))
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
