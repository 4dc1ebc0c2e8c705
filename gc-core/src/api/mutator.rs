//! A scope's access to the heap, and the fast paths of allocation and the barrier.

use std::fmt;
use std::marker::PhantomData;
use std::mem::needs_drop;
use std::ptr;

use super::{AllocError, Brand, Gc, GcCell, Heap, or_raise};
use crate::alloc::Request;
use crate::mutator::{Erased, Local, add_cleanup, finish_storing, remember_late_newborn};
use crate::sync::addressable;
use crate::trace::{Address, Pointers, TypeInfo, Walk, scan};
use crate::{CellAlign, Trace};

/// One thread's access to the heap within a scope. It allocates, and carries the write barrier.
#[repr(transparent)]
pub struct Mutator<'gc> {
    pub(crate) local: Local,
    brand: Brand<'gc>,
    on_one_thread: PhantomData<*const ()>,
}

impl<'gc> Mutator<'gc> {
    /// # Safety
    ///
    /// The thread is in a scope while the result is in use, and everything branded `'gc` belongs to
    /// this heap and is gone when that scope, or the one it was shared from, ends.
    #[inline(always)]
    pub(super) unsafe fn new(local: &Local) -> &Self {
        // SAFETY: the layouts are the same.
        unsafe { &*ptr::from_ref(local).cast() }
    }

    /// Moves a value into the heap. What it owns in std's types counts toward the heap's size.
    ///
    /// # Panics
    ///
    /// Past the hard limit, or if the system refuses the memory. So does every `alloc_` method.
    #[inline(always)]
    pub fn alloc<T: Trace<'gc>>(&self, value: T) -> Gc<'gc, T> {
        let owned = or_raise(self.admit(Walk::measure(&value).bytes));
        let slot = self.reserve::<T>();
        // SAFETY: the slot was just reserved for a `T`.
        unsafe { self.fill(slot, value, owned) }
    }

    /// As [`alloc`](Self::alloc), but makes the value after its slot, so that the compiler can build
    /// a large one in place.
    #[inline(always)]
    pub fn alloc_with<T: Trace<'gc>>(&self, make: impl FnOnce() -> T) -> Gc<'gc, T> {
        if needs_drop::<T>() {
            // If `make` panicked, the sweeper would drop an empty slot.
            return self.alloc(make());
        }
        let slot = self.reserve::<T>();
        // SAFETY: the slot was just reserved for a `T`, which has no destructor.
        unsafe { self.fill_with(slot, make) }
    }

