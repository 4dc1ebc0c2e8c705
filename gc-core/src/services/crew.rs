//! A heap's seats in a pool of threads. No thread is asked for until a seat is first woken.

use std::sync::{Arc, Weak};

use super::Pool;
use super::roster::Seat;
use crate::sync::Flag;

pub(crate) struct Crew<H: 'static> {
    pool: &'static Pool<H>,
    seats: Box<[Arc<Seat<H>>]>,
    is_started: Flag,
}

impl<H: Send + Sync> Crew<H> {
    pub fn new(heap: &Weak<H>, size: usize, cores: usize, pool: &'static Pool<H>) -> Self {
        let seat = |index| Arc::new(Seat::new(heap.clone(), index, size.max(cores)));
        Self {
            pool,
            seats: (0..size).map(seat).collect(),
            is_started: Flag::default(),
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
        self.seats.iter().for_each(|seat| _ = seat.take_wake());
    }
}
