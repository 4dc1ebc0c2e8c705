//! The marking work that threads share, and the tally of what they have done.

use std::any::Any;
use std::collections::BTreeSet;
use std::mem::take;
use std::ops::Range;

use crossbeam_utils::CachePadded;

use super::MutexHead;
use crate::protocol::Round;
use crate::roots::Remembered;
use crate::sync::{Flag, Gauge, Mutex, PlainMutex, Queue};
use crate::trace::{Address, Rest, Tracer};

/// Bytes. Smaller packets come and go too often to be worth counting.
const BULKY: u64 = 8 << 10;

pub(super) enum Work {
    /// Pointers whose targets may be white.
    Edges(Vec<Address>),
    /// Objects that are marked and not yet scanned.
    Objects(Vec<Address>),
    /// Parts of a marked object.
    Rest(Rest),
    /// Chunks of the root table.
    Roots(Range<usize>),
    Remembered(Remembered),
}

impl Work {
    /// The memory that it takes, if that is enough to matter.
    fn bulk(&self) -> Option<u64> {
        let (Self::Edges(list) | Self::Objects(list)) = self else {
            return None;
        };
        Some((list.capacity() * size_of::<Address>()) as u64).filter(|&bytes| bytes > BULKY)
    }
}

#[derive(Default)]
pub(crate) struct Grey {
    queue: Queue<Work>,
    /// Ephemerons that have been scanned, as packets of `(key, value)`.
    ephemerons: Mutex<Vec<Vec<(Address, Address)>>>,
    /// The mutexes stamped in this cycle, or as the last ended. Those it kept, so all are intact.
    stamped: Mutex<BTreeSet<Address>>,
    /// The shared `Arc`s that a marker has taken on in this cycle. Marked objects keep them intact.
    claimed: Mutex<BTreeSet<Address>>,
    /// What `Trace`s have panicked with. Dropping it is a user's code (rule 12).
    payloads: PlainMutex<Vec<Box<dyn Any + Send>>>,
    /// Whether a weak upgrade has spoiled this round.
    has_revived: Flag,
    tally: CachePadded<Tally>,
}

#[derive(Default)]
struct Tally {
    bytes: Gauge,
    /// Pointers followed, by anyone and in the background.
    work: Gauge,
    background_work: Gauge,
    /// Threads that are marking now. It only spares rounds that they would spoil.
    markers: Gauge,
    /// Bytes in the queue, and the most that there have been in this cycle. A race only misses a peak.
    queued: Gauge,
    most_queued: Gauge,
}

impl Grey {
    /// Forgets the last cycle.
    pub fn reset(&self) {
        self.ephemerons.lock().clear();
        self.claimed.lock().clear();
        let tally = &self.tally;
        [&tally.work, &tally.background_work, &tally.most_queued]
            .iter()
            .for_each(|gauge| gauge.set(0));
    }

    /// Forgets what the last cycle's scopes shaded and stamped after it had ended. Only a minor
    /// cycle needs that (rule 17).
    pub fn forget_stragglers(&self) {
        while self.pop().is_some() {}
        self.take_stamped();
        self.take_marked_bytes();
    }

    /// Does a bounded part of `reset` once the cycle is over, and says whether there was any.
    pub fn forget_some(&self, most: usize) -> bool {
        let mut claimed = self.claimed.lock();
        (0..most).map_while(|_| claimed.pop_first()).count() > 0
    }

    /// Whether the caller is the first to scan this shared value in this cycle.
    pub(super) fn claim(&self, shared: Address) -> bool {
        self.claimed.lock().insert(shared)
    }

    pub fn add_roots(&self, chunks: usize) {
        self.push(Work::Roots(0..chunks));
    }

    pub fn add_remembered(&self, remembered: Remembered) {
        if !remembered.is_empty() {
            self.push(Work::Remembered(remembered));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub(super) fn push(&self, work: Work) {
        if let Some(bytes) = work.bulk() {
            self.tally.queued.add(bytes);
            (self.tally.most_queued).set(self.most_queued().max(self.tally.queued.balance()));
        }
        self.queue.push(work);
    }

    pub(super) fn pop(&self) -> Option<Work> {
        let work = self.queue.pop()?;
        work.bulk().inspect(|&bytes| self.tally.queued.sub(bytes));
        Some(work)
    }

    pub fn most_queued(&self) -> u64 {
        self.tally.most_queued.get()
    }

    /// Takes in what a marker found besides edges.
    pub(super) fn add_finds(&self, bytes: u64, tracer: &mut Tracer) {
        self.tally
            .bytes
            .add_bytes(bytes.saturating_add(take(&mut tracer.external)));
        for mutex in tracer.contended.drain(..) {
            // SAFETY: it was just scanned.
            unsafe { self.stamp(mutex, Round::BEFORE_ALL) };
        }
        self.add_ephemerons(tracer);
    }

    pub(super) fn add_ephemerons(&self, tracer: &mut Tracer) {
        if !tracer.ephemerons.is_empty() {
            self.ephemerons.lock().push(take(&mut tracer.ephemerons));
        }
    }

    /// A packet, which is empty if there is none.
    pub(super) fn take_ephemerons(&self) -> Vec<(Address, Address)> {
        self.ephemerons.lock().pop().unwrap_or_default()
    }

    /// Rule 9.
    ///
    /// # Safety
    ///
    /// `mutex` is a live mutex.
    #[inline]
    pub unsafe fn stamp(&self, mutex: Address, date: Round) {
        // SAFETY: the caller's promise.
        if unsafe { MutexHead::at(mutex) }.set_stamp(date) {
            self.list_stamped(mutex);
        }
    }

    pub fn list_stamped(&self, mutex: Address) {
        self.stamped.lock().insert(mutex);
    }

    pub fn take_stamped(&self) -> BTreeSet<Address> {
        take(&mut self.stamped.lock())
    }

    pub(super) fn keep_payload(&self, payload: Box<dyn Any + Send>) {
        self.payloads.lock().push(payload);
    }

    pub fn take_payloads(&self) -> Vec<Box<dyn Any + Send>> {
        take(&mut self.payloads.lock())
    }

    pub fn note_revival(&self) {
        self.has_revived.set(true);
    }

    pub fn take_revival(&self) -> bool {
        let has_revived = self.has_revived.get();
        self.has_revived.set(false);
        has_revived
    }

    /// Counts this thread as a marker meanwhile.
    pub fn as_marker<R>(&self, mark: impl FnOnce() -> R) -> R {
        self.tally.markers.add(1);
        let result = mark();
        self.tally.markers.sub(1);
        result
    }

    pub fn markers(&self) -> u64 {
        self.tally.markers.get()
    }

    pub fn take_marked_bytes(&self) -> u64 {
        self.tally.bytes.take()
    }

    pub fn work(&self) -> u64 {
        self.tally.work.get()
    }

    pub(super) fn add_work(&self, work: usize) {
        self.tally.work.add(work as u64);
    }

    pub fn background_work(&self) -> u64 {
        self.tally.background_work.get()
    }

    pub fn add_background_work(&self, work: usize) {
        self.tally.background_work.add(work as u64);
    }
}
