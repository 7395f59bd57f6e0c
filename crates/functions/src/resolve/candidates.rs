//! Narrows a name's overloads to one, in the steps of the chapter "Type Conversion" in PostgreSQL's manual.

use smallvec::SmallVec;
use stampede_types::{Category, Type};

use super::polymorphic::Bindings;
use crate::{Function, Parameter, cast};

pub(super) enum Failure {
    NoMatch,
    Ambiguous,
}

type Candidates<'f> = SmallVec<[&'f Function; 16]>;

/// The overload that takes exactly these types.
pub(super) fn exact<'f>(
    overloads: impl IntoIterator<Item = &'f Function>,
    arguments: &[Type],
) -> Option<&'f Function> {
    overloads.into_iter().find(|function| {
        function.parameters.len() == arguments.len()
            && function.parameters.iter().zip(arguments).all(|(&parameter, &ty)| is_exact(parameter, ty))
    })
}

/// The overload that needs the most natural implicit casts.
pub(super) fn best<'f>(
    overloads: impl IntoIterator<Item = &'f Function>,
    arguments: &[Type],
) -> Result<&'f Function, Failure> {
    let mut candidates: Candidates =
        overloads.into_iter().filter(|function| accepts(function, arguments)).collect();
    if candidates.is_empty() {
        return Err(Failure::NoMatch);
    }
    // From here on a domain counts as its base type.
    let arguments: &[Type] = &arguments.iter().map(|ty| ty.base()).collect::<SmallVec<[_; 4]>>();
    keep_most(&mut candidates, arguments, is_exact);
    keep_most(&mut candidates, arguments, |parameter, ty| {
        is_exact(parameter, ty) || is_preferred(parameter) && category(parameter) == ty.category()
    });
    if candidates.len() > 1 {
        guess_unknowns_by_category(&mut candidates, arguments);
    }
    if candidates.len() > 1 {
        guess_unknowns_like_the_rest(&mut candidates, arguments);
    }
    if let [only] = candidates[..] { Ok(only) } else { Err(Failure::Ambiguous) }
}

pub(super) fn accepts(function: &Function, arguments: &[Type]) -> bool {
    let declared = function.parameters.len();
    let reaches = |(position, &ty): (usize, &Type)| match function.parameter(position) {
        Parameter::Is(target) => cast::is_implicit(ty, target),
        _ => true,
    };
    (declared == arguments.len() || function.is_variadic && declared < arguments.len())
        && arguments.iter().enumerate().all(reaches)
        && Bindings::infer(function, arguments).is_some()
}

/// Keeps the candidates in which `fits` holds for the most arguments.
fn keep_most(candidates: &mut Candidates, arguments: &[Type], fits: fn(Parameter, Type) -> bool) {
    let score = |function: &Function| {
        arguments.iter().enumerate().filter(|&(position, &ty)| fits(function.parameter(position), ty)).count()
    };
    let best = candidates.iter().map(|function| score(function)).max();
    candidates.retain(|function| Some(score(function)) == best);
}

/// An unknown is a string if any candidate takes one there, or else of the one category that all take. Within
/// the category, the preferred type wins.
fn guess_unknowns_by_category(candidates: &mut Candidates, arguments: &[Type]) {
    let mut kept = candidates.clone();
    for position in (0..arguments.len()).filter(|&position| arguments[position] == Type::UNKNOWN) {
        let taken = || candidates.iter().map(|function| function.parameter(position));
        let first = category(candidates[0].parameter(position));
        let chosen = if taken().any(|parameter| category(parameter) == Category::String) {
            Category::String
        } else if taken().all(|parameter| category(parameter) == first) {
            first
        } else {
            return;
        };
        let has_preferred = taken().any(|parameter| category(parameter) == chosen && is_preferred(parameter));
        kept.retain(|function| {
            let parameter = function.parameter(position);
            category(parameter) == chosen && (!has_preferred || is_preferred(parameter))
        });
    }
    if !kept.is_empty() {
        *candidates = kept;
    }
}

/// If all the known arguments have one type, the unknown ones are taken to have it too.
fn guess_unknowns_like_the_rest(candidates: &mut Candidates, arguments: &[Type]) {
    let mut known = arguments.iter().map(|ty| ty.without_modifier()).filter(|&ty| ty != Type::UNKNOWN);
    if let Some(first) = known.next()
        && known.all(|ty| ty == first)
    {
        let guessed = vec![first; arguments.len()];
        candidates.retain(|function| accepts(function, &guessed));
    }
}

fn is_exact(parameter: Parameter, ty: Type) -> bool {
    parameter == Parameter::Is(ty.without_modifier())
}

fn category(parameter: Parameter) -> Category {
    if let Parameter::Is(ty) = parameter { ty.category() } else { Category::Pseudo }
}

fn is_preferred(parameter: Parameter) -> bool {
    matches!(parameter, Parameter::Is(ty) if ty.is_preferred())
}
