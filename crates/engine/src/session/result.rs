//! The rows of a statement that has started, on their way to the client.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;
use stampede_base::Result;
use stampede_executor::Execution;
use stampede_vector::{Batch, Layout, Vector};
use stampede_wire::Format;

use super::cursor::{Cursor, Scroll, Stride};
use super::encode::RowEncoder;
use super::send_notices;
use crate::client::Completion;
use crate::context::Context;
use crate::plans::{Compiled, Runnable};
use crate::{Client, ResultColumn};

/// One for each column.
pub(super) type Formats = SmallVec<[Format; 16]>;

/// FETCH reads a cursor that another portal owns.
pub(super) type SharedCursor = Arc<Mutex<Cursor>>;

pub(super) struct ResultSet {
    /// A write without RETURNING has none.
    pub columns: Option<Arc<[ResultColumn]>>,
    /// How a simple query sends the values.
    pub format: Format,
    context: Arc<Context>,
    tag: &'static str,
    source: Source,
}

enum Source {
    /// Nothing has run yet.
    Plan(Arc<Compiled>, Execution),
    Cursor(SharedCursor, Stride),
    /// Rows that the session made itself. Their command's tag has no count.
    Made(Batch),
    Exhausted,
}

impl ResultSet {
    /// Takes the snapshot.
    pub fn planned(context: &Arc<Context>, runnable: Runnable) -> Result<Self> {
        context.session.transaction.next_command()?;
        let (execution, compiled) = (runnable.start(context)?, runnable.compiled);
        Ok(Self::new(context, compiled.columns.clone(), compiled.tag, Source::Plan(compiled, execution)))
    }

    pub fn fetched(
        context: &Arc<Context>,
        columns: Option<Arc<[ResultColumn]>>,
        cursor: SharedCursor,
        stride: Stride,
    ) -> Self {
        Self::new(context, columns, "FETCH", Source::Cursor(cursor, stride))
    }

    /// `values` has the rows one after another.
    pub fn texts(
        context: &Arc<Context>,
        tag: &'static str,
        columns: Arc<[ResultColumn]>,
        values: &[String],
    ) -> Self {
        let mut vectors = vec![Vector::new(Layout::Varying); columns.len()];
        for (position, value) in values.iter().enumerate() {
            vectors[position % columns.len()].push(Some(value.as_bytes()));
        }
        let batch = Batch::new(vectors, values.len() / columns.len());
        Self::made(context, tag, columns, batch)
    }

    pub fn made(
        context: &Arc<Context>,
        tag: &'static str,
        columns: Arc<[ResultColumn]>,
        rows: Batch,
    ) -> Self {
        Self::new(context, Some(columns), tag, Source::Made(rows))
    }

    fn new(
        context: &Arc<Context>,
        columns: Option<Arc<[ResultColumn]>>,
        tag: &'static str,
        source: Source,
    ) -> Self {
        Self { columns, format: Format::Text, context: context.clone(), tag, source }
    }

    /// The plan, as long as it has not begun to run.
    pub fn compiled(&self) -> Option<&Compiled> {
        if let Source::Plan(compiled, _) = &self.source { Some(compiled) } else { None }
    }

    /// A cursor on the rows, if they come from a plan. `scroll` counts only the first time.
    pub fn cursor(&mut self, scroll: Scroll) -> Option<SharedCursor> {
        self.source = match std::mem::replace(&mut self.source, Source::Exhausted) {
            Source::Plan(compiled, execution) => {
                Source::Cursor(Arc::new(Mutex::new(Cursor::new(compiled, execution, scroll))), Stride::ALL)
            }
            other => other,
        };
        if let Source::Cursor(cursor, _) = &self.source { Some(cursor.clone()) } else { None }
    }

    /// Sends the next rows, and returns their number.
    pub fn send(
        &mut self,
        formats: &[Format],
        max_rows: Option<u64>,
        client: &mut dyn Client,
    ) -> Result<u64> {
        if max_rows.is_some() {
            self.cursor(Scroll::Never);
        }
        let encoder = RowEncoder::new(&self.context, self.columns.as_deref().unwrap_or_default(), formats);
        let mut emit =
            |frames: Vec<u8>| send_notices(&self.context.session, client).and_then(|()| client.rows(&frames));
        let max_rows = max_rows.unwrap_or(u64::MAX);
        match &mut self.source {
            Source::Cursor(cursor, stride) => {
                cursor.lock().walk(stride, max_rows, &mut |batch| emit(encoder.encode(&batch)?))
            }
            Source::Made(batch) => {
                let rows = max_rows.min(batch.rows as u64) as usize;
                emit(encoder.encode(&batch.slice(0..rows))?)?;
                *batch = batch.slice(rows..batch.rows);
                Ok(rows as u64)
            }
            source => match std::mem::replace(source, Source::Exhausted) {
                Source::Plan(compiled, execution) if self.columns.is_some() => {
                    let encode = |batch| {
                        let frames = encoder.encode(&batch)?;
                        let size_bytes = frames.capacity();
                        Ok((frames, size_bytes))
                    };
                    compiled.executable.run(execution, &encode, &mut emit)
                }
                Source::Plan(compiled, execution) => {
                    compiled.executable.run(execution, &|_| Ok(((), 0)), &mut Ok)
                }
                _ => Ok(0),
            },
        }
    }

    pub fn completion(&self, rows: u64) -> Completion {
        if matches!(self.source, Source::Made(_)) {
            Completion::new(self.tag)
        } else {
            Completion::counted(self.tag, rows)
        }
    }
}
