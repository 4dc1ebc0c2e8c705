mod errors;
mod memory;

use gc_core::{Gogc, Heap};

use crate::strings::Strings;
use crate::{compiler, decode, interpret};

/// Each file's name and text. They are built in, since WebAssembly may have no files.
macro_rules! files {
    ($folder:literal, $extension:literal: $($name:literal)*) => {
        [$(($name, include_str!(concat!("../", $folder, "/", $name, $extension)))),*]
    };
}

/// A program's `//>` comments are the lines that it must print.
fn assert_programs_print_their_comments(heap: &Heap, respell: impl Fn(&str) -> String) {
    let programs =
        files!("programs", ".lox": "classes" "closures" "control" "expressions" "garbage" "shapes");
    for (path, source) in programs {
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
    let benchmarks = files!("benchmarks", ".lox": "calls" "closures" "instances" "strings" "trees");
    for (path, source) in benchmarks {
        let errors = Heap::new()
            .enter(|cx| compiler::compile(cx, cx.alloc(Strings::default()), source).err());
        assert_eq!(errors, None, "{path:?}");
    }
}
