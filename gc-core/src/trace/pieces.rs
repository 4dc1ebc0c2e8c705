//! Scanning an object of any size in bounded steps.
//!
//! What a marked object owns stays put until the sweep, unless a mutex or a hand-written `Trace`
//! stands between them. So a collection that is too long for one piece leaves its iterator for later.

use super::{Address, Trace, Tracer, Walk};
use crate::sync::sized;

/// The elements that one step scans.
pub(crate) const PIECE_BYTES: usize = sized(8 << 10, 16);

/// An element of a collection, or an entry of a map.
pub(super) trait Part<'a, 'gc> {
    fn walk(self, tracer: &mut Tracer, walk: Walk<'a, 'gc>);
}

impl<'a, 'gc, T: ?Sized + Trace<'gc>> Part<'a, 'gc> for &'a T {
    #[inline(always)]
    fn walk(self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        self.__walk(tracer, walk);
    }
}

impl<'a, 'gc, K: Trace<'gc>, V: Trace<'gc>> Part<'a, 'gc> for (&'a K, &'a V) {
    #[inline(always)]
    fn walk(self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        // A side that is of no interest may still nest, and no frame was opened for it.
        if walk.enters::<K>() {
            self.0.__walk(tracer, walk);
        }
        if walk.enters::<V>() {
            self.1.__walk(tracer, walk);
        }
    }
}

/// Scans a piece, and says whether any is left.
type Resume<'a> = Box<dyn FnMut(&mut Tracer) -> bool + Send + 'a>;

/// The parts of a value that are still to be scanned.
pub(crate) struct Rest {
    /// The address of an `Arc`'s target that other objects may own too.
    shared: Option<Address>,
    resume: Resume<'static>,
}

impl Rest {
    /// # Safety
    ///
    /// As for [`Walk::piece`]. The iterator has no destructor.
    #[cold]
    pub(super) unsafe fn leave<'a, 'gc: 'a, P: Part<'a, 'gc>>(
        mut parts: impl ExactSizeIterator<Item = P> + Send + 'a,
        size: usize,
        shared: Option<Address>,
        tracer: &mut Tracer,
    ) {
        let resume: Resume<'a> = Box::new(move |tracer| {
            // SAFETY: the caller's promise.
            let walk = unsafe { Walk::piece(tracer) };
            for _ in 0..(PIECE_BYTES / size.max(1)).max(1) {
                let Some(part) = parts.next() else { break };
                part.walk(tracer, walk);
            }
            parts.len() > 0
        });
        // SAFETY: by the caller's promise the borrow is good whenever it is resumed.
        let resume = unsafe { std::mem::transmute::<Resume<'a>, Resume<'static>>(resume) };
        tracer.rests.push(Self { shared, resume });
    }

    /// Scans the next piece, and returns what is left. If it is a shared value's first piece, it
    /// must win the `claim` to its address, since one scan in a cycle serves every owner.
    pub fn resume(
        mut self,
        claim: impl FnOnce(Address) -> bool,
        tracer: &mut Tracer,
    ) -> Option<Self> {
        (self.shared.take().is_none_or(claim) && (self.resume)(tracer)).then_some(self)
    }
}
