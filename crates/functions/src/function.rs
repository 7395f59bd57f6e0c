//! What is known about a function, and the ways to run one.

use std::fmt;
use std::hash::{Hash, Hasher};

use stampede_base::{Error, Oid, Result};
use stampede_types::{Collation, Formats, Parallel, Polymorphic, Type, Volatility};
use stampede_vector::Vector;

use crate::aggregate::InputOrder;
use crate::defined::PendingCall;
use crate::kernel::{ByRow, ChooseAttempt};
use crate::{
    Accumulator, Aggregate, Call, Comparison, Kernel, RowStream, SetFunction, WindowFunction, WordKernel,
};

/// One overload of a function, an operator or an aggregate, or a cast. Each exists once, so two are equal
/// when their addresses are.
pub struct Function {
    /// An operator's name is its symbol. A prefix operator has one parameter.
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    /// The last parameter takes one argument or more.
    pub is_variadic: bool,
    pub result: Parameter,
    pub volatility: Volatility,
    pub parallel: Parallel,
    /// A NULL argument gives NULL.
    pub is_strict: bool,
    /// Set for the operators that follow the order of keys, which indexes and joins can therefore serve.
    pub comparison: Option<Comparison>,
    pub body: Body,
    pub(crate) word_kernel: Option<WordKernel>,
    pub(crate) choose_attempt: Option<ChooseAttempt>,
}

/// The type of a parameter or a result, as declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Is(Type),
    /// Any type, whatever the other arguments are.
    Any,
    /// This and the next three agree on one element type, without casts.
    AnyElement,
    AnyArray,
    AnyNonArray,
    AnyEnum,
    /// This and the next two are cast to their common element type.
    AnyCompatible,
    AnyCompatibleArray,
    AnyCompatibleNonArray,
}

#[derive(Clone, Copy)]
pub enum Body {
    Scalar(Kernel),
    ByRow(ByRow),
    Aggregate(Aggregate),
    Window(WindowFunction),
    Set(SetFunction),
    /// By a user. The host runs it.
    Defined {
        oid: Oid,
        returns_set: bool,
        cost: u32,
    },
    /// An aggregate that a user made of other functions.
    Composed {
        oid: Oid,
        recipe: &'static crate::Recipe,
    },
}

impl Function {
    pub fn is_operator(&self) -> bool {
        self.defined_oid().is_none() && !self.name.starts_with(|first: char| first.is_ascii_alphabetic())
    }

    /// The id of a function that a user defined.
    pub fn defined_oid(&self) -> Option<Oid> {
        if let Body::Defined { oid, .. } | Body::Composed { oid, .. } = self.body { Some(oid) } else { None }
    }

    /// What one call costs, as a number of plain operators.
    pub fn cost(&self) -> u32 {
        if let Body::Defined { cost, .. } = self.body { cost } else { 1 }
    }

    /// Whether this is `array_append`, or the operator that does the same.
    pub fn is_array_append(&self) -> bool {
        matches!(self.name, "||" | "array_append")
            && self.parameters == [Parameter::AnyCompatibleArray, Parameter::AnyCompatible]
    }

