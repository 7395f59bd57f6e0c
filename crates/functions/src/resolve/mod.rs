//! Finds the overload that a call means, by PostgreSQL's rules, and the types that its arguments must take.

mod candidates;
mod common;
mod polymorphic;

use smallvec::{SmallVec, smallvec};
use stampede_base::sqlstate::{AMBIGUOUS_FUNCTION, TOO_MANY_ARGUMENTS, UNDEFINED_FUNCTION};
use stampede_base::{Error, Result};
use stampede_types::{Kind, Type};

use self::candidates::Failure;
pub use self::common::common_type;
use self::polymorphic::Bindings;
use crate::{Function, Parameter, cast, overloads};

const MAX_ARGUMENTS: usize = 100;

#[derive(Clone, Debug)]
pub struct Resolved {
    pub function: &'static Function,
    /// What to cast each argument to. One that needs no conversion keeps its modifier, so a packed numeric
    /// stays packed, and the two sides of a comparison may differ in layout.
    pub arguments: SmallVec<[Type; 4]>,
    pub result: Type,
}

/// String literals, NULLs and untyped parameters have [`Type::UNKNOWN`].
pub fn resolve_function(name: &str, arguments: &[Type]) -> Result<Resolved> {
    if arguments.len() > MAX_ARGUMENTS {
        let message = format!("cannot pass more than {MAX_ARGUMENTS} arguments to a function");
        return Err(Error::new(TOO_MANY_ARGUMENTS, message));
    }
    let overloads = match overloads(name) {
        [first, ..] if first.is_operator() => &[],
        overloads => overloads,
    };
    let signature = || {
        let names: Vec<_> = arguments.iter().map(|&ty| type_name(ty)).collect();
        format!("{name}({})", names.join(", "))
    };
    if let Some(function) = candidates::exact(overloads, arguments) {
        return instantiate(function, arguments);
    }
    if let Some(cast) = as_cast(name, arguments) {
        return Ok(cast);
    }
    match candidates::best(overloads, arguments) {
        Ok(function) => instantiate(function, arguments),
        Err(Failure::NoMatch) => {
            Err(no_match(format!("function {} does not exist", signature()), "function", true))
        }
        Err(Failure::Ambiguous) => {
            Err(ambiguous(format!("function {} is not unique", signature()), "function"))
        }
    }
}

/// A prefix operator has one operand.
pub fn resolve_operator(symbol: &str, operands: &[Type]) -> Result<Resolved> {
    let overloads = overloads(symbol);
    let exact = match *operands {
        [Type::UNKNOWN, other] | [other, Type::UNKNOWN] => candidates::exact(overloads, &[other, other]),
        _ => candidates::exact(overloads, operands),
    };
    let signature = || {
        let mut words: Vec<_> = operands.iter().map(|&ty| type_name(ty)).collect();
        words.insert(words.len().saturating_sub(1), symbol.into());
        words.join(" ")
    };
    match exact.map_or_else(|| candidates::best(overloads, operands), Ok) {
        Ok(function) => instantiate(function, operands),
        Err(Failure::NoMatch) => {
            Err(no_match(format!("operator does not exist: {}", signature()), "operator", operands.len() > 1))
        }
        Err(Failure::Ambiguous) => {
            Err(ambiguous(format!("operator is not unique: {}", signature()), "operator"))
        }
    }
}

/// A type's name is also a function that casts to it: `float8(x)`.
fn as_cast(name: &str, arguments: &[Type]) -> Option<Resolved> {
    let &[from] = arguments else { return None };
    let result = Type::of(*Kind::ALL.iter().find(|kind| kind.name() == name)?);
    let function = cast::find(from, result, cast::Context::Explicit)?.function();
    Some(Resolved { function, arguments: smallvec![from], result })
}

fn instantiate(function: &'static Function, arguments: &[Type]) -> Result<Resolved> {
    let bindings = Bindings::infer(function, arguments).unwrap_or_default();
    let target = |(position, &argument): (usize, &Type)| match function.parameter(position) {
        Parameter::Any => Ok(argument),
        Parameter::Is(ty) if ty == argument.without_modifier() => Ok(argument),
        parameter => bindings.type_of(parameter),
    };
    let arguments = arguments.iter().enumerate().map(target).collect::<Result<_>>()?;
    Ok(Resolved { function, arguments, result: bindings.type_of(function.result)? })
}

/// A type as messages name it.
pub(crate) fn type_name(ty: Type) -> String {
    format!("{}{}", ty.kind.sql_name(), if ty.is_array { "[]" } else { "" })
}

fn no_match(message: String, noun: &str, is_plural: bool) -> Error {
    let (types, casts) =
        if is_plural { ("types", "explicit type casts") } else { ("type", "an explicit type cast") };
    Error::new(UNDEFINED_FUNCTION, message).hint(format!(
        "No {noun} matches the given name and argument {types}. You might need to add {casts}."
    ))
}

fn ambiguous(message: String, noun: &str) -> Error {
    Error::new(AMBIGUOUS_FUNCTION, message)
        .hint(format!("Could not choose a best candidate {noun}. You might need to add explicit type casts."))
}
