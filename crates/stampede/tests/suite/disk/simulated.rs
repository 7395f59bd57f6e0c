//! An engine and one session on the simulated disk. No other thread works, so a run always makes the same calls.

use std::path::Path;
use std::sync::Arc;

use stampede_base::{Notice, Result};
use stampede_disk::SimDisk;
use stampede_engine::{Client, Config, Engine, Login, ResultColumn, Session, read_rows};
use stampede_wire::Format;

pub const ROOT: &str = "/data";

/// Small enough that pages are evicted, and that sorts and builds spill.
const SETTINGS: [(&str, &str); 5] = [
    ("shared_buffers", "512kB"),
    ("work_mem", "64kB"),
    ("maintenance_work_mem", "64kB"),
    ("max_parallel_workers", "0"),
    ("max_parallel_maintenance_workers", "0"),
];

pub struct Database {
    session: Session,
    pub engine: Arc<Engine>,
    pub disk: SimDisk,
}

impl Database {
    pub fn open(disk: &SimDisk) -> Result<Self> {
        let settings = SETTINGS.map(|(name, value)| (name.into(), value.into())).into();
        let engine =
            Engine::open(Arc::new(disk.clone()), Path::new(ROOT), Config { settings, background: false })?;
        Ok(Self { session: engine.connect(Login::default())?, engine, disk: disk.clone() })
    }

    /// The rows of all of the statements.
    pub fn query(&mut self, sql: &str) -> Result<Vec<String>> {
        let mut rows = Rows::default();
        let outcome = self.session.query(sql, &mut rows);
        outcome.and(self.session.ready(&mut rows)).map(|_| rows.0)
    }

    pub fn cut_power(self) -> SimDisk {
        let disk = self.disk.clone();
        disk.crash_after(0);
        drop(self);
        disk.restart();
        disk
    }

    pub fn shut_down(self) -> SimDisk {
        drop(self.session);
        self.engine.shutdown().unwrap();
        self.disk
    }
}

#[derive(Default)]
struct Rows(Vec<String>);

impl Client for Rows {
    fn columns(&mut self, _: &[ResultColumn], _: &[Format]) -> Result<()> {
        Ok(())
    }

    fn rows(&mut self, frames: &[u8]) -> Result<()> {
        let text = |value: Option<&[u8]>| value.unwrap_or_default().escape_ascii().to_string();
        self.0.extend(read_rows(frames).map(|row| row.into_iter().map(text).collect::<Vec<_>>().join("|")));
        Ok(())
    }

    fn complete(&mut self, _: &str, _: Option<u64>) -> Result<()> {
        Ok(())
    }

    fn notice(&mut self, _: &Notice) -> Result<()> {
        Ok(())
    }
}
