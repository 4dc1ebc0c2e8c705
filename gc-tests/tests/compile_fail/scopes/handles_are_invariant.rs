use gc_core::*;

// Any one of these would let two scopes agree on a brand.

fn any<'l: 's, 's>(x: GcAny<'l>) -> GcAny<'s> {
    x //~ invariant
}

fn text<'l: 's, 's>(x: GcStr<'l>) -> GcStr<'s> {
    x //~ invariant
}

fn slice<'l: 's, 's>(x: GcSlice<'l, u8>) -> GcSlice<'s, u8> {
    x //~ invariant
}

fn identity<'l: 's, 's>(x: Identity<'l, u8>) -> Identity<'s, u8> {
    x //~ invariant
}

fn weak<'l: 's, 's>(x: Weak<'l, u8>) -> Weak<'s, u8> {
    x //~ invariant
}

fn ephemeron<'l: 's, 's>(x: Ephemeron<'l, u8, u8>) -> Ephemeron<'s, u8, u8> {
    x //~ invariant
}

fn late<'l: 's, 's>(x: Late<'l, u8>) -> Late<'s, u8> {
    x //~ invariant
}

fn mutex<'l: 's, 's>(x: GcMutex<'l, u8>) -> GcMutex<'s, u8> {
    x //~ invariant
}

fn charge<'l: 's, 's>(x: Charge<'l>) -> Charge<'s> {
    x //~ invariant
}

fn vec<'l: 's, 's>(x: GcVec<'l, u8>) -> GcVec<'s, u8> {
    x //~ invariant
}

fn map<'l: 's, 's>(x: GcMap<'l, u8, u8>) -> GcMap<'s, u8, u8> {
    x //~ invariant
}

fn shared<'l: 's, 's>(x: SharedScope<'s, 'l>) -> SharedScope<'s, 's> {
    x //~ invariant
}
