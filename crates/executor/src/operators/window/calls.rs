//! A window's calls: what they read, and how far from the current row.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{Predicate, Projection, Scalar};
use stampede_functions::{Accumulator, Body, WindowFunction};
use stampede_plan::{ColumnId, Expr, Routine, WindowCall};
use stampede_types::Type;
use stampede_vector::{Batch, Vector};

use crate::compile::Compiler;
use crate::context::Context;

pub(super) struct Call {
    pub routine: Routine,
    /// `None` for an aggregate.
    pub function: Option<WindowFunction>,
    /// Columns of the window's inputs.
    pub args: Range<usize>,
    /// The column that tells which rows pass the FILTER.
    pub filter: Option<usize>,
    pub result: Type,
    types: Vec<Type>,
    arg_values: Projection,
    condition: Option<Predicate>,
    /// The offset of `lag` or `lead`, if all rows have the same.
    fixed_offset: Option<Scalar>,
}

/// The rows that a call must see for its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// The one this far from the current row.
    Row(isize),
    Frame,
    Partition,
}

impl Call {
    /// Its columns of the window's inputs start at `first_column`.
    pub fn compile(
        compiler: &mut Compiler<'_>,
        call: &WindowCall,
        input: &[ColumnId],
        first_column: usize,
    ) -> Result<Self> {
        let function =
            if let Body::Window(function) = call.routine.function.body { Some(function) } else { None };
        let is_fixed = |offset: &&Expr| {
            matches!(function, Some(WindowFunction::Lag | WindowFunction::Lead))
                && !offset.is_volatile()
                && offset.columns().iter().all(|column| !input.contains(column))
        };
        let args = first_column..first_column + call.args.len();
        let condition =
            call.filter.as_ref().map(|it| Predicate::compile(std::slice::from_ref(it), input, compiler));
        Ok(Self {
            routine: call.routine,
            function,
            filter: condition.is_some().then_some(args.end),
            args,
            condition: condition.transpose()?,
            result: compiler.type_of(call.output),
            types: call.args.iter().map(|arg| arg.ty).collect(),
            arg_values: Projection::compile(&call.args, input, compiler)?,
            fixed_offset: call
                .args
                .get(1)
                .filter(is_fixed)
                .map(|it| Scalar::compile(it, compiler))
                .transpose()?,
        })
    }

    pub fn end_column(&self) -> usize {
        self.args.end + usize::from(self.filter.is_some())
    }

    pub fn accumulator(&self, context: &Context) -> Result<Box<dyn Accumulator>> {
        self.routine.function.accumulator_under(
            &self.types,
            self.routine.collation,
            context.execution.host.formats(),
        )
    }

    pub fn reads_frame(&self) -> bool {
        use WindowFunction::*;
        matches!(self.function, None | Some(FirstValue | LastValue | NthValue))
    }

    pub fn ranks_peers(&self) -> bool {
        use WindowFunction::*;
        matches!(self.function, Some(Rank | DenseRank | PercentRank | CumeDist))
    }

    pub fn reach(&self, context: &Context) -> Result<Reach> {
        use WindowFunction::*;
        let offset = match (self.function, &self.fixed_offset) {
            _ if self.reads_frame() => return Ok(Reach::Frame),
            (Some(RowNumber | Rank | DenseRank), _) => 0,
            (Some(Lag | Lead), _) if self.args.len() == 1 => 1,
            (_, Some(offset)) => offset.evaluate(context)?.datum(0).fixed::<i32>().unwrap_or(0) as isize,
            _ => return Ok(Reach::Partition),
        };
        Ok(Reach::Row(if self.function == Some(Lag) { -offset } else { offset }))
    }

    /// Appends the call's columns of the inputs. Arguments are computed only for rows that pass the FILTER.
    pub fn evaluate(&self, batch: &Batch, context: &Context, out: &mut Vec<Arc<Vector>>) -> Result<()> {
        let Some(condition) = &self.condition else {
            out.extend(self.arg_values.evaluate(batch, context)?.columns);
            return Ok(());
        };
        let passed = condition.select(batch, context)?;
        let (mut passes, mut sources) = (vec![0_u8; batch.rows], vec![0; batch.rows]);
        for (source, &row) in (0..).zip(&passed) {
            (passes[row as usize], sources[row as usize]) = (1, source);
        }
        for values in self.arg_values.evaluate(&batch.clone().filter(&passed), context)?.columns {
            let nulls = || Vector::repeat(values.layout(), None, batch.rows);
            out.push(Arc::new(if passed.is_empty() { nulls() } else { values.take(&sources) }));
        }
        out.push(Arc::new(Vector::from_vec(passes)));
        Ok(())
    }
}
