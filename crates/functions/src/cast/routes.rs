//! The table of casts between kinds, as in PostgreSQL's `pg_cast`, with its rules for arrays and for text.

use stampede_types::datetime::{Interval, date, timestamp};
use stampede_types::numeric::Numeric;
use stampede_types::scalar::{clip_name, trim_blanks};
use stampede_types::{Kind, Type, oid_alias};

use super::Context::{self, Assignment, Explicit, Implicit};
use super::defined;
use super::kernels::*;
use crate::Kernel;
use crate::kernel::{map, rows, try_map, writes};

#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The first context that allows the cast.
    pub(super) context: Context,
    pub(super) method: Method,
    /// The result depends on settings or on the catalog.
    pub(super) is_stable: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Method {
    Relabel,
    Run(Kernel),
    /// It may run a user's function.
    Defined(Kernel),
}

/// A cast up this list is implicit, and one down it is an assignment.
const NUMBERS: [Kind; 6] = [Kind::Int2, Kind::Int4, Kind::Int8, Kind::Numeric, Kind::Float4, Kind::Float8];

impl Route {
    /// Modifiers play no part.
    pub(super) fn between(from: Type, to: Type) -> Option<Self> {
        let (from, to) = (from.base(), to.base());
        Self::direct(from, to).or_else(|| defined::by_user(from, to)).or_else(|| through_text(from, to))
    }

    pub(super) fn direct(from: Type, to: Type) -> Option<Self> {
        match (from.is_array, to.is_array) {
            _ if from.without_domain().without_modifier() == to.without_domain().without_modifier() => {
                Some(relabel(Implicit))
            }
            (true, true) if from.kind == Kind::Record && to.is_anonymous_record() => Some(relabel(Implicit)),
            (false, false) if from.is_record() && to.is_record() => defined::between_rows(from, to),
            (false, false) => between_kinds(from.kind, to.kind),
            (false, true) if from.as_array().is_array => Self::between(from.as_array(), to),
            (true, true) => {
                Self::between(from.element(), to.element()).map(|elements| match elements.method {
                    Method::Defined(_) => Self { method: Method::Defined(each_element), ..elements },
                    _ => Self { method: Method::Run(each_element), ..elements },
                })
            }
            _ => None,
        }
    }

    pub(super) fn stable(self) -> Self {
        Self { is_stable: true, ..self }
    }
}

pub(super) fn relabel(context: Context) -> Route {
    Route { context, method: Method::Relabel, is_stable: false }
}

pub(super) fn run(context: Context, kernel: Kernel) -> Route {
    Route { context, method: Method::Run(kernel), is_stable: false }
}

fn between_kinds(from: Kind, to: Kind) -> Option<Route> {
    between_numbers(from, to)
        .or_else(|| between_strings(from, to))
        .or_else(|| between_times(from, to))
        .or_else(|| super::special::between(from, to))
        .or_else(|| to_or_from_integer(from, to))
}

/// Anything can be printed, and read back from a string.
fn through_text(from: Type, to: Type) -> Option<Route> {
    let is_string = |ty: Type| ty.is_collatable() && !ty.is_array;
    let (route, other) = match (from, to) {
        (Type::UNKNOWN, _) => (run(Implicit, parse), to),
        _ if is_string(to) => (run(Assignment, print), from),
        _ if is_string(from) => (run(Explicit, parse), to),
        _ => return None,
    };
    use Kind::*;
    let is_stable = other.is_array
        || matches!(
            other.kind,
            Date | Time | Timestamp | Timestamptz | Interval | oid_alias!() | Record | Enum
        );
    Some(Route { is_stable, ..route })
}

fn between_numbers(from: Kind, to: Kind) -> Option<Route> {
    let rank = |kind| NUMBERS.iter().position(|&number| number == kind);
    let context = if rank(from)? < rank(to)? { Implicit } else { Assignment };
    let kernel: Kernel = match (from, to) {
        (Kind::Numeric, Kind::Float4) => |call| rows(call, |value: Numeric| value.to_f32()),
        (Kind::Numeric, Kind::Float8) => |call| rows(call, |value: Numeric| value.to_f64()),
        (Kind::Float4, Kind::Numeric) => |call| rows(call, Numeric::from_f32),
        (Kind::Float8, Kind::Numeric) => |call| rows(call, Numeric::from_f64),
        (Kind::Float4, Kind::Float8) => |call| map(call, <f64 as From<f32>>::from),
        (Kind::Float8, Kind::Float4) => |call| try_map(call, narrow_float),
        (_, Kind::Numeric) => integer_to_numeric,
        (_, Kind::Float4) => |call| from_integer(call, |value| Ok(value as f32)),
        (_, Kind::Float8) => |call| from_integer(call, |value| Ok(value as f64)),
        (_, Kind::Int2) => to_integer::<i16>,
        (_, Kind::Int4) => to_integer::<i32>,
        _ => to_integer::<i64>,
    };
    Some(run(context, kernel))
}

