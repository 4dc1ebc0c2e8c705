//! A heap's life. Users' handles count the [`Owner`], and the collector's threads the [`Core`].
//!
//! The last handle sends the threads away. Whoever then lets go of the core last drops every object,
//! which is the thread for jobs if a destructor dropped the last handle.

use std::sync::{Arc, Weak};

use super::workers::{JOBS, WORKERS};
use crate::config::Settings;
use crate::cycle::Core;
use crate::mutator::{drop_returned, forget_last_used};
use crate::process::fork;
use crate::services::Observer;
use crate::system;

pub(crate) struct Owner(Arc<Core>);

impl Owner {
    pub fn new(mut settings: Settings, observer: Option<Observer>) -> Arc<Self> {
        // A child's first use of each heap must notice the fork.
        fork::watch(forget_last_used);
        if !cfg!(loom) {
            settings.cores = system::cores();
        }
        Arc::new_cyclic(|owner: &Weak<Self>| {
            Self(Core::new(
                settings,
                observer,
                owner.clone(),
                [&WORKERS, &JOBS],
            ))
        })
    }

    #[inline(always)]
    pub fn core(&self) -> &Core {
        &self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if system::have_threads_vanished() || !self.0.is_whole() {
            // A thread vanished in the middle of using it, so its objects are left alone.
            return std::mem::forget(self.0.clone());
        }
        self.0.workers.stop(true);
        self.0.jobs.stop();
        drop_returned();
    }
}
