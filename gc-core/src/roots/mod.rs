//! What refers to objects from outside the heap: strongly, weakly, or to run when they die.

mod finalizers;
mod generations;
mod origins;
mod remembered;
mod table;
mod watch;
mod weak;

pub(crate) use finalizers::{Inbox, Will};
pub(crate) use origins::Origin;
pub(crate) use remembered::Remembered;
pub(crate) use table::{RootCursor, RootSlot, RootTable};
pub(crate) use watch::{Proof, Watch, WeakBox};
pub(crate) use weak::{Cleanup, WeakTable};

use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// A thin or wide pointer with its type forgotten.
#[derive(Clone, Copy)]
pub(crate) struct RawPointer(MaybeUninit<[*const (); 2]>);

// SAFETY: it stands for a `Gc`, which is both.
unsafe impl Send for RawPointer {}
// SAFETY: as above.
unsafe impl Sync for RawPointer {}

impl RawPointer {
    pub const UNSET: Self = Self(MaybeUninit::uninit());

    #[inline(always)]
    pub fn new<T: ?Sized>(pointer: NonNull<T>) -> Self {
        const { assert!(size_of::<NonNull<T>>() <= size_of::<Self>()) };
        let mut raw = Self::UNSET;
        // SAFETY: the pointer fits, and is aligned as a word is.
        unsafe { raw.0.as_mut_ptr().cast::<NonNull<T>>().write(pointer) };
        raw
    }

    /// # Safety
    ///
    /// It was made from a pointer to `T`, lifetimes aside.
    #[inline(always)]
    pub unsafe fn get<T: ?Sized>(&self) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_ptr().cast::<NonNull<T>>().read() }
    }
}
