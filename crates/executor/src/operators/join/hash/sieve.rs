//! Lets a scan below a hash join drop the rows that cannot match, before it reads their other columns.

use std::ops::RangeInclusive;
use std::sync::Arc;

use stampede_plan::{Actuals, ColumnId, Expr, JoinKey, Node, Operator};
use stampede_vector::Vector;

use super::table::Table;

/// The sequential or system scan from which a join's left keys come unchanged.
#[derive(Clone)]
pub(crate) struct Origin {
    /// As [`Actuals::key_of`] gives it.
    pub scan: usize,
    pub columns: Arc<[ColumnId]>,
}

impl Origin {
    /// Dropping a row at the origin may only drop rows on the way up, or give rows whose keys are NULL.
    pub fn of(keys: &[JoinKey], input: &Node) -> Option<Self> {
        let columns = keys.iter().map(|key| plain(&key.left).filter(|_| !key.nulls_match));
        // Every way down is tried once, as asking at each join which input has the keys would take quadratic time.
        let mut pending = vec![(input, columns.collect::<Option<Arc<[_]>>>().filter(|it| !it.is_empty())?)];
        while let Some((node, columns)) = pending.pop() {
            if node.op.exprs().into_iter().any(Expr::is_volatile) {
                continue;
            }
            if let Operator::Scan(scan) = &node.op
                && columns.iter().all(|&it| it == scan.table.row_id || scan.table.position_of(it).is_some())
            {
                return scan.access.is_none().then(|| Self { scan: Actuals::key_of(node), columns });
            }
            let Some(below) = sources(&node.op, columns) else { continue };
            let is_join = matches!(node.op, Operator::Join(_));
            let inputs = node
                .inputs
                .iter()
                .enumerate()
                .filter(|&(position, _)| !is_join || node.op.passes_on(position));
            pending.extend(inputs.rev().map(|(_, input)| (input, below.clone())));
        }
        None
    }
}

fn plain(expr: &Expr) -> Option<ColumnId> {
    expr.without_relabels().as_column()
}

/// The columns of its inputs that an operator's `columns` are copies of, if a sieve may pass it.
fn sources(operator: &Operator, columns: Arc<[ColumnId]>) -> Option<Arc<[ColumnId]>> {
    let definition = |definitions: &[(ColumnId, Expr)], column| {
        definitions.iter().find(|(id, _)| *id == column).map(|(_, definition)| plain(definition))
    };
    match operator {
        Operator::Compute(values) => {
            columns.iter().map(|&it| definition(values, it).unwrap_or(Some(it))).collect()
        }
        Operator::Aggregate(aggregate) if aggregate.sets.is_none() => {
            columns.iter().map(|&it| definition(&aggregate.keys, it)?).collect()
        }
        Operator::Sort { bound, .. } if bound.is_empty() => Some(columns),
        Operator::Filter(_) | Operator::Join(_) | Operator::Gather { .. } | Operator::Redistribute(_) => {
            Some(columns)
        }
        _ => None,
    }
}

/// A built table for its origin, and the sieves of the joins further up.
pub(crate) struct Sieve {
    pub origin: Origin,
    pub(super) table: Arc<Table>,
    pub above: Option<Arc<Self>>,
}

impl Sieve {
    /// Those of `nearest` and the ones above it that are meant for a scan.
    pub fn all_for(nearest: Option<&Arc<Self>>, scan: usize) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(nearest, |sieve| sieve.above.as_ref())
            .filter(move |sieve| sieve.origin.scan == scan)
    }

    /// The rows of the origin's columns that may have a match.
    pub fn passing(&self, columns: &[&Vector], rows: usize) -> Vec<u32> {
        self.table.possible_matches(columns, rows)
    }

    /// For each of the origin's columns, the values that it can match.
    pub fn keys(&self) -> Vec<&Vector> {
        self.table.keys().of_right(self.table.rows())
    }

    /// Where every match lies, if there is one key and it is held as an integer.
    pub fn bounds(&self) -> Option<&RangeInclusive<i64>> {
        self.table.bounds().filter(|_| self.origin.columns.len() == 1)
    }
}
