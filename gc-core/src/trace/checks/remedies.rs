//! Bounds that exist for their messages. Each refuses only what is refused anyway, where the
//! compiler's own advice would lead the wrong way.

use std::marker::PhantomData;
use std::sync::{Mutex, OnceLock, RwLock};

/// `Send + Sync`, without the advice to use std's locks.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be shared between threads, so it cannot be stored in the heap",
    note = "to mutate a value in the heap, use `GcCell` or `GcMutex`; to keep one that holds no `Gc` on its thread, use `ThreadBound`"
)]
pub trait ThreadSafe: Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + Send + Sync> ThreadSafe for T {}

/// The derive calls `holds_a_pointer` on this for each type that has a lock's name and a brand.
/// Those of std have an inherent one, which is found first and does not compile.
pub struct Lock<T: ?Sized>(PhantomData<T>);

/// Lets a lock of the user's own pass.
pub trait AnyOtherType {
    /// Does nothing.
    #[inline(always)]
    fn holds_a_pointer() {}
}

impl<T: ?Sized> AnyOtherType for Lock<T> {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a pointer, which it would change with no write barrier",
    label = "use `GcMutex` for a `Mutex` or an `RwLock`, and `GcOnce` for a `OnceLock`"
)]
pub trait HasBarrier {}

macro_rules! std_locks {
    ($($name:ident),*) => {$(
        impl<T> Lock<$name<T>> {
            /// Does not compile.
            pub fn holds_a_pointer()
            where
                $name<T>: HasBarrier,
            {
            }
        }
    )*};
}

std_locks!(Mutex, RwLock, OnceLock);
