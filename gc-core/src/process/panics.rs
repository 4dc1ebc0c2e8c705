//! Panics in users' code that the collector runs.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Catches a panic in a user's code. The panic hook has reported it already.
#[inline]
pub(crate) fn catch_panic(code: impl FnOnce()) -> std::thread::Result<()> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|payload| {
        if cfg!(loom) && (payload.is::<String>() || payload.is::<&str>()) {
            // A panic with a message is how a model fails, and catching it would make the model pass.
            std::panic::resume_unwind(payload);
        }
        payload
    })
}

/// Runs a user's code on the collector's behalf, and says whether it returned.
#[inline]
pub(crate) fn contain_panic(code: impl FnOnce()) -> bool {
    let Err(payload) = catch_panic(code) else {
        return true;
    };
    // Dropping the payload is a user's code too.
    if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(second);
    }
    false
}
