//! The standard traits of pointers. As with `Rc`, they go by value; [`Identity`] goes by address.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::{self, Display, Pointer};
use std::hash::Hash;
use std::ops::Deref;

use super::{Gc, debug_as, pointer_wrapper};
use crate::trace::forward;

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

forward!([T: ?Sized] Gc<'_, T> where [T], Deref::deref => PartialEq, Eq, PartialOrd, Ord, Hash, Display);
forward!([T: ?Sized] Gc<'_, T>, Deref::deref => AsRef<T>, Borrow<T>);
forward!([T: ?Sized] Gc<'_, T>, |gc: &Self| gc.pointer => Pointer);

/// A pointer that is compared and hashed by its address, for use as a key.
pub struct Identity<'gc, T: ?Sized>(pub Gc<'gc, T>);

pointer_wrapper!(Identity<T: ?Sized>);
forward!([T: ?Sized] Identity<'_, T>, |key: &Self| Gc::addr(key.0) => PartialEq, Eq, PartialOrd, Ord, Hash);
debug_as!([T: ?Sized] Identity<'_, T>, "Identity({:#x})", |key: &Self| Gc::addr(key.0));

impl<T: ?Sized> Deref for Identity<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}
