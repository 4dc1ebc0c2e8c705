//! The atomics, locks and waits that the protocol's rules rest on: the real ones, or loom's.
//!
//! Figures that only steer the pacer or feed statistics use [`Gauge`] and [`PlainMutex`], which
//! loom does not see. Nothing is safe because of them. Do not hold a `PlainMutex` while using
//! anything that loom does see.

mod baton;
mod fair;
#[cfg(loom)]
mod model;
#[cfg(loom)]
mod model_atomic;
#[cfg(not(loom))]
mod real;
#[cfg(not(any(loom, miri, target_family = "wasm")))]
mod tsan;
#[cfg(not(loom))]
#[cfg_attr(any(miri, target_family = "wasm"), path = "plain_value.rs")]
mod value;
#[cfg(all(not(any(loom, miri)), target_arch = "x86_64"))]
mod wide;

pub(crate) use baton::Baton;
pub(crate) use fair::RawLock;
#[cfg(loom)]
pub(crate) use model::*;
#[cfg(not(loom))]
pub(crate) use real::*;
pub(crate) use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
#[cfg(not(loom))]
pub(crate) use value::*;

use std::time::Duration;

/// Writes a struct field by field, and gives the place of its last field, which is left to the caller.
/// A large one that was built on the stack would stay resident there for the life of the thread.
macro_rules! write_in_place {
    ($place:expr, $name:ident { $($field:ident: $value:expr,)* .. $last:ident }) => {{
        let place: *mut $name = $place;
        let _names_every_field = |$name { $($field: _,)* $last: _ }: &$name| ();
        $((&raw mut (*place).$field).write($value);)*
        &raw mut (*place).$last
    }};
}
pub(crate) use write_in_place;

/// The most bytes that a cell can have and wait for no lock.
pub(crate) const WIDEST_CELL: usize = if cfg!(any(
    target_arch = "x86_64",
    target_arch = "aarch64",
    target_family = "wasm"
)) {
    16
} else {
    8
};

/// Where tallies of bytes stop: past any memory, and low enough that sums of a few cannot overflow.
pub(crate) const MOST_BYTES: u64 = 1 << 56;

/// A number of bytes, or as many as there are addresses.
pub(crate) fn addressable(bytes: u64) -> usize {
    usize::try_from(bytes).unwrap_or(usize::MAX)
}

/// A figure that threads share but that orders nothing, so every access is relaxed.
#[derive(Default)]
pub(crate) struct Gauge(std::sync::atomic::AtomicU64);

impl Gauge {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline]
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    /// Adds to a tally of bytes, which stops at [`MOST_BYTES`].
    pub fn add_bytes(&self, bytes: u64) {
        let capped = |old: u64| Some(old.saturating_add(bytes).min(MOST_BYTES));
        let _ = self.0.fetch_update(Relaxed, Relaxed, capped);
    }

    #[inline]
    pub fn sub(&self, amount: u64) {
        self.0.fetch_sub(amount, Relaxed);
    }

    pub fn take(&self) -> u64 {
        self.0.swap(0, Relaxed)
    }

    pub fn raise(&self, floor: u64) {
        self.0.fetch_max(floor, Relaxed);
    }

    /// The value of a balance, whose debits may arrive before their credits.
    #[inline]
    pub fn balance(&self) -> u64 {
        Self::as_balance(self.get())
    }

    #[inline]
    pub fn as_balance(reading: u64) -> u64 {
        reading.cast_signed().max(0).cast_unsigned().min(MOST_BYTES)
    }
}

/// Picks a size, shrunk under loom so that a few objects reach every path.
pub(crate) const fn sized(real: usize, model: usize) -> usize {
    if cfg!(loom) { model } else { real }
}

/// A boolean that threads share, on the terms of a [`Gauge`].
#[derive(Default)]
pub(crate) struct Flag(std::sync::atomic::AtomicBool);

impl Flag {
    pub const fn new(value: bool) -> Self {
        Self(std::sync::atomic::AtomicBool::new(value))
    }

    #[inline]
    pub fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: bool) {
        self.0.store(value, Relaxed);
    }
}

/// A reading of the heap's clock that threads share, on the same terms.
#[derive(Default)]
pub(crate) struct Moment(Gauge);

impl Moment {
    pub fn get(&self) -> Duration {
        Duration::from_nanos(self.0.get())
    }

    pub fn set(&self, time: Duration) {
        self.0.set(time.as_nanos() as u64);
    }
}
