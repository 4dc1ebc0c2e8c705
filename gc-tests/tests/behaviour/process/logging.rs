//! Warnings reach someone, and a logger may do anything.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex, mpsc};
use std::time::Duration;
use std::{env, thread};

use gc_core::{Gc, Gogc, Heap};

use crate::bounds::PATIENCE;
use crate::limits::child::isolated;
use crate::limits::load::{eventually, threadless};

static HEAP: LazyLock<Heap> = LazyLock::new(|| {
    let builder = threadless().gogc(Gogc::Off);
    builder.stall_warning(Duration::from_millis(1)).build()
});

/// Enters the heap while it holds its own lock.
struct Logger {
    lock: Mutex<()>,
    lines: AtomicUsize,
}

static LOGGER: Logger = Logger {
    lock: Mutex::new(()),
    lines: AtomicUsize::new(0),
};

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        assert_eq!(thread::current().name(), Some("gc-warning"));
        let _held = self.lock.lock().unwrap();
        HEAP.enter(|cx| _ = cx.alloc_str(&record.args().to_string()));
        self.lines.fetch_add(1, SeqCst);
    }

    fn flush(&self) {}
}

fn install_logger() {
    log::set_logger(&LOGGER).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
}

/// Drives a cycle that is held up, for long enough to warn of that.
fn drive_for_a_while() {
    HEAP.request_collection();
    for _ in 0..50 {
        HEAP.enter(|cx| _ = cx.charge(1 << 20));
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn thread_that_holds_the_loggers_lock_can_drive_a_stalled_cycle() {
    isolated(|| {
        install_logger();
        HEAP.enter(|_| {
            let drive = || {
                let _held = LOGGER.lock.lock().unwrap();
                drive_for_a_while();
            };
            thread::spawn(drive).join().unwrap();
            eventually(|| LOGGER.lines.load(SeqCst) > 0);
        });
    });
}

#[test]
#[cfg_attr(windows, ignore = "no thread can start there while another is exiting")]
fn logger_may_enter_the_heap_while_an_exiting_thread_collects() {
    static COLLECTED: AtomicBool = AtomicBool::new(false);
    struct CollectAtExit;
    impl Drop for CollectAtExit {
        fn drop(&mut self) {
            HEAP.collect();
            COLLECTED.store(true, SeqCst);
        }
    }
    thread_local!(static AT_EXIT: CollectAtExit = const { CollectAtExit });
    isolated(|| {
        install_logger();
        HEAP.enter(|_| {
            thread::spawn(|| AT_EXIT.with(|_| HEAP.enter(|_| ())));
            eventually(|| LOGGER.lines.load(SeqCst) > 0);
        });
        eventually(|| COLLECTED.load(SeqCst));
        assert_eq!(HEAP.enter(|cx| Gc::as_ref(cx.alloc_str("whole")).len()), 5);
    });
}

#[test]
fn warning_reaches_standard_error_when_there_is_no_logger() {
    const STALL: &str = "GC_TESTS_STALL";
    if env::var_os(STALL).is_some() {
        // Not even std's lock on the stream holds the warning up.
        let _locked = std::io::stderr().lock();
        HEAP.enter(|_| thread::spawn(drive_for_a_while).join().unwrap());
        // The warning has a thread of its own, so this stays until the parent has read it.
        _ = std::io::stdin().read_line(&mut String::new());
        return;
    }
    let mut child = crate::limits::child::this_test(&[])
        .env(STALL, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (stderr, (sender, lines)) = (child.stderr.take().unwrap(), mpsc::channel());
    thread::spawn(move || sender.send(BufReader::new(stderr).lines().next()));
    let line = lines.recv_timeout(PATIENCE);
    child.kill().and_then(|()| child.wait()).unwrap();
    let text = line.ok().flatten().expect("nothing was printed").unwrap();
    assert!(text.starts_with("gc-core: the scope that thread"), "{text}");
}
