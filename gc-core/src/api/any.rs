//! A pointer with its type erased.

use std::hash::Hash;

use super::thin_object::recast;
use super::{AllocError, Gc, Mutator, ObjectOf, debug_as, pointer_wrapper};
use crate::memory::Span;
use crate::trace::forward;
use crate::{Rootable, Trace};

/// A one-word pointer to a whole object of any sized type, like Go's `any`. The object's span
/// knows the type, so neither has a tag. It is compared and hashed by address.
///
/// ```
/// # gc_core::Heap::new().enter(|cx| {
/// let any = cx.alloc_any(7u32);
/// assert_eq!(any.downcast::<u32>().as_deref(), Some(&7));
/// assert!(any.downcast::<i32>().is_none());
/// # });
/// ```
pub struct GcAny<'gc>(Gc<'gc, ()>);

pointer_wrapper!(GcAny);
forward!([] GcAny<'_>, |any: &Self| any.addr() => PartialEq, Eq, Hash);
debug_as!([] GcAny<'_>, "GcAny({} at {:#x})", |any: &Self| any.type_name(), |any: &Self| any.addr());

// Type ids ignore lifetimes. `Rootable<Of<'gc> = T>` admits one choice of them for each id, and is
// required on the way in and on the way out.
impl<'gc> GcAny<'gc> {
    /// Erases a pointer's type, unless it points to only part of its object.
    #[inline]
    pub fn new<T: Rootable<Of<'gc> = T>>(gc: Gc<'gc, T>) -> Option<Self> {
        let any = Self::erase(gc);
        (any.is::<T>() && any.span().start_of(Gc::address(gc)) == Gc::address(gc)).then_some(any)
    }

    #[inline(always)]
    fn erase<T>(gc: Gc<'gc, T>) -> Self {
        // SAFETY: a `()` is at every address of the object.
        Self(unsafe { Gc::from_raw(Gc::as_ptr(gc).cast()) })
    }

    #[inline(always)]
    fn span(self) -> &'gc Span {
        // SAFETY: the object lives until the scope ends.
        unsafe { Span::of(Gc::address(self.0)) }
    }

    /// Whether the object is a `T`.
    #[inline]
    pub fn is<T: Rootable<Of<'gc> = T>>(self) -> bool {
        self.span().type_id == typeid::of::<T>()
    }

    /// The pointer, if the object is a `T`.
    #[inline]
    pub fn downcast<T: Rootable<Of<'gc> = T>>(self) -> Option<Gc<'gc, T>> {
        // SAFETY: the object was erased as this very type.
        self.is::<T>()
            .then(|| unsafe { Gc::from_raw(Gc::as_ptr(self.0).cast()) })
    }

    /// The name of the object's type, for diagnostics.
    pub fn type_name(self) -> &'static str {
        (self.span().info.name)()
    }

    /// The object's address.
    #[inline(always)]
    pub fn addr(self) -> usize {
        Gc::addr(self.0)
    }

    /// A `Gc` to the object, for weak pointers, weak containers, cleanups and roots.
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

impl<'gc> Mutator<'gc> {
    /// Moves a value into the heap, and erases its type.
    #[inline(always)]
    pub fn alloc_any<T: Trace<'gc> + Rootable<Of<'gc> = T>>(&self, value: T) -> GcAny<'gc> {
        GcAny::erase(self.alloc(value))
    }

    /// As [`alloc_any`](Self::alloc_any), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// As for [`Mutator::try_alloc`].
    #[inline(always)]
    pub fn try_alloc_any<T: Trace<'gc> + Rootable<Of<'gc> = T>>(
        &self,
        value: T,
    ) -> Result<GcAny<'gc>, AllocError> {
        self.try_alloc(value).map(GcAny::erase)
    }
}
