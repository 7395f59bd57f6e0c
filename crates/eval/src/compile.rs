//! Turns a bound expression into steps that read their input by position.

use std::cmp::Ordering;
use std::sync::Arc;

use stampede_base::{Error, Result, stack};
use stampede_functions::cast::Cast;
use stampede_plan::{ColumnId, Expr, ExprOp, Routine};

use crate::membership::ValueSet;
use crate::step::{Eager, Op, Step};

/// Whoever will run the subqueries that expressions contain.
pub trait Subqueries {
    /// Takes a subquery expression that will be given batches of `arguments`, and returns the number by which
    /// [`Environment::subquery`](crate::Environment::subquery) will be asked for it.
    fn register(&mut self, expr: &Expr, arguments: &[ColumnId]) -> Result<usize>;
}

pub struct NoSubqueries;

impl Subqueries for NoSubqueries {
    fn register(&mut self, _: &Expr, _: &[ColumnId]) -> Result<usize> {
        Err(Error::unsupported("a subquery in this expression"))
    }
}

/// A column that is not in `input` is an outer column.
pub(crate) fn compile(expr: &Expr, input: &[ColumnId], subqueries: &mut dyn Subqueries) -> Result<Step> {
    stack::check_depth()?;
    let expr = expr.without_relabels();
    let mut args = expr.args.as_slice();
    let op = match &expr.op {
        ExprOp::Constant(value) => Op::Constant(Arc::new(value.to_vector(expr.ty.layout()))),
        ExprOp::Column(id) => input.iter().position(|column| column == id).map_or(Op::Outer(*id), Op::Input),
        ExprOp::Parameter(number) => Op::Parameter(*number),
        ExprOp::Subquery(_) => {
            let (columns, steps) = inputs_read(expr, input);
            return Ok(over_batch(Op::Subquery(subqueries.register(expr, &columns)?), steps, expr));
        }
        ExprOp::Let(bound) => {
            let (mut columns, mut steps) = inputs_read(&args[1], input);
            columns.push(*bound);
            steps.push(compile(&args[0], input, subqueries)?);
            return Ok(over_batch(Op::Let(Box::new(compile(&args[1], &columns, subqueries)?)), steps, expr));
        }
        ExprOp::And => Op::Logic { stops_at: false },
        ExprOp::Or => Op::Logic { stops_at: true },
        ExprOp::Case => Op::Case,
        ExprOp::Coalesce => Op::Coalesce,
        ExprOp::Call(routine) => Op::Eager(Eager::Call(*routine)),
        ExprOp::Cast { cast: Cast::Convert(function), .. } => {
            Op::Eager(Eager::Call(Routine { function, collation: Default::default() }))
        }
        ExprOp::Cast { cast: Cast::Relabel, .. } | ExprOp::Collate(_) | ExprOp::Spelled(_) => {
            unreachable!("relabels were removed")
        }
        ExprOp::Not => Op::Eager(Eager::Not),
        ExprOp::IsNull => Op::Eager(Eager::IsNull),
        ExprOp::FieldsAreNull(wanted) => Op::Eager(Eager::FieldsAreNull(*wanted)),
        ExprOp::Is(wanted) => Op::Eager(Eager::Is(*wanted)),
        ExprOp::IsDistinct(equals) => Op::Eager(Eager::IsDistinct(*equals)),
        ExprOp::NullIf(equals) => Op::Eager(Eager::NullIf(*equals)),
        ExprOp::Greatest(collation) => Op::Eager(Eager::Extreme(Ordering::Greater, *collation)),
        ExprOp::Least(collation) => Op::Eager(Eager::Extreme(Ordering::Less, *collation)),
        ExprOp::Quantified(quantifier, operator) => match ValueSet::of_constant(*quantifier, *operator, args)
        {
            Some(set) => {
                args = &args[..1];
                Op::Eager(Eager::InSet(Box::new(set)))
            }
            None => Op::Eager(Eager::Quantified(*quantifier, *operator)),
        },
        ExprOp::Array => Op::Eager(Eager::Array),
        ExprOp::Subscript(subscripts) => Op::Eager(Eager::Subscript(subscripts.clone())),
        ExprOp::Replace(subscripts) => Op::Eager(Eager::Replace(subscripts.clone())),
        ExprOp::Row => Op::Eager(Eager::Row),
        ExprOp::Field(position) => Op::Eager(Eager::Field(*position)),
    };
    Ok(Step {
        op,
        args: args.iter().map(|arg| compile(arg, input, subqueries)).collect::<Result<_>>()?,
        arg_types: args.iter().map(|arg| arg.ty).collect(),
        ty: expr.ty,
    })
}

/// The columns of `input` that `expr` reads, and a step that yields each.
fn inputs_read(expr: &Expr, input: &[ColumnId]) -> (Vec<ColumnId>, Vec<Step>) {
    let read = expr.columns();
    let wanted = input.iter().enumerate().filter(|(_, column)| read.contains(column));
    wanted.map(|(position, &column)| (column, over_batch(Op::Input(position), Vec::new(), expr))).unzip()
}

/// A step that passes its arguments on without looking at their types.
fn over_batch(op: Op, args: Vec<Step>, expr: &Expr) -> Step {
    Step { op, args, arg_types: Vec::new(), ty: expr.ty }
}
