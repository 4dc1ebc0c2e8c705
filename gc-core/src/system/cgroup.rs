//! The limits of the process's control group, as `cgroups(7)` and the kernel's `cgroup-v2.rst` and
//! `sched-bwc.rst` describe them. Each is read once, as the first heap is built.

use std::path::Path;
use std::sync::LazyLock;

/// Version 1 gives about 2^63 for no limit.
const ENDLESS: u64 = 1 << 60;

type Reader<'a> = &'a dyn Fn(&Path) -> Option<String>;

fn read(path: &Path) -> Option<String> {
    cfg!(all(target_os = "linux", not(any(loom, miri))))
        .then(|| std::fs::read_to_string(path).ok())?
}

/// In bytes.
pub(crate) fn container_limit() -> Option<u64> {
    static LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| memory_limit(&read));
    *LIMIT
}

/// In cores, rounded up.
pub(super) fn cpu_quota() -> Option<u64> {
    static QUOTA: LazyLock<Option<u64>> = LazyLock::new(|| cpu_limit(&read));
    *QUOTA
}

fn memory_limit(read: Reader<'_>) -> Option<u64> {
    let limit = lowest(read, "memory", |group| {
        let bytes = |file| read(&group.join(file))?.trim().parse().ok();
        let files = ["memory.max", "memory.high", "memory.limit_in_bytes"];
        files.into_iter().filter_map(bytes).min()
    });
    limit.filter(|&limit| limit < ENDLESS)
}

fn cpu_limit(read: Reader<'_>) -> Option<u64> {
    lowest(read, "cpu", |group| {
        let file = |name| read(&group.join(name));
        let version_1 = || Some(file("cpu.cfs_quota_us")? + " " + &file("cpu.cfs_period_us")?);
        let both = file("cpu.max").or_else(version_1)?;
        // No quota is `max` or `-1`.
        let mut figures = both.split_whitespace().map(|word| word.parse::<u64>().ok());
        let (quota, period) = (figures.next()??, figures.next()??);
        Some(quota.div_ceil(period.max(1)))
    })
}

/// The lowest `limit` of the folders of this controller's group and its parents.
fn lowest(read: Reader<'_>, controller: &str, limit: impl Fn(&Path) -> Option<u64>) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let mount = Path::new("/sys/fs/cgroup").join(match controllers {
            "" => "",
            _ => controllers.split(',').find(|&name| name == controller)?,
        });
        // In a container the group is often mounted as the root.
        let levels = Path::new(group.trim_start_matches('/')).ancestors();
        levels.filter_map(|level| limit(&mount.join(level))).min()
    };
    let groups = read(Path::new("/proc/self/cgroup"))?;
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    type Files<'a> = &'a [(&'a str, &'a str)];

    fn find(limit: fn(Reader<'_>) -> Option<u64>, groups: &str, files: Files<'_>) -> Option<u64> {
        limit(&|path| match path.strip_prefix("/sys/fs/cgroup") {
            Ok(path) => {
                (files.iter().find(|file| Path::new(file.0) == path)).map(|file| file.1.into())
            }
            Err(_) => Some(groups.into()),
        })
    }

    fn limit(groups: &str, files: Files<'_>) -> Option<u64> {
        find(memory_limit, groups, files)
    }

    #[test]
    fn a_quota_of_part_of_a_core_counts_as_that_core() {
        let version_2 = |text| find(cpu_limit, "0::/a\n", &[("a/cpu.max", text)]);
        assert_eq!(version_2("190000 100000\n"), Some(2));
        assert_eq!(version_2("max 100000\n"), None);
        let version_1 = |quota| {
            let period = ("cpu/cpu.cfs_period_us", "1000\n");
            let files = [("cpu/cpu.cfs_quota_us", quota), period];
            find(cpu_limit, "3:cpu,cpuacct:/\n", &files)
        };
        assert_eq!([version_1("3001\n"), version_1("-1\n")], [Some(4), None]);
    }

    #[test]
    fn version_2_takes_the_lowest_limit_on_the_way_to_the_root() {
        let files = [
            ("a/b:c/memory.max", "max\n"),
            ("a/memory.max", "900\n"),
            ("d/memory.max", "1\n"),
        ];
        assert_eq!(limit("0::/a/b:c\n", &files), Some(900));
        assert_eq!(
            limit("0::/\n", &[("memory.max", "9\n"), ("memory.high", "7\n")]),
            Some(7)
        );
        assert_eq!(limit("0::/\n", &[("memory.max", "max\n")]), None);
    }

    #[test]
    fn version_1_is_found_when_the_group_is_mounted_as_the_root() {
        let (groups, file) = (
            "5:cpu:/x\n4:memory:/docker/1\n0::/\n",
            "memory/memory.limit_in_bytes",
        );
        assert_eq!(limit(groups, &[(file, "500\n")]), Some(500));
        assert_eq!(limit(groups, &[(file, "9223372036854771712\n")]), None);
    }
}
