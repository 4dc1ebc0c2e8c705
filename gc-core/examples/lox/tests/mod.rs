mod errors;
mod memory;

use std::fs;
use std::path::{Path, PathBuf};

use gc_core::{Gogc, Heap};

use crate::strings::Strings;
use crate::{compiler, interpret};

fn lox_files(folder: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("examples/lox")
        .join(folder);
    let files: Vec<_> = (fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "lox"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!files.is_empty());
    files
}

/// A program's `//>` comments are the lines that it must print.
fn assert_programs_print_their_comments(heap: &Heap, respell: fn(&str) -> String) {
    for (path, source) in lox_files("programs") {
        let expected: String = (source.lines())
            .filter_map(|line| Some(format!("{}\n", line.split_once("//> ")?.1)))
            .collect();
        let mut printed = Vec::new();
        let result = interpret(heap, &respell(&source), &mut printed);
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
fn byte_order_mark_and_crlf_change_nothing() {
    assert_programs_print_their_comments(&Heap::new(), |source| {
        let lines: Vec<_> = source.lines().collect();
        format!("\u{feff}{}", lines.join("\r\n"))
    });
}

#[test]
fn benchmarks_compile_and_have_lua_twins() {
    for (path, source) in lox_files("benchmarks") {
        let errors = Heap::new()
            .enter(|cx| compiler::compile(cx, cx.alloc(Strings::default()), &source).err());
        assert_eq!(errors, None, "{path:?}");
        assert!(path.with_extension("lua").exists(), "{path:?}");
    }
}
