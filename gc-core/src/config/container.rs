//! The memory limit of the process's control group, as `cgroups(7)` and the kernel's `cgroup-v2.rst`
//! describe it. On other systems the files are missing, which is no limit.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::OnceLock;

/// Version 1 gives about 2^63 for no limit.
const ENDLESS: u64 = 1 << 60;

/// Read once, as the first heap is built.
pub(crate) fn container_limit() -> Option<u64> {
    static LIMIT: OnceLock<Option<u64>> = OnceLock::new();
    let read = || lowest_limit(|path| read_to_string(path).ok());
    *LIMIT.get_or_init(|| (!cfg!(any(loom, miri))).then(read)?)
}

fn lowest_limit(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let groups = read(Path::new("/proc/self/cgroup"))?;
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, files): (_, &[_]) = match controllers {
            "" => ("/sys/fs/cgroup", &["memory.max", "memory.high"]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"])
            }
            _ => return None,
        };
        // A parent's limit binds too. In a container the group is often mounted as the root.
        let levels = Path::new(group.trim_start_matches('/')).ancestors();
        let paths = levels.flat_map(|level| {
            files
                .iter()
                .map(move |file| Path::new(mount).join(level).join(file))
        });
        paths
            .filter_map(|path| read(&path)?.trim().parse::<u64>().ok())
            .min()
    };
    groups
        .lines()
        .filter_map(limit_of)
        .min()
        .filter(|&limit| limit < ENDLESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        lowest_limit(|path| match path.strip_prefix("/sys/fs/cgroup") {
            Ok(path) => {
                (files.iter().find(|file| Path::new(file.0) == path)).map(|file| file.1.into())
            }
            Err(_) => Some(groups.into()),
        })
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
