mod errors;
mod memory;

use std::fs;
use std::path::Path;

use gc_core::{Gogc, Heap};

use crate::strings::Strings;
use crate::{compiler, decode, interpret};

/// Each file's name and text. They are built in, since WebAssembly may have no files.
macro_rules! lox_files {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name, ".lox")))),*]
    };
}

const PROGRAMS: &[(&str, &str)] =
    lox_files!("programs": "classes" "closures" "control" "expressions" "garbage" "shapes");
const BENCHMARKS: &[(&str, &str)] =
    lox_files!("benchmarks": "calls" "closures" "instances" "strings" "trees");

/// A program's `//>` comments are the lines that it must print.
fn assert_programs_print_their_comments(heap: &Heap, respell: impl Fn(&str) -> String) {
    for (path, source) in PROGRAMS {
        let expected: String = (source.lines())
            .filter_map(|line| Some(format!("{}\n", line.split_once("//> ")?.1)))
            .collect();
        let mut printed = Vec::new();
        let result = interpret(heap, &respell(source), &mut printed);
        assert!(result.is_ok(), "{path:?}: {result:?}");
        assert_eq!(String::from_utf8(printed).unwrap(), expected, "{path:?}");
    }
}

#[test]
fn programs_are_right_with_no_collection() {
    let heap = Heap::builder().gogc(Gogc::Off).build();
    assert_programs_print_their_comments(&heap, str::to_owned);
    assert_eq!(heap.stats().cycles, 0);
}

#[test]
fn programs_are_right_under_constant_collection() {
    for builder in [Heap::builder(), Heap::builder().workers(0)] {
        let heap = builder.gogc(Gogc::Percent(0)).build();
        assert_programs_print_their_comments(&heap, str::to_owned);
        assert!(heap.stats().cycles > 0);
    }
}

#[test]
fn byte_order_mark_and_line_endings_change_nothing() {
    for ending in ["\r\n", "\r"] {
        assert_programs_print_their_comments(&Heap::new(), |source| {
            let saved = format!("\u{feff}{}", source.trim_end().replace('\n', ending));
            decode(saved.as_bytes()).unwrap()
        });
    }
}

#[test]
fn recursion_may_go_a_hundred_thousand_calls_deep() {
    let source = "
        class Link { init(n) { if (n > 0) this.next = Link(n - 1); else this.next = nil; } }
        fun length(link) { if (link == nil) return 0; return 1 + length(link.next); }
        print length(Link(100000));";
    let mut printed = Vec::new();
    let heap = Heap::builder().min_heap(256 << 10).build();
    interpret(&heap, source, &mut printed).unwrap();
    assert_eq!(printed, b"100001\n");
}

#[test]
fn benchmarks_compile() {
    for (path, source) in BENCHMARKS {
        let errors = Heap::new()
            .enter(|cx| compiler::compile(cx, cx.alloc(Strings::default()), source).err());
        assert_eq!(errors, None, "{path:?}");
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "it reads the checkout")]
fn every_file_is_built_in_and_benchmarks_have_lua_twins() {
    let lox = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/lox");
    for (folder, built_in) in [("programs", PROGRAMS), ("benchmarks", BENCHMARKS)] {
        let paths = (fs::read_dir(lox.join(folder)).unwrap()).map(|entry| entry.unwrap().path());
        let files = paths.filter(|path| path.extension() == Some("lox".as_ref()));
        assert_eq!(files.count(), built_in.len(), "{folder}");
    }
    for (name, _) in BENCHMARKS {
        assert!(
            lox.join(format!("benchmarks/{name}.lua")).exists(),
            "{name}"
        );
    }
}

#[test]
#[cfg_attr(
    all(target_family = "wasm", target_os = "unknown"),
    ignore = "there is no clock"
)]
fn clock_tells_the_time() {
    let mut printed = Vec::new();
    interpret(&Heap::new(), "print clock() > 0;", &mut printed).unwrap();
    assert_eq!(printed, b"true\n");
}
