//! The cost of the commonest operations, as criterion's benchmarks time them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::child;
use crate::plot::{Cell, Table};
use crate::status::Status;

/// An operation, its benchmark without `/idle` or `/marking`, its twin, and the twin's benchmark.
const OPERATIONS: &[[&str; 4]] = &[
    ["`enter`", "scope/enter", "Locking a `Mutex`", "scope/Mutex"],
    ["A safepoint", "safepoint/safepoint", "", ""],
    [
        "Making and dropping a `Kept`",
        "keep/keep_and_drop",
        "`Rc::clone`",
        "keep/Rc::clone",
    ],
    [
        "Making and dropping a `Root`",
        "root/root",
        "`Arc::clone`",
        "root/Arc::clone",
    ],
    [
        "Allocating 16 bytes",
        "new_16_bytes/alloc",
        "`Box`",
        "new_16_bytes/Box",
    ],
    [
        "Allocating a `String`",
        "new_with_destructor/alloc",
        "`Box<String>`",
        "new_with_destructor/Box",
    ],
    [
        "`alloc_str` of 16 bytes",
        "new_str_of_16/alloc_str",
        "`Box<str>`",
        "new_str_of_16/Box",
    ],
    [
        "Storing a marked pointer",
        "word_write/set",
        "`Mutex<Arc>`",
        "word_write/Mutex<Arc>",
    ],
    [
        "Storing an unmarked one",
        "word_write/set_to_unmarked",
        "",
        "",
    ],
    [
        "Setting a 16-byte cell",
        "16_bytes/set",
        "`Mutex`",
        "16_bytes/Mutex",
    ],
    [
        "Setting a 32-byte cell",
        "32_bytes/set",
        "`Mutex`",
        "32_bytes/Mutex",
    ],
    [
        "Writing a `GcMutex`",
        "mutex/write",
        "`Mutex`",
        "mutex/Mutex",
    ],
    [
        "`downgrade`",
        "weak_new/downgrade",
        "`Arc::downgrade`",
        "weak_new/Arc::downgrade",
    ],
    [
        "`GcVec::get`, of 100",
        "vec/get/100",
        "`Vec`",
        "vec/get/100/twin",
    ],
    [
        "`GcMap::get`, of 100",
        "map/get/100",
        "`HashMap`",
        "map/get/100/twin",
    ],
    [
        "`GcMap::get`, of 2,000,000",
        "map/get/2000000",
        "`HashMap`",
        "map/get/2000000/twin",
    ],
    [
        "Filling that map",
        "map/fill/2000000",
        "`HashMap`",
        "map/fill/2000000/twin",
    ],
];

pub fn table(status: &Status) -> Result<Table> {
    status.step("building and running the operations' benchmarks".to_owned());
    let results = tempfile::tempdir().context("cannot create a temporary folder")?;
    let names = OPERATIONS.iter().flat_map(|row| [row[1], row[3]]);
    let filter = Vec::from_iter(names.filter(|name| !name.is_empty())).join("|");
    let mut cargo = Command::new("cargo");
    cargo.args(["bench", "-p", "gc-bench", "--features", "rivals"]);
    cargo.args(["--bench", "operations", "--bench", "containers", "--"]);
    cargo.arg(format!("^({filter})(/idle|/marking)?$"));
    child::finish(cargo.env("CRITERION_HOME", results.path())).context("`cargo bench` failed")?;

    let mut times = BTreeMap::new();
    read_results(results.path(), &mut times)?;
    let time = |name: &str| match name {
        "" => Ok(Cell::default()),
        _ => (times
            .get(name)
            .map(|nanoseconds| Cell::seconds(nanoseconds / 1e9)))
        .with_context(|| format!("no benchmark is called {name}")),
    };
    let row = |&[operation, ours, twin, theirs]: &[&str; 4]| {
        let [idle, marking] = ["idle", "marking"].map(|state| time(&format!("{ours}/{state}")));
        Ok(vec![
            operation.into(),
            idle?,
            marking?,
            twin.into(),
            time(theirs)?,
        ])
    };
    let rows: Vec<_> = OPERATIONS.iter().map(row).collect::<Result<_>>()?;
    Ok(Table::new(
        ["Operation", "Idle", "Marking", "Twin", "Twin's time"],
        rows,
    ))
}

/// Finds the median of each benchmark under `folder`, in nanoseconds.
fn read_results(folder: &Path, times: &mut BTreeMap<String, f64>) -> Result<()> {
    let read = |file| {
        anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(
            folder.join(file),
        )?)?)
    };
    if let Ok(benchmark) = read("benchmark.json") {
        let median = read("estimates.json")?["median"]["point_estimate"].as_f64();
        let name = benchmark["full_id"].as_str().map(str::to_owned);
        times.extend(name.zip(median));
    }
    for entry in fs::read_dir(folder)? {
        if let Some(inner) = Some(entry?.path()).filter(|path| path.is_dir()) {
            read_results(&inner, times)?;
        }
    }
    Ok(())
}
