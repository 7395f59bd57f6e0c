//! Searches an index for a whole batch of keys at once, for a nested loop.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use stampede_base::Result;
use stampede_base::usage::Use;
use stampede_btree::{Cursor, Range};
use stampede_eval::{Environment, Predicate, Projection};
use stampede_functions::{Bound, Comparison, bound_for};
use stampede_plan::{ColumnId, ColumnSet, Expr, Fact, IndexAccess, KeyTest, Node, Operator as Op, Scan};
use stampede_storage::Entries;
use stampede_types::Type;
use stampede_vector::{Batch, Datum};

use super::by_index::{self, FIRST_BATCH_ROWS, IndexScan, rows_that_fit};
use super::own_columns;
use super::search::Search;
use crate::compile::Compiler;
use crate::context::Context;
use crate::operators::filter;
use crate::operators::join::{Demand, Finder, Need, Pairs};
use crate::stream::Operator;

/// How many entries each key is first given, when one match is enough. It doubles with each round.
const FIRST_QUOTA: usize = 2;

/// An index scan whose leading keys are each equal to a value, as the right side of a nested loop.
pub(crate) struct LookupPlan<'a> {
    node: &'a Node,
    scan: &'a Scan,
    access: &'a IndexAccess,
    values: Vec<&'a Expr>,
    own_filter: &'a [Expr],
    /// The rest of the scan's filter, from the first condition that reads a left column. The join applies it.
    pub pair_filter: &'a [Expr],
}

impl<'a> LookupPlan<'a> {
    pub fn of(node: &'a Node, left: &ColumnSet) -> Option<Self> {
        let Op::Scan(scan @ Scan { access: Some(access), .. }) = &node.op else { return None };
        let values = access.conditions.iter().enumerate().map(|(key, condition)| match &condition.test {
            KeyTest::Compare(Comparison::Eq, value) if condition.key == key => Some(value),
            _ => None,
        });
        let values: Vec<_> = values.collect::<Option<_>>()?;
        let reads_left = |expr: &Expr| !expr.columns().is_disjoint(left);
        let (own_filter, pair_filter) =
            scan.filter.split_at(scan.filter.iter().take_while(|it| !reads_left(it)).count());
        (values.iter().any(|value| reads_left(value)) && !node.op.exprs().into_iter().any(Expr::is_volatile))
            .then_some(Self { node, scan, access, values, own_filter, pair_filter })
    }

    /// The table's columns that are `needed` or filtered.
    pub fn columns(&self, needed: &ColumnSet) -> Vec<ColumnId> {
        let filtered = own_columns(&self.scan.table, &self.scan.filter);
        self.scan.table.all_columns().filter(|it| needed.contains(it) || filtered.contains(it)).collect()
    }

    /// The lookup, and an operator that does the same for one outer row. Both give `columns`.
    pub fn compile(
        &self,
        compiler: &mut Compiler<'_>,
        left: &[ColumnId],
        columns: &[ColumnId],
    ) -> Result<(Arc<Lookup>, Arc<dyn Operator>)> {
        let lookup = self.compile_alone(compiler, left, columns)?;
        let source = (lookup.scan.clone() as _, columns.to_vec());
        let one_row = filter::over(compiler, self.node, source, self.own_filter, columns)?;
        Ok((Arc::new(lookup), compiler.meter(self.node).wrap(one_row)))
    }

    pub(super) fn compile_alone(
        &self,
        compiler: &mut Compiler<'_>,
        left: &[ColumnId],
        columns: &[ColumnId],
    ) -> Result<Lookup> {
        Ok(Lookup {
            scan: by_index::compile(compiler, self.node, &self.scan.table, self.access, columns)?,
            values: Projection::compile(self.values.iter().copied(), left, compiler)?,
            types: self.values.iter().map(|value| value.ty).collect(),
            filter: Predicate::compile(self.own_filter, columns, compiler)?,
        })
    }

    /// Whether every row that the index finds is wanted, and no subquery gives a key.
    pub(super) fn is_plain(&self) -> bool {
        self.scan.filter.is_empty() && !self.values.iter().any(|value| value.has_subquery())
    }
}

pub(crate) struct Lookup {
    pub(super) scan: Arc<IndexScan>,
    /// Over left rows.
    values: Projection,
    types: Vec<Type>,
    filter: Predicate,
}

impl Lookup {
    /// `None` if the index is too new for the snapshot.
    pub fn finder(self: &Arc<Self>, context: &Context) -> Option<Box<dyn Finder>> {
        self.scan.is_complete_for(context).then(|| LookupFinder::boxed(self.clone(), context.clone()))
    }

