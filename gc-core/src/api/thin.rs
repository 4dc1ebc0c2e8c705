//! One-word slices and strings, which keep their length in the object.

use std::borrow::Borrow;
use std::fmt::{self, Debug, Display};
use std::hash::Hash;
use std::ops::Deref;

use super::gc_traits::debug_once;
use super::slice::with_exact_len;
use super::{AllocError, Gc, Mutator, allocating, pointer_wrapper};
use crate::trace::{SliceHead, forward};
use crate::{Rootable, Trace};

/// A one-word pointer to a header and a slice in one allocation. It dereferences to the slice,
/// and is compared and hashed by its header and then its items.
///
/// ```
/// # gc_core::Heap::new().enter(|cx| {
/// let row = cx.alloc_with_header("primes", [2, 3, 5]);
/// assert_eq!((*row.header(), row.len(), row[2]), ("primes", 3, 5));
/// # });
/// ```
pub struct GcSlice<'gc, T, H = ()>(pub(super) Gc<'gc, SliceHead<H, T>>);

pointer_wrapper!(GcSlice<T, H>);

impl<'gc, T, H> GcSlice<'gc, T, H> {
    /// The header.
    #[inline]
    pub fn header(self) -> &'gc H {
        Gc::as_ref(self.header_gc())
    }

    /// A pointer to the header, which keeps the items alive too.
    #[inline]
    pub fn header_gc(self) -> Gc<'gc, H> {
        // SAFETY: the object extends past its header, even an empty one.
        unsafe { Gc::from_raw(&raw const (*Gc::as_ptr(self.0)).header) }
    }

    /// The items, for as long as the scope lasts.
    #[inline]
    pub fn as_slice(self) -> &'gc [T] {
        Gc::as_ref(self.items())
    }

    /// A two-word pointer to the items, which keeps the header alive too.
    #[inline]
    pub fn items(self) -> Gc<'gc, [T]> {
        // SAFETY: the items lie inside the object.
        unsafe { Gc::from_raw(SliceHead::items(Gc::as_ptr(self.0).cast_mut())) }
    }

    /// The object's address.
    #[inline]
    pub fn addr(self) -> usize {
        Gc::addr(self.0)
    }

    /// Whether both are the same object.
    #[inline]
    pub fn ptr_eq(self, other: Self) -> bool {
        self.addr() == other.addr()
    }

    /// Recovers the one-word pointer from what [`items`](Self::items) gave, with its full length.
    /// It is `None` for any other slice.
    pub fn from_items(items: Gc<'gc, [T]>) -> Option<Self>
    where
        T: Rootable<Of<'gc> = T>,
        H: crate::Plain,
    {
        // SAFETY: the object lives until the scope ends.
        let span = unsafe { crate::memory::Span::of(Gc::address(items)) };
        let start = span.start_of(Gc::address(items));
        let is_whole = span.type_id == typeid::of::<SliceHead<H, T>>()
            && start + SliceHead::<H, T>::ITEMS_OFFSET == Gc::address(items);
        // SAFETY: the object has this type: `items` fixes the lifetimes in `T`, and `H` has none.
        let whole = is_whole.then(|| Self(unsafe { Gc::from_raw(start.pointer()) }));
        whole.filter(|whole| whole.len() == items.len())
    }
}

impl<T, H> Deref for GcSlice<'_, T, H> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the object lives until the scope ends.
        unsafe { self.items().pointer.as_ref() }
    }
}

impl<'gc, T: 'gc, H: 'gc> IntoIterator for GcSlice<'gc, T, H> {
    type Item = &'gc T;
    type IntoIter = std::slice::Iter<'gc, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.as_slice().iter()
    }
}

impl<T, H> GcSlice<'_, T, H> {
    #[inline]
    fn parts(&self) -> (&H, &[T]) {
        (&self.0.header, self)
    }
}

forward!([T, H] GcSlice<'_, T, H> where [T, H], Self::parts => PartialEq, Eq, PartialOrd, Ord, Hash);
forward!([T, H] GcSlice<'_, T, H>, Deref::deref => AsRef<[T]>);

impl<T: fmt::Debug, H: fmt::Debug> fmt::Debug for GcSlice<'_, T, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_once::<Self>(self.addr(), f, |f| match size_of::<H>() {
            0 => self[..].fmt(f),
            _ => f
                .debug_tuple("GcSlice")
                .field(&self.0.header)
                .field(&&self[..])
                .finish(),
        })
    }
}

/// A one-word pointer to a string. It is compared and hashed as its text is.
pub struct GcStr<'gc>(pub(super) GcSlice<'gc, u8, Utf8>);

/// Gives these strings a type of their own in the heap.
#[derive(Trace)]
pub(super) struct Utf8;

pointer_wrapper!(GcStr);

impl<'gc> GcStr<'gc> {
    /// The text, for as long as the scope lasts.
    #[inline]
    pub fn as_str(self) -> &'gc str {
        Gc::as_ref(self.to_gc())
    }

    /// A two-word pointer to the same text.
    #[inline]
    pub fn to_gc(self) -> Gc<'gc, str> {
        // SAFETY: the bytes were copied from a string, and never change.
        unsafe { Gc::from_raw(Gc::as_ptr(self.0.items()) as *const str) }
    }

    /// Recovers the one-word pointer from what [`to_gc`](Self::to_gc) gave, such as after a weak
    /// pointer or a root. It is `None` for any other string.
    pub fn from_gc(text: Gc<'gc, str>) -> Option<Self> {
        // SAFETY: a string's bytes are the string itself.
        GcSlice::from_items(unsafe { Gc::project(text, str::as_bytes) }).map(Self)
    }

    /// The object's address.
    #[inline]
    pub fn addr(self) -> usize {
        self.0.addr()
    }

    /// Whether both are the same object.
    #[inline]
    pub fn ptr_eq(self, other: Self) -> bool {
        self.0.ptr_eq(other.0)
    }
}

impl Deref for GcStr<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for GcStr<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.ptr_eq(*other) || **self == **other
    }
}

forward!([] GcStr<'_>, Deref::deref => Eq, PartialOrd, Ord, Hash, Debug, Display, AsRef<str>, Borrow<str>);

impl PartialEq<str> for GcStr<'_> {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        **self == *other
    }
}

impl PartialEq<&str> for GcStr<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl<'gc> Mutator<'gc> {
    allocating!(
        /// Allocates a header and an iterator's items together. Use `()` for a plain one-word slice.
        ///
        /// # Panics
        ///
        /// If the iterator reports an exact length, and yields another.
        #[panicking(alloc_with_header)]
        #[inline]
        pub fn try_alloc_with_header<H: Trace<'gc>, T: Trace<'gc>>(
            &self,
            header: H,
            items: impl IntoIterator<Item = T>,
        ) -> Result<GcSlice<'gc, T, H>, AllocError> {
            let head = with_exact_len(items, |len, next| {
                self.build_with_head(header, len, |_| next.item())
            })?;
            // SAFETY: the object is new and whole.
            Ok(GcSlice(unsafe { Gc::from_raw(head) }))
        }
    );

    allocating!(
        /// Allocates a copy of a string behind a one-word pointer.
        #[panicking(alloc_thin_str)]
        #[inline]
        pub fn try_alloc_thin_str(&self, text: &str) -> Result<GcStr<'gc>, AllocError> {
            let head = self.build_with_head(Utf8, text.len(), |index| text.as_bytes()[index])?;
            // SAFETY: the object is new and whole.
            Ok(GcStr(GcSlice(unsafe { Gc::from_raw(head) })))
        }
    );
}
