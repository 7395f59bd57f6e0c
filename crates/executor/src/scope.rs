//! What a part of a plan is given by the parts around it, and how long its results therefore hold.
//!
//! Each outer row, WITH query and round of a recursion opens a scope. A result is kept in the innermost scope that
//! it reads from, so it is computed once for as long as it cannot change.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use stampede_base::{Error, Result};
use stampede_plan::{ColumnId, ColumnSet, CteId, Expr, ExprOp, Node, Operator};
use stampede_vector::{Batch, Vector};

use crate::operators::cte::CommonRows;

pub(crate) struct Scope {
    binding: Binding,
    parent: Option<Arc<Self>>,
    /// By the identity of their dependencies.
    results: Mutex<BTreeMap<usize, Arc<OnceLock<Made>>>>,
}

type Made = Result<Arc<dyn Any + Send + Sync>>;

pub(crate) enum Binding {
    /// The outermost scope, which keeps the results that read from no other; or one thread's view of those around it.
    Nothing,
    /// The current row of an enclosing subquery expression or nested loop.
    Row(Arc<[ColumnId]>, Batch),
    With(CteId, Arc<CommonRows>),
    /// The rows of a recursion's last round.
    Round(CteId, Arc<CommonRows>),
}

impl Scope {
    pub fn new(binding: Binding, parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { binding, parent, results: Mutex::default() })
    }

    pub fn column(&self, column: ColumnId) -> Option<Arc<Vector>> {
        self.outwards().find_map(|scope| match &scope.binding {
            Binding::Row(columns, row) => {
                Some(row.columns[columns.iter().position(|&id| id == column)?].clone())
            }
            _ => None,
        })
    }

    pub fn common_rows(&self, wanted: CteId) -> Option<Arc<CommonRows>> {
        self.outwards().find_map(|scope| match &scope.binding {
            Binding::With(id, rows) | Binding::Round(id, rows) if *id == wanted => Some(rows.clone()),
            _ => None,
        })
    }

    /// Whether a plan may run again, in another scope, with the same values for what it reads.
    pub fn outlasts_a_run(&self, reads: &Dependencies) -> bool {
        let mut unread = self.outwards().take_while(|scope| !scope.keeps(reads));
        !reads.is_volatile
            && unread.any(|scope| matches!(scope.binding, Binding::Row(..) | Binding::Round(..)))
    }

    /// The result of `compute`, which the first thread to ask runs while the others wait.
    pub fn once<T: Any + Send + Sync>(
        &self,
        reads: &Dependencies,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut compute = Some(compute);
        let result = self.find_or_make(reads, &mut || {
            let compute = compute.take().ok_or_else(|| Error::internal("a result is computed twice"))?;
            Ok(Arc::new(compute()?))
        });
        result?.downcast().map_err(|_| Error::internal("a kept result has another type"))
    }

    /// A thread's own scope remembers what it has fetched from those around it.
    fn find_or_make(&self, reads: &Dependencies, make: &mut dyn FnMut() -> Made) -> Made {
        let is_stop = |scope: &&Self| scope.keeps(reads) || matches!(scope.binding, Binding::Nothing);
        let stop = self.outwards().find(is_stop).unwrap_or(self);
        let kept = stop.results.lock().entry(reads.identity).or_default().clone();
        let fill = || match &stop.parent {
            Some(parent) if !stop.keeps(reads) => parent.find_or_make(reads, make),
            _ => make(),
        };
        kept.get_or_init(fill).clone()
    }

    fn keeps(&self, reads: &Dependencies) -> bool {
        match &self.binding {
            _ if self.parent.is_none() => true,
            Binding::Nothing => false,
            Binding::Row(columns, _) => columns.iter().any(|column| reads.columns.contains(column)),
            Binding::With(id, _) | Binding::Round(id, _) => reads.common_tables.contains(id),
        }
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
    }
}

/// What a part of a plan reads from outside itself. Each value stands for one result.
pub(crate) struct Dependencies {
    pub columns: ColumnSet,
    /// Those that the part itself defines do no harm, since no scope around it has them.
    common_tables: Vec<CteId>,
    is_volatile: bool,
    identity: usize,
}

impl Dependencies {
    pub fn of(node: &Node) -> Self {
        static NEXT_IDENTITY: AtomicUsize = AtomicUsize::new(0);
        let mut reads = Self {
            columns: node.outer_columns(),
            common_tables: Vec::new(),
            is_volatile: node.is_volatile(),
            identity: NEXT_IDENTITY.fetch_add(1, Relaxed),
        };
        reads.add_common_tables(node);
        reads
    }

    /// With what some expressions over the part's rows read.
    pub fn and_exprs<'a>(mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Self {
        for expr in exprs {
            expr.collect_columns(&mut self.columns);
            self.is_volatile |= expr.is_volatile();
            expr.walk(&mut |expr| {
                if let ExprOp::Subquery(subquery) = &expr.op {
                    self.add_common_tables(&subquery.root);
                }
            });
        }
        self
    }

    fn add_common_tables(&mut self, node: &Node) {
        node.walk(&mut |node| {
            if let Operator::CteScan { id, .. } = node.op {
                self.common_tables.push(id);
            }
        });
    }
}
