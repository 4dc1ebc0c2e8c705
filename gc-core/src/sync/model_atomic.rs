//! loom's atomics, with a gap in its search closed.
//!
//! loom tries a write before an earlier access only if that was the atomic's *last* access. So a
//! thread that loads and then writes, as `fetch_update` does, hides every other thread's load behind
//! its own, and those loads never see the write. Here loads conflict with each other too.

use std::ops::Deref;
use std::sync::atomic::Ordering;

use loom::sync::Notify;

/// Has loom reorder the load just made with other threads' loads of the same atomic.
fn conflict(loads: &Notify) {
    // No one waits, so this orders nothing. Unexplored, it adds no point of preemption either: loom
    // goes back to the nearest explored point, which is just before the load.
    loom::stop_exploring();
    loads.notify();
    loom::explore();
}

macro_rules! atomics {
    ($($name:ident($value:ty)),*) => {$(
        pub(crate) struct $name {
            atomic: loom::sync::atomic::$name,
            loads: Notify,
        }

        #[allow(dead_code, reason = "not every width uses every method")]
        impl $name {
            #[track_caller]
            pub fn new(value: $value) -> Self {
                Self {
                    atomic: loom::sync::atomic::$name::new(value),
                    loads: Notify::new(),
                }
            }

            #[track_caller]
            pub fn load(&self, order: Ordering) -> $value {
                let value = self.atomic.load(order);
                conflict(&self.loads);
                value
            }

            #[track_caller]
            pub fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let mut old = self.load(failure);
                loop {
                    match self.compare_exchange(old, change(old).ok_or(old)?, success, failure) {
                        Ok(old) => return Ok(old),
                        Err(found) => old = found,
                    }
                }
            }
        }

        impl Deref for $name {
            type Target = loom::sync::atomic::$name;

            fn deref(&self) -> &Self::Target {
                &self.atomic
            }
        }
    )*};
}
atomics!(
    AtomicBool(bool),
    AtomicU8(u8),
    AtomicU64(u64),
    AtomicUsize(usize)
);
