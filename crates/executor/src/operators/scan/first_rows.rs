//! Finds the first few rows for each of a batch of keys, where a plan would run a limited index scan for each.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_btree::Cursor;
use stampede_eval::Scalar;
use stampede_plan::{ColumnId, Expr, ExprOp, Node, Operator as Op};
use stampede_storage::Entries;
use stampede_vector::Batch;

use super::by_index::{FIRST_BATCH_ROWS, rows_that_fit};
use super::lookup::{Lookup, LookupPlan};
use super::search::Search;
use crate::compile::Compiler;
use crate::context::Context;
use crate::operators::join::{Demand, Finder, Pairs};

/// With more rows for a key, starting a scan is a small part of its cost.
const MAX_LIMIT: usize = 32;

pub(crate) struct FirstRows {
    lookup: Lookup,
    limit: Option<Scalar>,
}

/// A left row that may have more entries.
struct OpenSearch {
    row: u32,
    cursor: Cursor,
    missing_rows: usize,
}

impl FirstRows {
    /// If `node` is a lookup by `left` columns, alone or under a LIMIT. EXPLAIN ANALYZE counts the nodes as planned,
    /// and so does without this.
    pub fn compile(
        compiler: &mut Compiler<'_>,
        node: &Node,
        left: &[ColumnId],
        wanted: &[ColumnId],
    ) -> Result<Option<Arc<Self>>> {
        let (scan, limit) = match &node.op {
            Op::Limit {
                count: Some(count @ Expr { op: ExprOp::Constant(_) | ExprOp::Parameter(_), .. }),
                offset: None,
                ties,
            } if ties.is_empty() => (&node.inputs[0], Some(count)),
            _ => (node, None),
        };
        let plan = LookupPlan::of(scan, &left.iter().copied().collect());
        let Some(plan) = plan.filter(|plan| plan.is_plain() && compiler.meters.is_none()) else {
            return Ok(None);
        };
        let limit = limit.map(|limit| Scalar::compile(limit, compiler)).transpose()?;
        Ok(Some(Arc::new(Self { lookup: plan.compile_alone(compiler, left, wanted)?, limit })))
    }

    /// How many rows to find for each key, when `enough_rows` would do. `None` if the plan must run as it is.
    pub fn limit(&self, enough_rows: usize, context: &Context) -> Result<Option<usize>> {
        let limit = self.limit.as_ref().map(|limit| limit.evaluate(context)).transpose()?;
        let limit = limit.and_then(|limit| limit.datum(0).fixed::<i64>());
        let rows = limit.map_or(enough_rows, |limit| enough_rows.min(limit.try_into().unwrap_or(0)));
        Ok(((1..=MAX_LIMIT).contains(&rows) && self.lookup.scan.is_complete_for(context)).then_some(rows))
    }

    pub fn finder(self: &Arc<Self>, context: &Context) -> Result<Option<Box<dyn Finder>>> {
        let limit = self.limit(usize::MAX, context)?;
        Ok(limit.map(|limit| FirstRowsFinder::boxed(self.clone(), limit, context.clone())))
    }

    /// Fills the empty lists of `pairs`, in the order of the left rows and then of the index.
    pub fn find(&self, left: &Batch, limit: usize, context: &Context, pairs: &mut Pairs) -> Result<()> {
        let (scan, mut open) = (&self.lookup.scan, Vec::with_capacity(left.rows));
        self.lookup.search(left, context, |row, cursor| {
            open.push(OpenSearch { row, cursor, missing_rows: limit });
        })?;
        let (mut entries, mut extra_entries) = (Entries::default(), 0);
        pairs.block = Batch::default();
        while !open.is_empty() {
            backend::check_interrupts()?;
            let owners = self.read_entries(&mut open, extra_entries, context, &mut entries)?;
            let selected = scan.select(&entries, &Search::default(), context)?;
            let mut selected = selected.unwrap_or_else(|| (0..owners.len() as u32).collect());
            selected.retain(|&position| {
                let search = &mut open[owners[position as usize]];
                search.missing_rows.checked_sub(1).map(|rest| search.missing_rows = rest).is_some()
            });
            pairs.left.extend(selected.iter().map(|&position| open[owners[position as usize]].row));
            pairs.block.append(&scan.read_rows(&entries, Some(&selected), context)?);
            open.retain(|search| search.missing_rows > 0 && !search.cursor.is_finished());
            // A key whose entries did not count may have many more of that kind.
            extra_entries = (2 * extra_entries + 1).min(context.settings().batch_rows / open.len().max(1));
        }
        pairs.right.extend(0..pairs.left.len() as u32);
        pairs.right.sort_by_key(|&position| pairs.left[position as usize]);
        pairs.left.sort_unstable();
        Ok(())
    }

    /// Returns the position in `open` of each entry's search.
    fn read_entries(
        &self,
        open: &mut [OpenSearch],
        extra_entries: usize,
        context: &Context,
        entries: &mut Entries,
    ) -> Result<Vec<usize>> {
        let (transaction, index, mut owners) = (context.transaction(), &self.lookup.scan.index, Vec::new());
        entries.clear();
        for position in 0..open.len() {
            let ahead = |distance: usize| open.get(position + distance).map(|search| &search.cursor);
            transaction.storage().prefetch_lookups(index, ahead);
            let OpenSearch { cursor, missing_rows, .. } = &mut open[position];
            transaction.scan_index(
                index,
                context.snapshot(),
                cursor,
                *missing_rows + extra_entries,
                entries,
            )?;
            owners.resize(entries.rows.len(), position);
        }
        Ok(owners)
    }
}

struct FirstRowsFinder {
    first_rows: Arc<FirstRows>,
    limit: usize,
    context: Context,
    left: Batch,
    finished_rows: usize,
    max_rows: usize,
}

impl FirstRowsFinder {
    fn boxed(first_rows: Arc<FirstRows>, limit: usize, context: Context) -> Box<dyn Finder> {
        let left = Batch::default();
        Box::new(Self { first_rows, limit, context, left, finished_rows: 0, max_rows: FIRST_BATCH_ROWS })
    }
}

impl Finder for FirstRowsFinder {
    fn begin(&mut self, left: &Batch) -> Result<()> {
        (self.left, self.finished_rows) = (left.clone(), 0);
        Ok(())
    }

    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        let start = self.finished_rows;
        let end = self.left.rows.min(start + demand.max_pairs.min(self.max_rows).div_ceil(self.limit));
        self.first_rows.find(&self.left.slice(start..end), self.limit, &self.context, pairs)?;
        pairs.left.iter_mut().for_each(|row| *row += start as u32);
        self.max_rows = rows_that_fit(&pairs.block, self.max_rows);
        (self.finished_rows, pairs.finished_rows) = (end, end);
        Ok(())
    }

    fn fork(&self) -> Box<dyn Finder> {
        Self::boxed(self.first_rows.clone(), self.limit, self.context.clone())
    }

    fn row_bytes(&self) -> usize {
        0
    }
}
