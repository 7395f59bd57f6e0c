//! LIMIT, OFFSET and WITH TIES.

use std::ops::ControlFlow;
use std::sync::Arc;

use stampede_base::sqlstate::{INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE};
use stampede_base::{Error, Result, backend};
use stampede_eval::Scalar;
use stampede_plan::{ColumnId, Expr, Node, SortKey};
use stampede_vector::Batch;

use super::runs::{RunKeys, Runs};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::gather::in_order;
use crate::stream::{ANY_ROWS, Operator, Ready, Stream};

struct Limit {
    input: Arc<dyn Operator>,
    count: Option<Scalar>,
    offset: Option<Scalar>,
    ties: Option<Arc<RunKeys>>,
    outputs: Vec<usize>,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    counts: [&Option<Expr>; 2],
    ties: &[SortKey],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let [count, offset] =
        counts.map(|expr| expr.as_ref().map(|expr| Scalar::compile(expr, compiler)).transpose());
    Ok(Arc::new(Limit {
        input,
        count: count?,
        offset: offset?,
        ties: (!ties.is_empty()).then(|| RunKeys::new(compiler, ties, &columns)).transpose()?,
        outputs: positions(wanted.iter().copied(), &columns)?,
    }))
}

impl Operator for Limit {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let evaluate = |scalar: &Option<Scalar>, clause, code| {
            let value = scalar.as_ref().map(|scalar| scalar.evaluate(context)).transpose()?;
            let rows = value.and_then(|value| value.datum(0).fixed::<i64>()).map(usize::try_from).transpose();
            rows.map_err(|_| Error::new(code, format!("{clause} must not be negative")))
        };
        let to_skip =
            evaluate(&self.offset, "OFFSET", INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE)?.unwrap_or(0);
        let to_give = evaluate(&self.count, "LIMIT", INVALID_ROW_COUNT_IN_LIMIT_CLAUSE)?;
        if to_give == Some(0) {
            return Ok(Ready::boxed(Vec::new()));
        }
        let input = in_order(self.input.clone().open(context)?, context)?;
        let runs = self.ties.clone().map(Runs::new);
        Ok(Box::new(LimitStream { limit: self, input: Some(input), to_skip, to_give, runs }))
    }
}

struct LimitStream {
    limit: Arc<Limit>,
    /// Dropped once no more of it is needed.
    input: Option<Box<dyn Stream>>,
    to_skip: usize,
    to_give: Option<usize>,
    runs: Option<Runs>,
}

impl LimitStream {
    /// The next batch past the offset.
    fn read(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let Some(input) = &mut self.input else { return Ok(None) };
        let mut found = None;
        let is_skipping_freely = self.to_skip > 0 && wanted == ANY_ROWS;
        let mut to_ask = wanted.saturating_add(self.to_skip);
        let mut skip = |batch: Batch| {
            let skipped = self.to_skip.min(batch.rows);
            self.to_skip -= skipped;
            found = (skipped < batch.rows).then(|| batch.slice(skipped..batch.rows));
            Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        if is_skipping_freely {
            input.drain(&mut skip)?;
        } else {
            while let Some(batch) = input.next(to_ask)? {
                to_ask = to_ask.saturating_sub(batch.rows);
                if skip(batch)?.is_break() {
                    break;
                }
                backend::check_interrupts()?;
            }
        }
        Ok(found)
    }
}

impl Stream for LimitStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let wanted = self.to_give.map_or(wanted, |to_give| wanted.min(to_give.max(1)));
        let Some(batch) = self.read(wanted)? else { return Ok(None) };
        let mut rows = batch.rows;
        if let Some(to_give) = &mut self.to_give {
            let within_count = rows.min(*to_give);
            *to_give -= within_count;
            let end = match &mut self.runs {
                Some(runs) => {
                    runs.starts(&batch).into_iter().map(|row| row as usize).find(|&row| row >= within_count)
                }
                None => (*to_give == 0).then_some(within_count),
            };
            if let Some(end) = end {
                (rows, self.input) = (end, None);
            }
        }
        Ok((rows > 0).then(|| batch.project(self.limit.outputs.iter().copied()).slice(0..rows)))
    }
}
