//! Pointers to part of an object.
//!
//! A projection outlives every borrow that went into making it, so it must be to something that
//! lasts as long as the object and that anyone with the whole may borrow. An address cannot show
//! that: a cell's contents lie inside the object, and an empty value lies anywhere. So `project!`
//! goes by syntax, and runs none of the user's code on the way from the whole to the part:
//!
//! - A field is named with `.`, which the compiler is made to refuse if it would call a `Deref`.
//! - An index is one of std's `SliceIndex` types, on a slice, an array or a `str`.
//! - A coercion is of a raw pointer, which can be unsized but is never dereferenced.
//!
//! That leaves the dereferences built into the language, of a `Box` or a reference. Most are refused
//! too, and the rest fail the address check. An empty part could pass it by chance, and is then
//! either static or owned by the object that the result keeps alive.

use std::ops::Index;
use std::ptr;
use std::slice::SliceIndex;

use super::Gc;

/// A [`Gc`] to part of a value, or to all of it as a trait object or a slice. The result keeps the
/// whole object alive.
///
/// It takes a `Gc`, and then any number of steps. An `as` or an `if` must be the last.
///
/// | Step | Gives |
/// |---|---|
/// | `.name`, `.0` | A field |
/// | `[index]`, `[from..to]` | An element or a range of an array or a slice, or a range of a `str` |
/// | `as Type` | The value unsized, to `dyn Trait` or `[T]`, or a trait object as its supertrait's |
/// | `if Variant(_)`, `if Variant { field }` | An enum's field, or `None` for any other variant. Number the field, as in `{ 1 }`, if a tuple variant has several |
///
/// ```
/// use gc_core::{Gc, Heap, Trace, project};
/// use std::fmt::Display;
///
/// #[derive(Trace)]
/// struct Packet { port: Option<u16>, bytes: [u8; 4] }
///
/// Heap::new().enter(|cx| {
///     let packet = cx.alloc(Packet { port: Some(80), bytes: [1, 2, 3, 4] });
///     let tail: Gc<[u8]> = project!(packet, .bytes[2..]);
///     let shown = project!(tail, [0] as dyn Display + Sync);
///     let port: Option<Gc<u16>> = project!(packet, .port if Some(_));
///     assert_eq!((tail.len(), shown.to_string(), *port.unwrap()), (2, "3".into(), 80));
/// });
/// ```
///
/// The part must be `Sync`. No step goes through a pointer, a lock or any other `Deref`, so a
/// `Vec`'s items and a `String`'s text are out of reach. The compiler reports a field behind a
/// `Deref` as the borrow of a moved value. To go on through a field that is itself a `Gc`, start
/// again from that. [`Gc::project`] takes any other path, and is `unsafe`.
///
/// # Panics
///
/// If an index is out of range, or a range splits a character. Also if a `Box` or a reference comes
/// between two tuple indices, as in `.0.1`, where it cannot be refused at compile time.
#[macro_export]
macro_rules! project {
    // Bindings are written `name @ _`, so that a constant of the caller's cannot stand in for one.
    ($gc:expr, . $field:tt $($rest:tt)*) => {
        $crate::project!(
            match $crate::__project::field(
                $gc,
                |whole @ _| {
                    let _moved @ _ = whole;
                    // Naming a field of a moved value is an error only if that takes a call.
                    let _ = (*whole).$field;
                },
                |whole @ _| {
                    // A reference first, which cannot be to a union's field or an unaligned one.
                    let part @ _ = &(*whole).$field;
                    &raw const *part
                },
            ) {
                // SAFETY: it is a field, reached with no call.
                part @ _ => unsafe { part.into_gc() },
            },
            $($rest)*
        )
    };
    ($gc:expr, [$index:expr] $($rest:tt)*) => {
        $crate::project!($crate::__project::index($gc, $index), $($rest)*)
    };
    ($gc:expr, as $type:ty $(,)?) => {
        match $crate::__project::coerce::<_, $type>($gc, |whole @ _| whole) {
            // SAFETY: it is the whole value.
            part @ _ => unsafe { part.into_gc() },
        }
    };
    // These two share no inner rule, since anyone could call that with a pattern of their own.
    ($gc:expr, if $($variant:ident)::+ (_) $(,)?) => {
        match $crate::__project::variant($gc, |whole @ _| match *whole {
            $($variant)::+ (ref part @ _) => $crate::__project::Some(&raw const *part),
            _ => $crate::__project::None,
        }) {
            // SAFETY: it is a field, and a shared enum never changes its variant.
            $crate::__project::Some(part @ _) => $crate::__project::Some(unsafe { part.into_gc() }),
            $crate::__project::None => $crate::__project::None,
        }
    };
    ($gc:expr, if $($variant:ident)::+ { $field:tt } $(,)?) => {
        match $crate::__project::variant($gc, |whole @ _| match *whole {
            $($variant)::+ { $field: ref part @ _, .. } => $crate::__project::Some(&raw const *part),
            _ => $crate::__project::None,
        }) {
            // SAFETY: it is a field, and a shared enum never changes its variant.
            $crate::__project::Some(part @ _) => $crate::__project::Some(unsafe { part.into_gc() }),
            $crate::__project::None => $crate::__project::None,
        }
    };
    ($gc:expr, $(,)?) => {
        $gc
    };
}

