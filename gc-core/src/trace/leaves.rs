//! Std's types that hold no heap pointer.

use std::borrow::Cow;
use std::sync::{self, atomic};
use std::{any, cmp, convert, ffi, fs, io, marker, net, num, ops, path, thread, time};

use super::{Rebrand, Trace, Tracer, Walk};

/// Implements the traits for a `'static` type. Its parameters come first, in brackets.
macro_rules! leaf {
    ([$($params:tt)*] $ty:ty, align = $align:ty $(, owns = $owns:expr)? $(, where $($bounds:tt)*)?) => {
        // SAFETY: every pointer has a brand, so a `'static` value holds none, and borrows nothing.
        // What a root keeps alive, it keeps by itself.
        unsafe impl<'gc, $($params)*> $crate::Trace<'gc> for $ty
        where
            Self: 'static,
            $($($bounds)*)?
        {
            #[inline]
            fn has_pointers() -> bool {
                false
            }

            #[inline]
            fn trace(&self, _: &mut $crate::Tracer) {}

            $(#[inline]
            fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
                if walk.measures() {
                    walk.own($owns(self), tracer);
                }
            })?

            #[inline]
            fn __is_leaf(&self) -> bool {
                true
            }
        }

        // SAFETY: it has no brand to replace.
        unsafe impl<$($params)*> $crate::Rootable for $ty
        where
            Self: 'static,
            $($($bounds)*)?
        {
            type Of<'a> = Self;
        }

        impl<$($params)*> $crate::CellAlign for $ty where $($($bounds)*)? {
            type Align = $align;
        }
    };
}
pub(crate) use leaf;

macro_rules! leaves {
    ($($ty:ty),* $(,)?) => {
        $(leaf!([] $ty, align = crate::__align_for!($ty));)*
    };
}

macro_rules! integers {
    ($($ty:ty),*) => {
        $(leaves!($ty, num::NonZero<$ty>, num::Wrapping<$ty>, num::Saturating<$ty>);)*
    };
}

macro_rules! unsized_leaves {
    ($($ty:ty),*) => {$(
        // SAFETY: it is only bytes.
        unsafe impl Trace<'_> for $ty {
            #[inline]
            fn trace(&self, _: &mut Tracer) {}

            #[inline]
            fn __is_leaf(&self) -> bool {
                true
            }
        }

        // SAFETY: it has no brand to replace.
        unsafe impl Rebrand for $ty {
            type At<'a> = Self;
        }
    )*};
}

integers!(u8, u16, u32, u64, u128, usize);
integers!(i8, i16, i32, i64, i128, isize);
leaves!((), bool, char, f32, f64);
leaf!([] String, align = (), owns = Self::capacity);
leaf!([] path::PathBuf, align = (), owns = Self::capacity);
leaf!([] ffi::OsString, align = (), owns = Self::capacity);
leaf!([] ffi::CString, align = (), owns = |text: &Self| text.as_bytes_with_nul().len());
unsized_leaves!(str, path::Path, ffi::OsStr, ffi::CStr);
leaves!(time::Duration, time::Instant, time::SystemTime);
leaves!(net::IpAddr, net::Ipv4Addr, net::Ipv6Addr);
leaves!(net::SocketAddr, net::SocketAddrV4, net::SocketAddrV6);
leaves!(net::TcpStream, net::TcpListener, net::UdpSocket);
leaves!(fs::File, io::Error, io::ErrorKind);
leaves!(thread::Thread, thread::ThreadId, sync::Once, sync::Condvar);
leaves!(any::TypeId, cmp::Ordering, convert::Infallible);
leaves!(ops::RangeFull, marker::PhantomPinned);
leaves!(atomic::AtomicBool, atomic::AtomicUsize, atomic::AtomicIsize);
leaves!(atomic::AtomicU8, atomic::AtomicU16, atomic::AtomicU32);
leaves!(atomic::AtomicI8, atomic::AtomicI16, atomic::AtomicI32);
#[cfg(target_has_atomic = "64")]
leaves!(atomic::AtomicU64, atomic::AtomicI64);

leaf!([T: ?Sized + Sync] &'static T, align = ());
leaf!([B: ?Sized + ToOwned + Sync] Cow<'static, B>, align = (), owns = owned_by_cow, where B::Owned: Send + Sync);
leaf!([T: Send + Sync + 'static] super::Untraced<T>, align = ());

// These change with no barrier, which is sound only because their contents are `'static`.
leaf!([T: Send] sync::Mutex<T>, align = ());
leaf!([T: Send + Sync] sync::RwLock<T>, align = ());
leaf!([T: Send + Sync] sync::OnceLock<T>, align = ());
leaf!([T: Send] sync::mpsc::Sender<T>, align = ());
leaf!([T: Send] sync::mpsc::SyncSender<T>, align = ());
leaf!([T: ?Sized + Send + Sync] sync::Weak<T>, align = ());

#[expect(clippy::ptr_arg, reason = "it asks which kind it is")]
fn owned_by_cow<B: ?Sized + ToOwned>(cow: &Cow<'static, B>) -> usize {
    usize::from(matches!(cow, Cow::Owned(_))) * size_of_val::<B>(cow)
}
