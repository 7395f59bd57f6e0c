//! The six comparison operators, for every type. They agree with the order of keys.
//!
//! Operands of different types are first brought to one. A single value is restated in the other side's type,
//! so that the column is compared as it is stored.

mod bound;
mod loops;

use std::cmp::Ordering;

use stampede_base::Result;
use stampede_types::{Collation, Kind, Type, comparator, compare_under};
use stampede_vector::{Values, Vector};

pub use self::bound::{Bound, bound_for};
use crate::declare::*;
use crate::kernel::{Attempt, Row};
use crate::{Body, Call, Function, Kernel, Parameter, cast};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    /// Whether its answer depends on the collation. Equality never does.
    pub fn needs_order(self) -> bool {
        !matches!(self, Self::Eq | Self::Ne)
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Eq => "=",
            Self::Ne => "<>",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        }
    }

    /// The comparison that gives the same answer with its operands swapped.
    pub fn commuted(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }

    /// The comparison that gives the opposite answer.
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }

    /// Whether it is true of operands that are ordered so.
    #[inline]
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Eq => ordering.is_eq(),
            Self::Ne => ordering.is_ne(),
            Self::Lt => ordering.is_lt(),
            Self::Le => ordering.is_le(),
            Self::Gt => ordering.is_gt(),
            Self::Ge => ordering.is_ge(),
        }
    }
}

const OPERATORS: [(Comparison, Kernel); 6] = [
    (Comparison::Eq, |call| compare(call, Comparison::Eq)),
    (Comparison::Ne, |call| compare(call, Comparison::Ne)),
    (Comparison::Lt, |call| compare(call, Comparison::Lt)),
    (Comparison::Le, |call| compare(call, Comparison::Le)),
    (Comparison::Gt, |call| compare(call, Comparison::Gt)),
    (Comparison::Ge, |call| compare(call, Comparison::Ge)),
];

/// Any two types of one family compare without a cast.
#[rustfmt::skip]
const FAMILIES: &[&[Parameter]] = &[
    &[INT4, INT8, INT2], &[TEXT, NAME], &[NUMERIC], &[FLOAT8, FLOAT4], &[DATE, TIMESTAMP, TIMESTAMPTZ],
    &[BPCHAR], &[BOOL], &[CHAR], &[BYTEA], &[UUID], &[TIME], &[INTERVAL], &[OID], &[TID], &[LSN], &[XID8], &[RECORD],
    &[TIMETZ], &[JSONB], &[INET], &[MACADDR], &[MACADDR8], &[BIT], &[VARBIT], &[MONEY],
    &[ANY_ARRAY], &[ANY_ENUM], &[Parameter::Is(Type::OID_VECTOR)], &[Parameter::Is(Type::INT2_VECTOR)],
];

pub(crate) fn declare(registry: &mut Registry) {
    let pairs =
        |family: &'static [Parameter]| family.iter().flat_map(move |&a| family.iter().map(move |&b| [a, b]));
    for (comparison, kernel) in OPERATORS {
        // Transaction ids have no order.
        let unordered = matches!(comparison, Comparison::Eq | Comparison::Ne).then_some([XID, XID]);
        for [left, right] in FAMILIES.iter().flat_map(|family| pairs(family)).chain(unordered) {
            let traits = if (left == TIMESTAMPTZ) == (right == TIMESTAMPTZ) { IMMUTABLE } else { STABLE };
            let function =
                traits.function(comparison.symbol(), vec![left, right], BOOL, Body::Scalar(kernel));
            registry.insert(Function { comparison: Some(comparison), ..function });
        }
    }
    scalars! { registry, IMMUTABLE;
        "=" (XID, INT4) -> BOOL = zip(|a: i32, b: i32| u8::from(a == b));
        "<>" (XID, INT4) -> BOOL = zip(|a: i32, b: i32| u8::from(a != b));
    }
}

