//! Lets a scan below a hash join drop the rows that cannot match, before it reads their other columns.

use std::ops::RangeInclusive;
use std::sync::Arc;

use stampede_plan::{Actuals, ColumnId, Expr, JoinKey, Node, Operator};
use stampede_vector::Vector;

use super::table::Table;

/// The sequential scan from which a join's left keys come unchanged.
#[derive(Clone)]
pub(crate) struct Origin {
    /// As [`Actuals::key_of`] gives it.
    pub scan: usize,
    pub columns: Arc<[ColumnId]>,
}

impl Origin {
    /// Dropping a row at the origin may only drop rows on the way up, or give rows whose keys are NULL.
    pub fn of(keys: &[JoinKey], mut node: &Node) -> Option<Self> {
        let plain = |expr: &Expr| expr.without_relabels().as_column();
        let columns = keys.iter().map(|key| plain(&key.left).filter(|_| !key.nulls_match));
        let mut columns: Vec<_> = columns.collect::<Option<_>>()?;
        while !node.op.exprs().into_iter().any(Expr::is_volatile) {
            let definitions = match &node.op {
                Operator::Scan(scan) => {
                    let is_own = columns.iter().all(|&column| scan.table.position_of(column).is_some());
                    let is_sequential = scan.access.is_none() && scan.table.table.file.is_some();
                    return (is_own && is_sequential)
                        .then(|| Self { scan: Actuals::key_of(node), columns: columns.into() });
                }
                Operator::Compute(definitions) => &definitions[..],
                Operator::Aggregate(aggregate) if aggregate.sets.is_none() => &aggregate.keys[..],
                Operator::Sort { bound, .. } if bound.is_empty() => &[],
                Operator::Filter(_)
                | Operator::Join(_)
                | Operator::Gather { .. }
                | Operator::Redistribute(_) => &[],
                _ => return None,
            };
            for column in &mut columns {
                if let Some((_, definition)) = definitions.iter().find(|(id, _)| id == column) {
                    *column = plain(definition)?;
                }
            }
            let first = columns.first()?;
            node = node.inputs.iter().find(|input| input.offered_columns().contains(first))?;
        }
        None
    }
}

/// A built table for its origin, and the sieves of the joins further up.
pub(crate) struct Sieve {
    pub origin: Origin,
    pub(super) table: Arc<Table>,
    pub above: Option<Arc<Self>>,
}

impl Sieve {
    /// The rows of the origin's columns that may have a match.
    pub fn passing(&self, columns: &[&Vector], rows: usize) -> Vec<u32> {
        self.table.possible_matches(columns, rows)
    }

    /// Where every match lies, if there is one key and it is held as an integer.
    pub fn bounds(&self) -> Option<&RangeInclusive<i64>> {
        self.table.bounds().filter(|_| self.origin.columns.len() == 1)
    }
}