    /// As [`alloc_with`](Self::alloc_with), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// As for [`Mutator::try_alloc`]. `make` may or may not have run.
    #[inline(always)]
    pub fn try_alloc_with<T: Trace<'gc>>(
        &self,
        make: impl FnOnce() -> T,
    ) -> Result<Gc<'gc, T>, AllocError> {
        if needs_drop::<T>() {
            // As in `alloc_with`.
            return self.try_alloc(make());
        }
        let slot = self.try_reserve(Request::sized::<T>(TypeInfo::of::<T>()))?;
        // SAFETY: the slot was just reserved for a `T`, which has no destructor.
        Ok(unsafe { self.fill_with(slot, make) })
    }

    /// As [`alloc`](Self::alloc), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// Past the hard limit, or if the system refuses the memory, having freed what it can. The
    /// thread's next scope then starts with a whole collection: see [`Heap::try_enter`].
    #[inline]
    pub fn try_alloc<T: Trace<'gc>>(&self, value: T) -> Result<Gc<'gc, T>, AllocError> {
        let owned = self.admit(Walk::measure(&value).bytes)?;
        let slot = self.try_reserve(Request::sized::<T>(TypeInfo::of::<T>()))?;
        // SAFETY: the slot was just reserved for a `T`.
        Ok(unsafe { self.fill(slot, value, owned) })
    }

    /// Makes room for what a new object owns, and returns that.
    #[inline(always)]
    pub(super) fn admit(&self, owned: u64) -> Result<u64, AllocError> {
        let refused = |refusal| self.refused(addressable(owned), refusal);
        self.local
            .admit_owned(owned)
            .map(|()| owned)
            .map_err(refused)
    }

    #[inline(always)]
    fn reserve<T: Trace<'gc>>(&self) -> Address {
        match self.bump(&Request::sized::<T>(TypeInfo::of::<T>())) {
            Some(slot) => slot,
            None => self.refill_for::<T>(),
        }
    }

    #[cold]
    #[inline(never)]
    fn refill_for<T: Trace<'gc>>(&self) -> Address {
        let request = Request::sized::<T>(TypeInfo::of::<T>());
        let kind = request.kind;
        (self.bump_on(&request))
            .unwrap_or_else(|| self.refill_exact(kind.info, kind.slot_size, kind.align))
    }

    /// Takes the request in registers, so that each type adds only a jump.
    #[inline(never)]
    fn refill_exact(&self, info: &'static TypeInfo, size: usize, align: usize) -> Address {
        or_raise(self.refill(&Request::exact(info, (info.id)(), size, align)))
    }

    #[inline(always)]
    pub(super) fn try_reserve(&self, request: Request) -> Result<Address, AllocError> {
        match self.bump(&request) {
            Some(slot) => Ok(slot),
            // A copy, so that the fast path need not put the request in memory.
            None => self.try_refill(&{ request }),
        }
    }

    #[inline(always)]
    fn bump(&self, request: &Request) -> Option<Address> {
        if request.kind.is_large() {
            None
        } else {
            self.local
                .with_allocator(|allocator| allocator.cursors.bump(request))
        }
    }

    #[inline(always)]
    fn bump_on(&self, request: &Request) -> Option<Address> {
        (self.local).with_allocator(|allocator| allocator.cursors.bump_on(request))
    }

    #[cold]
    #[inline(never)]
    fn try_refill(&self, request: &Request) -> Result<Address, AllocError> {
        let held = (!request.kind.is_large()).then(|| self.bump_on(request));
        held.flatten().map_or_else(|| self.refill(request), Ok)
    }

    fn refill(&self, request: &Request) -> Result<Address, AllocError> {
        let refused = |refusal| self.refused(request.kind.slot_size, refusal);
        #[cfg(feature = "profile")]
        if let Some(profiler) = self.local.heap().space.profiler.get() {
            return super::sampling::refill_sampled(&self.local, profiler, request)
                .map_err(refused);
        }
        self.local.refill(request).map_err(refused)
    }

    #[cold]
    pub(crate) fn refused(&self, requested: usize, refusal: crate::memory::Refusal) -> AllocError {
        AllocError {
            requested,
            in_use: addressable(self.local.heap().space.in_use()),
            refusal,
        }
    }

    /// # Safety
    ///
    /// This scope reserved `slot` for a `T`.
    #[inline(always)]
    unsafe fn fill<T: Trace<'gc>>(&self, slot: Address, value: T, owned: u64) -> Gc<'gc, T> {
        let object = slot.pointer::<T>();
        // SAFETY: the caller's promise.
        unsafe {
            object.write(value);
            if owned > 0 {
                self.local.set_owned(slot, owned);
            }
            if T::has_pointers() && self.local.is_black() {
                std::hint::cold_path();
                if needs_drop::<T>() {
                    self.local.defer_in_pieces(slot, TypeInfo::of::<T>());
                } else {
                    self.born_black(&*object);
                }
            }
            Gc::from_raw(object)
        }
    }

    /// # Safety
    ///
    /// This scope has just reserved `slot` for a `T`, which needs no dropping.
    #[inline(always)]
    unsafe fn fill_with<T: Trace<'gc>>(
        &self,
        slot: Address,
        make: impl FnOnce() -> T,
    ) -> Gc<'gc, T> {
        let was_black = self.local.is_black();
        // SAFETY: the slot is ours until the scope ends. Left empty, it is garbage that no one reads.
        unsafe {
            let object = self.fill(slot, make(), 0);
            if T::has_pointers() && was_black && !self.local.is_black() {
                remember_late_newborn(&self.local, slot, scan::<T>);
            }
            object
        }
    }

    /// Rule 3.
    #[inline(never)]
    fn born_black<T: Trace<'gc>>(&self, object: &T) {
        // SAFETY: the barrier is on while objects are black, and pointers of this brand are live.
        unsafe { self.local.defer_newborn(|deferred| object.trace(deferred)) };
    }

    /// Rules 1 and 16, for a value that is about to be stored in a cell.
    #[inline(always)]
    pub(super) fn barrier<T: Trace<'gc> + CellAlign + Copy>(&self, cell: &GcCell<T>, value: T) {
        let count = || Walk::count(&value);
        // SAFETY: pointers of this brand are live.
        let begin = || unsafe { self.local.begin_storing(Address::of(cell), count) };
        if T::has_pointers() && size_of::<T>() > 0 && begin() {
            std::hint::cold_path();
            self.finish_barrier(cell, value);
        }
    }

    #[inline(never)]
    fn finish_barrier<T: Trace<'gc> + CellAlign + Copy>(&self, cell: &GcCell<T>, value: T) {
        // The old value matters only between cycles.
        let old = self.local.remembers().then(|| Walk::count(&cell.get()));
        let cell = erase(cell, old.unwrap_or(Pointers::Unknown));
        // SAFETY: pointers of this brand are live, and `barrier` has noted the publication.
        unsafe {
            finish_storing(
                &self.local,
                Some(&cell),
                &erase(&value, Walk::count(&value)),
            )
        };
    }

    /// As `barrier`, for a value that is in memory already, and is stored once, beside `neighbour`.
    #[inline]
    pub(super) fn barrier_in_place<T: Trace<'gc>>(&self, neighbour: Address, value: &T) {
        // SAFETY: pointers of this brand are live, and so is the neighbour.
        unsafe {
            if T::has_pointers() && self.local.begin_storing(neighbour, || Pointers::Unknown) {
                finish_storing(&self.local, None, &erase(value, Pointers::Unknown));
            }
        }
    }

    /// Whether the collector is waiting for this thread. It is always false in a nested scope.
    ///
    /// Most loops just call [`Thread::safepoint`](crate::Thread::safepoint). This is for one so hot
    /// that it should hold its pointers until it must stop. When it is true, pass a safepoint or
    /// leave [`Heap::enter`] soon: the pacer counts on that.
    #[inline]
    pub fn should_yield(&self) -> bool {
        self.local.should_yield()
    }

    /// A handle to this scope's heap.
    pub fn heap(&self) -> Heap {
        Heap::behind(self.local.heap().roots.heap()).expect("a scope borrows a handle")
    }

    /// Runs `cleanup` once, some time after the object that `target` points into has died, or when
    /// the heap is dropped. It runs with the destructors, and cannot reach the object.
    ///
    /// To enter the heap it can hold a [`WeakHeap`](crate::WeakHeap). If it holds a root that leads
    /// to the object, the object never dies.
    pub fn add_cleanup<T: ?Sized>(
        &self,
        target: Gc<'gc, T>,
        cleanup: impl FnOnce() + Send + 'static,
    ) {
        // SAFETY: a `Gc` of this brand is live.
        unsafe { add_cleanup(&self.local, Gc::address(target), Box::new(cleanup)) }
    }
}

#[inline(always)]
fn erase<'gc, T: Trace<'gc>>(value: &T, pointers: Pointers) -> Erased {
    Erased {
        place: Address::new(ptr::from_ref(value).expose_provenance()),
        scan: scan::<T>,
        pointers,
    }
}

impl fmt::Debug for Mutator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutator")
            .field("phase", &self.local.view().phase())
            .finish_non_exhaustive()
    }
}
