//! What a server takes from the machine, as Linux reports it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Positions in `/proc/PID/stat`, counted from the field after the program's name.
const PARENT_FIELD: usize = 1;
const CPU_FIELDS: std::ops::RangeInclusive<usize> = 11..=14;

/// User and system time of a process and of its children, both living and reaped.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    let pid = pid.to_string();
    let mut ticks = 0;
    for entry in fs::read_dir("/proc")? {
        let entry = entry?;
        // Most entries are not processes, and a process may exit at any time.
        let Ok(stat) = fs::read_to_string(entry.path().join("stat")) else { continue };
        let Some((_, fields)) = stat.rsplit_once(") ") else { continue };
        let fields: Vec<_> = fields.split(' ').collect();
        if entry.file_name() == *pid || fields[PARENT_FIELD] == pid {
            ticks += fields[CPU_FIELDS].iter().map(|field| field.parse::<u64>()).sum::<Result<u64, _>>()?;
        }
    }
    Ok(ticks as f64 / rustix::param::clock_ticks_per_second() as f64)
}

/// The most that one process has ever had resident.
pub fn peak_memory_bytes(pid: u32) -> Result<f64> {
    status_bytes(pid, "VmHWM:")
}

/// What it has resident now, apart from its program.
pub fn memory_bytes(pid: u32) -> Result<f64> {
    status_bytes(pid, "RssAnon:")
}

pub fn threads(pid: u32) -> Result<usize> {
    Ok(fs::read_dir(format!("/proc/{pid}/task"))?.count())
}

pub fn open_files(pid: u32) -> Result<Vec<PathBuf>> {
    Ok(fs::read_dir(format!("/proc/{pid}/fd"))?.filter_map(|it| it.ok()?.path().read_link().ok()).collect())
}

fn status_bytes(pid: u32, label: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(label)?.trim().strip_suffix(" kB"));
    Ok(kibibytes.context("the server has exited")?.parse::<f64>()? * 1024.0)
}

/// The disk space under `path`, apart from the log.
pub fn data_bytes(path: &Path) -> u64 {
    let entries = path.read_dir().into_iter().flatten().flatten();
    let below: u64 =
        entries.filter(|entry| entry.file_name() != "pg_wal").map(|entry| data_bytes(&entry.path())).sum();
    below + path.metadata().map_or(0, |file| file.blocks() * 512)
}
