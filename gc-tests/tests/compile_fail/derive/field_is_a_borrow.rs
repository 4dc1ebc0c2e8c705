use gc_core::Trace;

#[derive(Trace)]
struct Borrower<'a> {
    text: &'a str, //~ `'a` must outlive `'static`
}
