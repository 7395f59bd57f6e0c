//! Subqueries in expressions.
//!
//! One that reads its expression's row runs for each different row. Any other runs when it is first needed, and its result
//! is kept for as long as the scopes that it reads from.

mod memo;
mod quantified;

use std::ops::ControlFlow;
use std::sync::Arc;

use stampede_base::sqlstate::CARDINALITY_VIOLATION;
use stampede_base::{Error, Result, backend, stack};
use stampede_plan::{ColumnId, Expr, ExprOp, SubqueryKind};
use stampede_types::{Array, Type};
use stampede_vector::{Batch, Strings, Vector};

use self::memo::Memo;
use self::quantified::Quantified;
use crate::compile::Compiler;
use crate::context::Context;
use crate::gather::in_order;
use crate::operators::join::Pairs;
use crate::operators::scan::FirstRows;
use crate::scope::Dependencies;
use crate::stream::{Operator, Stream};

/// Finding this many is enough to refuse a subquery that is a value.
const TOO_MANY_ROWS: usize = 2;

pub(crate) struct Subquery {
    root: Arc<dyn Operator>,
    /// Stands in for `root` when it can.
    first_rows: Option<Arc<FirstRows>>,
    kind: Kind,
    ty: Type,
    /// The columns of the batches that it is given.
    arguments: Arc<[ColumnId]>,
    reads: Dependencies,
    is_correlated: bool,
    /// What the whole expression reads, if equal rows give it equal results.
    memo_reads: Option<Dependencies>,
}

enum Kind {
    Scalar,
    Exists,
    Array,
    Quantified(Box<Quantified>),
}

impl Subquery {
    pub fn compile(compiler: &mut Compiler<'_>, expr: &Expr, arguments: &[ColumnId]) -> Result<Self> {
        let ExprOp::Subquery(plan) = &expr.op else { return Err(Error::internal("not a subquery")) };
        let reads = Dependencies::of(&plan.root);
        let is_correlated = arguments.iter().any(|column| reads.columns.contains(column));
        let kind = match plan.kind {
            SubqueryKind::Scalar => Kind::Scalar,
            SubqueryKind::Exists => Kind::Exists,
            SubqueryKind::Array => Kind::Array,
            SubqueryKind::Quantified(quantifier) => {
                let hashed_over = (!is_correlated).then_some(arguments);
                Kind::Quantified(Quantified::compile(
                    compiler,
                    quantifier,
                    &expr.args[0],
                    &plan.outputs,
                    hashed_over,
                )?)
            }
        };
        let root = compiler.compile(&plan.root, &plan.outputs)?;
        let first_rows = match kind {
            Kind::Scalar if is_correlated => {
                FirstRows::compile(compiler, &plan.root, arguments, &plan.outputs)?
            }
            _ => None,
        };
        let memo_reads = (is_correlated && !expr.is_volatile())
            .then(|| Dependencies::of(&plan.root).and_exprs(&expr.args));
        Ok(Self {
            root,
            first_rows,
            kind,
            memo_reads,
            ty: expr.ty,
            arguments: arguments.into(),
            reads,
            is_correlated,
        })
    }

    /// A value for each row of `arguments`, or one for all of them.
    pub fn evaluate(&self, arguments: &Batch, context: &Context) -> Result<Arc<Vector>> {
        stack::check_depth()?;
        match &self.kind {
            _ if self.is_correlated => {
                let memo = (self.memo_reads.as_ref())
                    .filter(|_| arguments.rows > 1 && context.settings().memoizes)
                    .map(|reads| context.once(reads, |context| Ok(Memo::new(context.work_budget()))))
                    .transpose()?;
                let run = |rows: &Batch| self.run_for_each(rows, context);
                match memo.filter(|memo| memo.pays()) {
                    Some(memo) => memo.results_for(arguments, self.ty.layout(), run).map(Arc::new),
                    None => run(arguments).map(Arc::new),
                }
            }
            Kind::Quantified(quantified) => quantified.evaluate_all(self, arguments, context).map(Arc::new),
            _ => context.once(&self.reads, |context| self.run(context)),
        }
    }

    fn run_for_each(&self, arguments: &Batch, context: &Context) -> Result<Vector> {
        let mut values = Vector::with_capacity(self.ty.layout(), arguments.rows);
        if let Some(first_rows) = self.first_rows.as_ref().filter(|_| arguments.rows > 1)
            && let Some(limit) = first_rows.limit(TOO_MANY_ROWS, context)?
        {
            let mut pairs = Pairs::default();
            first_rows.find(arguments, limit, context, &mut pairs)?;
            for (&left, &right) in pairs.left.iter().zip(&pairs.right) {
                let unmatched = (left as usize).checked_sub(values.len()).ok_or_else(too_many_rows)?;
                values.push_repeated(None, unmatched);
                values.push(pairs.block.columns[0].get(right as usize));
            }
            values.push_repeated(None, arguments.rows - values.len());
            return Ok(values);
        }
        let own = (arguments.rows > 1 && context.workers.threads() > 1)
            .then(|| (context.for_one_thread(), Arc::from(&*self.arguments)));
        let (outer, columns) = own.as_ref().map_or((context, &self.arguments), |own| (&own.0, &own.1));
        for row in 0..arguments.rows {
            values.push(self.run(&Self::for_row(columns, arguments, row, outer)?)?.get(0));
        }
        Ok(values)
    }

    fn for_row(
        columns: &Arc<[ColumnId]>,
        arguments: &Batch,
        row: usize,
        context: &Context,
    ) -> Result<Context> {
        backend::check_interrupts()?;
        Ok(context.with_outer(columns, arguments.slice(row..row + 1)))
    }

    fn open(&self, context: &Context) -> Result<Box<dyn Stream>> {
        in_order(self.root.clone().open(context)?, context)
    }

    /// A vector of one row.
    fn run(&self, context: &Context) -> Result<Vector> {
        let mut stream = self.open(context)?;
        match &self.kind {
            Kind::Exists => Ok(Vector::from_vec(vec![u8::from(stream.next(1)?.is_some())])),
            Kind::Scalar => match stream.next(TOO_MANY_ROWS)? {
                None => Ok(Vector::repeat(self.ty.layout(), None, 1)),
                Some(mut batch) if batch.rows == 1 && stream.next(1)?.is_none() => {
                    Ok(Arc::unwrap_or_clone(batch.columns.swap_remove(0)))
                }
                Some(_) => Err(too_many_rows()),
            },
            Kind::Array => collect_array(&mut *stream, self.ty.element()),
            Kind::Quantified(quantified) => {
                let mut wanted = 4_usize;
                let batches = std::iter::from_fn(|| {
                    wanted = wanted.saturating_mul(2);
                    stream.next(wanted).transpose()
                });
                let outcome = quantified.evaluate_one(batches, context)?.map(|it| [u8::from(it)]);
                Ok(Vector::repeat(self.ty.layout(), outcome.as_ref().map(|it| &it[..]), 1))
            }
        }
    }
}

fn too_many_rows() -> Error {
    Error::new(CARDINALITY_VIOLATION, "more than one row returned by a subquery used as an expression")
}

fn collect_array(stream: &mut dyn Stream, element: Type) -> Result<Vector> {
    let mut elements = Vector::new(element.layout());
    stream.drain(&mut |batch| {
        elements.extend_from_range(&batch.columns[0], 0..batch.rows);
        Ok(ControlFlow::Continue(()))
    })?;
    let mut array = Strings::with_capacity(1);
    array.push_with(|out| Array::write(element, None, elements.iter(), out))?;
    Ok(array.into())
}
