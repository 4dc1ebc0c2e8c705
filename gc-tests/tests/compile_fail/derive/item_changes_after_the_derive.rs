use gc_core::{Gc, Trace};

#[derive(Trace)]
#[rewrite::to(struct Function<'gc>(Gc<'gc, u8>);)]
struct Function<'gc>(fn(&'gc u8)); //~ another macro

// A reference to the real field coerces to one to the declared type.
#[derive(Trace)]
#[rewrite::to(struct Traced<'gc>(Gc<'gc, u8>);)]
struct Traced<'gc>(u8); //~ another macro

#[derive(Trace)]
#[rewrite::to(struct Skipped<'gc>(Gc<'gc, u8>);)]
struct Skipped<'gc>(#[trace(skip)] u8); //~ another macro

#[derive(Trace)] //~ pattern
#[rewrite::to(struct Field<'gc> { seen: u8, added: Gc<'gc, u8> })]
struct Field<'gc> { seen: u8 }

#[derive(Trace)] //~ not covered
#[rewrite::to(enum Variant<'gc> { Seen, Added(Gc<'gc, u8>) })]
enum Variant<'gc> { Seen }

#[derive(Trace)]
#[rewrite::to(struct Brand<'gc>(Gc<'gc, u8>);)]
struct Brand(u8); //~ missing lifetime
