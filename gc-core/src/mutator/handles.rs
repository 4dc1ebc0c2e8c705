//! A thread's handles. It keeps a few chunks open, so that no safepoint has more to close, however
//! many handles there are.

use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};

use super::Local;
use super::chunk::{Handles, Slot};
use crate::memory::Refusal;
use crate::protocol::Round;
use crate::roots::{RawPointer, RootSlot};
use crate::sync::sized;
use crate::trace::Scan;

/// Enough that a loop over a few long-lived handles does not close one chunk to open another.
const MOST_OPEN: usize = sized(8, 1);

/// A chunk that is rooted, or else is the spare.
#[derive(Clone, Copy, PartialEq)]
struct Chunk(NonNull<Handles>);

impl std::ops::Deref for Chunk {
    type Target = Handles;

    #[inline(always)]
    fn deref(&self) -> &Handles {
        // SAFETY: rule 8, or for the spare the check in `HandleTable::new_chunk`.
        unsafe { self.0.as_ref() }
    }
}

/// Each method takes the `Local` that it is part of.
#[derive(Default)]
pub(crate) struct HandleTable {
    /// The open chunk that new handles go in.
    current: Cell<Option<Chunk>>,
    /// Oldest first.
    open: RefCell<Vec<Chunk>>,
    /// Closed chunks with a free slot.
    roomy: RefCell<Vec<Chunk>>,
    rooted: Cell<usize>,
    /// The last chunk to be emptied, and the thread's round then.
    spare: Cell<Option<(Chunk, Round)>>,
    /// The thread's tokens. While there are any, the heap and this `Local` last.
    tokens: Cell<usize>,
}

impl HandleTable {
    /// A slot, which the caller fills at once with a value that `scan` suits.
    #[inline(always)]
    pub fn take(&self, local: &Local, scan: Scan) -> Result<NonNull<Slot>, Refusal> {
        // SAFETY: the current chunk is open.
        match (self.current.get()).and_then(|chunk| unsafe { chunk.take(scan) }) {
            Some(slot) => Ok(slot),
            None => self.take_elsewhere(local, scan),
        }
    }

    #[cold]
    fn take_elsewhere(&self, local: &Local, scan: Scan) -> Result<NonNull<Slot>, Refusal> {
        assert!(
            self.has_tokens(),
            "`keep` was called outside `Heap::attach`, or in another thread's shared scope: \
             nothing in a plain scope needs keeping, and `root` or `stash` keeps a value past its end"
        );
        let open = (self.open.borrow().iter().copied()).rfind(|chunk| chunk.has_room());
        let closed = || self.roomy.borrow().last().copied();
        let chunk = open
            .or_else(closed)
            .map_or_else(|| self.new_chunk(local), Ok)?;
        if !chunk.entry().is_open.get() {
            self.open(local, chunk);
        }
        self.current.set(Some(chunk));
        // SAFETY: it is open.
        Ok(unsafe { chunk.take(scan) }.expect("it has room"))
    }

    fn new_chunk(&self, local: &Local) -> Result<Chunk, Refusal> {
        // Rule 5: within one round it is as if a scope had held the spare all along.
        let spare = (self.spare.take()).filter(|&(_, round)| round == local.view().round());
        let chunk = spare.map_or_else(
            || Handles::allocate(local).map(Chunk),
            |(chunk, _)| Ok(chunk),
        )?;
        // SAFETY: this scope may use it.
        let root = unsafe { local.root(chunk.address(), RawPointer::UNSET, None) };
        chunk.entry().root.set(Some(root));
        self.rooted.set(self.rooted.get() + 1);
        Ok(chunk)
    }

    /// The scope is open.
    #[cold]
    fn open(&self, local: &Local, chunk: Chunk) {
        let is_idle = |chunk: &Chunk| chunk.entry().pins.get() == 0;
        let mut open = self.open.borrow_mut();
        let oldest = (open.len() >= MOST_OPEN).then(|| open.iter().position(is_idle));
        if let Some(oldest) = oldest.flatten() {
            self.close(local, open.remove(oldest));
        }
        self.unlist(chunk);
        // Listed first, since the lock is held even if a `Trace` then panics.
        open.push(chunk);
        chunk.entry().is_open.set(true);
        // SAFETY: it is a live mutex.
        unsafe { local.locks.lock(local, chunk.address(), true) };
    }

    fn close(&self, local: &Local, chunk: Chunk) {
        self.current
            .set(self.current.get().filter(|&current| current != chunk));
        chunk.entry().is_open.set(false);
        // SAFETY: this scope locked it, and none of its values is lent to be written.
        unsafe {
            local
                .locks
                .unlock(local, chunk.address(), !chunk.is_empty())
        };
        self.file(local, chunk);
    }

