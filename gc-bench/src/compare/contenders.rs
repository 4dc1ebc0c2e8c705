//! The programs that can be compared, and how the peers are built.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::child;
use crate::workloads::Workload;

/// Embedded, so that an installed binary needs no checkout.
const GO_SOURCES: [(&str, &str); 9] = [
    ("eval.go", include_str!("../../peers/go/eval.go")),
    ("histogram.go", include_str!("../../peers/go/histogram.go")),
    ("json.go", include_str!("../../peers/go/json.go")),
    ("main.go", include_str!("../../peers/go/main.go")),
    ("persist.go", include_str!("../../peers/go/persist.go")),
    ("serve.go", include_str!("../../peers/go/serve.go")),
    ("splay.go", include_str!("../../peers/go/splay.go")),
    ("trees.go", include_str!("../../peers/go/trees.go")),
    ("window.go", include_str!("../../peers/go/window.go")),
];
const JAVA_SOURCE: &str = include_str!("../../peers/java/Yardstick.java");
/// Below this, a JVM has no room for itself.
const LEAST_JAVA_HEAP_MIB: f64 = 64.0;

/// A language with a collector of its own, or the Rust alternatives.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Peer {
    Go,
    /// HotSpot's Parallel, G1 and Z collectors
    Java,
    /// Arc, gc-arena and dumpster
    Rust,
}

/// What a Rust programmer would pick in place of gc-core.
#[derive(Clone, Copy, ValueEnum)]
pub enum Rival {
    Arc,
    GcArena,
    Dumpster,
}

impl Rival {
    pub const WORKLOADS: [Workload; 2] = [Workload::Trees, Workload::Splay];
}

/// One row of a comparison.
#[derive(Clone)]
pub struct Contender {
    pub name: String,
    launch: Launch,
}

#[derive(Clone)]
enum Launch {
    Ours,
    /// gc-core with the flag that turns a feature off.
    Without(&'static str),
    Go(PathBuf),
    HotSpot {
        java: PathBuf,
        classes: PathBuf,
        collector: &'static str,
    },
    Rival(Rival),
}

impl Contender {
    pub fn ours() -> Self {
        Self {
            name: "gc-core".to_owned(),
            launch: Launch::Ours,
        }
    }

    pub fn without(flag: &'static str) -> Self {
        Self {
            name: flag.to_owned(),
            launch: Launch::Without(flag),
        }
    }

    pub fn is_ours(&self) -> bool {
        matches!(self.launch, Launch::Ours)
    }

    /// Whether its peak memory sets HotSpot's heap, which has no `GOGC` to follow.
    pub fn obeys_gogc(&self) -> bool {
        matches!(self.launch, Launch::Ours | Launch::Go(_))
    }

    pub fn has(&self, workload: Workload) -> bool {
        match self.launch {
            Launch::Ours | Launch::Without(_) | Launch::Go(_) => true,
            Launch::HotSpot { .. } => workload != Workload::Json,
            Launch::Rival(_) => Rival::WORKLOADS.contains(&workload),
        }
    }

    /// The command that runs `job`, which is a workload and its flags.
    pub fn command(&self, job: &[OsString], java_heap_mib: f64) -> Result<Command> {
        let mut command = match &self.launch {
            Launch::Ours | Launch::Without(_) | Launch::Rival(_) => child::own_command()?,
            Launch::Go(program) | Launch::HotSpot { java: program, .. } => Command::new(program),
        };
        match &self.launch {
            Launch::Ours => command.args(["run", "--json"]),
            Launch::Without(flag) => command.args(["run", "--json", flag]),
            Launch::Rival(rival) => command.arg("rival").arg(crate::run::name_of(*rival)),
            Launch::Go(_) => &mut command,
            Launch::HotSpot {
                classes, collector, ..
            } => {
                let heap = java_heap_mib.max(LEAST_JAVA_HEAP_MIB).ceil();
                command
                    .args([
                        format!("-XX:+Use{collector}GC"),
                        format!("-Xms{heap}m"),
                        format!("-Xmx{heap}m"),
                    ])
                    .args(cfg!(target_os = "linux").then_some("-XX:+UseTransparentHugePages"))
                    .args(["-XX:+ExitOnOutOfMemoryError", "-Xlog:disable", "-cp"])
                    .arg(classes)
                    .arg("Yardstick")
            }
        }
        .args(job);
        Ok(command)
    }
}

impl Peer {
    pub const ALL: [Self; 3] = [Self::Go, Self::Java, Self::Rust];

    /// Builds the peer in `folder`. The error says why it cannot take part.
    pub fn build(self, folder: &Path) -> Result<Vec<Contender>> {
        match self {
            Self::Go => build_go(folder).context("Go"),
            Self::Java => build_java(folder).context("Java"),
            Self::Rust => rivals().context("Arc, gc-arena and dumpster"),
        }
    }
}

fn tool(name: &str) -> Result<PathBuf> {
    let path = which::which(name)
        .ok()
        .with_context(|| format!("`{name}` is not on the PATH"))?;
    Ok(std::path::absolute(path)?)
}

fn build_go(folder: &Path) -> Result<Vec<Contender>> {
    let go = tool("go")?;
    for (name, source) in GO_SOURCES {
        fs::write(folder.join(name), source)?;
    }
    let run =
        |arguments: &[&str]| child::finish(Command::new(&go).args(arguments).current_dir(folder));
    let version = run(&["env", "GOVERSION"])?.stdout;
    // With no go.mod, the toolchain uses its own defaults and fetches no other.
    let program = format!("yardstick{}", std::env::consts::EXE_SUFFIX);
    let arguments = [
        &["build", "-o", &program][..],
        &GO_SOURCES.map(|(name, _)| name),
    ]
    .concat();
    run(&arguments).context("the peer needs Go 1.22 or later, and did not build")?;
    let name = format!("Go {}", version.trim().trim_start_matches("go"));
    Ok(vec![Contender {
        name,
        launch: Launch::Go(folder.join(program)),
    }])
}

fn build_java(folder: &Path) -> Result<Vec<Contender>> {
    let (java, javac) = (tool("java")?, tool("javac")?);
    fs::write(folder.join("Yardstick.java"), JAVA_SOURCE)?;
    child::finish(
        Command::new(javac)
            .args(["--release", "17", "Yardstick.java"])
            .current_dir(folder),
    )
    .context("the peer needs JDK 17 or later, and did not build")?;
    // The first line reads like "openjdk 17.0.15 2025-04-15".
    let about = child::finish(Command::new(&java).arg("--version"))?.stdout;
    let version = about
        .split(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())
        .unwrap_or_default();
    let contenders =
        [("Parallel", "Parallel"), ("G1", "G1"), ("ZGC", "Z")].map(|(name, collector)| Contender {
            name: format!("Java {version} {name}"),
            launch: Launch::HotSpot {
                java: java.clone(),
                classes: folder.to_owned(),
                collector,
            },
        });
    Ok(contenders.into())
}

fn rivals() -> Result<Vec<Contender>> {
    let rivals = [
        ("Arc", Rival::Arc),
        ("gc-arena", Rival::GcArena),
        ("dumpster", Rival::Dumpster),
    ];
    cfg!(feature = "rivals")
        .then(|| {
            rivals
                .map(|(name, rival)| Contender {
                    name: name.to_owned(),
                    launch: Launch::Rival(rival),
                })
                .into()
        })
        .context("gc-bench was built without `--features rivals`")
}
