//! Expressions over single small values, which run in registers and allocate nothing.
//!
//! They have no effects. One gives `None` on meeting a NULL or a failure, and the caller then evaluates it again
//! over vectors.

use stampede_functions::cast::Cast;
use stampede_functions::{Volatility, WordKernel, cast_on_words, is_word, word_of};
use stampede_plan::{Expr, ExprOp, Subscript};
use stampede_types::Array;
use stampede_vector::{Values, Vector};

/// Deeper expressions are rare, and would need checks of the stack.
const MAX_DEPTH: usize = 32;

pub struct WordExpr(Node);

enum Node {
    Constant(i64),
    Parameter(usize),
    Call(WordKernel, Box<[Node; 2]>),
    /// AND stops at 0, and OR at 1.
    Logic {
        stops_at: i64,
        conditions: Vec<Node>,
    },
    /// `[when, then, …, else]`
    Case(Vec<Node>),
    /// Of the array in a parameter.
    Element {
        array: usize,
        subscript: Box<Node>,
    },
}

impl WordExpr {
    /// `None` unless all of the expression can run on words.
    pub fn compile(expr: &Expr) -> Option<Self> {
        compile(expr, 0).map(Self)
    }

    /// `parameter` gives a vector of one row.
    #[inline]
    pub fn evaluate<'a>(&self, parameter: &impl Fn(usize) -> Option<&'a Vector>) -> Option<i64> {
        self.0.operand(parameter)
    }
}

fn compile(expr: &Expr, depth: usize) -> Option<Node> {
    if depth > MAX_DEPTH || !is_word(expr.ty) {
        return None;
    }
    let all = || expr.args.iter().map(|arg| compile(arg, depth + 1)).collect::<Option<Vec<_>>>();
    Some(match (&expr.op, expr.args.as_slice()) {
        (ExprOp::Constant(value), _) => Node::Constant(word_of(value.bytes()?)?),
        (ExprOp::Parameter(number), _) => Node::Parameter(*number),
        (ExprOp::Call(routine), args) if routine.function.volatility == Volatility::Immutable => {
            call(routine.function.on_words(&Vec::from_iter(args.iter().map(|arg| arg.ty)))?, all()?)?
        }
        (ExprOp::Cast { cast: Cast::Convert(_), .. }, [value]) => {
            call(cast_on_words(value.ty, expr.ty)?, all()?)?
        }
        (ExprOp::Not, _) => call(|holds, _| Some(holds ^ 1), all()?)?,
        (ExprOp::And, _) => Node::Logic { stops_at: 0, conditions: all()? },
        (ExprOp::Or, _) => Node::Logic { stops_at: 1, conditions: all()? },
        (ExprOp::Case, _) => Node::Case(all()?),
        (ExprOp::Subscript(subscripts), [Expr { op: ExprOp::Parameter(array), .. }, subscript])
            if subscripts == &[Subscript::Element] =>
        {
            Node::Element { array: *array, subscript: Box::new(compile(subscript, depth + 1)?) }
        }
        _ => return None,
    })
}

fn call(kernel: WordKernel, mut args: Vec<Node>) -> Option<Node> {
    if args.len() == 1 {
        args.push(Node::Constant(0));
    }
    Some(Node::Call(kernel, args.try_into().ok()?))
}

impl Node {
    /// Most operands are leaves, which this reads without a call.
    #[inline(always)]
    fn operand<'a>(&self, parameter: &impl Fn(usize) -> Option<&'a Vector>) -> Option<i64> {
        match self {
            Self::Constant(word) => Some(*word),
            Self::Parameter(number) => match parameter(*number).filter(|value| !value.nulls.any())? {
                Vector { values: Values::Fixed4(values), .. } => values.first().map(|&value| value.into()),
                Vector { values: Values::Fixed8(values), .. } => values.first().copied(),
                other => word_of(other.get(0)?),
            },
            _ => self.evaluate(parameter),
        }
    }

    /// A call is told apart by a plain branch, which costs less than a jump through a table.
    fn evaluate<'a>(&self, parameter: &impl Fn(usize) -> Option<&'a Vector>) -> Option<i64> {
        let Self::Call(kernel, args) = self else { return self.evaluate_rare(parameter) };
        kernel(args[0].operand(parameter)?, args[1].operand(parameter)?)
    }

    #[inline(never)]
    fn evaluate_rare<'a>(&self, parameter: &impl Fn(usize) -> Option<&'a Vector>) -> Option<i64> {
        match self {
            Self::Constant(_) | Self::Parameter(_) | Self::Call(..) => self.operand(parameter),
            Self::Logic { stops_at, conditions } => {
                for condition in conditions {
                    if condition.operand(parameter)? == *stops_at {
                        return Some(*stops_at);
                    }
                }
                Some(stops_at ^ 1)
            }
            Self::Case(parts) => {
                let (branches, otherwise) = parts.as_chunks();
                for [condition, value] in branches {
                    if condition.operand(parameter)? == 1 {
                        return value.operand(parameter);
                    }
                }
                otherwise.first()?.operand(parameter)
            }
            Self::Element { array, subscript } => {
                let array = Array::read(parameter(*array)?.get(0)?);
                word_of(array.get(array.position(&[subscript.operand(parameter)? as i32])?)?)
            }
        }
    }
}
