use gc_core::*;

// Any one of these would let a short borrow be written where a long one is read.

fn cell<'l: 's, 's>(x: GcCell<Option<fn() -> &'l u8>>) -> GcCell<Option<fn() -> &'s u8>> {
    x //~ invariant
}

fn once<'l: 's, 's>(x: GcOnce<&'l u8>) -> GcOnce<&'s u8> {
    x //~ invariant
}

fn mutex<'l: 's, 's>(x: GcMutex<'s, &'l u8>) -> GcMutex<'s, &'s u8> {
    x //~ invariant
}

fn late<'l: 's, 's>(x: Late<'s, &'l u8>) -> Late<'s, &'s u8> {
    x //~ invariant
}

fn guard<'l: 's, 's>(x: GcMutexGuard<'s, 's, Gc<'s, &'l u8>>) -> GcMutexGuard<'s, 's, Gc<'s, &'s u8>> {
    x //~ invariant
}

fn root<'l: 's, 's>(x: Root<&'l u8>) -> Root<&'s u8> {
    x //~ invariant
}

fn stash<'l: 's, 's>(x: Stash<&'l u8>) -> Stash<&'s u8> {
    x //~ invariant
}
