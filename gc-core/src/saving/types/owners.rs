//! Types that own other values, in a fixed order. `Arc` is not one, as its sharing would be lost.

use std::collections::{LinkedList, VecDeque};
use std::ops::Range;

use super::{flatten_all, try_map};
use crate::saving::error::fault;
use crate::saving::{Blanks, Flat, Flatten, Loader, Result, Save, Saver, Visitor};
use crate::{Pack, Packed, Trace};

/// For a type that is stored as its items in order. `$collect` makes it from a `Vec` of them.
macro_rules! sequence {
    ([$($params:tt)*] $type:ty) => {
        sequence!([$($params)*] $type, |items: Vec<T>| Ok(Self::from_iter(items)), |_| Some(Self::default()));
    };
    ([$($params:tt)*] $type:ty, $collect:expr, $blank:expr) => {
        impl<T: Flatten, $($params)*> Flatten for $type {
            type Flat = Vec<Flat<T>>;
        }

        // SAFETY: see the head of `types`.
        unsafe impl<'gc, T: Save<'gc>, $($params)*> Save<'gc> for $type {
            #[inline]
            fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>> {
                flatten_all(self.iter(), saver)
            }

            #[inline]
            fn __visit<W: Visitor<'gc>>(items: &Flat<Self>, visitor: &mut W) -> Result {
                items.iter().try_for_each(|item| T::__visit(item, visitor))
            }

            #[inline]
            fn __build(items: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
                $collect(try_map(items, |item| T::__build(item, loader))?)
            }

            #[inline]
            fn __revisit(&self, loader: &mut Loader<'_, 'gc>) -> Result {
                self.iter().try_for_each(|item| item.__revisit(loader))
            }

            #[inline]
            fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
                $blank(blanks)
            }
        }
    };
}
#[cfg(feature = "smallvec")]
pub(super) use sequence;

sequence!([] Vec<T>);
sequence!([] VecDeque<T>);
sequence!([] LinkedList<T>);
sequence!([] Box<[T]>);
// serde's own arrays stop at 32 items.
sequence!([const N: usize] [T; N], array_of, blank_array);

fn array_of<T, const N: usize>(items: Vec<T>) -> Result<[T; N]> {
    let wrong = |items: Vec<T>| fault!("an array of {N} has {} items", items.len());
    items.try_into().map_err(wrong)
}

fn blank_array<'gc, T: Save<'gc>, const N: usize>(blanks: &mut Blanks<'_, 'gc>) -> Option<[T; N]> {
    let items: Option<Vec<T>> = (0..N).map(|_| T::__blank(blanks)).collect();
    items?.try_into().ok()
}

/// For a type whose flat form has the same shape. Each of `$shape` is both a pattern and an
/// expression, and the first is its blank.
macro_rules! same_shape {
    (
        $type:ty as $flat:ty [$($param:ident),*],
        $([$($shape:tt)*] $($part:ident: $of:ident)*),+
    ) => {
        impl<$($param: Flatten),*> Flatten for $type {
            type Flat = $flat;
        }

        // SAFETY: see the head of `types`.
        unsafe impl<'gc, $($param: Save<'gc>),*> Save<'gc> for $type {
            #[inline]
            fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>> {
                match self {$($($shape)* => {
                    $(let $part = $part.__flatten(saver)?;)*
                    Ok($($shape)*)
                })+}
            }

            #[inline]
            fn __visit<W: Visitor<'gc>>(flat: &Flat<Self>, visitor: &mut W) -> Result {
                match flat {$($($shape)* => { $($of::__visit($part, visitor)?;)* })+}
                Ok(())
            }

            #[inline]
            fn __build(flat: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
                match flat {$($($shape)* => {
                    $(let $part = $of::__build($part, loader)?;)*
                    Ok($($shape)*)
                })+}
            }

            #[inline]
            fn __revisit(&self, loader: &mut Loader<'_, 'gc>) -> Result {
                match self {$($($shape)* => { $($part.__revisit(loader)?;)* })+}
                Ok(())
            }

            #[inline]
            fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
                None$(.or_else(|| {
                    $(let $part = $of::__blank(blanks)?;)*
                    Some($($shape)*)
                }))+
            }
        }
    };
}

type Either<T, E> = std::result::Result<T, E>;

same_shape!(Option<T> as Option<Flat<T>> [T], [None], [Some(value)] value: T);
same_shape!(Either<T, E> as Either<Flat<T>, Flat<E>> [T, E], [Ok(value)] value: T, [Err(error)] error: E);
same_shape!(Range<T> as Range<Flat<T>> [T], [Range { start, end }] start: T end: T);

macro_rules! tuples {
    () => {};
    ($first:ident $first_part:ident $($param:ident $part:ident)*) => {
        same_shape!(
            ($first, $($param),*) as (Flat<$first>, $(Flat<$param>),*) [$first $(, $param)*],
            [($first_part, $($part),*)] $first_part: $first $($part: $param)*
        );
        tuples!($($param $part)*);
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j K k L l);

impl<T: Flatten> Flatten for Box<T> {
    type Flat = Box<Flat<T>>;
}

// SAFETY: see the head of `types`.
unsafe impl<'gc, T: Save<'gc>> Save<'gc> for Box<T> {
    #[inline]
    fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>> {
        T::__flatten(self, saver).map(Box::new)
    }

    #[inline]
    fn __visit<W: Visitor<'gc>>(flat: &Flat<Self>, visitor: &mut W) -> Result {
        T::__visit(flat, visitor)
    }

    #[inline]
    fn __build(flat: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        T::__build(*flat, loader).map(Self::new)
    }

    #[inline]
    fn __revisit(&self, loader: &mut Loader<'_, 'gc>) -> Result {
        T::__revisit(self, loader)
    }

    fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        blanks.recursive(T::__blank).map(Self::new)
    }
}

impl<E: Flatten> Flatten for Packed<E> {
    type Flat = Flat<E>;
}

// SAFETY: see the head of `types`.
unsafe impl<'gc, E: Save<'gc> + Pack> Save<'gc> for Packed<E>
where
    Self: Trace<'gc>,
{
    #[inline]
    fn __flatten(&self, saver: &mut Saver<'_, 'gc>) -> Result<Flat<Self>> {
        self.get().__flatten(saver)
    }

    #[inline]
    fn __visit<W: Visitor<'gc>>(flat: &Flat<Self>, visitor: &mut W) -> Result {
        E::__visit(flat, visitor)
    }

    #[inline]
    fn __build(flat: Flat<Self>, loader: &mut Loader<'_, 'gc>) -> Result<Self> {
        E::__build(flat, loader).map(Self::new)
    }

    fn __blank(blanks: &mut Blanks<'_, 'gc>) -> Option<Self> {
        E::__blank(blanks).map(Self::new)
    }
}