impl<'gc, T: ?Sized> Gc<'gc, T> {
    /// A pointer to the part of the value that a closure finds. [`project!`] is the safe way to a
    /// field, an element, a range or a trait object.
    ///
    /// ```
    /// # use gc_core::{Gc, Heap};
    /// # Heap::new().enter(|cx| {
    /// // SAFETY: a string's bytes are the string itself.
    /// let bytes: Gc<[u8]> = unsafe { Gc::project(cx.alloc_str("abc"), str::as_bytes) };
    /// assert_eq!(*bytes, *b"abc");
    /// # });
    /// ```
    ///
    /// # Safety
    ///
    /// The result can be rooted, so it outlasts this scope and all that `part` borrowed. Unless the
    /// call panics:
    ///
    /// - What `part` returns must belong to this value. An empty value that only has an address in
    ///   it or at its end, such as a field of the next object, does not.
    /// - It must be sound to hold that shared reference, on any thread, until the object is dropped.
    ///   So it must not depend on a guard or a token which could be given up before then.
    /// - If it is empty, it must not rely on its address, which may be changed to the value's own.
    ///
    /// # Panics
    ///
    /// If the result lies outside the value, as a `String`'s text or a static does.
    #[inline]
    #[track_caller]
    pub unsafe fn project<U>(this: Self, part: impl FnOnce(&'gc T) -> &'gc U) -> Gc<'gc, U>
    where
        T: 'gc,
        U: ?Sized + Sync + 'gc,
    {
        // SAFETY: the caller's promise.
        unsafe { Self::narrow(this, part(Self::as_ref(this))) }
    }

    /// # Safety
    ///
    /// `part` is as [`project`](Self::project) requires of its closure's result.
    #[inline]
    #[track_caller]
    unsafe fn narrow<U: ?Sized + Sync>(this: Self, part: &U) -> Gc<'gc, U> {
        let (start, size) = (Self::addr(this), size_of_val(&*this));
        let offset = ptr::from_ref(part).addr().wrapping_sub(start);
        assert!(
            offset <= size && size_of_val(part) <= size - offset,
            "a projection must be to part of the value itself"
        );
        // An empty part at the very end has the next object's address, so it moves to the start.
        let address = if offset == size {
            start
        } else {
            start + offset
        };
        assert!(
            address.is_multiple_of(align_of_val(part)),
            "a projection must be to part of the value itself"
        );
        // SAFETY: it lies in the same object, and the caller promises that it lasts as long.
        unsafe { Gc::from_raw(ptr::from_ref(part).with_addr(address)) }
    }
}

