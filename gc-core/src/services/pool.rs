//! Threads that all the process's heaps share.
//!
//! Each heap has *seats*. A thread that takes one owns a count of the heap, and works a *shift*
//! there. It sleeps in its seat for as long as no other seat wants a thread, so a heap that has the
//! pool to itself is woken directly. `roster.rs` decides who sits where.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, Builder, JoinHandle, Thread};
use std::time::{Duration, Instant};

use super::roster::{Doze, Duty, Next, Roster, Seat};
use crate::process::fork::Pass;
use crate::process::spawn;
use crate::sync::{Flag, Moment};
use crate::system::{CAN_JOIN, wait_for};

/// How long a shift lasts while other seats wait.
const TURN: Duration = Duration::from_millis(1);

pub(crate) struct Pool<H: 'static> {
    /// Given how many threads there are already.
    builder: fn(usize) -> Builder,
    body: fn(&H, &Shift<H>),
    roster: Mutex<Roster<H>>,
    /// Whether a seat waits, and no thread is on its way.
    is_crowded: Flag,
}

impl<H: Send + Sync + 'static> Pool<H> {
    /// `body` returns once its shift is over.
    pub const fn new(builder: fn(usize) -> Builder, body: fn(&H, &Shift<H>)) -> Self {
        Self {
            builder,
            body,
            roster: Mutex::new(Roster::new()),
            is_crowded: Flag::new(false),
        }
    }

    /// Changes the roster, and then starts and wakes the threads that it calls for.
    fn with<R>(&'static self, change: impl FnOnce(&mut Roster<H>) -> R) -> R {
        let _pass = Pass::for_lock();
        let mut roster = self.roster.lock().unwrap_or_else(PoisonError::into_inner);
        roster.follow_fork();
        let result = change(&mut roster);
        let called = roster.staff(|duty| self.hire(duty));
        self.is_crowded.set(roster.is_crowded());
        // Otherwise they would wake only to wait for the lock.
        drop(roster);
        called.iter().for_each(Thread::unpark);
        result
    }

    fn hire(&'static self, duty: Duty) -> Option<JoinHandle<()>> {
        match duty {
            Duty::Serve { others } => spawn((self.builder)(others), || self.serve()),
            Duty::Watch => spawn(Builder::new().name("gc-timer".into()), || self.watch()),
        }
    }

    pub(super) fn rouse(&'static self, seat: &Arc<Seat<H>>) {
        if seat.wake() {
            self.with(|roster| roster.rouse(seat));
        }
    }

    /// The pool's threads end with its last seat.
    pub(super) fn close(&'static self, seats: &[Arc<Seat<H>>], waits: bool) {
        let (waiter, all_left) = mpsc::channel();
        let waiter = waits.then_some(waiter);
        self.with(move |roster| (seats.iter()).for_each(|seat| roster.close(seat, waiter.clone())));
        let _ = all_left.recv();
        let dismissed = self.with(Roster::dismiss_if_unused);
        for handle in dismissed.into_iter().filter(|_| waits && CAN_JOIN) {
            let _ = handle.join();
        }
    }

    fn serve(&'static self) {
        loop {
            match self.with(Roster::take_seat) {
                Next::Serve(seat, heap) => self.work_shift(seat, heap),
                Next::Sleep(until) => park_until(until),
                Next::Exit => return,
            }
        }
    }

    fn work_shift(&'static self, seat: Arc<Seat<H>>, heap: Arc<H>) {
        let began = Instant::now();
        let shift = Shift {
            pool: self,
            seat,
            began,
            resumes: Cell::new(Some(began)),
        };
        let mut vacate = Vacate(&shift, None);
        (self.body)(vacate.1.insert(heap), &shift);
    }

    /// Rings the alarms of seats that have no thread, and notices when every thread is stuck.
    fn watch(&'static self) {
        while let Next::Sleep(until) = self.with(Roster::watch) {
            park_until(until);
        }
    }
}

fn park_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => {
            let limit = deadline.saturating_duration_since(Instant::now());
            wait_for(limit, || thread::park_timeout(limit));
        }
        None => thread::park(),
    }
}

/// Gives up a seat and the heap's count, even if the shift unwinds.
struct Vacate<'a, H: Send + Sync + 'static>(&'a Shift<H>, Option<Arc<H>>);

impl<H: Send + Sync> Drop for Vacate<'_, H> {
    fn drop(&mut self) {
        let (shift @ Shift { pool, seat, .. }, heap) = (self.0, &mut self.1);
        let vacate = |roster: &mut Roster<H>| roster.vacate(seat, shift.resumes.get());
        pool.with(|roster| {
            // The owner has a count until it has closed the seat, so ours is not the last. A fork
            // sees it go together with the seat.
            if heap.take_if(|_| !seat.is_closed()).is_some() {
                vacate(roster);
            } else {
                roster.linger();
            }
        });
        // This may drop every object, which is a user's code.
        if heap.take().map(drop).is_some() {
            pool.with(vacate);
        }
    }
}

/// One thread's stay in one seat.
pub(crate) struct Shift<H: 'static> {
    pool: &'static Pool<H>,
    seat: Arc<Seat<H>>,
    began: Instant,
    /// When the seat next wants a thread, if nothing wakes it.
    resumes: Cell<Option<Instant>>,
}

impl<H: Send + Sync> Shift<H> {
    /// The seat's place in its crew.
    pub fn index(&self) -> usize {
        self.seat.index
    }

    /// A duration that lasts from one shift to the next.
    pub fn memo(&self) -> &Moment {
        &self.seat.memo
    }

    /// Whether the heap is being dropped, or other seats have waited long enough.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.seat.is_closed() || self.pool.is_crowded.get() && self.began.elapsed() > TURN
    }

    /// Sleeps until the seat is woken, for at most this long. If it returns `false` the shift must
    /// end, and the next begins when this sleep would have ended.
    #[must_use]
    pub fn sleep(&self, most: Option<Duration>) -> bool {
        let until = most.and_then(|most| Instant::now().checked_add(most));
        loop {
            match self.pool.with(|roster| roster.doze(&self.seat, until)) {
                Doze::Work => return true,
                Doze::Sleep => park_until(until),
                Doze::Leave => {
                    self.resumes.set(until);
                    return false;
                }
            }
        }
    }
}
