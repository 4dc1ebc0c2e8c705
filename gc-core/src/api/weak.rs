//! Pointers that do not keep their targets alive (rule 7).

use std::fmt;
use std::marker::PhantomData;

use super::{AllocError, Gc, Mutator, Stash, allocating, debug_as, pointer_wrapper};
use crate::mutator::{add_watch, new_watch, revive};
use crate::roots::{RawPointer, WeakBox};
use crate::trace::{Address, Walk, leaf};
use crate::walk::nearby_bytes;
use crate::{Rebrand, Trace, Tracer, project};

/// The heap object behind an [`Ephemeron`].
#[repr(C)]
struct EphemeronBox {
    key: WeakBox,
    value: RawPointer,
    value_address: Address,
}

// SAFETY: the driver marks the value once the key is marked, and it is read only through a live key.
unsafe impl Trace<'_> for EphemeronBox {
    fn trace(&self, tracer: &mut Tracer) {
        tracer
            .ephemerons
            .extend(self.key.watch.target().map(|key| (key, self.value_address)));
    }
}

/// A one-word pointer that does not keep its target alive. Once a cycle has found the target
/// unreachable, it gives `None` for ever. It is a small object of its own, so copy it rather than
/// making another.
///
/// ```
/// let heap = gc_core::Heap::new();
/// let weak = heap.enter(|cx| cx.stash(cx.downgrade(cx.alloc(1u32))));
/// heap.collect();
/// heap.enter(|cx| assert!(weak.get(cx).upgrade(cx).is_none()));
/// ```
pub struct Weak<'gc, T: ?Sized>(Gc<'gc, WeakBox>, PhantomData<Gc<'gc, T>>);

pointer_wrapper!(Weak<T: ?Sized>);

impl<'gc, T: ?Sized> Weak<'gc, T> {
    /// The target, unless it has died. This keeps it only for the scope, unless it is stored.
    #[inline]
    pub fn upgrade(self, cx: &Mutator<'gc>) -> Option<Gc<'gc, T>> {
        // SAFETY: the box was made from a `Gc<T>`, whose target `revive` says this scope may use.
        revive(&cx.local, &self.0.watch)
            .then(|| unsafe { Gc::from_raw(self.0.target.get::<T>().as_ptr()) })
    }

    /// Whether this points to `gc`, without upgrading it. It never mistakes a new object at
    /// the old address for the target.
    #[inline]
    pub fn is(self, gc: Gc<'gc, T>) -> bool {
        self.0.watch.target() == Some(Gc::address(gc))
    }

    /// Whether the target is known to have died, without upgrading it. [`upgrade`](Self::upgrade)
    /// may know a moment sooner.
    #[inline]
    pub fn is_dead(self) -> bool {
        self.0.watch.target().is_none()
    }

    /// The address that the target has, or had.
    #[inline]
    pub fn addr(self) -> usize {
        // SAFETY: the box was made from a `Gc<T>`, and the pointer is not followed.
        unsafe { self.0.target.get::<T>() }.addr().get()
    }

    /// Whether both are copies of one weak pointer, or lead to one target that is not known dead.
    #[inline]
    pub fn ptr_eq(self, other: Self) -> bool {
        Gc::ptr_eq(self.0, other.0)
            || self.addr() == other.addr() && !self.is_dead() && !other.is_dead()
    }
}

impl<T: ?Sized> fmt::Debug for Weak<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_dead() {
            f.write_str("Weak(dead)")
        } else {
            write!(f, "Weak({:#x})", self.addr())
        }
    }
}

/// A weak pointer to a key, and a value that is kept only while the key lives for other reasons.
/// The value may point to the key.
pub struct Ephemeron<'gc, K: ?Sized, V: ?Sized>(
    Gc<'gc, EphemeronBox>,
    PhantomData<(Gc<'gc, K>, Gc<'gc, V>)>,
);

pointer_wrapper!(Ephemeron<K: ?Sized, V: ?Sized>);

impl<'gc, K: ?Sized, V: ?Sized> Ephemeron<'gc, K, V> {
    allocating!(
        /// Allocates the pair.
        #[panicking(new)]
        pub fn try_new(
            cx: &Mutator<'gc>,
            key: Gc<'gc, K>,
            value: Gc<'gc, V>,
        ) -> Result<Self, AllocError> {
            let make = |key| EphemeronBox {
                key,
                value: RawPointer::new(value.pointer),
                value_address: Gc::address(value),
            };
            let pair = cx.watched(key, 0, make)?;
            // SAFETY: a `Gc` of this brand is live. A black box is never scanned, so this is rule 3.
            unsafe { cx.local.publish(Gc::address(value)) };
            Ok(Self(pair, PhantomData))
        }
    );

    /// A weak pointer to the key. Holding it keeps this pair, too.
    #[inline]
    #[allow(clippy::redundant_pattern, reason = "`project!` needs them")]
    pub fn key(self) -> Weak<'gc, K> {
        Weak(project!(self.0, .key), PhantomData)
    }

    /// The key and the value, unless the key has died.
    #[inline]
    pub fn upgrade(self, cx: &Mutator<'gc>) -> Option<(Gc<'gc, K>, Gc<'gc, V>)> {
        let key = self.key().upgrade(cx)?;
        // SAFETY: the scope holds both this pair and its key, so no round is clean with the value white.
        Some((key, unsafe {
            Gc::from_raw(self.0.value.get::<V>().as_ptr())
        }))
    }
}

