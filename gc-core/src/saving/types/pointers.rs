//! Pointers, which are stored as numbers, and the objects that those stand for.

use std::any::type_name;
use std::ptr::NonNull;

use super::flatten_all;
use crate::memory::Span;
use crate::saving::error::fault;
use crate::saving::{Blanks, Flat, Flatten, Id, Loader, Object, Result, Save, Saver, Visitor};
use crate::trace::{Address, SliceHead};
use crate::{
    Ephemeron, Gc, GcMutex, GcOnce, GcSlice, GcStr, Identity, Late, SliceObject, StrObject, Trace,
    Weak,
};

/// What a `Gc` that is saved can point to.
#[diagnostic::on_unimplemented(
    message = "a pointer to `{Self}` cannot be saved",
    note = "its target must be `Save`, or a slice or a `str`; in place of a trait object, use an enum"
)]
pub trait Target<'gc>: Trace<'gc> + 'gc {
    /// The pointer that stands for every other to the same object.
    type Object: Object<'gc>;

    /// Converts to it.
    fn to_object(gc: Gc<'gc, Self>) -> Self::Object;

    /// Converts from it.
    fn from_object(object: Self::Object) -> Gc<'gc, Self>;

    /// What a weak pointer that is loaded dead holds.
    fn dangling() -> NonNull<Self>;
}

macro_rules! target {
    ([$($params:tt)*] $type:ty as $object:ty, $to:expr, $from:expr, $dangling:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'gc, $($params)*> Target<'gc> for $type {
            type Object = $object;

            #[inline]
            fn to_object(gc: Gc<'gc, Self>) -> $object {
                $to(gc)
            }

            #[inline]
            fn from_object(object: $object) -> Gc<'gc, Self> {
                $from(object)
            }

            fn dangling() -> NonNull<Self> {
                $dangling
            }
        }
    };
    ($params:tt $type:ty, $dangling:expr) => {
        target!($params $type as Gc<'gc, $type>, std::convert::identity, std::convert::identity, $dangling);
    };
}

