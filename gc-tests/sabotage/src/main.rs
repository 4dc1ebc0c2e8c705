//! Breaks each rule of the protocol in turn, and checks that a loom model notices.
//!
//! ```text
//! cargo run -p gc-sabotage -- [PART_OF_A_NAME]...
//! ```
#![forbid(unsafe_code)]

mod patch;
mod scratch;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use patch::Sabotage;
use scratch::{Scratch, Verdict};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

fn workspace() -> &'static Path {
    let root = Path::new(HERE).ancestors().nth(2);
    root.expect("this crate is two levels down")
}

fn sabotages() -> Result<Vec<Sabotage>> {
    Sabotage::load_all(&Path::new(HERE).join("patches"))
}

fn main() -> Result<()> {
    let filters: Vec<_> = std::env::args().skip(1).collect();
    let mut chosen = sabotages()?;
    for filter in &filters {
        ensure!(
            chosen.iter().any(|sabotage| sabotage.name.contains(filter)),
            "no sabotage's name contains `{filter}`\nusage: gc-sabotage [PART_OF_A_NAME]..."
        );
    }
    chosen.retain(|sabotage| {
        filters.is_empty() || filters.iter().any(|filter| sabotage.name.contains(filter))
    });

    let scratch = Scratch::new(workspace())?;
    check_baseline(&scratch, &chosen)?;
    println!("| Rule | Sabotage | Caught by | Failure |\n|---|---|---|---|");
    let mut missed = Vec::new();
    for sabotage in &chosen {
        let Sabotage { rule, fault, .. } = sabotage;
        match catch(&scratch, sabotage) {
            Ok(reason) => println!("| {rule} | {fault} | `{}` | {reason} |", sabotage.test),
            Err(error) => {
                println!("| {rule} | {fault} | NOT CAUGHT | |");
                eprintln!("{}: {error:#}", sabotage.name);
                missed.push(&*sabotage.name);
            }
        }
    }
    ensure!(missed.is_empty(), "not caught: {}", missed.join(", "));
    println!("\nAll {} sabotages were caught.", chosen.len());
    Ok(())
}

/// A model that fails anyway in this build would seem to catch everything. One preemption fewer is
/// enough to show that, and the ordinary run of the models covers the rest.
fn check_baseline(scratch: &Scratch, chosen: &[Sabotage]) -> Result<()> {
    eprintln!("Checking that the models pass with no sabotage");
    let build = scratch.build(&BTreeMap::new());
    build.context("with no sabotage")?;
    for test in BTreeSet::from_iter(chosen.iter().map(|sabotage| &sabotage.test)) {
        if let Verdict::Failed(reason) = scratch.run(test, -1)? {
            bail!("{test} fails with no sabotage: {reason}");
        }
    }
    Ok(())
}

/// Returns how the sabotage's model failed.
fn catch(scratch: &Scratch, sabotage: &Sabotage) -> Result<String> {
    scratch.build(&sabotage.apply(workspace())?)?;
    match scratch.run(&sabotage.test, 0)? {
        Verdict::Failed(reason) => Ok(reason),
        Verdict::NoFault => bail!("{} found no fault", sabotage.test),
    }
}

#[cfg(test)]
mod tests {
    use std::fs::read_to_string;

    use super::*;

    #[test]
    fn every_sabotage_still_applies() {
        let errors: Vec<_> = (sabotages().unwrap().iter())
            .filter_map(|sabotage| sabotage.apply(workspace()).err())
            .map(|error| format!("{error:#}"))
            .collect();
        assert!(errors.is_empty(), "{}", errors.join("\n\n"));
    }

    #[test]
    fn every_sabotage_names_a_model() {
        for Sabotage { name, test, .. } in sabotages().unwrap() {
            let (module, function) = test.split_once("::").unwrap();
            let file = workspace().join(format!("gc-tests/tests/loom/{module}.rs"));
            let found =
                read_to_string(file).is_ok_and(|text| text.contains(&format!("fn {function}(")));
            assert!(found, "{name} names {test}, which does not exist");
        }
    }

    #[test]
    fn every_rule_has_a_sabotage() {
        let all = sabotages().unwrap();
        let protocol = read_to_string(workspace().join("gc-core/src/protocol/mod.rs")).unwrap();
        let rules: Vec<_> = (protocol.lines())
            .filter_map(|line| Some(line.strip_prefix("//! ")?.split_once(". ")?.0))
            .filter(|number| number.parse::<u8>().is_ok())
            .collect();
        assert!(!rules.is_empty());
        for rule in rules {
            let found = all.iter().any(|sabotage| sabotage.rule == rule);
            assert!(found, "rule {rule} has no sabotage");
        }
    }
}
