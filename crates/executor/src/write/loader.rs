//! Loads of many rows: COPY, CREATE TABLE AS and INSERT … SELECT.
//!
//! Rows are checked, packed, written and indexed by any thread. Only their places are given out in turn, so a
//! later scan returns them in the order of the input.
//!
//! A load that triggers or other functions can watch is different: its rows are inserted as they are
//! appended, by the session's own thread.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};
use stampede_base::usage::Use;
use stampede_base::workers::catch_panic;
use stampede_base::{Error, Result, backend, progress};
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
    /// Whether the load is a whole statement, and so must deal with its own events.
    is_statement: bool,
    inserts_directly: bool,
    unwritten: Mutex<Unwritten>,
    /// Wakes the thread that only writes.
    changed: Condvar,
    appended: Mutex<Appended>,
}

#[derive(Default)]
struct Unwritten {
    extents: VecDeque<Extent>,
    has_writer: bool,
}

/// Rows that are checked and measured.
pub struct PreparedRows {
    rows: Pending,
    count: usize,
    /// Empty if the input has none, or if no later error could need them.
    lines: Vec<u64>,
    size_bytes: usize,
}

enum Pending {
    Packed(Prepared),
    Unchecked(Batch),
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
        let context = Context::for_writes_to(std::slice::from_ref(target), execution);
        destination.triggers.begin_statement(&context)?;
        Ok(Self { is_statement: true, ..Self::start(Arc::new(destination), context)? })
    }

    pub(super) fn start(destination: Arc<Destination>, context: Context) -> Result<Self> {
        context.transaction().check_can_change(&destination.handle, context.snapshot())?;
        let load = context.transaction().load(&destination.handle)?;
        Ok(Self {
            inserts_directly: !destination.takes_loads(),
            destination,
            context,
            load,
            is_statement: false,
            unwritten: Mutex::default(),
            changed: Condvar::new(),
            appended: Mutex::default(),
        })
    }

    /// Checks rows that have all of the table's columns. Any thread may call this, in any order. If `lines`
    /// has each row's line in a COPY's input, errors name it.
    pub fn prepare(&self, batch: Batch, mut lines: Vec<u64>) -> Result<PreparedRows> {
        self.write_pending()?;
        if self.inserts_directly {
            let (count, size_bytes) = (batch.rows, batch.memory_bytes());
            return Ok(PreparedRows { rows: Pending::Unchecked(batch), count, lines, size_bytes });
        }
        let admitted = self.destination.admit(batch, &self.context);
        let batch = admitted
            .map_err(|failure| self.located(failure, |row| lines.get(row).copied()))?
            .unwrap_or_default();
        if !self.destination.indexes.any_is_unique() {
            lines = Vec::new();
        }
        let (count, size_bytes) = (batch.rows, batch.memory_bytes());
        self.context.count(self.destination.table.table.oid, Use::Inserted, count);
        Ok(PreparedRows {
            rows: Pending::Packed(self.load.prepare(self.context.transaction(), batch)?),
            count,
            lines,
            size_bytes,
        })
    }

    /// Gives rows their places, after those of the call before.
    pub fn append(&self, rows: PreparedRows) -> Result<()> {
        let packed = match rows.rows {
            Pending::Packed(packed) => packed,
            Pending::Unchecked(batch) => return self.insert_in_turn(&batch, &rows.lines),
        };
        let mut appended = self.appended.lock();
        for (position, line) in (appended.rows..).zip(rows.lines) {
            if appended.jumps.last().is_none_or(|&(first, known)| known + (position - first) != line) {
                appended.jumps.push((position, line));
            }
        }
        appended.rows += rows.count as u64;
        drop(appended);
        let Some(extent) = self.load.claim(self.context.transaction(), packed)? else { return Ok(()) };
        let mut unwritten = self.unwritten.lock();
        unwritten.extents.push_back(extent);
        let is_behind = unwritten.extents.len() > MAX_PENDING_EXTENTS;
        drop(unwritten);
        self.changed.notify_one();
        if is_behind {
            self.write_pending()?;
        }
        Ok(())
    }

    /// Writes one waiting extent and its index entries, if there is one and no thread is better placed to. Any
    /// thread may call this.
    pub fn write_pending(&self) -> Result<bool> {
        let mut unwritten = self.unwritten.lock();
        let is_in_hand = unwritten.has_writer && unwritten.extents.len() <= MAX_PENDING_EXTENTS / 2;
        let Some(extent) = unwritten.extents.pop_front_if(|_| !is_in_hand) else { return Ok(false) };
        drop(unwritten);
        self.write(extent).map(|()| true)
    }

    /// Runs `fill` beside a thread that waits for the disk in the workers' place, which would leave their cores
    /// idle for a quarter of the load. Index entries are work for the workers, so a table that has some gets none.
    pub fn overlapped(&self, fill: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.has_entries_to_make() {
            return fill();
        }
        self.unwritten.lock().has_writer = true;
        let session = backend::current();
        thread::scope(|scope| {
            let writer = thread::Builder::new().name("bulk-writer".into()).spawn_scoped(scope, || {
                let _installed = session.as_ref().map(|session| session.install());
                self.write_until_dismissed()
            });
            let writer = writer.map_err(|cause| Error::io("could not start a thread", &cause))?;
            let filled = catch_panic(fill);
            self.unwritten.lock().has_writer = false;
            self.changed.notify_one();
            writer.join().map_err(|panic| Error::from_panic(&*panic))?.and(filled)
        })
    }

    /// After a failure the workers write what is left, and most likely fail in the same way.
    fn write_until_dismissed(&self) -> Result<()> {
        let mut unwritten = self.unwritten.lock();
        while unwritten.has_writer {
            match unwritten.extents.pop_front() {
                Some(extent) => MutexGuard::unlocked(&mut unwritten, || self.write(extent))?,
                None => self.changed.wait(&mut unwritten),
            }
        }
        Ok(())
    }

    fn write(&self, extent: Extent) -> Result<()> {
        self.index(self.load.write(self.context.transaction(), extent)?)
    }

    /// Ends the load, once no other call is running, and returns the number of rows.
    pub fn finish(&self) -> Result<u64> {
        while self.write_pending()? {}
        self.index(self.load.finish(self.context.transaction())?)?;
        if self.is_statement {
            self.destination.triggers.end_statement(&self.context)?;
            self.context.react()?;
        }
        Ok(self.appended.lock().rows)
    }

    /// Makes rows visible as soon as they are appended. Must come before any is prepared.
    pub fn insert_directly(&mut self) {
        self.inserts_directly = true;
    }

    /// If so, only the session's thread may append.
    pub fn inserts_directly(&self) -> bool {
        self.inserts_directly
    }

    fn insert_in_turn(&self, batch: &Batch, lines: &[u64]) -> Result<()> {
        let at_once = if self.destination.triggers.see_each_row() { 1 } else { batch.rows.max(1) };
        for first in (0..batch.rows).step_by(at_once) {
            let stored = self
                .destination
                .insert(batch.slice(first..first + at_once), false, &self.context)
                .map_err(|failure| {
                let row = failure.row.or((at_once == 1).then_some(0));
                self.located(RowError { row, ..failure }, |row| lines.get(first + row).copied())
            })?;
            self.appended.lock().rows += stored.map_or(0, |stored| stored.rows as u64);
        }
        Ok(())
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
                let rows = prepare(batch)?;
                let size_bytes = rows.size_bytes;
                Ok((rows, size_bytes))
            };
            self.overlapped(|| Gather::new(stream, context).run(&sized, &mut append))?;
        } else {
            in_order(stream, context)?.drain(&mut |batch| append(prepare(batch)?))?;
        }
        self.finish()
    }

    fn has_entries_to_make(&self) -> bool {
        !self.destination.indexes.list.is_empty() || self.destination.watchers.is_some()
    }

    fn index(&self, stored: Vec<Loaded>) -> Result<()> {
        for rows in stored.iter().filter(|_| self.has_entries_to_make()) {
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
