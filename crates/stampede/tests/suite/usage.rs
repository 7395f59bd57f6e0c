//! What a running server takes from the machine, as Linux reports it. One that has exited takes nothing.

use std::fs;
use std::time::Duration;

use crate::process::Server;

/// Positions in `/proc/PID/stat`, counted from the field after the program's name.
const CPU_FIELDS: std::ops::RangeInclusive<usize> = 11..=12;
const TICK: Duration = Duration::from_millis(10);

impl Server {
    pub fn cpu_time(&self) -> Duration {
        let stat = self.report("stat");
        let fields: Vec<_> = stat.rsplit(") ").next().unwrap_or_default().split(' ').collect();
        fields.get(CPU_FIELDS).into_iter().flatten().map(|ticks| TICK * ticks.parse::<u32>().unwrap()).sum()
    }

    pub fn memory_bytes(&self) -> u64 {
        self.status_bytes("RssAnon:")
    }

    pub fn peak_memory_bytes(&self) -> u64 {
        self.status_bytes("VmHWM:")
    }

    fn status_bytes(&self, label: &str) -> u64 {
        let status = self.report("status");
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(label)?.trim().strip_suffix(" kB"));
        kibibytes.map_or(0, |number| number.parse::<u64>().unwrap() << 10)
    }

    fn report(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.pid().as_raw_nonzero())).unwrap_or_default()
    }
}
