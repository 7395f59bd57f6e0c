//! Aggregates that users define. Each is a [`Function`](crate::Function) whose body is other functions.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::Type;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aggregate {
    pub plain: Accumulation,
    /// Makes one state of two.
    pub combine: Option<Support>,
    /// The form for a frame whose start moves, and the function that takes a row out of its state.
    pub moving: Option<(Accumulation, Support)>,
}

/// One way from rows to a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accumulation {
    pub state: Type,
    /// The first state, as the text of a value. Without it, that state is NULL.
    pub initial: Option<String>,
    /// Takes the state and a row's arguments, and gives the next state.
    pub transition: Support,
    /// Without it, the last state is the result.
    pub finish: Option<Support>,
    /// After the state, `finish` takes a NULL for each argument.
    pub finish_takes_arguments: bool,
}

/// A function that an aggregate is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Support {
    /// The aggregate's types choose among the overloads of this name.
    BuiltIn(String),
    Defined(Oid),
}

impl Aggregate {
    /// The functions that users defined, and that the aggregate rests on.
    pub fn functions(&self) -> impl Iterator<Item = Oid> {
        let (moving, inverse) = self.moving.as_ref().map(|(form, inverse)| (form, inverse)).unzip();
        let forms = std::iter::once(&self.plain).chain(moving);
        let steps = forms.flat_map(|form| std::iter::once(&form.transition).chain(&form.finish));
        steps.chain(&self.combine).chain(inverse).filter_map(|support| match support {
            Support::Defined(oid) => Some(*oid),
            Support::BuiltIn(_) => None,
        })
    }
}
