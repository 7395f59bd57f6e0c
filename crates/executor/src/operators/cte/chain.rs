//! The step of a recursion that only filters and computes, run on one row at a time.
//!
//! Such a step never gives more rows than it takes. So once a round has one row, all later ones have at most one, and
//! opening the step's operators for each would cost far more than its expressions.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_eval::{Registers, RowExpr};
use stampede_plan::{ColumnId, ColumnSet, CteId, Expr, Node, Operator as Op};
use stampede_vector::{BATCH_ROWS, Batch, Layout, Vector};

use crate::compile::{Compiler, positions};
use crate::context::Context;

/// A batch ends at this size, so that values which grow with each round do not run far ahead of the reader.
const MAX_BATCH_BYTES: usize = 1 << 20;

pub(super) struct Chain {
    /// In the order in which they run. Each is a condition, or else computes the column at a position.
    links: Vec<(RowExpr, Option<usize>)>,
    /// Of the last round's columns, followed by the computed ones.
    layouts: Vec<Layout>,
    /// The positions of the next round's columns.
    results: Vec<usize>,
}

impl Chain {
    /// `None` unless `step` has that form, and running it ahead of the reader does not show.
    pub fn compile(
        compiler: &Compiler<'_>,
        id: CteId,
        step: &Node,
        results: &[ColumnId],
    ) -> Result<Option<Self>> {
        let (mut node, mut needed) = (step, ColumnSet::from_iter(results.iter().copied()));
        let mut links: Vec<(&Expr, Option<ColumnId>)> = Vec::new();
        let mut columns = loop {
            let above = links.len();
            match &node.op {
                Op::Filter(conditions) => links.extend(conditions.iter().rev().map(|it| (it, None))),
                Op::Compute(definitions) => {
                    let live =
                        definitions.iter().filter(|(id, expr)| needed.contains(id) || expr.is_volatile());
                    links.extend(live.rev().map(|(id, expr)| (expr, Some(*id))))
                }
                Op::CteScan { id: scanned, columns, .. } if *scanned == id => break columns.clone(),
                _ => return Ok(None),
            }
            links[above..].iter().for_each(|(expr, _)| expr.collect_columns(&mut needed));
            node = &node.inputs[0];
        };
        if compiler.meters.is_some()
            || links.iter().any(|(expr, _)| expr.is_volatile() || expr.has_subquery())
        {
            return Ok(None);
        }
        let links = links.into_iter().rev().map(|(expr, computed)| {
            let compiled = RowExpr::compile(expr, &columns)?;
            columns.extend(computed);
            Ok((compiled, computed.map(|_| columns.len() - 1)))
        });
        Ok(Some(Self {
            links: links.collect::<Result<_>>()?,
            layouts: columns.iter().map(|&column| compiler.type_of(column).layout()).collect(),
            results: positions(results.iter().copied(), &columns)?,
        }))
    }
}

pub(super) struct SingleRows {
    chain: Arc<Chain>,
    registers: Vec<Registers>,
    row: Batch,
    /// Doubles with each batch, so a reader that stops early has wasted no more rounds than it used.
    max_rounds: usize,
    /// Rows before a failure are given first.
    end: Option<Result<(), Error>>,
}

impl SingleRows {
    /// `last` is the only row of the last round.
    pub fn after(last: Batch, chain: Arc<Chain>) -> Result<Self> {
        let mut row = last;
        row.columns.extend(chain.layouts[row.columns.len()..].iter().map(|&it| Arc::new(Vector::new(it))));
        let registers = chain.links.iter().map(|(expr, _)| expr.registers()).collect::<Result<_>>()?;
        Ok(Self { chain, registers, row, max_rounds: 1, end: None })
    }

    pub fn next(&mut self, wanted: usize, context: &Context) -> Result<Option<Batch>> {
        let mut found =
            Vec::from_iter(self.chain.results.iter().map(|&it| Vector::new(self.chain.layouts[it])));
        let (mut rows, mut size_bytes) = (0, 0);
        while self.end.is_none() && rows < wanted.clamp(1, self.max_rounds) && size_bytes < MAX_BATCH_BYTES {
            match self.run_round(context) {
                Ok(true) => {
                    for (column, &position) in found.iter_mut().zip(&self.chain.results) {
                        column.push(self.row.columns[position].get(0));
                    }
                    for (last, column) in self.row.columns.iter_mut().zip(&found) {
                        Arc::make_mut(last).set_only(column.get(rows));
                    }
                    (rows, size_bytes) = (rows + 1, found.iter().map(Vector::memory_bytes).sum());
                }
                outcome => self.end = Some(outcome.map(drop)),
            }
        }
        self.max_rounds = BATCH_ROWS.min(self.max_rounds * 2);
        match &self.end {
            Some(end) if rows == 0 => end.clone().map(|()| None),
            _ => Ok(Some(Batch::new(found, rows))),
        }
    }

    /// Returns whether the round has a row.
    fn run_round(&mut self, context: &Context) -> Result<bool> {
        for ((expr, computed), registers) in self.chain.links.iter().zip(&mut self.registers) {
            let value = expr.evaluate(registers, &self.row, context)?;
            match computed {
                Some(position) => std::mem::swap(Arc::make_mut(&mut self.row.columns[*position]), value),
                None if value.get(0) == Some(&[1]) => {}
                None => return Ok(false),
            }
        }
        Ok(true)
    }
}
