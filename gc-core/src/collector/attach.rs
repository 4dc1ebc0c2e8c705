//! Threads attach to a heap on first use, and detach as they exit.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use super::{Local, Shared};
use crate::process::this_thread;
use crate::sync::{Acquire, Release, thread_local};

const NO_HEAP: (u64, *const Local) = (0, ptr::null());

thread_local! {
    // It has no destructor, so reading it needs no check.
    static LAST_USED: Cell<(u64, *const Local)> = const { Cell::new(NO_HEAP) };
    static ATTACHED: RefCell<BTreeMap<u64, Attachment>> = const { RefCell::new(BTreeMap::new()) };
}

/// Sends this thread's next use of any heap through `attach`.
pub(super) fn forget_last_used() {
    // Only loom ever destroys this key.
    let _ = LAST_USED.try_with(|last| last.set(NO_HEAP));
}

struct Attachment(Arc<Local>);

impl Drop for Attachment {
    fn drop(&mut self) {
        // A failed model drops its threads' storage where loom can no longer be used.
        let model_failed = cfg!(loom) && std::thread::panicking();
        // `process::exit` gets here inside a scope, whose pointers other threads may still read.
        if !self.0.open.get() && !model_failed {
            self.0.detach();
        }
    }
}

impl Local {
    /// Leaves this state for a new thread to adopt, or the driver to free.
    pub(super) fn detach(&self) {
        forget_last_used();
        self.abandon();
    }

    /// As `detach`, for a thread that is gone.
    pub(super) fn abandon(&self) {
        self.owner.set(0);
        // Pairs with the loads in `adopt_or_register` and `reclaim_cursors`.
        self.attached.store(false, Release);
    }
}

impl Shared {
    /// This thread's state. Do not keep it across the end of a scope.
    #[inline(always)]
    pub(super) fn local(&self) -> &Local {
        let (id, local) = LAST_USED.with(Cell::get);
        // SAFETY: the heap lists a `Local` for as long as it is attached.
        unsafe { &*if id == self.id { local } else { self.attach() } }
    }

    /// Whether this thread has a scope open, without attaching it.
    pub fn is_inside_scope(&self) -> bool {
        let (id, local) = LAST_USED.with(Cell::get);
        if id == self.id {
            // SAFETY: as in `local`.
            return unsafe { &*local }.open.get();
        }
        let is_open = |attached: &RefCell<BTreeMap<u64, Attachment>>| {
            attached
                .borrow()
                .get(&self.id)
                .is_some_and(|found| found.0.open.get())
        };
        (ATTACHED.try_with(is_open)).unwrap_or_else(|_| self.open_transient().is_some())
    }

    /// The state of a scope that this thread opened after its storage was destroyed.
    fn open_transient(&self) -> Option<*const Local> {
        let _errand = self.errand();
        let is_ours = |local: &&Arc<Local>| local.owner.get() == this_thread() && local.open.get();
        self.locals.lock().iter().find(is_ours).map(Arc::as_ptr)
    }

    /// A second state for this thread, for one scope that cannot nest in `outer` (rule 14).
    pub(super) fn attach_beside(&self, outer: &Local) -> &Local {
        let local = self.adopt_or_register();
        local.transient.set(true);
        local.flag_exit();
        local.locker.set(outer.locker());
        // SAFETY: the heap lists a `Local` for as long as it is attached.
        unsafe { &*Arc::as_ptr(&local) }
    }

    #[cold]
    fn attach(&self) -> *const Local {
        self.follow_fork();
        let local = ATTACHED.try_with(|attached| {
            let mut attached = attached.borrow_mut();
            if !attached.contains_key(&self.id) && attached.len().is_power_of_two() {
                // A dropped heap lists its `Local` no more.
                attached.retain(|_, attachment| Arc::strong_count(&attachment.0) > 1);
            }
            Arc::as_ptr(
                &attached
                    .entry(self.id)
                    .or_insert_with(|| Attachment(self.adopt_or_register()))
                    .0,
            )
        });
        let local = local.unwrap_or_else(|_| {
            self.open_transient().unwrap_or_else(|| {
                let local = self.adopt_or_register();
                local.transient.set(true);
                local.flag_exit();
                Arc::as_ptr(&local)
            })
        });
        LAST_USED.with(|last| last.set((self.id, local)));
        local
    }

    fn adopt_or_register(&self) -> Arc<Local> {
        let _errand = self.errand();
        let mut locals = self.locals.lock();
        let local = match locals.iter().find(|local| !local.attached.load(Acquire)) {
            Some(local) => {
                // The list's lock orders this against other adopters and the driver.
                local.attached.store(true, Release);
                local.clone()
            }
            None => {
                let number = self.ledger.lock().next_thread_number();
                let local = Arc::new(Local::new(self, number));
                locals.push(local.clone());
                local
            }
        };
        local.owner.set(this_thread());
        local.locker.set(local.number % (u32::MAX - 1) + 1);
        let thread = std::thread::current();
        *local.thread_name.lock() = thread
            .name()
            .map_or_else(|| format!("{:?}", thread.id()), |name| format!("'{name}'"));
        local
    }
}
