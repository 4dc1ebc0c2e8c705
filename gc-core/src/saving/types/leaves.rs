//! Types that hold no pointer.

use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::{NonZero, Saturating, Wrapping};
use std::path::PathBuf;
use std::sync::atomic::{self, Ordering::Acquire};
use std::time::{Duration, SystemTime};

use crate::Untraced;
use crate::saving::traits::Foreign;
use crate::saving::{Blanks, Flatten, Loader, Result, Save, Saver};

/// For a type that is stored as `$flat`. `$flatten` takes a reference to it, and `$build` undoes that.
macro_rules! leaf {
    ([$($params:tt)*] $type:ty as $flat:ty, $flatten:expr, $build:expr, blank = $blank:expr) => {
        impl<$($params)*> Flatten for $type {
            type Flat = $flat;
        }

        // SAFETY: see the head of `types`.
        unsafe impl<'gc, $($params)*> Save<'gc> for $type {
            #[inline]
            fn __flatten(&self, _: &mut Saver<'_, 'gc>) -> Result<$flat> {
                Ok($flatten(self))
            }

            #[inline]
            fn __build(flat: $flat, _: &mut Loader<'_, 'gc>) -> Result<Self> {
                Ok($build(flat))
            }

            #[inline]
            fn __blank(_: &mut Blanks<'_, 'gc>) -> Option<Self> {
                $blank
            }
        }
    };
}
#[cfg(feature = "bytes")]
pub(super) use leaf;

macro_rules! as_themselves {
    ($($type:ty $(= $blank:expr)?),*) => {$(
        leaf!([] $type as $type, Clone::clone, std::convert::identity, blank = Some(as_themselves!(@blank $($blank)?)));
    )*};
    (@blank) => { Default::default() };
    (@blank $blank:expr) => { $blank };
}

macro_rules! integers {
    ($($type:ty $(: $atomic:ident)?),*) => {$(
        as_themselves!($type, Wrapping<$type>, Saturating<$type>, NonZero<$type> = Self::MAX);
        $(atomic!($atomic as $type);)?
    )*};
}

macro_rules! atomic {
    ($name:ident as $flat:ty) => {
        // Acquire, as a cell's load is.
        leaf!([] atomic::$name as $flat, |this: &Self| this.load(Acquire), Self::new, blank = Some(Self::default()));
    };
}

integers!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64, usize: AtomicUsize, u128);
integers!(i8: AtomicI8, i16: AtomicI16, i32: AtomicI32, i64: AtomicI64, isize: AtomicIsize, i128);
atomic!(AtomicBool as bool);
as_themselves!((), bool, char, f32, f64, String, Box<str>, PathBuf);
as_themselves!(Duration, SystemTime = Self::UNIX_EPOCH);
as_themselves!(Ipv4Addr = Self::UNSPECIFIED, Ipv6Addr = Self::UNSPECIFIED);
as_themselves!(IpAddr = [0; 4].into(), SocketAddr = ([0; 4], 0).into());

leaf!([T: Foreign] Untraced<T> as T, |this: &Self| this.0.clone(), Untraced, blank = None);

impl<T> Flatten for PhantomData<T> {
    type Flat = ();
}

// SAFETY: see the head of `types`.
unsafe impl<'gc, T: Save<'gc>> Save<'gc> for PhantomData<T> {
    fn __flatten(&self, _: &mut Saver<'_, 'gc>) -> Result {
        Ok(())
    }

    fn __build((): (), _: &mut Loader<'_, 'gc>) -> Result<Self> {
        Ok(Self)
    }

    fn __blank(_: &mut Blanks<'_, 'gc>) -> Option<Self> {
        Some(Self)
    }
}
