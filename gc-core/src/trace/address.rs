//! Where an object lies.

use std::ops::{Add, Sub};

/// A place in or at an object. The heap's provenance is exposed, so this can stand for a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub(crate) struct Address(usize);

impl Address {
    #[inline(always)]
    pub const fn new(bits: usize) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub fn of<T: ?Sized>(pointer: *const T) -> Self {
        Self(pointer.addr())
    }

    #[inline(always)]
    pub fn get(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn pointer<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

impl Add<usize> for Address {
    type Output = Self;

    #[inline(always)]
    fn add(self, bytes: usize) -> Self {
        Self(self.0 + bytes)
    }
}

impl Sub for Address {
    type Output = usize;

    #[inline(always)]
    fn sub(self, start: Self) -> usize {
        self.0 - start.0
    }
}
