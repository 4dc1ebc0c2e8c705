//! What a table too long to scan adds: a hash index of its slots, and shortcuts over removed ones.

use crate::sync::{Acquire, AtomicU32, Release};
use crate::{AllocError, GcSlice, Mutator, Trace};

/// A word holds a slot's number, so no table is longer than this.
pub(super) const LONGEST: usize = 1 << 31;

#[derive(Trace)]
struct Word(#[trace(skip)] AtomicU32);

impl Word {
    #[inline(always)]
    fn get(&self) -> u32 {
        // Pairs with `set`: whoever sees a word sees the slots that it speaks of.
        self.0.load(Acquire)
    }

    #[inline(always)]
    fn set(&self, word: u32) {
        self.0.store(word, Release);
    }
}

/// Two buckets for each slot, probed in line, and then a shortcut for each slot.
///
/// A bucket is 0, or has one more than a slot's number in its low bits and some of the hash in the
/// rest. Only a holder of the map's latch sets one, and none is ever emptied.
///
/// A shortcut names a later slot, and says that all from its own up to that one were removed. That
/// stays true, since slots are not reused, so any reader may set it.
#[derive(Trace, Clone, Copy)]
#[trace(no_root)]
pub(super) struct Lookup<'gc>(GcSlice<'gc, Word, Bits>);

/// The base-2 logarithm of the number of buckets.
#[derive(Trace)]
struct Bits(u32);

impl<'gc> Lookup<'gc> {
    /// `slots` is a power of two.
    pub fn new(cx: &Mutator<'gc>, slots: usize) -> Result<Self, AllocError> {
        let words = (0..slots * 3).map(|_| Word(AtomicU32::new(0)));
        (cx.try_alloc_with_header(Bits(slots.ilog2() + 1), words)).map(Self)
    }

    /// The bits of a bucket that hold a slot's number.
    #[inline(always)]
    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.0.header().0)
    }

    /// Offers `pick` each bucket that may be for this hash, with its slot, until it gives something.
    /// Failing that, gives the empty bucket that ended the search.
    #[inline(always)]
    fn probe<R>(
        self,
        hash: u64,
        mut pick: impl FnMut(&'gc Word, usize) -> Option<R>,
    ) -> Result<R, &'gc Word> {
        let (words, mask) = (self.0.as_slice(), self.mask());
        let mut at = (hash >> (64 - self.0.header().0)) as usize;
        loop {
            let word = words[at].get();
            if word == 0 {
                return Err(&words[at]);
            } else if (word ^ hash as u32) & !mask == 0
                && let Some(picked) = pick(&words[at], (word & mask) as usize - 1)
            {
                return Ok(picked);
            }
            at = (at + 1) & mask as usize;
        }
    }

    /// Offers `pick` each slot that may have this hash, until it gives something.
    #[inline(always)]
    pub fn find_map<R>(self, hash: u64, mut pick: impl FnMut(usize) -> Option<R>) -> Option<R> {
        self.probe(hash, |_, slot| pick(slot)).ok()
    }

    /// Takes over the bucket of a forgotten slot if it can, so that a key which comes and goes does
    /// not lengthen its own search.
    #[inline]
    pub fn insert(self, hash: u64, slot: usize, is_forgotten: impl Fn(usize) -> bool) {
        let bucket = self.probe(hash, |bucket, old| is_forgotten(old).then_some(bucket));
        (bucket.unwrap_or_else(|empty| empty)).set(hash as u32 & !self.mask() | (slot as u32 + 1));
    }

    #[inline]
    fn shortcut(self, slot: usize) -> &'gc Word {
        &self.0.as_slice()[self.mask() as usize + 1 + slot]
    }

    /// The next slot after a removed one that is not known to be removed too.
    #[inline]
    pub fn skip(self, slot: usize) -> usize {
        (self.shortcut(slot).get() as usize).max(slot + 1)
    }

    /// Notes that these slots were all removed, in each that a walk over them stops at.
    #[inline]
    pub fn shorten(self, mut slot: usize, end: usize) {
        while let next = self.skip(slot)
            && next < end
        {
            self.shortcut(slot).set(end as u32);
            slot = next;
        }
    }
}