    /// Whether this is the method of `TABLESAMPLE SYSTEM`.
    pub fn draws_pages(&self) -> bool {
        self.name == "system" && self.defined_oid().is_none()
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.body, Body::Aggregate(_) | Body::Composed { .. })
    }

    pub fn recipe(&self) -> Option<&'static crate::Recipe> {
        if let Body::Composed { recipe, .. } = self.body { Some(recipe) } else { None }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.body, Body::Scalar(_) | Body::ByRow(_) | Body::Defined { returns_set: false, .. })
    }

    pub fn returns_set(&self) -> bool {
        matches!(self.body, Body::Set(_) | Body::Defined { returns_set: true, .. })
    }

    /// Whether this is an aggregate whose result changes with the order of its input.
    pub fn depends_on_order(&self) -> bool {
        matches!(self.body, Body::Aggregate(aggregate) if aggregate.order != InputOrder::Irrelevant)
            || self.recipe().is_some_and(|recipe| recipe.combine.is_none())
    }

    /// Whether this is an aggregate that is called with WITHIN GROUP.
    pub fn is_ordered_set(&self) -> bool {
        matches!(self.body, Body::Aggregate(aggregate) if aggregate.order == InputOrder::WithinGroup)
    }

    /// Runs a scalar function, an operator or a cast. The result has `call.rows` rows.
    pub fn call(&self, call: &Call) -> Result<Vector> {
        let kernel = |call: &Call| match self.body {
            Body::Scalar(kernel) => kernel(call),
            Body::ByRow(by_row) => by_row.call(call),
            Body::Defined { oid, returns_set: false, .. } => call.host.call_function(oid, call),
            _ => Err(self.is_not("a scalar function")),
        };
        let is_single = |arg: &&Vector| arg.len() == 1;
        if call.rows == 0 || self.is_strict && call.args.iter().any(|arg| is_single(arg) && arg.is_null(0)) {
            Ok(Vector::repeat(call.result.layout(), None, call.rows))
        } else if call.rows > 1 && self.volatility != Volatility::Volatile && call.args.iter().all(is_single)
        {
            let once = kernel(&Call { rows: 1, ..*call })?;
            Ok(Vector::repeat(once.layout(), once.get(0), call.rows))
        } else {
            kernel(call)
        }
    }

    /// A built-in aggregate's accumulator, with no groups yet.
    pub fn accumulator_under(
        &self,
        types: &[Type],
        collation: Collation,
        formats: &Formats,
    ) -> Result<Box<dyn Accumulator>> {
        let collated = crate::aggregate::collated_extreme(self.name, types, collation);
        let mut accumulator = collated.map_or_else(|| self.accumulator(types), Ok)?;
        accumulator.use_formats(formats);
        Ok(accumulator)
    }

    /// The same, for text that is ordered by code point.
    pub(crate) fn accumulator(&self, types: &[Type]) -> Result<Box<dyn Accumulator>> {
        let Body::Aggregate(aggregate) = self.body else { return Err(self.is_not("an aggregate")) };
        Ok((aggregate.start)(types))
    }

    /// Starts a set-returning function on one row of the call's arguments.
    pub fn open(&self, call: &Call, row: usize) -> Result<Box<dyn RowStream>> {
        match self.body {
            Body::Set(function) => function.open(call, row, self.is_strict),
            Body::Defined { oid, returns_set: true, .. } => Ok(Box::new(PendingCall::new(oid, call, row))),
            _ => Err(self.is_not("a set-returning function")),
        }
    }

    /// The parameter that takes the argument at `position`.
    pub(crate) fn parameter(&self, position: usize) -> Parameter {
        self.parameters[position.min(self.parameters.len() - 1)]
    }

    fn is_not(&self, what: &str) -> Error {
        Error::internal(format!("{} is not {what}", self.name))
    }
}

impl From<Type> for Parameter {
    fn from(ty: Type) -> Self {
        match ty.polymorphic() {
            None => Self::Is(ty),
            Some(Polymorphic::Element) => Self::AnyElement,
            Some(Polymorphic::Array) => Self::AnyArray,
            Some(Polymorphic::NonArray) => Self::AnyNonArray,
            Some(Polymorphic::Enum) => Self::AnyEnum,
            Some(Polymorphic::Compatible) => Self::AnyCompatible,
            Some(Polymorphic::CompatibleArray) => Self::AnyCompatibleArray,
            Some(Polymorphic::CompatibleNonArray) => Self::AnyCompatibleNonArray,
        }
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Is(ty) => return write!(f, "{}", ty.plain_name()),
            Self::Any => "\"any\"",
            Self::AnyElement => "anyelement",
            Self::AnyArray => "anyarray",
            Self::AnyNonArray => "anynonarray",
            Self::AnyEnum => "anyenum",
            Self::AnyCompatibleNonArray => "anycompatiblenonarray",
            Self::AnyCompatible => "anycompatible",
            Self::AnyCompatibleArray => "anycompatiblearray",
        })
    }
}
