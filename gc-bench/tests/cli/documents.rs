//! What `json` makes of the file that it is given.

use std::fs::File;

use crate::{SAMPLE, Shell};

/// With this job, the checksum is the digest of one copy.
const JOB: &str = "json --size 1 --ops 2 --input input.json";

fn digest(document: impl AsRef<[u8]>) -> u64 {
    let shell = Shell::new();
    shell.write("input.json", document);
    shell.report(JOB)["checksum"].as_u64().unwrap()
}

fn refused(document: impl AsRef<[u8]>, cause: &str) {
    let shell = Shell::new();
    shell.write("input.json", document);
    shell.refuses(&format!("run {JOB}"), &["input.json", cause]);
}

#[test]
fn how_an_editor_saved_the_file_makes_no_difference() {
    let marked = format!("\u{feff}{SAMPLE}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let clean = digest(SAMPLE);
    for (name, saved) in [
        ("byte-order mark", marked.clone().into_bytes()),
        ("CRLF", SAMPLE.replace('\n', "\r\n").into_bytes()),
        ("tabs", SAMPLE.replace("  ", "\t").into_bytes()),
        ("one line", SAMPLE.replace('\n', "").into_bytes()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
    ] {
        assert_eq!(digest(saved), clean, "{name}");
    }
}

#[test]
fn a_scalar_at_the_top_is_a_document() {
    assert_eq!(digest("1.5"), 1.5_f64.to_bits());
    assert_eq!(digest("\"ab\"\n"), 2 << 8 | u64::from(b'b'));
    assert_eq!([digest("null"), digest("false"), digest("true")], [0, 1, 2]);
}

#[test]
fn a_broken_file_gets_its_name_line_and_column() {
    refused("{\n  \"a\": [1,\n   ]}", "line 3 column 4");
    refused("{}\n{}", "line 2 column 1");
    refused(b"[\n\"caf\xe9\"]", "line 2 column");
    refused("[1e999]", "out of range");
    refused("", "EOF");
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let nested = |levels| "{\"a\":".repeat(levels) + "null" + &"}".repeat(levels);
    let level = digest(nested(1));
    assert_eq!(digest(nested(10_000)), level * 10_000);
    refused(nested(10_001), "limit of 10000 levels");
    refused("[".repeat(5_000_000), "limit of 10000 levels");
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let shell = Shell::new();
    let sparse = File::create(shell.folder.path().join("input.json")).unwrap();
    sparse.set_len((1 << 30) + 1).unwrap();
    shell.refuses(&format!("run {JOB}"), &["input.json", "1 GiB"]);
}

#[test]
fn with_no_input_the_same_large_document_is_generated_each_time() {
    let [first, second] = [(); 2].map(|()| Shell::new().report("json --size 1 --ops 2"));
    assert_eq!(first["checksum"], second["checksum"]);
    assert!(first["allocations"].as_u64().unwrap() > 500_000, "{first}");
}
