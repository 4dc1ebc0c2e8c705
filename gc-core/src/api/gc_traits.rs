//! The standard traits of pointers. As with `Rc`, they go by value; [`Identity`] goes by address.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use super::{Gc, pointer_wrapper};
use crate::{Rebrand, Rootable};

/// `Debug` goes no deeper than this many pointers, so that a long list cannot overflow the stack.
const DEEPEST: usize = 64;

#[derive(Default)]
struct Printing {
    repeats: usize,
    /// Values shown so far, by address and type, since an object and its first field share the first.
    shown: HashSet<(usize, std::any::TypeId)>,
    open: Vec<(usize, std::any::TypeId)>,
}

/// After this many repeats, a value that was shown before is not shown again, which keeps the output
/// linear in a graph with much sharing.
const REPEATED_UP_TO: usize = 256;

thread_local! {
    static PRINTING: RefCell<Printing> = RefCell::default();
}

/// Shows a value that is reached through a pointer, unless that would go round a cycle.
pub(super) fn debug_once<T: ?Sized>(
    address: usize,
    f: &mut fmt::Formatter<'_>,
    show: impl FnOnce(&mut fmt::Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            PRINTING.with_borrow_mut(|printing| {
                printing.open.pop();
                if printing.open.is_empty() {
                    *printing = Printing::default();
                }
            });
        }
    }

    let key = (address, typeid::of::<T>());
    let admit = |printing: &RefCell<Printing>| {
        let mut printing = printing.borrow_mut();
        let repeated = printing.shown.contains(&key);
        if printing.open.contains(&key) {
            return Err("cycle to");
        } else if printing.open.len() == DEEPEST || repeated && printing.repeats == REPEATED_UP_TO {
            return Err("more at");
        }
        printing.repeats += usize::from(repeated);
        printing.shown.insert(key);
        printing.open.push(key);
        Ok(())
    };
    match PRINTING.try_with(admit).unwrap_or(Err("more at")) {
        Ok(()) => {
            let _leave = Leave;
            show(f)
        }
        Err(reason) => write!(f, "<{reason} {address:#x}>"),
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_once::<T>(Gc::addr(*self), f, |f| T::fmt(self, f))
    }
}

impl<T: ?Sized + fmt::Display> fmt::Display for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: ?Sized> fmt::Pointer for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&self.pointer, f)
    }
}

impl<T: ?Sized + PartialEq> PartialEq for Gc<'_, T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: ?Sized + Eq> Eq for Gc<'_, T> {}

impl<T: ?Sized + PartialOrd> PartialOrd for Gc<'_, T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(self, other)
    }
}

impl<T: ?Sized + Ord> Ord for Gc<'_, T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(self, other)
    }
}

impl<T: ?Sized + Hash> Hash for Gc<'_, T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(self, state);
    }
}

impl<T: ?Sized> Borrow<T> for Gc<'_, T> {
    #[inline]
    fn borrow(&self) -> &T {
        self
    }
}

impl<T: ?Sized> AsRef<T> for Gc<'_, T> {
    #[inline]
    fn as_ref(&self) -> &T {
        self
    }
}

/// A pointer that is compared and hashed by its address, for use as a key.
pub struct Identity<'gc, T: ?Sized>(pub Gc<'gc, T>);

pointer_wrapper!([T: ?Sized] Identity<'gc, T>);

// SAFETY: only the brand changes.
unsafe impl<T: ?Sized + Rebrand> Rootable for Identity<'_, T> {
    type Of<'a> = Identity<'a, T::At<'a>>;
}

impl<T: ?Sized> Deref for Identity<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> PartialEq for Identity<'_, T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Gc::ptr_eq(self.0, other.0)
    }
}

impl<T: ?Sized> Eq for Identity<'_, T> {}

impl<T: ?Sized> PartialOrd for Identity<'_, T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: ?Sized> Ord for Identity<'_, T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Gc::addr(self.0).cmp(&Gc::addr(other.0))
    }
}

impl<T: ?Sized> Hash for Identity<'_, T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(Gc::addr(self.0));
    }
}

impl<T: ?Sized> fmt::Debug for Identity<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({:#x})", Gc::addr(self.0))
    }
}
