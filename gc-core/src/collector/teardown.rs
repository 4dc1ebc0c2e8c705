//! A heap's life. Users' handles count the [`Owner`], and threads count the [`Shared`] state.
//!
//! The last handle stops the threads. Whoever then lets go of the state last drops every object,
//! which is the finalizer thread if a destructor dropped the last handle.

use std::sync::Arc;

use super::{Observer, Shared};
use crate::alloc::contain_panic;
use crate::config::Settings;

pub(crate) struct Owner(pub Arc<Shared>);

impl Owner {
    pub fn new(settings: Settings, observer: Option<Observer>) -> Arc<Self> {
        Arc::new_cyclic(|owner| Self(Shared::new(settings, observer, owner.clone())))
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if !self.0.is_whole() {
            // A thread vanished in the middle of using it, so its objects are left alone.
            return std::mem::forget(self.0.clone());
        }
        self.0.workers.stop();
        self.0.finalizer.stop();
    }
}

/// loom cannot see that `Arc` orders each handle's uses before teardown. The first lock that
/// teardown takes stands in for the count.
#[cfg(loom)]
impl Drop for crate::Heap {
    fn drop(&mut self) {
        drop(self.shared().locals.lock());
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let locals = std::mem::take(&mut *self.locals.lock());
        for local in locals {
            let colour = *local.colour.lock();
            // SAFETY: a scope borrows a handle, and none is left.
            unsafe { self.flush(&local, colour) };
        }
        while self.run_job() {}
        self.publish_if_threadless();
        let cleanups = self.weaks.take_cleanups();
        // SAFETY: as above. The cursors and the jobs have given back their spans.
        unsafe { self.space.destroy_all() };
        for cleanup in cleanups {
            contain_panic(cleanup);
        }
    }
}