    /// Called as the scope ends.
    #[inline]
    pub(super) fn close_all(&self, local: &Local) {
        if self.has_tokens() {
            (self.open.borrow_mut().drain(..)).for_each(|chunk| self.close(local, chunk));
        }
    }

    /// Lists a closed chunk if it has room, and lets go of it if it is empty.
    fn file(&self, local: &Local, chunk: Chunk) {
        if chunk.is_empty() {
            self.spare.set(Some((chunk, local.view().round())));
            self.rooted.set(self.rooted.get() - 1);
            // SAFETY: the chunk owned that count.
            (chunk.entry().root.take()).inspect(|&root| unsafe { RootSlot::release(root) });
        } else if chunk.has_room() {
            let mut roomy = self.roomy.borrow_mut();
            chunk.entry().place.set(Some(roomy.len() as u32));
            roomy.push(chunk);
        }
    }

    fn unlist(&self, chunk: Chunk) {
        if let Some(place) = chunk.entry().place.take() {
            let mut roomy = self.roomy.borrow_mut();
            roomy.swap_remove(place as usize);
            (roomy.get(place as usize)).inspect(|moved| moved.entry().place.set(Some(place)));
        }
    }

    pub(super) fn has_tokens(&self) -> bool {
        self.tokens.get() > 0
    }

    pub(super) fn add_token(&self) {
        self.tokens.set(self.tokens.get() + 1);
    }

    /// It fails if the token is the last, and a handle is left.
    pub(super) fn remove_token(&self, local: &Local) -> bool {
        // A suspended coroutine could still be writing a value.
        let is_lent = (self.open.borrow().iter()).any(|chunk| chunk.entry().pins.get() > 0);
        if self.tokens.get() == 1 && !is_lent {
            self.close_all(local);
        }
        let may_go = self.tokens.get() > 1 || self.rooted.get() == 0;
        self.tokens.set(self.tokens.get() - usize::from(may_go));
        may_go
    }
}

/// What a handle does with the slot that it has taken.
impl Slot {
    /// Panics unless `local`'s scope may use this slot's value.
    #[inline(always)]
    #[track_caller]
    pub fn check(&self, local: &Local) {
        assert!(
            ptr::eq(self.chunk().owner(), local),
            "this handle belongs to another heap, or was used in another thread's shared scope"
        );
    }

    /// As `check`, and lets the value be written until another handle is used.
    #[inline(always)]
    #[track_caller]
    pub fn open(&self, local: &Local) {
        self.check(local);
        if !self.chunk().entry().is_open.get() {
            local.handles.open(local, Chunk(self.chunk().into()));
        }
    }

    /// As `open`, for as long as `write` runs.
    #[inline(always)]
    #[track_caller]
    pub fn while_open<R>(&self, local: &Local, write: impl FnOnce() -> R) -> R {
        struct Unpin<'a>(&'a Cell<u32>);
        impl Drop for Unpin<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.set(self.0.get() - 1);
            }
        }
        self.open(local);
        let pins = &self.chunk().entry().pins;
        pins.set(pins.get() + 1);
        let _unpin = Unpin(pins);
        write()
    }

    /// Frees the slot, in a scope or not.
    ///
    /// # Safety
    ///
    /// The caller took it, and is done with its value.
    #[inline(always)]
    pub unsafe fn release(&self) {
        let chunk = self.chunk();
        // SAFETY: the caller's promise, and an open chunk is locked.
        unsafe {
            if chunk.entry().is_open.get() {
                chunk.release(self)
            } else {
                self.release_closed()
            }
        }
    }

    #[cold]
    unsafe fn release_closed(&self) {
        let chunk = Chunk(self.chunk().into());
        // SAFETY: a `Local` with a handle has a token, so it lasts, and it is this thread's.
        let local = unsafe { &*chunk.owner() };
        if local.edges.is_open() {
            // Rule 15: the scope may have read the value, which must be traced before it goes.
            local.handles.open(local, chunk);
            // SAFETY: the caller's promise, and the chunk is locked.
            return unsafe { chunk.release(self) };
        }
        chunk.head().lock.lock();
        // SAFETY: as above. We hold the lock.
        unsafe {
            chunk.release(self);
            chunk.head().lock.unlock();
        }
        local.handles.unlist(chunk);
        local.handles.file(local, chunk);
        // With no scope open, no round vouches for a spare.
        local.handles.spare.set(None);
    }
}
