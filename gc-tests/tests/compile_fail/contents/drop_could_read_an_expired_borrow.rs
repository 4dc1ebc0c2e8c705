use gc_core::{Mutator, Trace};

#[derive(Trace)]
#[trace(no_pointers)]
struct Printer<T: std::fmt::Debug>(T);

impl<T: std::fmt::Debug> Drop for Printer<T> {
    fn drop(&mut self) {
        println!("{:?}", self.0);
    }
}

fn allocate(cx: &Mutator<'_>) {
    let local = 1u8;
    cx.alloc(Printer(&local)); //~ `local` does not live long enough
}
