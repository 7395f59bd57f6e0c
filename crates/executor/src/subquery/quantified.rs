//! ANY and ALL over a subquery's rows.
//!
//! One row can *decide* the result: by passing the test of ANY, or by failing that of ALL. If none does, the result
//! is NULL if the test was NULL for any row.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_eval::Projection;
use stampede_functions::Comparison;
use stampede_plan::{ColumnId, Expr, ExprOp, JoinKey, Quantifier};
use stampede_vector::{Batch, Nulls, Vector};

use super::Subquery;
use crate::compile::Compiler;
use crate::context::Context;
use crate::operators::join::{KeySet, Keys};
use crate::spill::Spool;
use crate::stream::spool_all;

pub(super) struct Quantified {
    /// The result, and the value of the test, when a row decides.
    decision: bool,
    /// Over the subquery's rows. The expression's own row is an outer row.
    test: Projection,
    hashed: Option<Hashed>,
}

/// For a test by which a row decides just when some keys are equal.
struct Hashed {
    keys: Arc<Keys>,
    left: Projection,
    right: Projection,
}

/// The rows of a subquery that does not read its expression's row.
struct Stored {
    rows: Arc<Spool>,
    /// If the test is hashed: the keys, and the rows that have a NULL in theirs.
    keys: Option<(KeySet, Spool)>,
}

impl Quantified {
    /// With `arguments`, the subquery's rows are the same for every row of them.
    pub fn compile(
        compiler: &mut Compiler<'_>,
        quantifier: Quantifier,
        test: &Expr,
        outputs: &[ColumnId],
        arguments: Option<&[ColumnId]>,
    ) -> Result<Box<Self>> {
        let decision = quantifier == Quantifier::Any;
        let mut hashed = None;
        if let Some((arguments, keys)) = arguments.zip(deciding_keys(test, decision, outputs)) {
            hashed = Some(Hashed {
                keys: Keys::new(&keys, [(); 2].map(|()| (0..keys.len()).collect()))?,
                left: Projection::compile(keys.iter().map(|key| &key.left), arguments, compiler)?,
                right: Projection::compile(keys.iter().map(|key| &key.right), outputs, compiler)?,
            });
        }
        Ok(Box::new(Self { decision, test: Projection::compile([test], outputs, compiler)?, hashed }))
    }

    /// The result for the context's outer row.
    pub fn evaluate_one(
        &self,
        rows: impl Iterator<Item = Result<Batch>>,
        context: &Context,
    ) -> Result<Option<bool>> {
        let mut result = Some(!self.decision);
        for batch in rows {
            backend::check_interrupts()?;
            let outcomes = &self.test.evaluate(&batch?, context)?.columns[0];
            let mut known = outcomes.fixed::<u8>().iter().enumerate();
            if known.any(|(row, &outcome)| (outcome != 0) == self.decision && !outcomes.is_null(row)) {
                return Ok(Some(self.decision));
            }
            result = result.filter(|_| !outcomes.nulls.any());
        }
        Ok(result)
    }

    /// The result for each row of `arguments`, none of which `subquery` reads.
    pub fn evaluate_all(&self, subquery: &Subquery, arguments: &Batch, context: &Context) -> Result<Vector> {
        let stored = context.once(&subquery.reads, |context| self.store(subquery, context))?;
        let search = |rows: &Spool, row| {
            self.evaluate_one(rows.iter(), &Subquery::for_row(&subquery.arguments, arguments, row, context)?)
        };
        let (mut flags, mut nulls) = (vec![u8::from(!self.decision); arguments.rows], Nulls::default());
        let mut settle = |row: usize, result: Option<bool>| match result {
            Some(result) => flags[row] = result.into(),
            None => nulls.insert(row),
        };
        match self.hashed.as_ref().zip(stored.keys.as_ref()) {
            _ if stored.rows.rows() == 0 => {}
            None => {
                (0..arguments.rows).try_for_each(|row| search(&stored.rows, row).map(|it| settle(row, it)))?
            }
            Some((hashed, (set, with_nulls))) => {
                let keys = hashed.left.evaluate(arguments, context)?;
                let has_null = hashed.keys.unmatchable(&hashed.keys.of_left(&keys));
                for (row, &is_found) in set.contains(&keys)?.fixed::<u8>().iter().enumerate() {
                    let unsure = if has_null.contains(row) { &stored.rows } else { with_nulls };
                    match unsure.rows() {
                        _ if is_found != 0 => settle(row, Some(self.decision)),
                        0 => {}
                        _ if keys.columns.len() == 1 => settle(row, None),
                        _ => settle(row, search(unsure, row)?),
                    }
                }
            }
        }
        Ok(Vector { nulls, ..Vector::from_vec(flags) })
    }

    fn store(&self, subquery: &Subquery, context: &Context) -> Result<Stored> {
        let rows = Arc::new(spool_all(subquery.open(context)?, context)?);
        let Some(hashed) = &self.hashed else { return Ok(Stored { rows, keys: None }) };
        let (mut all_keys, mut with_nulls) = (context.spool(), context.spool());
        for batch in rows.iter() {
            backend::check_interrupts()?;
            let batch = batch?;
            let keys = hashed.right.evaluate(&batch, context)?;
            let has_null = hashed.keys.unmatchable(&hashed.keys.of_right(&keys));
            with_nulls.push_rows(&batch, &has_null.rows().map(|row| row as u32).collect::<Vec<_>>())?;
            all_keys.push(keys)?;
        }
        Ok(Stored {
            rows,
            keys: Some((KeySet::new(&Arc::new(all_keys), &hashed.keys, context)?, with_nulls)),
        })
    }
}

/// The keys of `a = x AND b = y` under ANY, or of `a <> x OR b <> y` under ALL.
fn deciding_keys(test: &Expr, decision: bool, outputs: &[ColumnId]) -> Option<Vec<JoinKey>> {
    let (connective, wanted) =
        if decision { (ExprOp::And, Comparison::Eq) } else { (ExprOp::Or, Comparison::Ne) };
    let key = |test: &Expr| {
        let (left, comparison, right) = test.as_comparison()?;
        let is_apart = left.columns().iter().all(|column| !outputs.contains(column))
            && right.columns().iter().all(|column| outputs.contains(column))
            && !right.has_subquery();
        (comparison == wanted && is_apart && !right.is_volatile()).then(|| JoinKey::equating(left, right))?
    };
    if test.op == connective { test.args.iter().map(key).collect() } else { key(test).map(|key| vec![key]) }
}
