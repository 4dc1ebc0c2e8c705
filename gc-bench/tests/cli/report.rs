//! `gc-bench report`, on the parts that are quick enough to test.

use crate::Shell;
use crate::plot::texts;

#[test]
fn a_report_has_each_figure_inline_with_its_svg_and_data_beside_it() {
    // The report states its own settings, so this must not stop its cycles.
    let shell = Shell::new().with("GOGC", "off").with("PATH", "");
    let (summary, progress) = shell.succeed("report --quick --only peers,cycle --out deep/out");
    assert!(progress.contains("[2/2] run splay"), "{progress}");
    assert!(summary.contains("`go` is not on the PATH"), "{summary}");
    assert!(summary.starts_with(&shell.read("deep/out/summary.md").unwrap()));

    let page = shell.read("deep/out/index.html").unwrap();
    assert!(page.find("Inside a cycle").unwrap() < page.find("Peers").unwrap());
    for (name, label) in [
        ("cycle", "Mutator 1"),
        ("cycle-threads", "Mutator 2"),
        ("cycle-end", "Time (µs)"),
        ("heap-vs-goal", "Heap (MiB)"),
    ] {
        let svg = shell.read(&format!("deep/out/{name}.svg")).unwrap();
        assert!(
            page.contains(&svg) && texts(&svg).iter().any(|text| text == label),
            "{name}"
        );
        assert!(
            shell
                .read(&format!("deep/out/{name}.csv"))
                .unwrap()
                .lines()
                .count()
                > 3,
            "{name}"
        );
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_refused_before_any_measurement() {
    Shell::new().refuses("report --out sample.json/out", &["sample.json/out"]);
}
