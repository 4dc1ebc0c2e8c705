//! The mutexes that a scope has locked, so that its end can release those it forgot.

use crate::trace::Address;

/// A scope seldom holds two at once, so the latest is kept out of the list.
#[derive(Default)]
pub(super) struct Held {
    /// Zero if it has been unlocked.
    latest: Address,
    earlier: Vec<Address>,
}

impl Held {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.latest == 0 && self.earlier.is_empty()
    }

    pub fn last(&self) -> Option<&Address> {
        (self.latest != 0)
            .then_some(&self.latest)
            .or(self.earlier.last())
    }

    #[inline(always)]
    pub fn push(&mut self, mutex: Address) {
        if self.latest != 0 {
            self.list_latest();
        }
        self.latest = mutex;
    }

    #[cold]
    fn list_latest(&mut self) {
        self.earlier.push(self.latest);
    }

    #[inline(always)]
    pub fn remove(&mut self, mutex: Address) {
        if self.latest == mutex {
            self.latest = 0;
        } else {
            self.unlist(mutex);
        }
    }

    #[cold]
    fn unlist(&mut self, mutex: Address) {
        let place = self.earlier.iter().rposition(|&found| found == mutex);
        self.earlier
            .swap_remove(place.expect("a locked mutex is listed"));
    }
}
