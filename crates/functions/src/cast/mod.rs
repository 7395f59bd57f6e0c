//! Casts: which exist, where they may be used unasked, and running them.
//!
//! A cast changes the kind of a value, by a [`Route`], and then applies the target's modifier.

mod defined;
mod kernels;
mod reshape;
mod routes;
mod single;
mod special;

use std::sync::LazyLock;

use stampede_base::{Error, Result};
use stampede_types::{Coercion, Kind, Type, apply_modifier};
use stampede_vector::Vector;

pub use self::defined::{cannot_cast_row, check_domains, check_field_count};
pub use self::reshape::reshaping;
use self::routes::{Method, Route};
pub(crate) use self::single::prints;
pub use self::single::small_number;
use crate::declare::{ANY, IMMUTABLE, STABLE, Traits};
use crate::{Body, Call, Function, Kernel};

/// Where a cast is wanted. Each allows all the casts of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Context {
    Implicit,
    Assignment,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    /// The same bytes serve.
    Relabel,
    /// To be called with one argument, and the target as the result's type.
    Convert(&'static Function),
}

impl Cast {
    /// A function that performs the cast, even one that needs no work.
    pub(crate) fn function(self) -> &'static Function {
        match self {
            Self::Relabel => &CONVERSIONS[0][0],
            Self::Convert(function) => function,
        }
    }
}

/// By whether the cast is explicit, which lets it cut a string short, and by whether it depends on settings.
static CONVERSIONS: LazyLock<[[Function; 2]; 2]> = LazyLock::new(|| {
    let kernels: [Kernel; 2] = [|call| run(call, Coercion::Assignment), |call| run(call, Coercion::Explicit)];
    let declare = |traits: Traits, kernel| {
        traits.on_one_row(single::choose_attempt).function("cast", vec![ANY], ANY, Body::Scalar(kernel))
    };
    kernels.map(|kernel| [declare(IMMUTABLE, kernel), declare(STABLE, kernel)])
});

/// The cast between two types, if `context` allows one.
pub fn find(from: Type, to: Type, context: Context) -> Option<Cast> {
    let cast = find_unchecked(from, to, context)?;
    let needs_check = to.holds_domain() && from.without_modifier() != to.without_modifier();
    Some(if needs_check { Cast::checked(context) } else { cast })
}

/// The same, but for the constraints of domains.
pub fn find_unchecked(from: Type, to: Type, context: Context) -> Option<Cast> {
    let route = Route::between(from, to).filter(|route| route.context <= context)?;
    if matches!(route.method, Method::Defined(_)) {
        return Some(Cast::checked(context));
    }
    if matches!(route.method, Method::Relabel) && satisfies_modifier(from, to) {
        return Some(Cast::Relabel);
    }
    let cuts_strings = context == Context::Explicit && to.modifier != Type::NO_MODIFIER;
    Some(Cast::Convert(&CONVERSIONS[usize::from(cuts_strings)][usize::from(route.is_stable)]))
}

/// Whether a cast between the two needs no CREATE CAST, other than one by way of text.
pub fn is_built_in(from: Type, to: Type) -> bool {
    !from.is_array && Route::direct(from, to).is_some()
}

pub(crate) fn is_implicit(from: Type, to: Type) -> bool {
    Route::between(from, to).is_some_and(|route| route.context == Context::Implicit)
}

/// Casts one argument of a call, for a kernel that works on a single type.
pub(crate) fn argument(call: &Call, position: usize, to: Type) -> Result<Vector> {
    convert(call, call.args[position], call.types[position], to)
}

/// Casts values that a kernel has in hand.
pub fn convert(call: &Call, values: &Vector, from: Type, to: Type) -> Result<Vector> {
    run(
        &Call { args: &[values], types: &[from], result: to, rows: values.len(), ..*call },
        Coercion::Assignment,
    )
}

/// Whether every value of `from` is, as it stands, a value of `to`, given that their kinds share their bytes.
fn satisfies_modifier(from: Type, to: Type) -> bool {
    if to.modifier == Type::NO_MODIFIER {
        return from.layout() == to.layout();
    }
    let widens = to.kind == Kind::Varchar && (0..=to.modifier).contains(&from.modifier);
    from.kind == to.kind && (from.modifier == to.modifier || widens)
}

fn run(call: &Call, coercion: Coercion) -> Result<Vector> {
    let (values, from, to) = (call.args[0], call.types[0].base(), call.result.base());
    if from.without_modifier() == to.without_modifier() {
        return apply_modifier(values, from, to, coercion);
    }
    let route =
        Route::between(from, to).ok_or_else(|| Error::internal(format!("no cast from {from} to {to}")))?;
    // The modifier says what a bare number in an interval means, and which bits of an integer are taken.
    let needs_modifier = match to.kind {
        Kind::Interval => from == Type::UNKNOWN,
        Kind::Bit => matches!(from.kind, Kind::Int4 | Kind::Int8),
        _ => false,
    };
    let halfway = if needs_modifier { to } else { to.without_modifier() };
    let converted = match route.method {
        Method::Relabel => values.clone(),
        Method::Run(kernel) | Method::Defined(kernel) => {
            kernel(&Call { types: &[from], result: halfway, ..*call })?
        }
    };
    if halfway == to { Ok(converted) } else { apply_modifier(&converted, halfway, to, coercion) }
}
