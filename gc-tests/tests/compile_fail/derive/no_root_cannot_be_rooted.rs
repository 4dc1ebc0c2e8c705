use gc_core::{Rootable, Trace};

#[derive(Trace)]
#[trace(no_root)]
struct Local(u8);

type Rooted = <Local as Rootable>::Of<'static>;

fn keep(_: Rooted) {} //~ `Local` cannot be named outside its scope
