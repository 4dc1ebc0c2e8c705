use gc_core::Trace;

trait TypeThatCanHoldPointersMustNotImplementDrop {}
impl<T> TypeThatCanHoldPointersMustNotImplementDrop for T {}
struct Marker;

// Were the ban's trait declared beside this clause, the clause would be false only there.
#[derive(Trace)] //~ MustNotImplementDrop
#[trace(no_root)]
struct Shadowing<T>(T)
where
    for<'a> Marker: TypeThatCanHoldPointersMustNotImplementDrop;

impl<T> Drop for Shadowing<T> {
    fn drop(&mut self) {}
}

#[derive(Trace)] //~ MustNotImplementDrop
#[trace(no_root)]
struct Circular<T>(T)
where
    Self: gc_core::__private::TypeThatCanHoldPointersMustNotImplementDrop;

impl<T> Drop for Circular<T> {
    fn drop(&mut self) {}
}

trait Never {}

// A clause that is false for the ban is false for `Trace` too.
#[derive(Trace)]
#[trace(no_root)]
#[rewrite::to(struct Vacuous<T>(T);)]
struct Vacuous<T>(T)
where
    for<'a> Marker: Never;

impl<T> Drop for Vacuous<T> {
    fn drop(&mut self) {}
}

fn allocate(cx: &gc_core::Mutator<'_>) {
    cx.alloc(Vacuous(1u8)); //~ `Vacuous<u8>: Trace<'_>` is not satisfied
}