fn between_strings(from: Kind, to: Kind) -> Option<Route> {
    use Kind::*;
    Some(match (from, to) {
        (Text | Varchar | Unknown, Text | Varchar | Bpchar) | (Name | NodeTree, Text) => relabel(Implicit),
        (Name, Varchar | Bpchar) => relabel(Assignment),
        (Bpchar, Text | Varchar) => run(Implicit, |call| rows(call, trim_blanks)),
        (Text | Varchar, Name) => run(Implicit, |call| rows(call, clip_name)),
        (Bpchar, Name) => run(Implicit, |call| rows(call, |text| trim_blanks(clip_name(text)))),
        (Char, Text) => run(Implicit, print),
        (Text | Varchar | Bpchar, Char) => run(Assignment, parse),
        (Text | Varchar, Regclass) => run(Implicit, parse).stable(),
        (Bool, Text | Varchar | Bpchar) => {
            run(Assignment, |call| rows(call, |value: bool| if value { "true" } else { "false" }))
        }
        _ => return None,
    })
}

fn between_times(from: Kind, to: Kind) -> Option<Route> {
    Some(match (from, to) {
        (Kind::Date, Kind::Timestamp) => run(Implicit, |call| rows(call, date::to_timestamp)),
        (Kind::Timestamp, Kind::Date) => run(Assignment, |call| rows(call, timestamp::to_date)),
        (Kind::Timestamp, Kind::Time) => run(Assignment, |call| rows(call, timestamp::to_time)),
        (Kind::Time, Kind::Interval) => run(Implicit, |call| rows(call, Interval::from_micros)),
        (Kind::Interval, Kind::Time) => run(Assignment, |call| rows(call, interval_to_time)),
        (Kind::Timestamp, Kind::Timestamptz) => {
            run(Implicit, |call| rows(call, |local| call.zone().to_utc(local))).stable()
        }
        (Kind::Timestamptz, Kind::Timestamp) => {
            run(Assignment, |call| rows(call, |utc| call.zone().to_local(utc))).stable()
        }
        (Kind::Date, Kind::Timestamptz) => run(Implicit, through_timestamp).stable(),
        (Kind::Timestamptz, Kind::Date | Kind::Time) => run(Assignment, through_timestamp).stable(),
        _ => return None,
    })
}

/// Object ids, and the other kinds that convert to and from integers.
fn to_or_from_integer(from: Kind, to: Kind) -> Option<Route> {
    use Kind::*;
    Some(match (from, to) {
        (Int4 | Oid, Oid | oid_alias!()) | (oid_alias!(), Oid) => relabel(Implicit),
        (Int2, Oid | oid_alias!()) => run(Implicit, to_integer::<i32>),
        (Int8, Oid | oid_alias!()) => run(Implicit, to_integer::<u32>),
        (Oid | oid_alias!(), Int4) => relabel(Assignment),
        (Oid | oid_alias!(), Int8) => run(Assignment, |call| map(call, <i64 as From<u32>>::from)),
        (Xid8, Xid) => run(Explicit, |call| map(call, |id: u64| id as u32)),
        (Regproc, Regprocedure)
        | (Regprocedure, Regproc)
        | (Regoper, Regoperator)
        | (Regoperator, Regoper) => relabel(Implicit),
        (Int4, Bool) => run(Explicit, |call| map(call, |value: i32| u8::from(value != 0))),
        (Bool, Int4) => run(Explicit, |call| map(call, <i32 as From<u8>>::from)),
        (Int4, Char) => run(Explicit, to_integer::<i8>),
        (Char, Int4) => run(Explicit, |call| map(call, <i32 as From<i8>>::from)),
        (Int2 | Int4 | Int8, Bytea) => run(Explicit, |call| writes(call, integer_to_bytes)),
        (Bytea, Int2 | Int4 | Int8) => run(Explicit, |call| rows(call, bytes_to_integer)),
        _ => return None,
    })
}
