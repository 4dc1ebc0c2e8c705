//! The manual's samples are all compiled, and its links all lead somewhere.
#![cfg(not(loom))]

use std::fs;
use std::path::{Path, PathBuf};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Each page's path and text.
fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs = fs::read_dir(workspace().join("docs")).unwrap();
    let others = [
        "",
        "gc-bench",
        "gc-core/examples/lox",
        "gc-core/examples/scheme",
    ];
    (docs.map(|entry| entry.unwrap().path()))
        .filter(|path| path.is_file())
        .chain(others.map(|folder| workspace().join(folder).join("README.md")))
        .chain([workspace().join("CHANGELOG.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn every_sample_is_a_doctest_or_the_model_that_loom_runs() {
    for (path, text) in pages() {
        let name = path.strip_prefix(workspace()).unwrap().to_str().unwrap();
        let is_doctest =
            include_str!("../src/lib.rs").contains(&format!("\"{}\"", name.replace('\\', "/")));
        for sample in text.split("```rust").skip(1) {
            let is_model = sample.contains(include_str!("loom/stack.rs"));
            assert!(
                is_model || is_doctest && !sample.starts_with(','),
                "{name}: {sample}"
            );
        }
    }
}

/// What GitHub makes of a heading.
fn anchor(heading: &str) -> String {
    let words = heading
        .trim_start_matches('#')
        .trim()
        .to_lowercase()
        .replace(' ', "-");
    words.replace(
        |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter),
        "",
    )
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (path, text) in pages() {
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                (text.lines()).any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(
                target.exists() && (wanted.is_empty() || has_heading()),
                "{path:?}: {link}"
            );
        }
    }
}
