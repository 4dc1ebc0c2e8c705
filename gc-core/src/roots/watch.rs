//! The heap object by which a weak pointer knows its target, and does not trace it (rule 7).

use super::RawPointer;
use crate::alloc::Lap;
use crate::memory::Epoch;
use crate::sync::{Acquire, AtomicU8, AtomicUsize, Relaxed, Release};
use crate::trace::{Address, Trace, Tracer};

/// The start of a weak pointer's heap object.
#[repr(C)]
pub(crate) struct Watch {
    target: AtomicUsize,
    proof: AtomicU8,
}

/// Why a watch's target is alive: the epoch that has marked it, or else a lap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Proof(u8);

impl Proof {
    pub fn marked(epoch: Epoch) -> Self {
        Self(epoch.0)
    }

    /// It was reachable after this cycle had ended.
    pub fn seen_after(lap: Lap) -> Self {
        const { assert!(Epoch::LAST <= u8::MAX - Lap::COUNT) };
        Self(u8::MAX - lap.0)
    }
}

impl Watch {
    pub fn new(target: Address, proof: Proof) -> Self {
        Self {
            target: AtomicUsize::new(target.get()),
            proof: AtomicU8::new(proof.0),
        }
    }

    /// The target, or `None` once cleared. Relaxed: clearing is ordered before the slot's reuse by
    /// the locks of the table and the space.
    #[inline]
    pub fn target(&self) -> Option<Address> {
        Some(self.target.load(Relaxed))
            .filter(|&target| target != 0)
            .map(Address::new)
    }

    /// Whether the target is known to survive the cycle of this epoch and lap, or the one after.
    #[inline]
    pub fn survives(&self, epoch: Epoch, lap: Lap) -> bool {
        // Pairs with `vouch`: the round was spoiled before we act on its word.
        let proof = Proof(self.proof.load(Acquire));
        proof == Proof::marked(epoch)
            || proof == Proof::seen_after(lap)
            || proof == Proof::marked(epoch.next())
    }

    pub fn vouch(&self, epoch: Epoch) {
        self.proof.store(Proof::marked(epoch).0, Release);
    }

    pub(super) fn clear(&self) {
        self.proof.store(Proof::marked(Epoch::WHITE).0, Relaxed);
        self.target.store(0, Relaxed);
    }
}

/// The heap object behind a weak pointer.
#[repr(C)]
pub(crate) struct WeakBox {
    pub watch: Watch,
    pub target: RawPointer,
}

// SAFETY: the weak table clears the target before it can be freed.
unsafe impl Trace<'_> for WeakBox {
    fn has_pointers() -> bool {
        false
    }

    fn trace(&self, _: &mut Tracer) {}
}