/// A step that is yet to be vouched for. It keeps the caller's tokens out of the `unsafe` block.
pub struct Part<'gc, T: ?Sized, U: ?Sized> {
    whole: Gc<'gc, T>,
    part: *const U,
}

impl<'gc, T: ?Sized, U: ?Sized> Part<'gc, T, U> {
    /// # Safety
    ///
    /// The part may be borrowed, and is as [`Gc::project`] requires.
    #[inline]
    #[track_caller]
    pub unsafe fn into_gc(self) -> Gc<'gc, U>
    where
        U: Sync + 'gc,
    {
        // SAFETY: the caller's promise.
        unsafe { Gc::narrow(self.whole, &*self.part) }
    }
}

/// Has two impls for each pointer that the language itself dereferences, so that `A` cannot be
/// inferred for one. It is not exported, so no `where` clause can settle the choice.
pub trait ProjectCannotGoThroughAPointer<A> {}

impl<T: ?Sized> ProjectCannotGoThroughAPointer<()> for T {}
impl<T: ?Sized> ProjectCannotGoThroughAPointer<u8> for Box<T> {}
impl<T: ?Sized> ProjectCannotGoThroughAPointer<u8> for &T {}
impl<T: ?Sized> ProjectCannotGoThroughAPointer<u8> for &mut T {}

/// The `.field` step. `_check` has only to compile.
#[inline]
pub fn field<'gc, T: ?Sized + ProjectCannotGoThroughAPointer<A>, U: ?Sized, A>(
    whole: Gc<'gc, T>,
    _check: impl FnOnce(&mut T),
    find: impl FnOnce(&T) -> *const U,
) -> Part<'gc, T, U> {
    let part = find(&whole);
    Part { whole, part }
}

/// The `if Variant` step.
#[inline]
pub fn variant<'gc, T: ProjectCannotGoThroughAPointer<A>, U: ?Sized, A>(
    whole: Gc<'gc, T>,
    find: impl FnOnce(&T) -> Option<*const U>,
) -> Option<Part<'gc, T, U>> {
    find(&whole).map(|part| Part { whole, part })
}

/// The `as Type` step.
#[inline]
pub fn coerce<'gc, T: ?Sized, U: ?Sized>(
    whole: Gc<'gc, T>,
    coerce: impl FnOnce(*const T) -> *const U,
) -> Part<'gc, T, U> {
    let part = coerce(Gc::as_ptr(whole));
    Part { whole, part }
}

/// A value that is nothing but its items. It is not exported, so these are the only impls.
#[diagnostic::on_unimplemented(
    message = "`project!` cannot index `{Self}`",
    note = "only an array, a slice or a `str` has its items inside the object"
)]
pub trait Items {
    type Slice: ?Sized;

    fn items(&self) -> &Self::Slice;
}

impl<T, const N: usize> Items for [T; N] {
    type Slice = [T];

    #[inline]
    fn items(&self) -> &[T] {
        self
    }
}

impl<T> Items for [T] {
    type Slice = Self;

    #[inline]
    fn items(&self) -> &Self {
        self
    }
}

impl Items for str {
    type Slice = Self;

    #[inline]
    fn items(&self) -> &Self {
        self
    }
}

/// The `[index]` step.
#[inline]
#[track_caller]
pub fn index<'gc, T, I>(whole: Gc<'gc, T>, index: I) -> Gc<'gc, <T::Slice as Index<I>>::Output>
where
    T: ?Sized + Items<Slice: Index<I, Output: Sync>>,
    I: SliceIndex<T::Slice>,
{
    // SAFETY: `SliceIndex` is sealed, so this `Index` is std's, which gives some of the items.
    unsafe { Gc::narrow(whole, &T::items(&whole)[index]) }
}
