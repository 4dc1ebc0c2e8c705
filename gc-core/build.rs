//! Makes `--cfg gc_loom` mean `--cfg loom` to this crate alone. Others, such as tokio, lose parts of
//! their API under the common name.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_CFG_GC_LOOM").is_some() {
        println!("cargo::rustc-cfg=loom");
    }
}
