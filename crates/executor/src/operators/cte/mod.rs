//! WITH queries: each runs at most once, and only as far as its readers get.

mod chain;
mod recursive;
mod rows;

use std::sync::Arc;

pub(crate) use recursive::compile as compile_recursive;
pub(crate) use rows::CommonRows;
use stampede_base::Result;
use stampede_plan::{ColumnId, Cte, CteId, Node, Operator as Op};
use stampede_vector::Batch;

use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::scope::Binding;
use crate::spill::SpoolReader;
use crate::stream::{Operator, Stream};

const BATCHES_PER_MORSEL: usize = 8;

struct With {
    id: CteId,
    query: Arc<dyn Operator>,
    body: Arc<dyn Operator>,
    writes: bool,
    may_be_endless: bool,
}

pub(crate) fn compile_with(
    compiler: &mut Compiler<'_>,
    node: &Node,
    cte: &Cte,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let mut may_be_endless = false;
    node.inputs[0]
        .walk(&mut |node| may_be_endless |= matches!(node.op, Op::Recursive { .. } | Op::CteScan { .. }));
    Ok(Arc::new(With {
        id: cte.id,
        query: compiler.compile(&node.inputs[0], &cte.columns)?,
        body: compiler.compile(&node.inputs[1], wanted)?,
        writes: cte.writes,
        may_be_endless,
    }))
}

impl Operator for With {
    /// As in PostgreSQL, a query that writes and that the body does not read runs after the body's own writes.
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let context = context.with_memory_of_runs();
        let rows = CommonRows::lazy(self.query.clone(), &context, self.may_be_endless);
        let body = self.body.clone().open(&context.within(Binding::With(self.id, rows.clone())))?;
        if self.writes {
            rows.finish()?;
        }
        Ok(body)
    }
}

struct CteScan {
    id: CteId,
    outputs: Vec<usize>,
}

pub(crate) fn compile_scan(
    id: CteId,
    columns: &[ColumnId],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    Ok(Arc::new(CteScan { id, outputs: positions(wanted.iter().copied(), columns)? }))
}

impl Operator for CteScan {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let (rows, batch_rows) = (context.common_rows(self.id)?, context.settings().batch_rows);
        let known_rows = if context.workers.threads() > 1 { rows.read_ahead() } else { 0 };
        let morsels = known_rows.div_ceil((batch_rows * BATCHES_PER_MORSEL) as u64).max(1) as usize;
        Ok(Box::new(CteStream {
            scan: self,
            rows,
            batch_rows,
            morsels,
            unread: 0..0,
            reader: SpoolReader::default(),
        }))
    }
}

/// The last morsel goes on to the end of the query, wherever that is.
struct CteStream {
    scan: Arc<CteScan>,
    rows: Arc<CommonRows>,
    batch_rows: usize,
    morsels: usize,
    unread: std::ops::Range<u64>,
    reader: SpoolReader,
}

impl Stream for CteStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        if self.unread.is_empty() || !self.rows.reach(self.unread.start, wanted)? {
            return Ok(None);
        }
        let max_rows = (self.unread.end - self.unread.start).min(self.batch_rows as u64) as usize;
        let spool = self.rows.spool();
        let (block, start) = self.reader.locate(&spool, self.unread.start)?;
        let batch =
            block.project(self.scan.outputs.iter().copied()).slice(start..block.rows.min(start + max_rows));
        self.unread.start += batch.rows as u64;
        Ok(Some(batch))
    }

    fn morsels(&self) -> usize {
        self.morsels
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        let edge = |morsel| (morsel * self.batch_rows * BATCHES_PER_MORSEL) as u64;
        self.unread = edge(morsel)..if morsel + 1 == self.morsels { u64::MAX } else { edge(morsel + 1) };
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        let (scan, rows) = (self.scan.clone(), self.rows.clone());
        Some(Box::new(Self { scan, rows, unread: 0..0, reader: SpoolReader::default(), ..*self }))
    }
}
