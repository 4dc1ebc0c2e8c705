//! A sabotage: three lines of heading, and a unified diff.
//!
//! Hunks are placed by their text, so line numbers and indentation may drift. The text must occur
//! exactly once, so a hunk never lands in the wrong place.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub struct Sabotage {
    pub name: String,
    pub rule: String,
    pub fault: String,
    /// The full name of the model that must fail.
    pub test: String,
    hunks: Vec<Hunk>,
}

#[derive(Default)]
struct Hunk {
    file: PathBuf,
    old: Vec<String>,
    new: Vec<String>,
}

impl Sabotage {
    /// Every sabotage in a directory, in order of name.
    pub fn load_all(directory: &Path) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for entry in fs::read_dir(directory)? {
            let path = entry?.path();
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let sabotage = Self::parse(&name, &fs::read_to_string(&path)?);
            all.push(sabotage.with_context(|| format!("cannot read {}", path.display()))?);
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        let field = |key: &str| {
            let value = text.lines().find_map(|line| line.strip_prefix(key));
            let value = value.with_context(|| format!("it has no `{key}` line"));
            value.map(|value| value.trim().to_owned())
        };
        let (mut hunks, mut file) = (Vec::<Hunk>::new(), None);
        for line in text.lines().filter(|line| !line.starts_with("--- a/")) {
            if let Some(path) = line.strip_prefix("+++ b/") {
                file = Some(path);
            } else if line.starts_with("@@") {
                hunks.push(Hunk {
                    file: file
                        .context("a hunk comes before any `+++ b/` line")?
                        .into(),
                    ..Hunk::default()
                });
            } else if let Some(hunk) = hunks.last_mut() {
                hunk.old
                    .extend(line.strip_prefix(['-', ' ']).map(Into::into));
                hunk.new
                    .extend(line.strip_prefix(['+', ' ']).map(Into::into));
            }
        }
        ensure!(!hunks.is_empty(), "it has no hunk");
        Ok(Self {
            name: name.to_owned(),
            rule: field("Rule:")?,
            fault: field("Fault:")?,
            test: field("Test:")?,
            hunks,
        })
    }

    /// The sabotaged text of each file that it changes in the workspace at `root`.
    pub fn apply(&self, root: &Path) -> Result<BTreeMap<&Path, String>> {
        let mut changed = BTreeMap::new();
        for hunks in self.hunks.chunk_by(|a, b| a.file == b.file) {
            let file = &*hunks[0].file;
            let failed = || format!("{} does not apply to {}", self.name, file.display());
            let text = fs::read_to_string(root.join(file)).with_context(failed)?;
            changed.insert(file, apply_hunks(hunks, &text).with_context(failed)?);
        }
        Ok(changed)
    }
}

fn apply_hunks(hunks: &[Hunk], text: &str) -> Result<String> {
    let lines: Vec<_> = text.lines().collect();
    let (mut patched, mut done) = (Vec::new(), 0);
    for hunk in hunks {
        let place = hunk.place_in(&lines)?;
        patched.extend(
            lines
                .get(done..place)
                .context("its hunks are out of order")?,
        );
        patched.extend(hunk.new.iter().map(String::as_str));
        done = place + hunk.old.len();
    }
    patched.extend(&lines[done..]);
    Ok(patched.join("\n") + "\n")
}

impl Hunk {
    fn place_in(&self, lines: &[&str]) -> Result<usize> {
        ensure!(!self.old.is_empty(), "a hunk has no line to place it by");
        let old = || self.old.iter().map(|line| line.trim());
        let places: Vec<_> = (lines.windows(self.old.len()).enumerate())
            .filter(|(_, found)| found.iter().map(|line| line.trim()).eq(old()))
            .map(|(place, _)| place)
            .collect();
        let [place] = places[..] else {
            let (count, wanted) = (places.len(), self.old.join("\n"));
            bail!("these lines occur {count} times:\n{wanted}");
        };
        Ok(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADING: &str = "Rule: 1\nFault: none\nTest: a::b\n";
    const DIFF: &str = "--- a/f\n+++ b/f\n@@ -90,2 +90,2 @@\n keep\n-old\n+new\n";

    fn apply(text: &str) -> Result<String> {
        let sabotage = Sabotage::parse("name", &[HEADING, DIFF].concat())?;
        apply_hunks(&sabotage.hunks, text)
    }

    #[test]
    fn hunk_is_placed_by_its_text() {
        assert_eq!(apply("old\n  keep\n  old\n").unwrap(), "old\nkeep\nnew\n");
    }

    #[test]
    fn hunk_that_fits_nowhere_or_twice_is_an_error() {
        for (text, count) in [("old\n", "0 times"), ("keep\nold\nkeep\nold\n", "2 times")] {
            assert!(apply(text).unwrap_err().to_string().contains(count));
        }
    }

    #[test]
    fn patch_with_a_part_missing_is_an_error() {
        for (text, part) in [(HEADING, "no hunk"), (DIFF, "no `Rule:` line")] {
            let error = Sabotage::parse("name", text).err().unwrap();
            assert!(error.to_string().contains(part));
        }
    }
}
