//! What a caller chooses about a sort.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use stampede_base::Error;
use stampede_base::memory::Budget;
use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_disk::{Disk, File};

use crate::tie::ANY_TIE;

/// The default of `max_sort_tapes`. `README.md` has the measurements behind it.
pub const DEFAULT_MAX_TAPES: usize = 1024;

/// Dropping this much from the kernel's cache would hold up the end of a statement, or its cancel.
const SLOW_CLOSE_BYTES: u64 = 16 << 20;

/// Receives `trace_sort` lines, from any of the sort's threads.
pub type Trace = Arc<dyn Fn(&str) + Send + Sync>;

/// Where temporary files go.
#[derive(Clone)]
pub struct TempSpace {
    pub disk: Arc<dyn Disk>,
    pub directory: Arc<Path>,
}

impl TempSpace {
    /// A temporary file has no name, so its directory stands for it.
    pub fn damaged(&self, offset: u64) -> Error {
        let directory = self.directory.display();
        Error::new(
            DATA_CORRUPTED,
            format!("invalid block at offset {offset} of a temporary file in \"{directory}\""),
        )
    }

    /// Closes a temporary file, a large one on a thread of its own.
    pub fn close(file: Box<dyn File>, size_bytes: u64) {
        if size_bytes >= SLOW_CLOSE_BYTES {
            // If no thread can be had, the file is closed here with the closure.
            let _ = std::thread::Builder::new().spawn(move || drop(file));
        }
    }
}

pub struct SortOptions {
    /// The memory of the whole sort, over all of its threads.
    pub budget: Arc<Budget>,
    /// Touched only if the sort spills.
    pub temp: TempSpace,
    /// How many threads may push.
    pub seats: usize,
    /// The most runs that one merge reads.
    pub max_tapes: usize,
    /// How many of the first records are wanted. More may come out.
    pub limit: Option<u64>,
    /// The bits that a tie may have: at most the low 48. Fewer make records smaller.
    pub tie_mask: u64,
    pub trace: Option<Trace>,
}

impl SortOptions {
    pub fn new(budget: Arc<Budget>, temp: TempSpace, seats: usize) -> Self {
        Self {
            budget,
            temp,
            seats,
            max_tapes: DEFAULT_MAX_TAPES,
            limit: None,
            tie_mask: ANY_TIE,
            trace: None,
        }
    }
}

/// How a spilled sort is cut into ranges. Ranges in memory are always small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeSize {
    /// For consumers that hold ranges until their turn comes.
    Small,
    /// For consumers that have room of their own for a range of this many bytes. At each boundary a reader seeks in
    /// every run, and reads blocks that its neighbour reads too.
    Buffered(usize),
    /// For consumers that hold nothing, and pay for each boundary.
    Large,
}

/// Stamps lines with the time since the sort began. Without a [`Trace`] it does nothing.
#[derive(Clone)]
pub(crate) struct Tracer(Option<(Trace, Instant)>);

impl Tracer {
    pub fn new(trace: Option<Trace>) -> Self {
        Self(trace.map(|trace| (trace, Instant::now())))
    }

    #[inline]
    pub fn line(&self, event: fmt::Arguments) {
        if let Some((trace, start)) = &self.0 {
            trace(&format!("{event}: elapsed: {:.3} s", start.elapsed().as_secs_f64()));
        }
    }
}
