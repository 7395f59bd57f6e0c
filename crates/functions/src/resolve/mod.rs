//! Finds the overload that a call means, by PostgreSQL's rules, and the types that its arguments must take.

mod candidates;
mod common;
mod names;
mod polymorphic;
mod spread;

use std::fmt::Display;

use smallvec::{SmallVec, smallvec};
use stampede_base::sqlstate::{
    AMBIGUOUS_FUNCTION, DATATYPE_MISMATCH, TOO_MANY_ARGUMENTS, UNDEFINED_FUNCTION,
};
use stampede_base::{Error, Oid, Result};
use stampede_types::{Kind, Type};

use self::candidates::Failure;
pub use self::common::common_type;
pub use self::names::{parameter_names, result_name};
use self::polymorphic::Bindings;
pub use self::spread::resolve_spread;
use crate::declare::IMMUTABLE;
use crate::{Body, Function, Parameter, cast, overloads};

const MAX_ARGUMENTS: usize = 100;

/// The names of PostgreSQL's functions, so that one that isn't built is refused as such.
const KNOWN_NAMES: &str = include_str!("names_in_postgresql.txt");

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
    let overloads = functions_named(name);
    if let Some(function) = candidates::exact(overloads, arguments) {
        return instantiate(function, arguments);
    }
    if let Some(cast) = as_cast(name, arguments) {
        return Ok(cast);
    }
    match candidates::best(overloads, arguments) {
        Ok(function) => instantiate(function, arguments),
        Err(_) if overloads.is_empty() && KNOWN_NAMES.split_ascii_whitespace().any(|known| known == name) => {
            Err(Error::unsupported(format!("function {name}")))
        }
        Err(failure) => Err(unresolved(&name, arguments, failure)),
    }
}

/// Chooses among functions that users defined, each given by the types that it would take the arguments as,
/// and the built-in ones of the name `built_in`. Gives the position in `defined`, or `None` for a built-in one.
pub fn choose_defined(
    written: &dyn Display,
    built_in: Option<&str>,
    defined: &[&[Type]],
    arguments: &[Type],
) -> Result<Option<usize>> {
    let built_ins = built_in.map_or(&[][..], functions_named);
    let stand_ins: Vec<Function> = defined.iter().map(|types| stand_in(types)).collect();
    let is_visible = |it: &&Function| built_ins.iter().all(|built_in| built_in.parameters != it.parameters);
    let all = || built_ins.iter().chain(stand_ins.iter().filter(is_visible));
    let chosen = candidates::exact(all(), arguments).map_or_else(|| candidates::best(all(), arguments), Ok);
    let chosen = chosen.map_err(|failure| unresolved(written, arguments, failure))?;
    if all().any(|other| other != chosen && other.parameters == chosen.parameters) {
        return Err(unresolved(written, arguments, Failure::Ambiguous));
    }
    Ok(stand_ins.iter().position(|function| function == chosen))
}

/// What `wanted` stands for in a call that gives `arguments` to parameters of the `declared` types.
pub fn resolve_polymorphic(declared: &[Type], arguments: &[Type], wanted: Type) -> Result<Type> {
    let bindings = Bindings::infer(&stand_in(declared), arguments)
        .ok_or_else(|| Error::new(DATATYPE_MISMATCH, "arguments of polymorphic types are not all alike"))?;
    bindings.type_of(wanted.into())
}

/// A user's function, as far as resolution needs to know it.
fn stand_in(types: &[Type]) -> Function {
    let body = Body::Defined { oid: Oid(0), returns_set: false, cost: 0 };
    IMMUTABLE.function("", types.iter().copied().map(Parameter::from).collect(), Parameter::Any, body)
}

fn functions_named(name: &str) -> &'static [Function] {
    match overloads(name) {
        [first, ..] if first.is_operator() => &[],
        overloads => overloads,
    }
}

fn unresolved(name: &dyn Display, arguments: &[Type], failure: Failure) -> Error {
    let types: Vec<_> = arguments.iter().map(|ty| ty.plain_name()).collect();
    let function = format!("function {name}({})", types.join(", "));
    match failure {
        Failure::NoMatch => no_match(format!("{function} does not exist"), "function", true),
        Failure::Ambiguous => ambiguous(format!("{function} is not unique"), "function"),
    }
}

/// A prefix operator has one operand.
pub fn resolve_operator(symbol: &str, operands: &[Type]) -> Result<Resolved> {
    let overloads = overloads(symbol);
    let exact = match *operands {
        [Type::UNKNOWN, other] | [other, Type::UNKNOWN] => candidates::exact(overloads, &[other.base(); 2]),
        _ => candidates::exact(overloads, operands),
    };
    let signature = || {
        let mut words: Vec<_> = operands.iter().map(|&ty| ty.plain_name()).collect();
        words.insert(words.len().saturating_sub(1), symbol.into());
        words.join(" ")
    };
    match exact.map_or_else(|| candidates::best(overloads, operands), Ok) {
        Ok(function) => instantiate(function, operands),
        Err(Failure::NoMatch) if is_unbuilt_operator(symbol, operands) => {
            Err(Error::unsupported(format!("operator {}", signature())))
        }
        Err(Failure::NoMatch) => {
            Err(no_match(format!("operator does not exist: {}", signature()), "operator", operands.len() > 1))
        }
        Err(Failure::Ambiguous) => {
            Err(ambiguous(format!("operator is not unique: {}", signature()), "operator"))
        }
    }
}

/// These compare the stored bytes of two rows.
fn is_unbuilt_operator(symbol: &str, operands: &[Type]) -> bool {
    matches!(symbol, "*=" | "*<>" | "*<" | "*<=" | "*>" | "*>=") && operands.iter().all(|ty| ty.is_record())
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
        Parameter::Is(ty) if ty == argument.base().without_modifier() => Ok(argument.base()),
        Parameter::Is(Type::RECORD) if argument.is_record() => Ok(argument.base()),
        parameter => bindings.type_of(parameter),
    };
    let arguments = arguments.iter().enumerate().map(target).collect::<Result<_>>()?;
    let arguments: SmallVec<[Type; 4]> = arguments;
    let result = match (bindings.type_of(function.result)?, &arguments[..]) {
        (Type::RECORD, &[row]) if function.is_aggregate() && row.is_record() => row,
        (result, _) => result,
    };
    Ok(Resolved { function, arguments, result })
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
