//! What follows a cycle: clearing weak pointers, sweeping, and taking back idle cursors (rule 10).

use super::cycle::Driver;
use super::finalizer::Job;
use super::{Local, Shared};
use crate::alloc::{Colour, Sweep};
use crate::protocol::State;
use crate::sync::{Acquire, Release};

impl Shared {
    /// Does a bounded piece of the sweep, and says whether there was one. The caller is in a scope
    /// whose view gave `sweep`, or is the driver, so the next cycle cannot get far.
    pub(super) fn sweep_some(&self, sweep: Sweep) -> bool {
        // SAFETY: the cycle has ended, and spans are swept only once no weak pointer is pending.
        unsafe {
            self.weaks
                .clear_some(sweep, |cleanup| self.submit(Job::Cleanup(cleanup)))
                || self
                    .space
                    .sweep_some(sweep, |condemned| self.submit(Job::Destroy(condemned)))
        }
    }

    /// The driver's step while a sweep is open. Says whether it got anywhere.
    pub(super) fn finish_sweep(&self, driver: &mut Driver, state: State) -> bool {
        let sweep = state.sweep().expect("a sweep is open only in Off");
        driver.reclaimed = driver.reclaimed
            || self.reclaim_cursors(Colour {
                finished: sweep.epoch,
                black: false,
            });
        if !self.weaks.is_cleared(sweep.epoch) {
            return false;
        }
        if let dead @ 1.. = self.weaks.report_dead() {
            self.tune(|pacer| pacer.discount(dead));
        }
        if !driver.reclaimed || !self.space.is_swept(sweep) {
            return false;
        }
        self.cycles.sweeping.set(0);
        // Releases the sweep's submissions to `collect`, which then waits for them.
        self.cycles.swept.store(self.cycles.ended.get(), Release);
        self.progress.notify();
        true
    }

    /// Flushes the allocators of threads that have not entered since the cycle ended, and forgets
    /// those that have exited. Says whether every allocator now has the `current` colour.
    fn reclaim_cursors(&self, current: Colour) -> bool {
        self.rounds.begin_census();
        let mut all = true;
        self.locals.lock().retain(|local| {
            // Pairs with `detach`.
            let exited = !local.attached.load(Acquire);
            let mut colour = local.colour.lock();
            if *colour != current && local.presence.round().is_some() {
                all = false;
            } else if *colour != current || exited {
                // SAFETY: the thread is outside. It will see the new round as it enters, and then
                // wait for this lock before it allocates.
                unsafe { self.flush(local, current) };
                *colour = current;
            }
            if exited {
                // SAFETY: no thread owns the cursor, and none can adopt it while we hold the list.
                self.roots
                    .take_back(unsafe { &mut *local.root_cursor.get() });
            }
            !exited
        });
        all
    }

    /// # Safety
    ///
    /// The thread does not use its allocator during the call.
    pub(super) unsafe fn flush(&self, local: &Local, colour: Colour) {
        // SAFETY: the caller's promise.
        unsafe { &mut *local.allocator.get() }.flush(&self.space, colour);
    }
}
