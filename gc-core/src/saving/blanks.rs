//! The values that places in a cycle hold until their own can be built.

use std::any::TypeId;
use std::marker::PhantomData;

use super::shelves::Shelves;
use super::{Result, Save};
use crate::{AllocError, Mutator};

/// Searches for a value of a type. The answer depends only on the type, unless memory runs out.
pub struct Blanks<'a, 'gc> {
    cx: &'a Mutator<'gc>,
    pointers: Shelves<'gc>,
    /// The types that are being searched, and so cannot be part of their own answer.
    open: Vec<TypeId>,
    /// Those that have had no answer since the last success.
    failed: Vec<TypeId>,
    refusal: Option<AllocError>,
}

impl<'a, 'gc> Blanks<'a, 'gc> {
    pub(super) fn new(cx: &'a Mutator<'gc>) -> Self {
        Self {
            cx,
            pointers: Shelves::default(),
            open: Vec::new(),
            failed: Vec::new(),
            refusal: None,
        }
    }

    /// For a type that can contain itself.
    pub(super) fn recursive<T>(&mut self, make: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let id = typeid::of::<T>();
        if self.open.contains(&id) || self.failed.contains(&id) {
            return None;
        }
        self.open.push(id);
        let made = make(self);
        self.open.pop();
        match made {
            Some(_) => self.failed.clear(),
            None => self.failed.push(id),
        }
        made
    }

    /// For a pointer, of which one will do for every place.
    pub(super) fn shared<P: Save<'gc> + Copy>(
        &mut self,
        make: impl FnOnce(&mut Self) -> Option<P>,
    ) -> Option<P> {
        (self.pointers.get(0)).or_else(|| {
            self.recursive(make)
                .inspect(|&made| _ = self.pointers.put(made))
        })
    }

    pub(super) fn allocate<T>(
        &mut self,
        allocate: impl FnOnce(&Mutator<'gc>) -> std::result::Result<T, AllocError>,
    ) -> Option<T> {
        (allocate(self.cx).inspect_err(|&error| self.refusal = Some(error))).ok()
    }

    /// Fails if a blank was missing only for want of memory.
    #[inline]
    pub(super) fn check(&self) -> Result {
        self.refusal.map_or(Ok(()), |error| Err(error.into()))
    }
}

/// Lets the derive ask what a type implements. An inherent item is found before [`Unknown`]'s, if
/// its bound holds.
pub struct Probe<T>(PhantomData<T>);

impl<T: Default> Probe<T> {
    /// The type's `Default`.
    #[inline]
    pub fn default_value() -> Option<T> {
        Some(T::default())
    }
}

#[expect(drop_bounds, reason = "it is about the impl, and not the drop glue")]
impl<T: Drop> Probe<T> {
    /// Whether a value that we made up could upset the user's destructor.
    #[inline]
    pub fn implements_drop() -> bool {
        true
    }
}

/// The answers for every other type.
pub trait Unknown<T> {
    /// It has no `Default`.
    #[inline]
    fn default_value() -> Option<T> {
        None
    }

    /// It does not implement `Drop`.
    #[inline]
    fn implements_drop() -> bool {
        false
    }
}

impl<T> Unknown<T> for Probe<T> {}
