//! Threads attach to a heap on first use, and detach as they exit.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use super::{Due, Local};
use crate::cycle::Core;
use crate::services::Role;
use crate::sync::thread_local;
use crate::threads::{Member, Record};

const NO_HEAP: (u64, *const Local) = (0, ptr::null());

thread_local! {
    // It has no destructor, so reading it needs no check.
    static LAST_USED: Cell<(u64, *const Local)> = const { Cell::new(NO_HEAP) };
    static ATTACHED: RefCell<BTreeMap<u64, Attachment>> = const { RefCell::new(BTreeMap::new()) };
}

/// A `Local` as the registry holds it.
#[repr(transparent)]
pub(super) struct Listed(pub Local);

// SAFETY: other threads reach only the record and the bell. The rest passes on through `detach`.
unsafe impl Sync for Listed {}
// SAFETY: as above.
unsafe impl Send for Listed {}

impl Member for Listed {
    fn record(&self) -> &Record {
        &self.0.record
    }
}

/// A thread's count of its state, and a way to tell that the heap has been dropped.
struct Attachment(
    Arc<Listed>,
    std::sync::Weak<dyn std::any::Any + Send + Sync>,
);

impl Drop for Attachment {
    fn drop(&mut self) {
        // A failed model drops its threads' storage where loom can no longer be used.
        let model_failed = cfg!(loom) && std::thread::panicking();
        if is_in_use(&self.0.0) || model_failed {
            // `process::exit` gets here inside a scope, whose pointers other threads may still read.
            std::mem::forget(self.0.clone());
        } else {
            detach(&self.0.0);
        }
    }
}

/// Sends this thread's next use of any heap through `attach`.
pub(crate) fn forget_last_used() {
    // Only loom ever destroys this key.
    let _ = LAST_USED.try_with(|last| last.set(NO_HEAP));
}

fn is_in_use(local: &Local) -> bool {
    local.edges.is_open() || local.handles.has_tokens()
}

/// The state may be freed from here on.
pub(super) fn detach_if_due(local: &Local) {
    if !is_in_use(local) && local.dues.take(Due::Detach) {
        detach(local);
    }
}

fn detach(local: &Local) {
    forget_last_used();
    local.role.set(Role::Mutator);
    local.record.detach();
}

/// This thread's state. If it owes `Due::Detach`, the end of a scope may free it.
#[inline(always)]
pub(super) fn local_of(heap: &Core) -> &Local {
    let (id, local) = LAST_USED.with(Cell::get);
    // SAFETY: the thread's storage keeps it, or else the registry does until it is detached.
    unsafe { &*if id == heap.id() { local } else { attach(heap) } }
}

/// Lends this thread's state to code that may open and end scopes.
pub(super) fn with_local<R>(heap: &Core, access: impl FnOnce(&Local) -> R) -> R {
    let local = local_of(heap);
    let must_detach = local.dues.take(Due::Detach);
    let result = access(local);
    if must_detach {
        local.dues.owe(Due::Detach);
        detach_if_due(local);
    }
    result
}

/// Whether this thread has a scope open, without attaching it.
pub(crate) fn is_inside_scope(heap: &Core) -> bool {
    let is_open = |attached: &RefCell<BTreeMap<u64, Attachment>>| {
        (attached.borrow().get(&heap.id())).is_some_and(|found| found.0.0.edges.is_open())
    };
    (ATTACHED.try_with(is_open)).unwrap_or_else(|_| find_open(heap).is_some())
}

/// Whether this thread is known to have no scope open in any heap. `found` gets one that it has.
pub(super) fn is_outside_every_scope(found: fn(&Local)) -> bool {
    let is_outside = |attached: &RefCell<BTreeMap<u64, Attachment>>| {
        let attached = attached.borrow();
        let mut locals = attached.values().map(|attachment| &attachment.0.0);
        let open = locals.find(|local| local.edges.is_open());
        open.map(found).is_none()
    };
    ATTACHED.try_with(is_outside).unwrap_or(false)
}

pub(crate) fn make_worker(heap: &Core, role: Role) {
    let local = local_of(heap);
    local.role.set(role);
    local.record.note_worker();
}

/// Detaches a thread that serves many heaps, so that each does not keep a state for it.
pub(crate) fn leave_heap(heap: &Core) {
    let is_idle = |found: &Attachment| !is_in_use(&found.0.0);
    ATTACHED.with(|attached| {
        if attached.borrow().get(&heap.id()).is_some_and(is_idle) {
            attached.borrow_mut().remove(&heap.id());
        }
    });
}

#[cold]
fn attach(heap: &Core) -> *const Local {
    heap.follow_fork();
    let local = ATTACHED.try_with(|attached| {
        let mut attached = attached.borrow_mut();
        if !attached.contains_key(&heap.id()) && attached.len().is_power_of_two() {
            // A heap with no handle left opens no more scopes for its users.
            attached.retain(|_, attachment| attachment.1.strong_count() > 0);
        }
        let new = || Attachment(register(heap, false), heap.roots.heap().clone());
        ptr::from_ref(&attached.entry(heap.id()).or_insert_with(new).0.0)
    });
    let local = local.unwrap_or_else(|_| find_open(heap).unwrap_or_else(|| attach_once(heap)));
    LAST_USED.with(|last| last.set((heap.id(), local)));
    local
}

/// The state of a scope that this thread opened after its storage was destroyed.
fn find_open(heap: &Core) -> Option<*const Local> {
    let _errand = heap.errand();
    (heap.threads.find_open::<Listed>()).map(|listed| ptr::from_ref(&listed.0))
}

/// A state for one scope: the thread's storage is gone, or its own state cannot serve (rule 14).
pub(super) fn attach_once(heap: &Core) -> &Local {
    let listed = register(heap, true);
    listed.0.dues.owe(Due::Detach);
    // SAFETY: the registry keeps it until it is detached.
    unsafe { &(*Arc::as_ptr(&listed)).0 }
}

fn register(heap: &Core, must_stay: bool) -> Arc<Listed> {
    let _errand = heap.errand();
    let listed = (heap.threads).attach(must_stay, |number| {
        let mut listed = Arc::<Listed>::new_uninit();
        let place = Arc::get_mut(&mut listed).expect("it is new").as_mut_ptr();
        // SAFETY: its one field is written.
        unsafe {
            Local::init(&raw mut (*place).0, heap, number);
            listed.assume_init()
        }
    });
    listed
        .0
        .locks
        .set_holder(listed.0.record.label().number() % (u32::MAX - 1) + 1);
    listed
}

/// Lists a thread that the registry has dropped.
#[cold]
pub(super) fn wake(local: &Local) {
    let heap = local.heap();
    let _errand = heap.errand();
    heap.threads.wake(Arc::<Listed>::clone(&listed(local)));
}

/// The `Arc` that a state is in, for as long as the state is borrowed.
pub(super) fn listed(local: &Local) -> ManuallyDrop<Arc<Listed>> {
    // SAFETY: every `Local` is in such an `Arc`, of which this thread has a count.
    ManuallyDrop::new(unsafe { Arc::from_raw(ptr::from_ref(local).cast()) })
}
