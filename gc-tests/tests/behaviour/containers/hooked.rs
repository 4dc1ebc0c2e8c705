//! A key that runs the test's code whenever it is compared or hashed.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use gc_core::Trace;

thread_local! {
    /// Runs in each comparison and hash of a [`Key`], except those that it causes.
    pub static HOOK: RefCell<Option<Box<dyn FnMut()>>> = const { RefCell::new(None) };
}

fn run_hook() {
    HOOK.with(|hook| {
        if let Ok(mut hook) = hook.try_borrow_mut()
            && let Some(hook) = &mut *hook
        {
            hook();
        }
    });
}

/// Hashes collide in fours.
#[derive(Trace)]
pub struct Key(pub u32);

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        run_hook();
        (self.0 / 4).hash(state);
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        run_hook();
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key {}
