use gc_core::Trace;

struct Foreign;

#[derive(Trace)]
struct Holder {
    fine: u8,
    foreign: Foreign, //~ `Foreign` cannot be stored in the heap
}
