//! Values that stay on the thread that made them.
//!
//! The value never leaves its thread's table. What goes into the heap is a [`Binding`], which is a
//! key to that table, and any other thread that is done with one sends the key back.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;
use std::thread::Thread;

use slab::Slab;

use crate::process::contain_panic;
use crate::process::fork::Pass;
use crate::sync::{Flag, PlainMutex, thread_local};

thread_local! {
    static HOME: Home = const { Home::new() };
}

/// The most values that an empty table keeps room for.
const KEPT_ROOM: usize = 1024;

struct Home {
    /// No user's code runs while this is borrowed.
    values: RefCell<Slab<Rc<dyn Any>>>,
    mailbox: OnceCell<Arc<Mailbox>>,
    /// A destructor that enters a heap must not start on the others, or they would nest without bound.
    is_dropping: Cell<bool>,
}

/// The part of a thread's table that other threads see.
struct Mailbox {
    thread: Thread,
    /// Keys whose values are to be dropped, or `None` once the thread is exiting.
    returns: PlainMutex<Option<Vec<usize>>>,
    /// Whether there are any. It changes under that lock.
    has_returns: Flag,
}

impl Mailbox {
    fn new(returns: Option<Vec<usize>>) -> Arc<Self> {
        Arc::new(Self {
            thread: std::thread::current(),
            returns: PlainMutex::new(returns),
            has_returns: Flag::default(),
        })
    }

    fn with_returns<R>(&self, access: impl FnOnce(&mut Option<Vec<usize>>) -> R) -> R {
        let _errand = Pass::for_errand();
        let mut returns = self.returns.lock();
        let result = access(&mut returns);
        (self.has_returns).set(returns.as_ref().is_some_and(|keys| !keys.is_empty()));
        result
    }
}

impl Home {
    const fn new() -> Self {
        Self {
            values: RefCell::new(Slab::new()),
            mailbox: OnceCell::new(),
            is_dropping: Cell::new(false),
        }
    }

    fn remove(&self, key: usize) -> Rc<dyn Any> {
        let mut values = self.values.borrow_mut();
        let value = values.remove(key);
        if values.is_empty() && values.capacity() > KEPT_ROOM {
            *values = Slab::new();
        }
        value
    }

    /// The mailbox, if there is anything to drop now.
    fn mail(&self) -> Option<&Arc<Mailbox>> {
        (self.mailbox.get()).filter(|mailbox| mailbox.has_returns.get() && !self.is_dropping.get())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if let Some(mailbox) = self.mailbox.get() {
            mailbox.with_returns(Option::take);
        }
        for value in self.values.get_mut().drain() {
            contain_panic(|| drop(value));
        }
    }
}

/// A claim to one value of one thread's table.
pub(crate) struct Binding {
    mailbox: Arc<Mailbox>,
    key: usize,
}

impl Binding {
    /// If this thread's table is gone, the value is dropped at once.
    #[inline]
    pub fn new(value: Rc<dyn Any>) -> Self {
        let bind = |home: &Home| Self {
            mailbox: Arc::clone(home.mailbox.get_or_init(|| Mailbox::new(Some(Vec::new())))),
            key: home.values.borrow_mut().insert(value),
        };
        HOME.try_with(bind).unwrap_or_else(|_| Self {
            mailbox: Mailbox::new(None),
            key: 0,
        })
    }

    /// Lends this thread's table, if that is the one with the value.
    #[inline]
    fn at_home<R>(&self, access: impl FnOnce(&Home) -> R) -> Option<R> {
        let is_ours = |mailbox: &Arc<Mailbox>| Arc::ptr_eq(mailbox, &self.mailbox);
        let try_access = |home: &Home| {
            home.mailbox
                .get()
                .is_some_and(is_ours)
                .then(|| access(home))
        };
        HOME.try_with(try_access).ok()?
    }

    #[inline]
    pub fn get(&self) -> Option<Rc<dyn Any>> {
        self.at_home(|home| home.values.borrow()[self.key].clone())
    }

    pub fn thread(&self) -> &Thread {
        &self.mailbox.thread
    }

    pub fn has_exited(&self) -> bool {
        self.mailbox.with_returns(|returns| returns.is_none())
    }

    /// Drops the value, or else sends it back, and then says that its thread must be told. It is the
    /// binding's last use.
    #[inline]
    pub fn release(&self) -> bool {
        let send = |returns: &mut Option<Vec<_>>| returns.as_mut().map(|keys| keys.push(self.key));
        self.at_home(|home| home.remove(self.key)).is_none()
            && self.mailbox.with_returns(send).is_some()
    }
}

/// Whether values have been sent back to this thread.
pub(crate) fn has_returns() -> bool {
    HOME.try_with(|home| home.mail().is_some()).unwrap_or(false)
}

/// Drops the values that have been sent back. The thread has no scope open (rule 12).
pub(crate) fn drop_returns() {
    let _ = HOME.try_with(|home| {
        while let Some(mailbox) = home.mail() {
            let keys = mailbox.with_returns(|returns| returns.as_mut().map(take));
            home.is_dropping.set(true);
            for key in keys.into_iter().flatten() {
                contain_panic(|| drop(home.remove(key)));
            }
            home.is_dropping.set(false);
        }
    });
}
