//! With no limit of its own, a heap follows its control group's.

use crate::limits::child::isolated_in_cgroup;
use crate::limits::load::{MIB, threadless};

#[test]
#[ignore = "it needs a mount namespace, which many containers refuse"]
fn the_goal_stays_within_a_containers_memory_limit() {
    // A stand-in for the cgroup files of both versions.
    const LIMIT_OF_128_MIB: &str = "
        mkdir memory
        echo 134217728 | tee memory.max >memory/memory.limit_in_bytes";
    isolated_in_cgroup(LIMIT_OF_128_MIB, || {
        let [followed, overridden] = [None, Some(1024 * MIB)].map(|limit| {
            let heap = threadless().memory_limit(limit).build();
            let _live = heap.enter(|cx| cx.root(cx.alloc(vec![0u8; 72 << 20])));
            heap.collect();
            heap.stats().goal_bytes / MIB
        });
        assert!((80..112).contains(&followed), "{followed}");
        assert_eq!(overridden, 144);
    });
}
