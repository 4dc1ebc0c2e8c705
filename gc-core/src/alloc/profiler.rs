//! Samples allocations, and tallies them by type and call stack.
//!
//! As in Go, each byte has the same small chance of being picked, and an object is sampled if one of
//! its bytes is. The gaps between picks are then exponential, and have no memory. So each cursor may
//! draw its own at any refill, and end its run there: the sampled object takes the slow path.

use std::collections::HashMap;
use std::num::NonZero;
use std::time::SystemTime;

use crate::memory::Kind;
use crate::process::fork::Pass;
use crate::sync::PlainMutex;

/// The innermost frames that are kept, the collector's own included.
const DEEPEST: usize = 128;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub type_name: &'static str,
    /// Return addresses, innermost first.
    pub stack: Vec<usize>,
}

/// Of all that a site has allocated.
#[derive(Clone, Copy, Default)]
pub(crate) struct Estimate {
    pub objects: f64,
    pub bytes: f64,
}

pub(crate) struct Profiler {
    /// The mean bytes between picks.
    period: NonZero<u64>,
    began: SystemTime,
    sites: PlainMutex<HashMap<Site, Estimate>>,
}

impl Profiler {
    pub fn new(period: NonZero<u64>) -> Self {
        Self {
            period,
            began: crate::system::wall_clock(),
            sites: PlainMutex::default(),
        }
    }

    pub fn period(&self) -> u64 {
        self.period.get()
    }

    pub fn began(&self) -> SystemTime {
        self.began
    }

    /// The picks that an object of this size gets on average. A period of 1 picks everything.
    fn picks(&self, size: usize) -> f64 {
        match self.period() {
            1 => f64::INFINITY,
            period => size as f64 / period as f64,
        }
    }

    /// How many objects of this size to pass over before the next sample.
    pub fn draw_gap(&self, size: usize) -> usize {
        (-(1.0 - fastrand::f64()).ln() / self.picks(size)) as usize
    }

    /// Takes the object that this thread is allocating as a sample.
    #[inline(never)]
    pub fn record(&self, kind: Kind) {
        // The unwinder takes the loader's lock.
        let _pass = Pass::for_lock();
        let site = Site {
            type_name: (kind.info.name)(),
            stack: return_addresses(),
        };
        // It stands for the objects that had the same chance, and were passed over.
        let objects = -1.0 / (-self.picks(kind.slot_size)).exp_m1();
        let mut sites = self.sites.lock();
        let estimate = sites.entry(site).or_default();
        estimate.objects += objects;
        estimate.bytes += objects * kind.slot_size as f64;
    }

    pub fn sites(&self) -> HashMap<Site, Estimate> {
        let _pass = Pass::for_lock();
        self.sites.lock().clone()
    }
}

fn return_addresses() -> Vec<usize> {
    let mut stack = Vec::new();
    let push = |frame: &backtrace::Frame| {
        stack.extend(Some(frame.ip().addr()).filter(|&address| address != 0));
        stack.len() < DEEPEST
    };
    crate::system::walk_stack(push);
    stack
}