target!([T: Save<'gc>] T, NonNull::dangling());
target!([T: Save<'gc>] [T], NonNull::from(&[][..]));
target!([] str, NonNull::from(""));
target!([] StrObject as GcStr<'gc>, GcStr::from_object, GcStr::object, NonNull::dangling());
target!(
    [T: Save<'gc>, H: Save<'gc>] SliceObject<T, H> as GcSlice<'gc, T, H>,
    GcSlice::from_object, GcSlice::object, NonNull::dangling()
);

/// For a strong pointer. `$to` and `$from` convert it to and from `$object`.
macro_rules! pointer {
    ([$($bare:tt)*] [$($params:tt)*] $type:ty as $object:ty, $to:expr, $from:expr) => {
        impl<'gc, $($bare)*> Flatten for $type {
            type Flat = Id;
        }

        // SAFETY: see the head of `types`.
        unsafe impl<'gc, $($params)*> Save<'gc> for $type {
            #[inline]
            fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Id> {
                saver.number::<$object>($to(*self))
            }

            #[inline]
            fn __visit<W: Visitor<'gc>>(id: &Id, visitor: &mut W) -> Result {
                visitor.pointer::<$object>(*id)
            }

            #[inline]
            fn __build(id: Id, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
                loader.pointer::<$object>(id).map($from)
            }

            fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
                blanks.shared(<$object>::allocate_blank).map($from)
            }
        }
    };
    ($bare:tt $params:tt $type:ty) => {
        pointer!($bare $params $type as $type, std::convert::identity, std::convert::identity);
    };
}

pointer!([T: ?Sized] [T: ?Sized + Target<'gc>] Gc<'gc, T> as T::Object, T::to_object, T::from_object);
pointer!(
    [T: ?Sized] [T: ?Sized + Target<'gc>] Identity<'gc, T> as T::Object,
    |key: Self| T::to_object(key.0), |object| Identity(T::from_object(object))
);
pointer!([T, H] [T: Save<'gc>, H: Save<'gc>] GcSlice<'gc, T, H>);
pointer!([] [] GcStr<'gc>);
pointer!([T] [T: Save<'gc>] GcMutex<'gc, T>);

/// How far a pointer is into its object, if that is an `O`.
#[inline]
fn offset_in<O: ?Sized, T: ?Sized>(gc: Gc<'_, T>) -> Option<usize> {
    let address = Address::new(Gc::addr(gc));
    // SAFETY: the object lives until the scope ends.
    let span = unsafe { Span::of(address) };
    (span.type_id == typeid::of::<O>()).then(|| address - span.start_of(address))
}

impl<'gc, T: Save<'gc>> Object<'gc> for Gc<'gc, T> {
    type Body = T;

    #[inline]
    fn address(self) -> usize {
        Gc::addr(self)
    }

    /// `new_cyclic` builds its value in a cell.
    #[inline]
    fn is_whole(self) -> bool {
        offset_in::<T, T>(self) == Some(0) || offset_in::<GcOnce<T>, T>(self).is_some()
    }

    #[inline]
    fn flatten_body(self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<T>> {
        T::__flatten(&self, saver)
    }

    #[inline]
    fn allocate(id: Id, body: Flat<T>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        let value = T::__build(body, loader)?;
        Ok(match loader.late(id)? {
            Some(late) => loader.cx().build_late(late, value)?,
            None => loader.cx().try_alloc(value)?,
        })
    }

    #[inline]
    fn revisit_body(self, loader: &mut Loader<'_, 'gc>) -> Result {
        T::__revisit(&self, loader)
    }

    fn allocate_blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        let value = T::__blank(blanks)?;
        blanks.allocate(|cx| cx.try_alloc(value))
    }
}

/// A bare slice does not know its length, so a pointer to its start passes for the whole. That is
/// the same graph, unless another of a different extent is saved too.
impl<'gc, T: Save<'gc>> Object<'gc> for Gc<'gc, [T]> {
    type Body = Vec<T>;

    fn address(self) -> usize {
        Gc::addr(self)
    }

    fn is_whole(self) -> bool {
        offset_in::<[T], _>(self) == Some(0)
            || offset_in::<SliceHead<(), T>, _>(self) == Some(SliceHead::<(), T>::ITEMS_OFFSET)
    }

    fn extent(self) -> usize {
        self.len()
    }

    fn flatten_body(self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Vec<T>>> {
        flatten_all(self.iter(), saver)
    }

    fn allocate(_: Id, items: Flat<Vec<T>>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        let items = Vec::<T>::__build(items, loader)?;
        Ok(loader.cx().try_alloc_slice(items)?)
    }

    fn revisit_body(self, loader: &mut Loader<'_, 'gc>) -> Result {
        self.iter().try_for_each(|item| item.__revisit(loader))
    }

    fn allocate_blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        blanks.allocate(|cx| cx.try_alloc_slice([]))
    }
}

impl<'gc, T: Save<'gc>, H: Save<'gc>> Object<'gc> for GcSlice<'gc, T, H> {
    type Body = (H, Vec<T>);

    fn address(self) -> usize {
        self.addr()
    }

    fn flatten_body(self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self::Body>> {
        Ok((self.header().__flatten(saver)?, flatten_all(self, saver)?))
    }

    fn allocate(_: Id, body: Flat<Self::Body>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        let (header, items) = <(H, Vec<T>)>::__build(body, loader)?;
        Ok(loader.cx().try_alloc_with_header(header, items)?)
    }

    fn revisit_body(self, loader: &mut Loader<'_, 'gc>) -> Result {
        self.header().__revisit(loader)?;
        self.items().revisit_body(loader)
    }

    fn allocate_blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        let header = H::__blank(blanks)?;
        blanks.allocate(|cx| cx.try_alloc_with_header(header, []))
    }
}

macro_rules! string {
    ($type:ty, $address:expr, $allocate:ident, $is_whole:expr) => {
        impl<'gc> Object<'gc> for $type {
            type Body = String;

            fn address(self) -> usize {
                $address(self)
            }

            fn is_whole(self) -> bool {
                $is_whole(self)
            }

            fn extent(self) -> usize {
                self.len()
            }

            fn flatten_body(self, _: &mut Saver<'_, 'gc>) -> Result<String> {
                Ok(String::from(&*self))
            }

            fn allocate(_: Id, text: String, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
                Ok(loader.cx().$allocate(&text)?)
            }

            fn allocate_blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
                blanks.allocate(|cx| cx.$allocate(""))
            }
        }
    };
}

string!(GcStr<'gc>, GcStr::addr, try_alloc_thin_str, |_| true);
string!(Gc<'gc, str>, Gc::addr, try_alloc_str, |text| {
    offset_in::<str, str>(text) == Some(0) || GcStr::from_gc(text).is_some()
});

impl<T> Flatten for Late<'_, T> {
    type Flat = Id;
}

// SAFETY: see the head of `types`.
unsafe impl<'gc, T: Save<'gc>> Save<'gc> for Late<'gc, T> {
    fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Id> {
        let unbuilt = || fault!("a `{}` has not been built", type_name::<Self>());
        saver.number(Late::try_gc(*self).ok_or_else(unbuilt)?)
    }

    fn __visit<W: Visitor<'gc>>(id: &Id, visitor: &mut W) -> Result {
        visitor.late::<Gc<'gc, T>>(*id)
    }

    fn __build(id: Id, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        Ok(loader.late(id)?.expect("the survey has seen this pointer"))
    }

    fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        blanks.shared(|blanks| blanks.allocate(|cx| cx.reserve_late()))
    }
}

impl<T: ?Sized> Flatten for Weak<'_, T> {
    type Flat = Id;
}

// SAFETY: see the head of `types`.
unsafe impl<'gc, T: ?Sized + Target<'gc>> Save<'gc> for Weak<'gc, T> {
    fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Id> {
        (self.upgrade(saver.cx())).map_or(Ok(Id::DEAD), |target| Gc::__flatten(&target, saver))
    }

    fn __visit<W: Visitor<'gc>>(id: &Id, visitor: &mut W) -> Result {
        match *id {
            Id::DEAD => Ok(()),
            _ => Gc::<T>::__visit(id, visitor),
        }
    }

    fn __build(id: Id, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        Ok(match id {
            Id::DEAD => Self::dead(loader.cx(), T::dangling())?,
            _ => loader.cx().try_downgrade(Gc::__build(id, loader)?)?,
        })
    }

    fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        blanks.shared(|blanks| blanks.allocate(|cx| Self::dead(cx, T::dangling())))
    }
}

