//! A position in the rows of a plan that runs only as far as it must.
//!
//! To go backwards, a cursor keeps the rows that it has read in a spool, which spills. One that was declared
//! neither SCROLL nor NO SCROLL keeps none until it is first asked to go back: then it starts its plan again
//! under the same snapshot.

use std::sync::Arc;

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Result, backend};
use stampede_executor::{Execution, Running, Spool, SpoolReader};
use stampede_syntax::ast::FetchDirection;
use stampede_vector::{BATCH_ROWS, Batch};

use crate::plans::Compiled;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scroll {
    Never,
    ByRestarting,
    Always,
}

/// The rows that one FETCH has still to give.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    is_backward: bool,
    rows: u64,
}

impl Stride {
    pub const ALL: Self = Self::forward(u64::MAX);

    const fn forward(rows: u64) -> Self {
        Self { is_backward: false, rows }
    }
}

pub(super) struct Cursor {
    scroll: Scroll,
    /// What starts the plan. A cursor that has outlived its transaction has none.
    origin: Option<(Arc<Compiled>, Execution)>,
    input: Input,
    /// The rows that the plan has given.
    read_rows: u64,
    kept: Option<Kept>,
    /// The row that the cursor is on, from one. Zero is before the first, and `read_rows + 1` is past the end.
    position: u64,
    /// Present for a declared cursor.
    pub current: Option<Arc<super::CurrentRow>>,
}

enum Input {
    Unopened,
    Running(Running),
    Ended,
    /// Its plan gave an error.
    Broken,
}

struct Kept {
    spool: Spool,
    reader: SpoolReader,
    /// The rows before the spool's first.
    skipped_rows: u64,
}

impl Cursor {
    pub fn new(compiled: Arc<Compiled>, execution: Execution, scroll: Scroll) -> Self {
        let origin = Some((compiled, execution));
        let mut cursor = Self {
            scroll,
            origin,
            input: Input::Unopened,
            read_rows: 0,
            kept: None,
            position: 0,
            current: None,
        };
        if scroll == Scroll::Always {
            cursor.start_keeping();
        }
        cursor
    }

    /// Moves to where `direction` starts to give rows.
    pub fn aim(&mut self, direction: FetchDirection) -> Result<Stride> {
        let position = self.position as i64;
        let target = match direction {
            FetchDirection::Forward(0) | FetchDirection::Backward(0) | FetchDirection::Relative(0) => {
                if !self.is_on_row() {
                    return Ok(Stride::forward(0));
                }
                position
            }
            FetchDirection::Forward(count) => return self.stride(count < 0, count.unsigned_abs()),
            FetchDirection::Backward(count) => return self.stride(count > 0, count.unsigned_abs()),
            FetchDirection::Relative(count) => position.saturating_add(count),
            FetchDirection::Absolute(row @ 0..) => row,
            FetchDirection::Absolute(from_end) => {
                self.allow_backward()?;
                self.seek(u64::MAX)?;
                self.position as i64 + from_end
            }
        };
        self.seek(target.max(1) as u64 - 1)?;
        Ok(Stride::forward((target > 0).into()))
    }

