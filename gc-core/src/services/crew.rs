//! A heap's seats in a pool of threads. No thread is asked for until a seat is first woken.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use super::Pool;
use super::roster::Seat;
use crate::sync::{AcqRel, Flag};

pub(crate) struct Crew<H: 'static> {
    pool: &'static Pool<H>,
    seats: Box<[Arc<Seat<H>>]>,
    is_started: Flag,
    /// Whether the first seat's thread will look again by itself. Every access writes, so one that
    /// stops polling then sees what those who counted on it have done.
    is_polling: AtomicBool,
}

impl<H: Send + Sync> Crew<H> {
    pub fn new(heap: &Weak<H>, size: usize, cores: usize, pool: &'static Pool<H>) -> Self {
        let seat = |index| Arc::new(Seat::new(heap.clone(), index, size.max(cores)));
        Self {
            pool,
            seats: (0..size).map(seat).collect(),
            is_started: Flag::default(),
            is_polling: AtomicBool::new(false),
        }
    }

    pub fn size(&self) -> usize {
        self.seats.len()
    }

    /// Whether a thread comes when the first seat is woken.
    pub fn is_served(&self) -> bool {
        self.seats.first().is_some_and(|seat| seat.is_served())
    }

    /// Wakes the first seat, unless that has been done before.
    #[inline]
    pub fn start(&self) {
        if !self.is_started.get() {
            self.rouse(0);
        }
    }

    /// Wakes the first seat, if it has been started.
    pub fn wake(&self) {
        if self.is_started.get() {
            self.rouse(0);
        }
    }

    /// Whether the first seat's thread will soon see what this one has done, with no waking.
    pub fn is_polling(&self) -> bool {
        self.is_polling.fetch_or(false, AcqRel)
    }

    /// Says whether that ends the polling, which is owed one last look.
    pub fn set_polling(&self, polls: bool) -> bool {
        self.is_polling.swap(polls, AcqRel) && !polls
    }

    pub fn rouse(&self, index: usize) {
        self.is_started.set(true);
        if let Some(seat) = self.seats.get(index) {
            self.pool.rouse(seat);
        }
    }

    /// Closes the seats, and waits for their threads to leave if `waits`.
    pub fn stop(&self, waits: bool) {
        if self.size() > 0 {
            self.pool.close(&self.seats, waits);
        }
    }

    /// Starts afresh, since a fork has left the threads behind.
    pub fn follow_fork(&self) {
        self.is_started.set(false);
        self.set_polling(false);
        self.seats.iter().for_each(|seat| _ = seat.take_wake());
    }
}
