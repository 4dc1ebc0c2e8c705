//! Programs that would be unsound, each with the error that refuses it.
//!
//! A line that must be refused ends in `//~ TEXT`. An error must point at that line and contain the
//! text, and no error may point at any other line.
//!
//! The text may be in the error's message, labels or notes. A lifetime error gives its reason only in
//! a label, which `ui_test` cannot match, and `trybuild` would pin all of the compiler's wording.

// These builds' flags would reach the library, and not the cases.
#![cfg(not(any(loom, gc_asan, gc_tsan)))]

mod compiler;

use std::fs;
use std::path::{Path, PathBuf};

use compiler::{Error, errors_in};

/// Where a program's errors differ from its annotations.
fn mismatches(source: &str, errors: &[Error]) -> Vec<String> {
    let expected: Vec<_> = (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("//~")?.1.trim())))
        .collect();
    let missing = expected
        .iter()
        .filter(|&&(line, text)| !errors.iter().any(|error| error.is(line, text)))
        .map(|(line, text)| {
            let found = errors.iter().filter(|error| error.line == *line);
            let found: String = found.map(|error| error.text.as_str()).collect();
            format!("line {line} has no error with \"{text}\"\n{found}")
        });
    let unexpected = errors
        .iter()
        .filter(|error| expected.iter().all(|&(line, _)| line != error.line))
        .map(|error| format!("line {} should compile\n{}", error.line, error.text));
    missing.chain(unexpected).collect()
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let listing = fs::read_dir(directory).expect("the cases are beside this file");
    listing.map(|entry| entry.unwrap().path())
}

#[test]
fn unsound_programs_are_refused_for_the_stated_reasons() {
    let topics = entries(Path::new("tests/compile_fail")).filter(|path| path.is_dir());
    let cases: Vec<_> = topics.flat_map(|topic| entries(&topic)).collect();
    assert!(!cases.is_empty());
    let mut report = String::new();
    for case in cases {
        let source = fs::read_to_string(&case).unwrap();
        assert!(source.contains("//~"), "{case:?} expects no error");
        for mismatch in mismatches(&source, &errors_in(&source)) {
            report += &format!("{}: {mismatch}\n", case.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn introductory_sample_compiles_with_no_unsafe_and_no_warning() {
    assert_eq!(errors_in(compiler::SAMPLE), []);
}

#[test]
fn case_fails_if_it_compiles_or_is_refused_elsewhere_or_for_another_reason() {
    let count = |source| mismatches(source, &errors_in(source)).len();
    assert_eq!(count("const A: u8 = ();\n"), 1);
    assert_eq!(count("const A: u8 = (); //~ mismatched types\n"), 0);
    assert_eq!(count("const A: u8 = (); //~ does not live long\n"), 1);
    assert_eq!(count("const A: u8 = 0; //~ mismatched types\n"), 1);
    assert_eq!(count("//~ mismatched types\nconst A: u8 = ();\n"), 2);
}