impl<K: ?Sized, V: ?Sized> Flatten for Ephemeron<'_, K, V> {
    type Flat = (Id, Id);
}

const DEAD_PAIR: (Id, Id) = (Id::DEAD, Id::DEAD);

// SAFETY: see the head of `types`.
unsafe impl<'gc, K: ?Sized + Target<'gc>, V: ?Sized + Target<'gc>> Save<'gc>
    for Ephemeron<'gc, K, V>
{
    fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<(Id, Id)> {
        (self.upgrade(saver.cx())).map_or(Ok(DEAD_PAIR), |pair| pair.__flatten(saver))
    }

    fn __visit<W: Visitor<'gc>>(ids: &(Id, Id), visitor: &mut W) -> Result {
        match *ids {
            DEAD_PAIR => Ok(()),
            _ => <(Gc<K>, Gc<V>)>::__visit(ids, visitor),
        }
    }

    fn __build(ids: (Id, Id), loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        if ids == DEAD_PAIR {
            return Ok(Self::dead(loader.cx(), K::dangling())?);
        }
        let (key, value) = <(Gc<K>, Gc<V>)>::__build(ids, loader)?;
        Ok(Self::try_new(loader.cx(), key, value)?)
    }

    fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        blanks.shared(|blanks| blanks.allocate(|cx| Self::dead(cx, K::dangling())))
    }
}