fn compare(call: &Call, comparison: Comparison) -> Result<Vector> {
    let (left, right) = (call.types[0], call.types[1]);
    let answers = if call.collation.linguistic().is_some() && comparison.needs_order() {
        compare_collated(call, comparison)
    } else if are_held_alike(left, right) {
        loops::compare(comparison, [left, right], call.args[0], call.args[1])
    } else if let Some(side) = side_to_restate(call) {
        compare_restated(call, if side == 1 { comparison } else { comparison.commuted() }, side)?
    } else {
        let common = widest(left, right);
        loops::compare(comparison, [common; 2], &widen(call, 0, common)?, &widen(call, 1, common)?)
    };
    Ok(call.strict(Values::Fixed1(answers)))
}

/// The comparison of one row, for types that need no conversion.
pub(crate) fn attempt(comparison: Comparison, types: &[Type], collation: Collation) -> Option<Attempt> {
    let &[left, right] = types else { return None };
    let is_collated = collation.linguistic().is_some() && comparison.needs_order();
    if is_collated || left.kind != right.kind && !are_held_alike(left, right) {
        return None;
    }
    macro_rules! each {
        ($($each:ident)*) => {
            match comparison {
                $(Comparison::$each => |row, out| Some(out.push_fixed(u8::from(Comparison::$each.holds(order(row)?)))),)*
            }
        };
    }
    Some(each!(Eq Ne Lt Le Gt Ge))
}

fn order(mut row: Row) -> Option<Ordering> {
    let (left, right) = (row.next()?, row.next()?);
    Some(match are_held_alike(left.ty, right.ty) {
        true => comparator(left.ty)(left.bytes?, right.bytes?),
        false => left.to_decimal()?.compare(right.to_decimal()?),
    })
}

fn compare_collated(call: &Call, comparison: Comparison) -> Vec<u8> {
    let holds = |row: usize| {
        let [left, right] = [0, 1].map(|side| call.args[side].get(row.min(call.args[side].len() - 1)));
        left.zip(right).is_some_and(|(left, right)| {
            comparison.holds(compare_under(call.types[0], call.collation, left, right))
        })
    };
    (0..call.rows).map(|row| holds(row).into()).collect()
}

/// Whether equal values of the two types have one representation.
fn are_held_alike(left: Type, right: Type) -> bool {
    left.kind == right.kind && left.packed_scale() == right.packed_scale() || left.is_collatable()
}

/// The argument that is a single value, if the other is a column that it is worth restating it for.
fn side_to_restate(call: &Call) -> Option<usize> {
    let side = call.args.iter().position(|arg| arg.len() < call.rows)?;
    // Local times that a clock change skips are out of order in UTC, so they are converted one by one.
    (call.types[side].kind != Kind::Timestamptz).then_some(side)
}

/// `comparison` has the column on its left.
fn compare_restated(call: &Call, comparison: Comparison, side: usize) -> Result<Vec<u8>> {
    let (column, ty) = (call.args[1 - side], call.types[1 - side]);
    Ok(match bound_for(ty, comparison, call.types[side], &call.args[side].datum(0), call.host)? {
        Bound::Compare(comparison, value) => {
            loops::compare(comparison, [ty; 2], column, &value.to_vector(ty.layout()))
        }
        Bound::AllButNulls => vec![1; call.rows],
        Bound::Nothing => vec![0; call.rows],
    })
}

/// The type that holds every value of two types of one family.
fn widest(left: Type, right: Type) -> Type {
    if cast::is_implicit(left, right) { right.without_modifier() } else { left.without_modifier() }
}

fn widen(call: &Call, position: usize, to: Type) -> Result<Vector> {
    let (values, zone) = (call.args[position], call.zone());
    Ok(Vector::from_vec(match (call.types[position].kind, to.kind) {
        (Kind::Date, _) => values.fixed().iter().map(|&day| bound::midnight(day, to, zone)).collect(),
        (Kind::Timestamp, Kind::Timestamptz) => {
            values.fixed().iter().map(|&at| bound::instant(at, zone)).collect()
        }
        _ => return cast::argument(call, position, to),
    }))
}
