//! loom's atomics, with a gap in its search closed.
//!
//! loom tries a write before an earlier access only if that was the atomic's *last* access. So a
//! thread that loads and then writes, as `fetch_update` does, hides every other thread's load behind
//! its own, and those loads never see the write. Here a write conflicts with each thread's last load.

use std::cell::RefCell;
use std::sync::atomic::Ordering;

use loom::sync::Notify;
use loom::thread::ThreadId;

loom::thread_local!(static THIS_THREAD: ThreadId = loom::thread::current().id());

/// For each thread that has loaded an atomic, an object that its loads and all writes touch.
#[derive(Default)]
struct Readers(RefCell<Vec<(Option<ThreadId>, Notify)>>);

// SAFETY: loom runs one thread at a time, and does not switch during a borrow.
unsafe impl Sync for Readers {}
impl std::panic::RefUnwindSafe for Readers {}

impl Readers {
    fn loaded(&self) {
        let this = THIS_THREAD.try_with(|id| *id).ok();
        let mut readers = self.0.borrow_mut();
        let known = readers.iter().position(|(id, _)| *id == this);
        let index = known.unwrap_or_else(|| {
            readers.push((this, Notify::new()));
            readers.len() - 1
        });
        touch(&readers[index].1);
    }

    fn written(&self) {
        self.0.borrow().iter().for_each(|(_, loads)| touch(loads));
    }
}

/// Has loom reorder the access just made with the last one to touch `loads`.
fn touch(loads: &Notify) {
    // No one waits, so this orders nothing. Unexplored, it adds no point of preemption either: loom
    // goes back to the nearest explored point, which is just before the access.
    loom::stop_exploring();
    loads.notify();
    loom::explore();
}

macro_rules! atomic {
    ($name:ident($value:ty): $($change:ident),*) => {
        pub(crate) struct $name {
            atomic: loom::sync::atomic::$name,
            readers: Readers,
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new(<$value>::default())
            }
        }

        #[allow(dead_code, reason = "not every width uses every method")]
        impl $name {
            #[track_caller]
            pub fn new(value: $value) -> Self {
                Self {
                    atomic: loom::sync::atomic::$name::new(value),
                    readers: Readers::default(),
                }
            }

            #[track_caller]
            pub fn load(&self, order: Ordering) -> $value {
                let value = self.atomic.load(order);
                self.readers.loaded();
                value
            }

            /// # Safety
            ///
            /// No write races with it, which loom checks.
            #[track_caller]
            pub unsafe fn unsync_load(&self) -> $value {
                // SAFETY: the caller's promise.
                unsafe { self.atomic.unsync_load() }
            }

            #[track_caller]
            pub fn store(&self, value: $value, order: Ordering) {
                self.atomic.store(value, order);
                self.readers.written();
            }

            $(
                #[track_caller]
                pub fn $change(&self, operand: $value, order: Ordering) -> $value {
                    let old = self.atomic.$change(operand, order);
                    self.readers.written();
                    old
                }
            )*

            #[track_caller]
            pub fn compare_exchange(
                &self,
                old: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                let result = self.atomic.compare_exchange(old, new, success, failure);
                self.readers.written();
                result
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
    };
}

atomic!(AtomicBool(bool): swap, fetch_and, fetch_or);
atomic!(AtomicU8(u8): swap, fetch_and, fetch_or, fetch_add, fetch_sub, fetch_min, fetch_max);
atomic!(AtomicU32(u32): swap, fetch_sub);
atomic!(AtomicU64(u64): swap, fetch_and, fetch_or, fetch_add, fetch_sub, fetch_min, fetch_max);
atomic!(AtomicUsize(usize): swap, fetch_and, fetch_or, fetch_add, fetch_sub, fetch_min, fetch_max);
