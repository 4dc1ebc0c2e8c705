//! Stands in for `fork.rs` in a model.

pub(crate) struct Pass(());

impl Pass {
    pub fn for_errand() -> Self {
        Self(())
    }

    pub fn for_lock() -> Self {
        Self(())
    }

    pub fn for_job() -> Self {
        Self(())
    }
}

pub(super) struct Starting(());

impl Starting {
    pub fn new() -> Self {
        Self(())
    }
}

// So that both are dropped by hand as the real ones are.
impl Drop for Pass {
    fn drop(&mut self) {}
}

impl Drop for Starting {
    fn drop(&mut self) {}
}

pub(crate) fn is_waiting() -> bool {
    false
}

pub(crate) fn generation() -> u64 {
    0
}

pub(crate) fn survivor_since(_generation: u64) -> Option<u64> {
    None
}

pub(crate) fn watch(_in_child: fn()) {}
