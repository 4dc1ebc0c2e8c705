//! Accounts for destructors and cleanups: each runs once, and only when its object is dead.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use gc_core::{Gc, Mutator, Trace};

const DROPPED: u64 = 0;

pub static DESTRUCTORS: Account = Account::new();
pub static CLEANUPS: Account = Account::new();

/// Everything is relaxed, so that the test adds no ordering which could hide the collector's lack
/// of one. The totals are read only after the threads have been joined.
pub struct Account {
    opened: AtomicU64,
    closed: AtomicU64,
    /// The sum of the open ids, so that running one twice cannot make up for losing another.
    sum: AtomicU64,
}

impl Account {
    const fn new() -> Self {
        Self {
            opened: AtomicU64::new(0),
            closed: AtomicU64::new(0),
            sum: AtomicU64::new(0),
        }
    }

    fn open(&self, id: u64) {
        self.opened.fetch_add(1, Relaxed);
        self.sum.fetch_add(id, Relaxed);
    }

    fn close(&self, id: u64) {
        self.closed.fetch_add(1, Relaxed);
        self.sum.fetch_sub(id, Relaxed);
    }

    pub fn closed(&self) -> u64 {
        self.closed.load(Relaxed)
    }

    /// Checks that these ids, and no others, have yet to run.
    pub fn assert_open(&self, what: &str, ids: impl Iterator<Item = u64>) {
        let (count, sum) = ids.fold((0, 0), |(count, sum), id| (count + 1, id.wrapping_add(sum)));
        let open = self.opened.load(Relaxed).wrapping_sub(self.closed());
        assert!(
            (open, self.sum.load(Relaxed)) == (count, sum),
            "{} {what} have yet to run, and they are not those of the {count} objects that are left",
            open.cast_signed()
        );
    }
}

/// An object with a destructor, which only its node points to.
#[derive(Trace)]
#[trace(no_pointers)]
pub struct Life {
    id: AtomicU64,
    /// Set by the cleanup, if there is one.
    cleaned: Option<Arc<AtomicBool>>,
}

impl Life {
    pub fn new<'gc>(cx: &Mutator<'gc>, id: u64, with_cleanup: bool) -> Gc<'gc, Self> {
        DESTRUCTORS.open(id);
        let life = cx.alloc(Self {
            id: id.into(),
            cleaned: with_cleanup.then(Arc::default),
        });
        if let Some(cleaned) = life.cleaned.clone() {
            CLEANUPS.open(id);
            cx.add_cleanup(life, move || {
                cleaned.store(true, Relaxed);
                CLEANUPS.close(id);
            });
        }
        life
    }

    pub fn has_cleanup(&self) -> bool {
        self.cleaned.is_some()
    }

    pub fn check(&self, id: u64) {
        assert!(
            self.id.load(Relaxed) == id,
            "the destructor of node {id:#x} ran while it was reachable"
        );
        assert!(
            self.cleaned.as_ref().is_none_or(|done| !done.load(Relaxed)),
            "the cleanup of node {id:#x} ran while it was reachable"
        );
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        let id = self.id.swap(DROPPED, Relaxed);
        assert!(id != DROPPED, "an object was dropped twice");
        DESTRUCTORS.close(id);
    }
}
