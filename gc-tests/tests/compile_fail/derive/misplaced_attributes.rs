use gc_core::Trace;

#[derive(Trace)]
#[trace(skip)] //~ a type takes
struct OnType(u8);

#[derive(Trace)]
struct Misspelt(#[trace(skipp)] u8); //~ a field takes only

#[derive(Trace)]
enum OnVariant {
    #[trace(skip)] //~ goes on the type or on a field
    One(u8),
}

#[derive(Trace)]
struct OnParameter<#[trace(skip)] T>(T); //~ goes on the type or on a field
