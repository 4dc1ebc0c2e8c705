//! The mutexes that a scope is reading.
//!
//! A thread can have scopes open in several states (rule 14), and must never wait for one of its own
//! reads. So the lists of its scopes that have read anything are chained.

use std::cell::{Cell, RefCell};
use std::{iter, ptr};

use slab::Slab;

use crate::sync::thread_local;
use crate::trace::Address;

thread_local! {
    // It has no destructor, so it outlasts every scope.
    static FIRST: Cell<*const Reads> = const { Cell::new(ptr::null()) };
}

/// The most entries that a list keeps room for between scopes.
const KEPT_ROOM: usize = 1024;

#[derive(Default)]
pub(super) struct Reads {
    /// One entry for each guard.
    mutexes: RefCell<Slab<Address>>,
    /// The next in the thread's chain, if this is in it.
    next: Cell<Option<*const Self>>,
}

impl Reads {
    /// Returns the key by which to remove it.
    ///
    /// # Safety
    ///
    /// The list stays in place, and with this thread, until it is next cleared.
    #[inline(always)]
    pub unsafe fn add(&self, mutex: Address) -> usize {
        if self.next.get().is_none() {
            self.next.set(Some(FIRST.with(|first| first.replace(self))));
        }
        self.mutexes.borrow_mut().insert(mutex)
    }

    #[inline(always)]
    pub fn remove(&self, key: usize) {
        self.mutexes.borrow_mut().remove(key);
    }

    pub fn has(&self, mutex: Address) -> bool {
        (self.mutexes.borrow().iter()).any(|(_, &found)| found == mutex)
    }

    /// Whether any scope of this thread is reading `mutex`.
    pub fn thread_has(mutex: Address) -> bool {
        Self::chain().any(|reads| reads.has(mutex))
    }

    /// Passes each entry to `release`, and leaves the chain.
    #[inline]
    pub fn clear(&self, release: impl FnMut(Address)) {
        let Some(next) = self.next.get() else {
            return;
        };
        match Self::chain().find(|reads| reads.next.get() == Some(self)) {
            Some(before) => before.next.set(Some(next)),
            None => FIRST.with(|first| first.set(next)),
        }
        self.next.set(None);
        let mut mutexes = self.mutexes.borrow_mut();
        mutexes.drain().for_each(release);
        if mutexes.capacity() > KEPT_ROOM {
            *mutexes = Slab::new();
        }
    }

    /// The caller is done with it before any scope ends.
    fn chain<'a>() -> impl Iterator<Item = &'a Self> {
        // SAFETY: the promise made to `add`.
        let follow = |link: *const Self| unsafe { link.as_ref() };
        let first = follow(FIRST.with(Cell::get));
        iter::successors(first, move |reads| follow(reads.next.get()?))
    }
}
