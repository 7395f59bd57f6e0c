//! How far a long statement has come, for progress bars and the progress views.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::{Oid, backend};

/// The phases that the views tell apart.
pub const AWAITING_EARLIER_WRITERS: &str = "waiting for earlier writers";
pub const AWAITING_LAST_WRITERS: &str = "waiting for writers";
pub const AWAITING_READERS: &str = "waiting for readers";
pub const CATCHING_UP: &str = "catching up";
pub const LOADING: &str = "loading";
pub const SCANNING: &str = "scanning table";
pub const SORTING: &str = "sorting";
pub const WRITING_INDEX: &str = "writing index";

#[derive(Default)]
pub struct Progress {
    phase: Mutex<Option<Phase>>,
    done: AtomicU64,
    /// With its table and its index, either of which may be zero.
    command: Mutex<Option<(Command, Oid, Oid)>>,
    counts: [AtomicU64; COUNTS],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    CreateIndex,
    CreateIndexConcurrently,
    Reindex,
    ReindexConcurrently,
    Cluster,
    VacuumFull,
    CopyFrom,
    CopyTo,
}

impl Command {
    pub fn name(self) -> &'static str {
        match self {
            Self::CreateIndex => "CREATE INDEX",
            Self::CreateIndexConcurrently => "CREATE INDEX CONCURRENTLY",
            Self::Reindex => "REINDEX",
            Self::ReindexConcurrently => "REINDEX CONCURRENTLY",
            Self::Cluster => "CLUSTER",
            Self::VacuumFull => "VACUUM FULL",
            Self::CopyFrom => "COPY FROM",
            Self::CopyTo => "COPY TO",
        }
    }
}

/// A number that lasts through a command's phases.
#[derive(Clone, Copy)]
pub enum Count {
    /// A process id.
    AwaitedSession,
    Bytes,
    /// On the server, as opposed to the client.
    Files,
    IndexesBuilt,
    PagesScanned,
    Rows,
    RowsExcluded,
    RowsScanned,
    RowsSkipped,
    TablePages,
}

const COUNTS: usize = Count::TablePages as usize + 1;

pub struct Report {
    pub command: Command,
    pub relation: Oid,
    pub index: Oid,
    pub phase: Option<(Phase, u64)>,
    counts: [u64; COUNTS],
}

impl Report {
    pub fn count(&self, count: Count) -> u64 {
        self.counts[count as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phase {
    pub name: &'static str,
    /// What is counted, in the plural: "rows", "pages" or "bytes".
    pub unit: &'static str,
    pub total: Option<u64>,
}

impl Progress {
    /// The running phase, and how many of its units are done.
    pub fn read(&self) -> Option<(Phase, u64)> {
        self.phase.lock().map(|phase| (phase, self.done.load(Relaxed)))
    }

    pub fn report(&self) -> Option<Report> {
        let (command, relation, index) = (*self.command.lock())?;
        let counts = self.counts.each_ref().map(|count| count.load(Relaxed));
        Some(Report { command, relation, index, phase: self.read(), counts })
    }
}

/// Lists the calling thread's session in a progress view until the guard drops.
pub fn announce(command: Command, relation: Oid, index: Oid) -> Announced {
    let mut outer = None;
    backend::with_current(|backend| {
        backend.progress.counts.iter().for_each(|count| count.store(0, Relaxed));
        outer = backend.progress.command.lock().replace((command, relation, index));
    });
    Announced { outer }
}

pub fn set(count: Count, value: u64) {
    backend::with_current(|backend| backend.progress.counts[count as usize].store(value, Relaxed));
}

pub fn add(count: Count, more: u64) {
    backend::with_current(|backend| backend.progress.counts[count as usize].fetch_add(more, Relaxed));
}

#[must_use]
pub struct Announced {
    outer: Option<(Command, Oid, Oid)>,
}

impl Drop for Announced {
    fn drop(&mut self) {
        backend::with_current(|backend| *backend.progress.command.lock() = self.outer);
    }
}

/// Shows a phase for the calling thread's session until the guard drops.
pub fn begin(name: &'static str, unit: &'static str, total: Option<u64>) -> Running {
    backend::with_current(|backend| {
        backend.progress.done.store(0, Relaxed);
        *backend.progress.phase.lock() = Some(Phase { name, unit, total });
    });
    Running(())
}

pub fn advance(units: u64) {
    backend::with_current(|backend| backend.progress.done.fetch_add(units, Relaxed));
}

#[must_use]
pub struct Running(());

impl Drop for Running {
    fn drop(&mut self) {
        backend::with_current(|backend| *backend.progress.phase.lock() = None);
    }
}
