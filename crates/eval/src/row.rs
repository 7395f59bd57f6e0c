//! Expressions over one row, for loops in which each round needs the last one's result.
//!
//! Each call keeps its result in a register that the next evaluation uses again, so a round allocates nothing. The rarer
//! kinds of step run over vectors of one row.

use smallvec::SmallVec;
use stampede_base::ceiling::MAX_CACHED_VALUE_BYTES;
use stampede_base::{Result, stack};
use stampede_functions::{Call, RowFunction};
use stampede_plan::{ColumnId, Expr};
use stampede_types::Collation;
use stampede_vector::{Batch, Values, Vector};

use crate::compile::compile;
use crate::step::{Eager, Made, Op, Rows, Step};
use crate::{Environment, NoSubqueries};

/// So few levels fit the stack that a check leaves free.
const MAX_UNCHECKED_HEIGHT: usize = 8;

pub struct RowExpr(Step);

/// What one thread needs to evaluate one [`RowExpr`]. It has the shape of the expression.
pub struct Registers {
    form: Form,
    value: Vector,
    /// The result of a step that runs over vectors.
    made: Option<Made>,
    args: Vec<Registers>,
    /// One more than that of its highest argument.
    height: usize,
}

#[derive(Clone, Copy)]
enum Form {
    Call(RowFunction, Collation),
    Logic { stops_at: bool },
    Case,
    Vectors,
}

impl RowExpr {
    /// The row will have the columns `input`. The expression has no subquery.
    pub fn compile(expr: &Expr, input: &[ColumnId]) -> Result<Self> {
        compile(expr, input, &mut NoSubqueries).map(Self)
    }

    /// The result is a constant, a parameter or a column, or else it is made in the general way.
    pub fn needs_no_registers(&self) -> bool {
        matches!(Form::of(&self.0), Form::Vectors)
    }

    pub fn registers(&self) -> Result<Registers> {
        Registers::of(&self.0)
    }

    /// The caller may take the result, or swap it for another vector of its layout.
    #[inline]
    pub fn evaluate<'r>(
        &self,
        registers: &'r mut Registers,
        row: &Batch,
        env: &dyn Environment,
    ) -> Result<&'r mut Vector> {
        registers.compute(&self.0, &Rows::all(row, env))?;
        Ok(&mut registers.value)
    }
}

impl Form {
    fn of(step: &Step) -> Self {
        match step.op {
            Op::Eager(Eager::Call(routine)) => Self::Call(
                RowFunction::new(routine.function, &step.arg_types, step.ty, routine.collation),
                routine.collation,
            ),
            Op::Logic { stops_at } => Self::Logic { stops_at },
            Op::Case => Self::Case,
            _ => Self::Vectors,
        }
    }
}

impl Registers {
    fn of(step: &Step) -> Result<Self> {
        stack::check_depth()?;
        let form = Form::of(step);
        let args = if matches!(form, Form::Vectors) { &[] } else { &step.args[..] };
        let args: Vec<_> = args.iter().map(Self::of).collect::<Result<_>>()?;
        let height = 1 + args.iter().map(|arg| arg.height).max().unwrap_or(0);
        Ok(Self { form, value: Vector::new(step.ty.layout()), made: None, args, height })
    }

    #[inline]
    fn lend<'a>(&'a mut self, step: &'a Step, rows: &Rows<'a>) -> Result<&'a Vector> {
        if matches!(self.form, Form::Vectors) {
            return match &step.op {
                Op::Constant(value) => Ok(value),
                Op::Parameter(number) => rows.env.parameter(*number).map(|value| &**value),
                _ => step.lend(*rows, &mut self.made),
            };
        }
        if self.height > MAX_UNCHECKED_HEIGHT {
            stack::check_depth()?;
        }
        self.compute(step, rows)?;
        Ok(&self.value)
    }

    /// Leaves the step's result in `value`.
    fn compute(&mut self, step: &Step, rows: &Rows<'_>) -> Result<()> {
        let Self { form, value, args, .. } = self;
        match *form {
            Form::Call(ref function, collation) => {
                let (types, result, host) = (&step.arg_types, step.ty, rows.env.host());
                let mut call = |args: &[&Vector]| {
                    function.call(&Call { args, types, result, collation, rows: 1, host }, value)
                };
                match (&mut args[..], &step.args[..]) {
                    ([only], [step]) => call(&[only.lend(step, rows)?])?,
                    ([left, right], [first, second]) => {
                        call(&[left.lend(first, rows)?, right.lend(second, rows)?])?
                    }
                    (args, steps) => {
                        let lent = args.iter_mut().zip(steps).map(|(arg, step)| arg.lend(step, rows));
                        call(&lent.collect::<Result<SmallVec<[_; 8]>>>()?)?
                    }
                }
            }
            Form::Logic { stops_at } => {
                let mut outcome = Some(!stops_at);
                for (condition, step) in args.iter_mut().zip(&step.args) {
                    match truth(condition.lend(step, rows)?) {
                        None => outcome = None,
                        Some(holds) if holds == stops_at => {
                            outcome = Some(holds);
                            break;
                        }
                        Some(_) => {}
                    }
                }
                value.set_only(outcome.map(|holds| [u8::from(holds)]).as_ref().map(|byte| &byte[..]));
            }
            Form::Case => {
                let mut chosen = args.len() - 1;
                for when in (0..chosen).step_by(2) {
                    if truth(args[when].lend(&step.args[when], rows)?) == Some(true) {
                        chosen = when + 1;
                        break;
                    }
                }
                value.set_only(args[chosen].lend(&step.args[chosen], rows)?.get(0));
            }
            Form::Vectors => value.set_only(step.lend(*rows, &mut None)?.get(0)),
        }
        args.iter_mut().for_each(Self::release);
        Ok(())
    }

    /// Huge values are not kept from one round to the next.
    #[inline]
    fn release(&mut self) {
        if self.made.is_some() {
            self.made = None;
        }
        if let Values::Varying(strings) = &mut self.value.values
            && strings.memory_bytes() > MAX_CACHED_VALUE_BYTES
        {
            *strings = Default::default();
        }
    }
}

#[inline]
fn truth(condition: &Vector) -> Option<bool> {
    condition.get(0).map(|byte| byte[0] != 0)
}
