//! Runs the manual's samples as tests. That of `model-checking.md` is `tests/loom/stack.rs`.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        struct $name;
    )*};
}

pages! {
    Readme: "README.md",
    Containers: "docs/containers.md",
    Observing: "docs/observing.md",
    Pointers: "docs/pointers.md",
    Runtimes: "docs/runtimes.md",
    Saving: "docs/saving.md",
    Tracing: "docs/tracing.md",
    Tuning: "docs/tuning.md",
    Tutorial: "docs/tutorial.md",
}
