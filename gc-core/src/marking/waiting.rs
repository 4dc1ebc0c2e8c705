//! Ephemerons whose keys were white when the driver last looked, in a table that grows, shrinks and
//! is rehashed a little at a time.

use crate::trace::Address;

/// Pairs that one call of `forget_some` frees, which is under a mebibyte.
const FORGOTTEN: usize = 32 << 10;

struct Pair {
    /// The start of the key's object, or `None` once the value has been released.
    key: Option<Address>,
    value: Address,
    /// One more than the index of the next pair in the bucket, or 0.
    next: usize,
}

#[derive(Default)]
pub(super) struct Waiting {
    pairs: Vec<Pair>,
    /// The first pair in each bucket, as in `Pair::next`.
    buckets: Vec<usize>,
    /// How many there will be. Odd, so that keys at any even spacing spread out.
    size: usize,
    /// Pairs from here on are in no bucket yet.
    linked: usize,
}

impl Waiting {
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn add(&mut self, key: Address, value: Address) {
        let key = Some(key);
        self.pairs.push(Pair {
            key,
            value,
            next: 0,
        });
        if self.pairs.len() > 2 * self.size {
            (self.size, self.linked) = (self.pairs.len() | 1, 0);
            self.buckets.clear();
            self.buckets.reserve_exact(self.size);
        }
    }

    /// Makes a few more buckets or puts one more pair in its own, and says whether any was due.
    pub fn link_next(&mut self) -> bool {
        if self.buckets.len() < self.size {
            // In order, since faulting pages in at random is slow.
            self.buckets
                .resize(self.size.min(self.buckets.len() + 8), 0);
            return true;
        }
        let Some(pair) = self.pairs.get_mut(self.linked) else {
            return false;
        };
        self.linked += 1;
        if let Some(key) = pair.key {
            let bucket = bucket_of(key, &self.buckets);
            pair.next = std::mem::replace(&mut self.buckets[bucket], self.linked);
        }
        true
    }

    /// Takes a pair's value if its key `is_marked`.
    pub fn release(
        &mut self,
        index: usize,
        is_marked: impl Fn(Address) -> bool,
    ) -> Option<Address> {
        let pair = &mut self.pairs[index];
        pair.key.take_if(|key| is_marked(*key)).map(|_| pair.value)
    }

    /// Takes the values that wait for one key. All pairs are linked.
    #[inline]
    pub fn release_for(&mut self, key: Address, values: &mut Vec<Address>) {
        if self.buckets.is_empty() {
            return;
        }
        let mut next = self.buckets[bucket_of(key, &self.buckets)];
        while let Some(index) = next.checked_sub(1) {
            values.extend(self.release(index, |other| other == key));
            next = self.pairs[index].next;
        }
    }

    /// Frees some of its memory, after which it is good only for more of the same. Says whether
    /// there was any.
    pub fn forget_some(&mut self) -> bool {
        forget_some(&mut self.pairs) || forget_some(&mut self.buckets)
    }
}

fn bucket_of(key: Address, buckets: &[usize]) -> usize {
    key.get() / 8 % buckets.len()
}

fn forget_some<T>(items: &mut Vec<T>) -> bool {
    let any = !items.is_empty();
    items.truncate(items.len().saturating_sub(FORGOTTEN));
    items.shrink_to_fit();
    any
}
