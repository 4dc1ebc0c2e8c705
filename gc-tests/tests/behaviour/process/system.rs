//! What the heap asks of each system, as that system sees it.

use std::time::Duration;

use gc_core::{Gogc, Heap, Root};

use crate::limits::child::isolated;
use crate::limits::load::{MIB, eventually, threadless};
#[cfg(target_os = "linux")]
use crate::limits::procfs::resident;

#[cfg(windows)]
fn resident() -> u64 {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentProcess() -> isize;
        fn K32GetProcessMemoryInfo(process: isize, counters: &mut [u64; 9], size: u32) -> i32;
    }
    // A `PROCESS_MEMORY_COUNTERS`, whose third word is the working set.
    let mut counters = [0; 9];
    // SAFETY: it is given the array's size.
    assert_ne!(
        unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, 72) },
        0
    );
    counters[2]
}

/// Fills the heap with objects that no page size divides, of which one in a hundred survives.
fn assert_the_rest_goes_back(heap: &Heap) {
    const OBJECT: usize = 72 << 10;
    let before = resident();
    let fill =
        |byte: usize| heap.enter(|cx| cx.root(cx.alloc_slice_fn(OBJECT / 8, |_| byte as u64)));
    for _ in 0..2 {
        let all: Vec<Root<[u64]>> = (0..(200 << 20) / OBJECT).map(fill).collect();
        let (taken, said) = (
            resident().saturating_sub(before),
            heap.stats().resident_bytes,
        );
        assert!(
            taken.abs_diff(said) < 16 * MIB && said >= 199 * MIB,
            "{taken} and {said}"
        );
        let survivors: Vec<_> = all.into_iter().enumerate().step_by(100).collect();
        heap.collect();
        eventually(|| {
            !heap.step(Duration::from_millis(10)) && heap.stats().resident_bytes < 8 * MIB
        });
        let (kept, said) = (
            resident().saturating_sub(before),
            heap.stats().resident_bytes,
        );
        assert!(
            kept < said + 16 * MIB,
            "{kept} are resident, and the heap says {said}"
        );
        for (number, root) in survivors {
            root.with(|_, words| assert!(words.iter().all(|&word| word == number as u64)));
        }
    }
}

#[test]
fn pages_that_the_heap_says_went_back_did_and_can_be_used_again() {
    isolated(|| assert_the_rest_goes_back(&threadless().gogc(Gogc::Off).build()));
}

#[cfg(windows)]
#[test]
fn process_may_exit_with_a_heap_in_its_last_threads_storage() {
    use crate::limits::child::{output_of, this_test};

    const IN_CHILD: &str = "GC_TESTS_EXIT";
    thread_local!(static HEAP: Heap = Heap::new());
    if std::env::var_os(IN_CHILD).is_some() {
        HEAP.with(|heap| {
            heap.enter(|cx| _ = cx.alloc(String::from("garbage with a destructor")));
            heap.collect();
        });
        std::process::exit(42);
    }
    let output = output_of(this_test(&[]).env(IN_CHILD, "1"));
    assert_eq!(output.status.code(), Some(42));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::sync::mpsc;
    use std::{fs, mem, thread};

    use gc_core::Gc;

    use super::*;
    use crate::bounds::receive;

    #[test]
    #[ignore = "it needs the right to lock 300 MiB"]
    fn locked_memory_is_taken_as_it_is_used_and_goes_back() {
        isolated(|| {
            // SAFETY: it takes no pointer.
            assert_eq!(unsafe { libc::mlockall(libc::MCL_FUTURE) }, 0);
            assert_the_rest_goes_back(&threadless().gogc(Gogc::Off).build());
        });
    }

    /// The `VmFlags` of the mapping that has this address.
    fn flags_at(address: usize) -> Vec<String> {
        let maps = fs::read_to_string("/proc/self/smaps").unwrap();
        let has_it = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            let [start, end] = [start, end].map(|digits| usize::from_str_radix(digits, 16).ok());
            Some((start?..end?).contains(&address))
        };
        let mut lines = maps.lines().skip_while(|line| has_it(line) != Some(true));
        let flags = lines
            .find_map(|line| line.strip_prefix("VmFlags:"))
            .unwrap();
        flags.split_whitespace().map(Into::into).collect()
    }

    #[test]
    #[cfg_attr(
        not(target_arch = "x86_64"),
        ignore = "an emulator keeps the advice to itself"
    )]
    fn large_region_is_advised_against_huge_pages_only_if_they_are_turned_off() {
        let is_advised_against = |wanted| {
            threadless().huge_pages(wanted).build().enter(|cx| {
                let object = cx.alloc_slice_fn(8 << 20, |_| 0u8);
                flags_at(Gc::addr(object)).contains(&"nh".into())
            })
        };
        let has_any = fs::exists("/sys/kernel/mm/transparent_hugepage").unwrap();
        assert_eq!([false, true].map(is_advised_against), [has_any, false]);
    }

    fn affinity() -> libc::cpu_set_t {
        // SAFETY: zeroes are a valid set, which the call fills in.
        unsafe {
            let mut set = mem::zeroed();
            assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
            set
        }
    }

    /// How many cores a new heap counts, and how many its thread for destructors may use.
    fn cores_of_a_new_heap() -> (usize, i32) {
        let (seen, cores) = mpsc::channel();
        // SAFETY: it only reads the set.
        let count = || unsafe { libc::CPU_COUNT(&affinity()) };
        let observe = move |record: &gc_core::CycleRecord| _ = seen.send((record.cores, count()));
        let heap = Heap::builder().on_cycle(observe).build();
        heap.collect();
        receive(&cores)
    }

    #[test]
    fn heap_built_on_a_pinned_thread_has_all_the_cores_of_the_process() {
        isolated(|| {
            // SAFETY: it only reads the set.
            let usable = unsafe { libc::CPU_COUNT(&affinity()) };
            let counted = thread::available_parallelism().unwrap().get();
            // SAFETY: zeroes are an empty set, and the core is one that it has room for.
            unsafe {
                let mut one = mem::zeroed();
                libc::CPU_SET(libc::sched_getcpu() as usize, &mut one);
                for thread in [0, libc::getpid()] {
                    assert_eq!(libc::sched_setaffinity(thread, size_of_val(&one), &one), 0);
                }
            }
            let (cores, affinity) = cores_of_a_new_heap();
            // std rounds a quota down.
            assert!((counted..=counted + 1).contains(&cores), "{cores}");
            assert_eq!(affinity, usable);
        });
    }
}
