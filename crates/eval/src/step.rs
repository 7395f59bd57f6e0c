//! A compiled expression, and its evaluation.

use std::sync::Arc;

use smallvec::SmallVec;
use stampede_base::{Result, stack};
use stampede_functions::{Call, Volatility};
use stampede_plan::{ColumnId, Quantifier, Routine, Subscript};
use stampede_types::Type;
use stampede_vector::{Batch, Vector};

use crate::membership::{self, ValueSet};
use crate::{Environment, composite, conditional};

pub(crate) struct Step {
    pub op: Op,
    pub args: Vec<Step>,
    pub arg_types: Vec<Type>,
    pub ty: Type,
}

pub(crate) enum Op {
    Constant(Arc<Vector>),
    /// A position in the batch.
    Input(usize),
    Outer(ColumnId),
    Parameter(usize),
    /// The arguments are the input columns that the subquery expression reads.
    Subquery(usize),
    /// The arguments make up the batch over which the body runs.
    Let(Box<Step>),
    /// AND stops at false, and OR at true.
    Logic {
        stops_at: bool,
    },
    Case,
    Coalesce,
    /// Needs all its arguments, for every row.
    Eager(Eager),
}

pub(crate) enum Eager {
    Call(Routine),
    Not,
    IsNull,
    FieldsAreNull(bool),
    Is(bool),
    IsDistinct(Routine),
    NullIf(Routine),
    /// GREATEST or LEAST: the order in which a value must stand to replace the best so far.
    Extreme(std::cmp::Ordering, stampede_types::Collation),
    Quantified(Quantifier, Routine),
    InSet(Box<ValueSet>),
    Array,
    Subscript(Vec<Subscript>),
    Replace(Vec<Subscript>),
    Row,
    Field(usize),
}

pub(crate) enum Made {
    Own(Vector),
    Shared(Arc<Vector>),
}

impl Made {
    #[inline]
    fn values(&self) -> &Vector {
        match self {
            Self::Own(values) => values,
            Self::Shared(values) => values,
        }
    }
}

/// Some rows of a batch, and never none.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub batch: &'a Batch,
    /// Ascending. Without one, all rows.
    pub selection: Option<&'a [u32]>,
    pub env: &'a dyn Environment,
}

impl<'a> Rows<'a> {
    pub fn all(batch: &'a Batch, env: &'a dyn Environment) -> Self {
        Self { batch, selection: None, env }
    }

    pub fn count(&self) -> usize {
        self.selection.map_or(self.batch.rows, <[u32]>::len)
    }
}

/// A step's result has a value for each row, or one value that stands for all. This finds `row` in either.
#[inline]
pub(crate) fn at(values: &Vector, row: usize) -> Option<&[u8]> {
    values.get(if values.len() == 1 { 0 } else { row })
}

/// Gives a step's result a value for each row.
pub(crate) fn broadcast(values: Arc<Vector>, rows: usize) -> Arc<Vector> {
    if values.len() == rows { values } else { Arc::new(Vector::repeat(values.layout(), values.get(0), rows)) }
}

impl Step {
    pub fn evaluate(&self, rows: Rows<'_>) -> Result<Arc<Vector>> {
        match &self.op {
            Op::Constant(value) => Ok(value.clone()),
            Op::Input(position) => {
                let column = &rows.batch.columns[*position];
                Ok(rows
                    .selection
                    .map_or_else(|| column.clone(), |selection| Arc::new(column.take(selection))))
            }
            Op::Outer(column) => rows.env.outer(*column),
            Op::Parameter(number) => rows.env.parameter(*number).cloned(),
            Op::Subquery(number) => rows.env.subquery(*number, &evaluate_each(&self.args, rows)?),
            Op::Let(body) => body.evaluate(Rows::all(&evaluate_each(&self.args, rows)?, rows.env)),
            Op::Logic { stops_at } => conditional::logic(&self.args, *stops_at, rows).map(Arc::new),
            Op::Case => conditional::case(self, rows),
            Op::Coalesce => conditional::coalesce(self, rows),
            Op::Eager(op) => self.evaluate_eager(op, rows).map(Arc::new),
        }
    }

