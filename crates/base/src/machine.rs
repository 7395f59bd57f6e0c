//! The cores and memory that this process may use, from which the defaults are derived.

use std::fs;
use std::num::NonZero;

use rustix::process::{Resource, getrlimit};

/// Assumed where the system does not say.
const FALLBACK_MEMORY_BYTES: u64 = 4 << 30;

/// Honours affinity masks and cgroup quotas.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// Physical memory, or the tightest limit below it, of a cgroup or of the process.
pub fn memory_bytes() -> u64 {
    // Stacks and the allocator's spare room are mapped too, though little of them is touched.
    let limits = mapping_limit_bytes().map(|limit| limit / 2).into_iter().chain(cgroup_limits_bytes());
    physical_memory_bytes().into_iter().chain(limits).min().unwrap_or(FALLBACK_MEMORY_BYTES)
}

/// What `ulimit` lets the process map.
pub fn mapping_limit_bytes() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

fn physical_memory_bytes() -> Option<u64> {
    let info = fs::read_to_string("/proc/meminfo").ok()?;
    let total = info.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    Some(total.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// The limits of this process's group and of each group above it. An unlimited one reads "max".
fn cgroup_limits_bytes() -> Vec<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
    let version_2 =
        std::path::Path::new(own).ancestors().map(|group| format!("{}/memory.max", group.display()));
    version_2
        .chain(["/memory/memory.limit_in_bytes".to_owned()])
        .filter_map(|file| fs::read_to_string(format!("/sys/fs/cgroup{file}")).ok()?.trim().parse().ok())
        .collect()
}
