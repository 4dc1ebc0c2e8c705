//! The collector's threads take no signals, and have as much stack as the main one.

use std::sync::mpsc;
use std::{hint, mem, ptr};

use gc_core::{Heap, Trace};

use crate::limits::child::isolated_after;
use crate::limits::load::eventually;

fn is_blocked(signal: i32) -> bool {
    // SAFETY: zeroes are a valid set, and nothing is changed.
    unsafe {
        let mut mask = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
        libc::sigismember(&mask, signal) == 1
    }
}

#[test]
fn destructor_thread_blocks_signals_but_not_faults_and_its_starter_is_unchanged() {
    let (heap, (seen, masks)) = (Heap::new(), mpsc::channel());
    let mask = || [libc::SIGTERM, libc::SIGCHLD, libc::SIGSEGV].map(is_blocked);
    heap.enter(|cx| cx.add_cleanup(cx.alloc(0u8), move || seen.send(mask()).unwrap()));
    heap.collect();
    assert_eq!(masks.try_recv(), Ok([true, true, false]));
    assert_eq!(mask(), [false; 3]);
}

#[cfg(target_os = "linux")]
#[test]
fn workers_block_signals() {
    // Other tests' workers would stand in for its own, and one that is exiting shows no mask.
    crate::limits::child::isolated(|| {
        let heap = Heap::new();
        heap.enter(|cx| _ = cx.alloc(0u8));
        let mut masks = Vec::new();
        eventually(|| {
            let threads = std::fs::read_dir("/proc/self/task").unwrap();
            masks = (threads.filter_map(|thread| {
                std::fs::read_to_string(thread.ok()?.path().join("status")).ok()
            }))
            .filter(|status| status.starts_with("Name:\tgc-worker"))
            .filter_map(|status| {
                u64::from_str_radix(status.split("SigBlk:\t").nth(1)?.lines().next()?, 16).ok()
            })
            .collect();
            !masks.is_empty()
        });
        assert!(
            masks
                .iter()
                .all(|mask| mask >> (libc::SIGTERM - 1) & 1 == 1),
            "{masks:x?}"
        );
    });
}

#[test]
fn destructor_may_use_as_much_stack_as_the_main_thread_has() {
    /// Stands for a deep value, whose frames depend on the compiler.
    #[derive(Trace)]
    struct Deep(mpsc::Sender<()>);
    impl Drop for Deep {
        fn drop(&mut self) {
            fn descend(top: usize) {
                let frame = [0u8; 4096];
                if top.abs_diff(hint::black_box(&frame).as_ptr().addr()) < 31 << 20 {
                    descend(top);
                }
                hint::black_box(&frame);
            }
            let top = 0u8;
            descend(ptr::from_ref(&top).addr());
            self.0.send(()).unwrap();
        }
    }
    isolated_after("ulimit -s 32768", || {
        let (heap, (done, dropped)) = (Heap::new(), mpsc::channel());
        heap.enter(|cx| _ = cx.alloc(Deep(done)));
        heap.collect();
        assert_eq!(dropped.try_recv(), Ok(()));
    });
}