    /// Evaluates the step for some of `rows`, given by their positions among them.
    pub fn evaluate_part(&self, rows: Rows<'_>, part: &[u32]) -> Result<Arc<Vector>> {
        stack::check_depth()?;
        match rows.selection {
            _ if part.len() == rows.count() => self.evaluate(rows),
            None => self.evaluate(Rows { selection: Some(part), ..rows }),
            Some(selection) => {
                let narrowed: Vec<u32> = part.iter().map(|&position| selection[position as usize]).collect();
                self.evaluate(Rows { selection: Some(&narrowed), ..rows })
            }
        }
    }

    /// As [`Step::evaluate`], for a reader that keeps nothing, and so needs no reference count. A result that has to be
    /// computed lives in `made`.
    #[inline]
    pub fn lend<'a>(&'a self, rows: Rows<'a>, made: &'a mut Option<Made>) -> Result<&'a Vector> {
        Ok(match (&self.op, rows.selection) {
            (Op::Constant(value), _) => value,
            (Op::Input(position), None) => &rows.batch.columns[*position],
            (Op::Parameter(number), _) => rows.env.parameter(*number)?,
            (Op::Eager(op), _) => made.insert(Made::Own(self.evaluate_eager(op, rows)?)).values(),
            _ => made.insert(Made::Shared(self.evaluate(rows)?)).values(),
        })
    }

    fn evaluate_eager(&self, op: &Eager, rows: Rows<'_>) -> Result<Vector> {
        stack::check_depth()?;
        match self.args.as_slice() {
            [only] => self.apply(op, &[only.lend(rows, &mut None)?], rows),
            [left, right] => {
                self.apply(op, &[left.lend(rows, &mut None)?, right.lend(rows, &mut None)?], rows)
            }
            args => {
                let values = args.iter().map(|arg| arg.evaluate(rows)).collect::<Result<Vec<_>>>()?;
                self.apply(op, &values.iter().map(Arc::as_ref).collect::<SmallVec<[_; 8]>>(), rows)
            }
        }
    }

    fn apply(&self, op: &Eager, args: &[&Vector], rows: Rows<'_>) -> Result<Vector> {
        let is_volatile = matches!(op, Eager::Call(it) if it.function.volatility == Volatility::Volatile);
        let varies = is_volatile || args.iter().any(|arg| arg.len() > 1);
        let call = Call {
            args,
            types: &self.arg_types,
            result: self.ty,
            collation: Default::default(),
            rows: if varies { rows.count() } else { 1 },
            host: rows.env.host(),
        };
        match op {
            Eager::Call(routine) => run(*routine, call),
            Eager::Not => Ok(conditional::not(args[0])),
            Eager::IsNull => Ok(conditional::is_null(args[0])),
            Eager::FieldsAreNull(wanted) => Ok(composite::fields_are_null(args[0], *wanted)),
            Eager::Is(wanted) => Ok(conditional::is(args[0], *wanted)),
            Eager::IsDistinct(equals) => conditional::is_distinct(*equals, call),
            Eager::NullIf(equals) => conditional::null_if(*equals, call),
            &Eager::Extreme(better, collation) => {
                Ok(conditional::extreme(better, Call { collation, ..call }))
            }
            Eager::Quantified(quantifier, operator) => membership::quantified(*quantifier, *operator, call),
            Eager::InSet(set) => set.test(call),
            Eager::Array => composite::array(call),
            Eager::Subscript(subscripts) => composite::subscript(subscripts, call),
            Eager::Replace(subscripts) => composite::replace(subscripts, call),
            Eager::Row => composite::row(call),
            Eager::Field(position) => composite::field(*position, call),
        }
    }
}

pub(crate) fn run(routine: Routine, call: Call<'_>) -> Result<Vector> {
    routine.function.call(&Call { collation: routine.collation, ..call })
}

/// A batch with a full column for each step.
pub(crate) fn evaluate_each(steps: &[Step], rows: Rows<'_>) -> Result<Batch> {
    let columns = steps.iter().map(|step| Ok(broadcast(step.evaluate(rows)?, rows.count())));
    Ok(Batch { columns: columns.collect::<Result<_>>()?, rows: rows.count() })
}
