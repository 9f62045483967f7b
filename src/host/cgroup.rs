//! The memory that Linux's control groups leave to this process. `sysinfo` knows neither `memory.high` nor what the
//! other groups under a limit hold.

use std::path::{Path, PathBuf};

/// The names of one version of the interface, from the kernel's `cgroup-v2.rst` and `cgroup-v1/memory.rst`.
struct Version {
    file_system: &'static str,
    /// As `/proc/self/cgroup` and the options of the mount name it. Version 2 names none.
    controller: &'static str,
    /// Past `memory.high` a process is not killed, but all but stopped.
    limits: &'static [&'static str],
    /// Of the group and all below it, as are the next.
    usage: &'static str,
    /// The lines of `memory.stat` for the page cache, which gives way.
    cache: [&'static str; 2],
}

const VERSIONS: [Version; 2] = [
    Version {
        file_system: "cgroup2",
        controller: "",
        limits: &["memory.max", "memory.high"],
        usage: "memory.current",
        cache: ["active_file", "inactive_file"],
    },
    Version {
        file_system: "cgroup",
        controller: "memory",
        limits: &["memory.limit_in_bytes"],
        usage: "memory.usage_in_bytes",
        cache: ["total_active_file", "total_inactive_file"],
    },
];

/// The least that is left under any limit of the process's group or of one above it. `root` is that of the file system.
pub(super) fn room(root: &Path) -> Option<u64> {
    let groups = std::fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mounts = std::fs::read_to_string(root.join("proc/self/mountinfo")).ok()?;
    let room_in = |version: &Version| {
        let (mount, group) = version.locate(&groups, &mounts)?;
        let mount = root.join(mount.trim_start_matches('/'));
        group.ancestors().filter_map(|group| version.room(&mount.join(group))).min()
    };
    VERSIONS.iter().filter_map(room_in).min()
}

impl Version {
    /// Where the hierarchy is mounted, and the process's group below that.
    fn locate<'m>(&self, groups: &str, mounts: &'m str) -> Option<(&'m str, PathBuf)> {
        let has_controller = |list: &str| list.split(',').any(|name| name == self.controller);
        let group = groups.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            has_controller(controllers).then_some(Path::new(path))
        })?;
        mounts.lines().find_map(|line| {
            let (place, kind) = line.split_once(" - ")?;
            let [_, _, _, shown, mount, ..] = place.split(' ').collect::<Vec<_>>()[..] else { return None };
            let [file_system, _, options] = kind.split(' ').collect::<Vec<_>>()[..] else { return None };
            if file_system != self.file_system || !self.controller.is_empty() && !has_controller(options) {
                return None;
            }
            Some((mount, group.strip_prefix(shown).ok()?.to_owned()))
        })
    }

    /// `None` if the group has no limit.
    fn room(&self, group: &Path) -> Option<u64> {
        let read = |name: &str| std::fs::read_to_string(group.join(name)).unwrap_or_default();
        let number = |name: &str| read(name).trim().parse::<u64>().ok();
        let limit = self.limits.iter().filter_map(|name| number(name)).min()?;

        let statistics = read("memory.stat");
        let lines = statistics.lines().filter_map(|line| line.split_once(' '));
        let cache: u64 =
            lines.filter(|line| self.cache.contains(&line.0)).filter_map(|line| line.1.parse::<u64>().ok()).sum();
        Some(limit.saturating_sub(number(self.usage).unwrap_or(0).saturating_sub(cache)))
    }
}

#[cfg(test)]
mod tests {
    fn room(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        super::room(root.path())
    }

    #[test]
    fn other_groups_under_a_limit_and_the_soft_limit_count() {
        let shared = [
            ("proc/self/cgroup", "0::/jobs/mine\n"),
            ("proc/self/mountinfo", "30 20 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"),
            ("cg/jobs/memory.max", "1000\n"),
            ("cg/jobs/memory.current", "900\n"),
            ("cg/jobs/memory.stat", "anon 700\nactive_file 50\ninactive_file 150\n"),
            ("cg/jobs/mine/memory.max", "max\n"),
            ("cg/jobs/mine/memory.current", "10\n"),
        ];
        assert_eq!(room(&shared[..2]), None);
        assert_eq!(room(&shared), Some(300));
        assert_eq!(room(&[&shared[..], &[("cg/jobs/mine/memory.high", "200\n")]].concat()), Some(190));
    }

    #[test]
    fn a_container_of_version_one_sees_its_own_group_as_the_root() {
        let files = [
            ("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/a\n"),
            (
                "proc/self/mountinfo",
                "1 0 0:1 / /c rw - cgroup cgroup rw,cpu\n2 0 0:2 /docker/a /m rw - cgroup cgroup rw,memory\n",
            ),
            ("m/memory.limit_in_bytes", "1000\n"),
            ("m/memory.usage_in_bytes", "500\n"),
            ("m/memory.stat", "total_inactive_file 100\n"),
        ];
        assert_eq!(room(&files), Some(600));
    }
}
