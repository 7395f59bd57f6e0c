//! Loads of many rows: COPY, CREATE TABLE AS and INSERT … SELECT.
//!
//! Rows are checked, packed, written and indexed by any thread. Only their places are given out in turn, so a
//! later scan returns them in the order of the input.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::{Error, Result, progress};
use stampede_plan::BoundTable;
use stampede_storage::{Extent, Load, Loaded, Prepared};
use stampede_vector::Batch;

use super::RowError;
use super::insert::Destination;
use crate::Executable;
use crate::context::{Context, Execution};
use crate::gather::{Gather, in_order};
use crate::stream::Stream;

/// Past this many unwritten extents, the thread that appends writes one itself, which bounds their memory.
const MAX_PENDING_EXTENTS: usize = 8;

pub struct Loader {
    destination: Arc<Destination>,
    context: Context,
    load: Load,
    pending: Mutex<VecDeque<Extent>>,
    appended: Mutex<Appended>,
}

/// Rows that are checked and measured.
pub struct PreparedRows {
    rows: Prepared,
    count: usize,
    /// Empty if the input has none, or if no later error could need them.
    lines: Vec<u64>,
    size_bytes: usize,
}

#[derive(Default)]
struct Appended {
    rows: u64,
    /// The position and the line of each row whose line does not follow on from the row before.
    jumps: Vec<(u64, u64)>,
}

impl Appended {
    fn line_of(&self, position: u64) -> Option<u64> {
        let (first, line) =
            self.jumps[..self.jumps.partition_point(|&(first, _)| first <= position)].last()?;
        Some(line + (position - first))
    }
}

impl PreparedRows {
    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }
}

impl Loader {
    pub fn new(target: &Arc<BoundTable>, execution: Execution) -> Result<Self> {
        let destination = Destination::compile(execution.transaction.storage(), target)?;
        Self::start(Arc::new(destination), Context::new(execution))
    }

    pub(super) fn start(destination: Arc<Destination>, context: Context) -> Result<Self> {
        context.transaction().check_can_change(&destination.handle, context.snapshot())?;
        let load = context.transaction().load(&destination.handle)?;
        Ok(Self { destination, context, load, pending: Mutex::default(), appended: Mutex::default() })
    }

    /// Checks rows that have all of the table's columns. Any thread may call this, in any order. If `lines`
    /// has each row's line in a COPY's input, errors name it.
    pub fn prepare(&self, batch: Batch, mut lines: Vec<u64>) -> Result<PreparedRows> {
        self.write_pending()?;
        self.destination
            .check(&batch, &self.context)
            .map_err(|failure| self.located(failure, |row| lines.get(row).copied()))?;
        if !self.destination.indexes.any_is_unique() {
            lines = Vec::new();
        }
        let (count, size_bytes) = (batch.rows, batch.memory_bytes());
        Ok(PreparedRows {
            rows: self.load.prepare(self.context.transaction(), batch)?,
            count,
            lines,
            size_bytes,
        })
    }

    /// Gives rows their places, after those of the call before.
    pub fn append(&self, rows: PreparedRows) -> Result<()> {
        let mut appended = self.appended.lock();
        for (position, line) in (appended.rows..).zip(rows.lines) {
            if appended.jumps.last().is_none_or(|&(first, known)| known + (position - first) != line) {
                appended.jumps.push((position, line));
            }
        }
        appended.rows += rows.count as u64;
        drop(appended);
        let Some(extent) = self.load.claim(self.context.transaction(), rows.rows)? else { return Ok(()) };
        let mut pending = self.pending.lock();
        pending.push_back(extent);
        let is_behind = pending.len() > MAX_PENDING_EXTENTS;
        drop(pending);
        if is_behind {
            self.write_pending()?;
        }
        Ok(())
    }

    /// Writes one waiting extent and its index entries, if there is one. Any thread may call this.
    pub fn write_pending(&self) -> Result<bool> {
        let Some(extent) = self.pending.lock().pop_front() else { return Ok(false) };
        self.index(self.load.write(self.context.transaction(), extent)?)?;
        Ok(true)
    }

    /// Ends the load, once no other call is running, and returns the number of rows.
    pub fn finish(&self) -> Result<u64> {
        while self.write_pending()? {}
        self.index(self.load.finish(self.context.transaction())?)?;
        Ok(self.appended.lock().rows)
    }

    /// Loads all of `stream`, with the workers of the context that it was opened in.
    pub(super) fn load(&self, stream: Box<dyn Stream>, context: &Context) -> Result<u64> {
        let _running = progress::begin(progress::LOADING, "rows", None);
        let prepare = |batch| self.prepare(batch, Vec::new());
        let mut append = |rows: PreparedRows| {
            progress::advance(rows.count as u64);
            self.append(rows).map(ControlFlow::Continue)
        };
        if stream.morsels() > 1 && context.workers.threads() > 1 {
            let sized = |batch| {
                prepare(batch)
                    .map(|rows| (rows.size_bytes, rows))
                    .map(|(size_bytes, rows)| (rows, size_bytes))
            };
            Gather::new(stream, context).run(&sized, &mut append)?;
        } else {
            in_order(stream, context)?.drain(&mut |batch| append(prepare(batch)?))?;
        }
        self.finish()
    }

    fn index(&self, stored: Vec<Loaded>) -> Result<()> {
        for rows in stored.iter().filter(|_| !self.destination.indexes.list.is_empty()) {
            let line_of = |row| self.appended.lock().line_of(rows.first_row() + row as u64);
            self.destination
                .index(&rows.batch(), &rows.row_ids(), &self.context)
                .map_err(|failure| self.located(failure, line_of))?;
        }
        Ok(())
    }

    fn located(&self, failure: RowError, line_of: impl FnOnce(usize) -> Option<u64>) -> Error {
        match failure.row.and_then(line_of) {
            Some(line) => {
                failure.error.context(format!("COPY {}, line {line}", self.destination.table.table.name))
            }
            None => failure.error,
        }
    }
}

impl Executable {
    /// Loads the plan's rows, whose outputs are the columns of `loader`'s table, and finishes the load.
    pub fn load_into(&self, execution: Execution, loader: &Loader) -> Result<u64> {
        let (stream, context) = self.start(execution)?;
        loader.load(stream, &context)
    }
}
