//! Calls a function on one row, into a vector that the caller uses again, so that nothing is allocated.

use stampede_base::Result;
use stampede_types::{Collation, Type};
use stampede_vector::Vector;

use super::word::{WordKernel, is_word, word_of};
use super::{ByRow, Call, Row};
use crate::{Body, Function, Volatility, compare};

/// Pushes the result for a row without NULLs. It has no effects, and gives `None` for what it leaves to the kernel:
/// unusual values and failures.
pub(crate) type Attempt = for<'a> fn(Row<'a>, &mut Vector) -> Option<()>;

/// Takes the types of the arguments and of the result.
pub(crate) type ChooseAttempt = fn(&[Type], Type) -> Option<Attempt>;

/// A scalar function, with the quickest way to call it on one row of some types.
#[derive(Clone, Copy)]
pub struct RowFunction {
    function: &'static Function,
    way: Way,
}

#[derive(Clone, Copy)]
enum Way {
    Words { kernel: WordKernel, result_bytes: usize },
    ByRow(ByRow),
    Attempt(Attempt),
    Vectors,
}

impl RowFunction {
    pub fn new(function: &'static Function, types: &[Type], result: Type, collation: Collation) -> Self {
        let takes_words = function.volatility == Volatility::Immutable
            && is_word(result)
            && types.iter().copied().all(is_word);
        let words =
            takes_words.then(|| function.on_words(types)).flatten().zip(result.layout().width_bytes());
        let attempt = match function.comparison {
            Some(comparison) => compare::attempt(comparison, types, collation),
            None => function.choose_attempt.and_then(|choose| choose(types, result)),
        };
        let way = match (words, function.body) {
            (Some((kernel, result_bytes)), _) => Way::Words { kernel, result_bytes },
            (None, Body::ByRow(by_row)) => Way::ByRow(by_row),
            _ => attempt.map_or(Way::Vectors, Way::Attempt),
        };
        Self { function, way }
    }

    /// Replaces what `out` holds, which has the result's layout. `call` has the types given to [`RowFunction::new`].
    #[inline]
    pub fn call(&self, call: &Call, out: &mut Vector) -> Result<()> {
        out.clear();
        let pushed = match self.way {
            _ if call.args.iter().any(|arg| arg.is_null(0)) => None,
            Way::Words { kernel, result_bytes } => {
                let word =
                    |position: usize| call.args.get(position).map_or(Some(0), |it| word_of(it.values.get(0)));
                let result = word(0).zip(word(1)).and_then(|(left, right)| kernel(left, right));
                result.map(|word| out.values.push(&word.to_le_bytes()[..result_bytes]))
            }
            Way::ByRow(by_row) => return (by_row.push)(call, 0, out),
            Way::Attempt(attempt) => attempt(Row::new(call, 0), out),
            Way::Vectors => None,
        };
        if pushed.is_none() {
            *out = self.function.call(call)?;
        }
        Ok(())
    }
}