    pub fn is_on_row(&self) -> bool {
        (1..=self.read_rows).contains(&self.position)
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.input, Input::Broken)
    }

    /// Passes up to `max_rows` of the stride's rows to `take`, and returns their number.
    pub fn walk(
        &mut self,
        stride: &mut Stride,
        max_rows: u64,
        take: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<u64> {
        let mut count = 0;
        while let wanted @ 1.. = stride.rows.min(max_rows - count).min(BATCH_ROWS as u64) {
            backend::check_interrupts()?;
            let Some(mut batch) =
                (if stride.is_backward { self.previous(wanted) } else { self.next(wanted) })?
            else {
                break;
            };
            stride.rows -= batch.rows as u64;
            count += batch.rows as u64;
            self.current.as_ref().inspect(|current| current.pass(&mut batch));
            take(batch)?;
        }
        self.current.as_ref().filter(|_| !self.is_on_row()).inspect(|current| current.leave());
        Ok(count)
    }

    /// Reads and keeps all that the cursor may still give, so that it needs its transaction no longer.
    pub fn hold(&mut self) -> Result<()> {
        if self.scroll == Scroll::ByRestarting {
            self.allow_backward()?;
        } else if self.kept.is_none() {
            self.start_keeping();
        }
        while self.read(BATCH_ROWS as u64)?.is_some() {}
        self.origin = None;
        Ok(())
    }

    fn stride(&mut self, is_backward: bool, rows: u64) -> Result<Stride> {
        if is_backward {
            self.allow_backward()?;
        }
        Ok(Stride { is_backward, rows })
    }

    fn seek(&mut self, row: u64) -> Result<()> {
        if row < self.position {
            self.allow_backward()?;
            self.position = row;
        }
        self.walk(&mut Stride::forward(row - self.position), u64::MAX, &mut |_| Ok(())).map(drop)
    }

    fn next(&mut self, max_rows: u64) -> Result<Option<Batch>> {
        let batch = match &mut self.kept {
            Some(kept) if self.position < self.read_rows => {
                kept.reader.read(&kept.spool, self.position - kept.skipped_rows, max_rows as usize)?
            }
            _ => self.read(max_rows)?,
        };
        self.position = batch.as_ref().map_or(self.read_rows + 1, |batch| self.position + batch.rows as u64);
        Ok(batch)
    }

    /// The rows before the position, nearest first.
    fn previous(&mut self, max_rows: u64) -> Result<Option<Batch>> {
        let (Some(kept), 2..) = (&mut self.kept, self.position) else {
            self.position = 0;
            return Ok(None);
        };
        let (block, nearest) = kept.reader.locate(&kept.spool, self.position - 2)?;
        let rows: Vec<u32> = (0..=nearest as u32).rev().take(max_rows as usize).collect();
        self.position -= rows.len() as u64;
        Ok(Some(block.take(&rows)))
    }

    /// The plan's next rows.
    fn read(&mut self, max_rows: u64) -> Result<Option<Batch>> {
        let mut running = match (std::mem::replace(&mut self.input, Input::Broken), &self.origin) {
            (Input::Unopened, Some((compiled, execution))) => compiled.executable.open(execution.clone())?,
            (Input::Running(running), _) => running,
            (Input::Broken, _) => {
                return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, "portal cannot be run"));
            }
            _ => {
                self.input = Input::Ended;
                return Ok(None);
            }
        };
        let batch = running.fetch(max_rows as usize)?;
        if let (Some(batch), Some(kept)) = (&batch, &mut self.kept) {
            kept.spool.push(batch.clone())?;
        }
        self.read_rows += batch.as_ref().map_or(0, |batch| batch.rows as u64);
        self.input = if batch.is_some() { Input::Running(running) } else { Input::Ended };
        Ok(batch)
    }

    fn allow_backward(&mut self) -> Result<()> {
        if self.scroll == Scroll::Never {
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, "cursor can only scan forward")
                .hint("Declare it with SCROLL option to enable backward scan."));
        }
        if std::mem::replace(&mut self.scroll, Scroll::Always) == Scroll::ByRestarting {
            let position = std::mem::take(&mut self.position);
            (self.input, self.read_rows) = (Input::Unopened, 0);
            self.start_keeping();
            self.seek(position)?;
        }
        Ok(())
    }

    fn start_keeping(&mut self) {
        self.kept = self.origin.as_ref().map(|(_, Execution { resources, settings, .. })| {
            let space = resources.spill_space(settings.work_mem_bytes);
            Kept { spool: Spool::new(space), reader: SpoolReader::default(), skipped_rows: self.read_rows }
        });
    }
}