impl<K: ?Sized, V: ?Sized> fmt::Debug for Ephemeron<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ephemeron").field(&self.key()).finish()
    }
}

/// A [`Weak`] that outlives its scope. `S` is the target's type under the brand `'static`.
pub struct WeakRoot<S: ?Sized + 'static>(Stash<Weak<'static, S>>);

leaf!([S: ?Sized + 'static] WeakRoot<S>, align = ());
debug_as!([S: ?Sized] WeakRoot<S>, "WeakRoot {{ .. }}");

impl<S: ?Sized + Rebrand> WeakRoot<S> {
    /// The target, unless it has died.
    ///
    /// # Panics
    ///
    /// If the scope is another heap's.
    #[inline]
    #[track_caller]
    pub fn upgrade<'gc>(&self, cx: &Mutator<'gc>) -> Option<Gc<'gc, S::At<'gc>>> {
        self.0.get(cx).upgrade(cx)
    }
}

impl<S: ?Sized> Clone for WeakRoot<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<'gc> Mutator<'gc> {
    allocating!(
        /// Makes a weak pointer.
        #[panicking(downgrade)]
        pub fn try_downgrade<T: ?Sized>(
            &self,
            target: Gc<'gc, T>,
        ) -> Result<Weak<'gc, T>, AllocError> {
            self.downgrade_beside(target, 0)
        }
    );

    /// A weak pointer that will be stored beside a key, which is of no use once the target has died.
    pub(crate) fn downgrade_beside<T: ?Sized>(
        &self,
        target: Gc<'gc, T>,
        key_bytes: u64,
    ) -> Result<Weak<'gc, T>, AllocError> {
        Ok(Weak(
            self.watched(target, key_bytes, |watch| watch)?,
            PhantomData,
        ))
    }

    /// About what a key keeps alive.
    #[inline]
    pub(crate) fn weigh<K: Trace<'gc>>(&self, key: &K) -> u64 {
        // SAFETY: pointers of this brand are live.
        let reach = |tracer: &mut Tracer| unsafe { nearby_bytes(key, tracer) };
        let reached = K::has_pointers().then(|| self.local.with_scratch(reach));
        size_of::<K>() as u64 + Walk::measure(key).bytes + reached.unwrap_or(0)
    }

    allocating!(
        /// Makes a weak pointer that outlives this scope.
        #[panicking(weak_root)]
        pub fn try_weak_root<T, S>(&self, target: Gc<'gc, T>) -> Result<WeakRoot<S>, AllocError>
        where
            T: ?Sized + Rebrand<At<'static> = S>,
            S: ?Sized + Rebrand<At<'gc> = T>,
        {
            Ok(WeakRoot(self.stash_as(self.try_downgrade(target)?)))
        }
    );

    /// Allocates an object that starts with a watch on `target`, and lists it.
    fn watched<T: ?Sized, B: Trace<'gc>>(
        &self,
        target: Gc<'gc, T>,
        key_bytes: u64,
        make: impl FnOnce(WeakBox) -> B,
    ) -> Result<Gc<'gc, B>, AllocError> {
        // The slot comes first, since reserving it may take up a new round.
        let object = self.try_alloc_with(|| {
            make(WeakBox {
                // SAFETY: a `Gc` of this brand is live.
                watch: unsafe { new_watch(&self.local, Gc::address(target)) },
                target: RawPointer::new(target.pointer),
            })
        })?;
        // SAFETY: both kinds of box start with their watch.
        unsafe { add_watch(&self.local, Gc::address(object), key_bytes) };
        Ok(object)
    }
}

#[cfg(feature = "serde")]
mod dead {
    //! Weak pointers that are born dead, for loading. They watch nothing, so they are not listed.

    use std::ptr::NonNull;

    use super::*;
    use crate::memory::Epoch;
    use crate::roots::{Proof, Watch};

    fn dead_box<T: ?Sized>(dangling: NonNull<T>) -> WeakBox {
        WeakBox {
            watch: Watch::new(Address::new(0), Proof::marked(Epoch::WHITE)),
            target: RawPointer::new(dangling),
        }
    }

    impl<'gc, T: ?Sized> Weak<'gc, T> {
        pub(crate) fn dead(cx: &Mutator<'gc>, dangling: NonNull<T>) -> Result<Self, AllocError> {
            Ok(Self(cx.try_alloc(dead_box(dangling))?, PhantomData))
        }
    }

    impl<'gc, K: ?Sized, V: ?Sized> Ephemeron<'gc, K, V> {
        pub(crate) fn dead(cx: &Mutator<'gc>, dangling: NonNull<K>) -> Result<Self, AllocError> {
            let pair = EphemeronBox {
                key: dead_box(dangling),
                value: RawPointer::UNSET,
                value_address: Address::new(0),
            };
            Ok(Self(cx.try_alloc(pair)?, PhantomData))
        }
    }
}
