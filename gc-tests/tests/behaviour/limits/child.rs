//! Runs a test in a process of its own, for an environment, a logger or process-wide figures.

use std::ffi::OsString;
use std::io::Read;
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use crate::bounds::{PATIENCE, TEST_PATIENCE, receive};

const IN_CHILD: &str = "GC_TESTS_CHILD";
/// A child that found no case of its own would pass too, so it says that it did.
const CASE_RAN: &str = "the case ran to its end";

/// Runs the calling test again in a new process, where this calls `body`.
pub fn isolated(body: impl FnOnce()) {
    isolated_after("", body);
}

/// As [`isolated`], once a shell has run `setup`.
pub fn isolated_after(setup: &str, body: impl FnOnce()) {
    let script = script_after(setup);
    isolated_under(
        &["sh", "-c", &script][..if setup.is_empty() { 0 } else { 3 }],
        body,
    );
}

/// As [`isolated`], in a mount namespace whose `/sys/fs/cgroup` is empty until a shell runs `fill` there.
#[cfg(target_os = "linux")]
pub fn isolated_in_cgroup(fill: &str, body: impl FnOnce()) {
    let mount = "mount -t tmpfs cgroup /sys/fs/cgroup\ncd /sys/fs/cgroup";
    let script = script_after(&format!("{mount}\n{fill}"));
    let launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", &script];
    isolated_under(&launcher, body);
}

fn script_after(setup: &str) -> String {
    format!("set -e\n{setup}\nexec \"$0\" \"$@\"")
}

/// As [`isolated`], with these variables set.
pub fn isolated_with(variables: &[(&str, &str)], body: impl FnOnce()) {
    isolate(&[], variables, body);
}

/// As [`isolated`], through a command such as `taskset` that runs its last arguments.
pub fn isolated_under(launcher: &[&str], body: impl FnOnce()) {
    isolate(launcher, &[], body);
}

/// A command that runs the calling test again, in the emulator if `GC_TESTS_EMULATOR` names one.
pub fn this_test(launcher: &[&str]) -> Command {
    let words = launcher.iter().map(OsString::from);
    let this = env::current_exe().unwrap().into();
    let mut words = words.chain(env::var_os("GC_TESTS_EMULATOR")).chain([this]);
    let mut command = Command::new(words.next().unwrap());
    (command.args(words)).args(["--exact", thread::current().name().unwrap()]);
    command
}

fn isolate(launcher: &[&str], variables: &[(&str, &str)], body: impl FnOnce()) {
    let case = format!("{launcher:?} {variables:?}");
    if let Some(wanted) = env::var_os(IN_CHILD) {
        // A test may start several children, and each runs only its own case.
        if wanted == *case {
            body();
            println!("{CASE_RAN}");
        }
        return;
    }
    let output = output_of(
        this_test(launcher)
            .args(["--nocapture", "--include-ignored"])
            .env(IN_CHILD, &case)
            .env_remove("GOGC")
            .env_remove("GOMEMLIMIT")
            .env_remove("GODEBUG")
            .envs(variables.iter().copied()),
    );
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    eprint!("{stderr}");
    assert!(
        output.status.success() && stdout.contains(CASE_RAN),
        "{case}: {}\n{stdout}",
        output.status
    );
}

/// As `Command::output`, but it kills a child that is stuck.
pub fn output_of(command: &mut Command) -> Output {
    fn read(mut pipe: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
        let (sender, all) = mpsc::channel();
        thread::spawn(move || {
            let mut bytes = Vec::new();
            pipe.read_to_end(&mut bytes).unwrap();
            _ = sender.send(bytes);
        });
        all
    }
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.stdin(Stdio::null()).spawn().unwrap();
    let stdout = read(child.stdout.take().unwrap());
    let stderr = read(child.stderr.take().unwrap());
    let Ok(stdout) = stdout.recv_timeout(TEST_PATIENCE) else {
        child.kill().and_then(|()| child.wait()).unwrap();
        let stderr = stderr.recv_timeout(PATIENCE).unwrap_or_default();
        panic!(
            "{command:?} is stuck:\n{}",
            String::from_utf8_lossy(&stderr)
        );
    };
    Output {
        status: child.wait().unwrap(),
        stdout,
        stderr: receive(&stderr),
    }
}

/// The process's logger, which keeps warnings.
pub struct Warnings(Mutex<Vec<String>>);

impl Warnings {
    pub fn install() -> &'static Self {
        static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));
        log::set_logger(&WARNINGS).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        &WARNINGS
    }

    pub fn so_far(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}