    /// Calls `open` with each left row that some key can equal, and a cursor over its entries.
    pub(super) fn search(
        &self,
        left: &Batch,
        context: &Context,
        mut open: impl FnMut(u32, Cursor),
    ) -> Result<()> {
        let (values, mut key) = (self.values.evaluate(left, context)?, Vec::new());
        self.scan.count(Use::Scans, left.rows, context);
        for row in 0..left.rows {
            key.clear();
            if self.encode(&values, row, context, &mut key)? {
                open(row as u32, Cursor::new(Range::prefix(&key), self.scan.direction));
            }
        }
        Ok(())
    }

    /// Appends the start of the keys that equal a row of `values`. Returns false if no key can.
    fn encode(&self, values: &Batch, row: usize, context: &Context, out: &mut Vec<u8>) -> Result<bool> {
        let maker = &self.scan.rows.maker;
        for (position, (column, &ty)) in values.columns.iter().zip(&self.types).enumerate() {
            let key_type = maker.definition.keys[position].ty;
            match column.get(row) {
                None => return Ok(false),
                value if ty == key_type => maker.form.codec.encode_value(position, value, out),
                value => {
                    match bound_for(key_type, Comparison::Eq, ty, &Datum::from(value), context.host())? {
                        Bound::Compare(_, value) => {
                            maker.form.codec.encode_value(position, value.bytes(), out)
                        }
                        _ => return Ok(false),
                    }
                }
            }
        }
        maker.form.finish_key(out);
        Ok(true)
    }
}

struct LookupFinder {
    lookup: Arc<Lookup>,
    context: Context,
    left_rows: usize,
    /// The left rows that may have more entries, in order, with how many each has been given.
    open: VecDeque<(u32, Cursor, usize)>,
    entries: Entries,
    max_rows: usize,
}

impl LookupFinder {
    fn boxed(lookup: Arc<Lookup>, context: Context) -> Box<dyn Finder> {
        let (open, entries) = Default::default();
        Box::new(Self { lookup, context, left_rows: 0, open, entries, max_rows: FIRST_BATCH_ROWS })
    }

    /// Reads about `max_entries`, and appends the left row of each to `owners`.
    fn read_entries(&mut self, need: Need<'_>, max_entries: usize, owners: &mut Vec<u32>) -> Result<()> {
        let Self { lookup, context, open, entries, .. } = self;
        let mut unfinished = Vec::new();
        entries.clear();
        while owners.len() < max_entries
            && let Some((row, mut cursor, given)) = open.pop_front()
        {
            let ahead = |distance: usize| open.get(distance - 1).map(|(_, cursor, _)| cursor);
            context.transaction().storage().prefetch_lookups(&lookup.scan.index, ahead);
            let limit = match need {
                Need::FirstOfLeft(matched) if matched[row as usize] => continue,
                Need::FirstOfLeft(_) => (given + FIRST_QUOTA).min(max_entries),
                _ => max_entries - owners.len(),
            };
            if context.transaction().scan_index(
                &lookup.scan.index,
                context.snapshot(),
                &mut cursor,
                limit,
                entries,
            )? {
                unfinished.push((row, cursor, given + limit));
            }
            owners.resize(entries.rows.len(), row);
        }
        unfinished.into_iter().rev().for_each(|search| open.push_front(search));
        Ok(())
    }
}

impl Finder for LookupFinder {
    fn begin(&mut self, left: &Batch) -> Result<()> {
        self.left_rows = left.rows;
        self.lookup.scan.meter.add_runs(left.rows, 0, Default::default());
        self.lookup.search(left, &self.context, |row, cursor| self.open.push_back((row, cursor, 0)))?;
        self.lookup.scan.meter.record("Index Searches", Fact::Count(self.open.len() as u64));
        Ok(())
    }

    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        let began = self.lookup.scan.meter.is_on().then(Instant::now);
        self.read_entries(demand.need, demand.max_pairs.min(self.max_rows), &mut pairs.left)?;
        let Lookup { scan, filter, .. } = &*self.lookup;
        let selected = scan.select(&self.entries, &Search::default(), &self.context)?;
        pairs.block = scan.read_rows(&self.entries, selected.as_deref(), &self.context)?;
        selected.inspect(|positions| pairs.keep(positions));
        self.max_rows = rows_that_fit(&pairs.block, self.max_rows);
        pairs.right.extend(0..pairs.block.rows as u32);
        if !filter.is_empty() {
            pairs.keep(&filter.select(&pairs.block, &self.context)?);
            scan.meter
                .record("Rows Removed by Filter", Fact::Count((pairs.block.rows - pairs.left.len()) as u64));
        }
        began.inspect(|began| scan.meter.add_runs(0, pairs.left.len(), began.elapsed()));
        pairs.finished_rows = self.open.front().map_or(self.left_rows, |&(row, ..)| row as usize);
        Ok(())
    }

    fn fork(&self) -> Box<dyn Finder> {
        Self::boxed(self.lookup.clone(), self.context.clone())
    }

    fn row_bytes(&self) -> usize {
        0
    }
}
