//! Operators and casts.

use stampede_base::Oid;
use stampede_catalog::{CastMethod, Object, PG_CATALOG_SCHEMA, UserCast};
use stampede_functions::Comparison;
use stampede_functions::cast::{self, Cast, Context};
use stampede_types::{Category, Kind, Type};

use crate::schema::FIRST_ROLE;
use crate::system::built_in::Routine;
use crate::system::{Char, Name, Reading, Regproc};

const FIRST_CAST_OID: u32 = 10_000;

system_relation! {
    /// An operator is not made of a function here.
    PgOperator "pg_operator" oid 2617 from operators, by;
    oid: Oid, oprname: Name, oprnamespace: Oid, oprowner: Oid, oprkind: Char, oprcanmerge: bool, oprcanhash: bool,
    oprleft: Oid, oprright: Oid, oprresult: Oid, oprcom: Oid, oprnegate: Oid, oprcode: Regproc, oprrest: Regproc,
    oprjoin: Regproc,
}

fn operators(_: &Reading) -> Vec<PgOperator> {
    let row = |operator: &Routine| {
        let (&right, left) = operator.arguments.split_last()?;
        let (left, comparison) = (left.first().copied().unwrap_or_default(), operator.function?.comparison);
        let kin = |comparison: Option<Comparison>, operands: [Oid; 2]| {
            let mut named = comparison.into_iter().flat_map(|it| Routine::named(it.symbol()));
            named.find(|it| it.arguments == operands).map_or(Oid(0), |it| it.oid)
        };
        Some(PgOperator {
            oid: operator.oid,
            oprname: Name(operator.name.into()),
            oprnamespace: PG_CATALOG_SCHEMA,
            oprowner: FIRST_ROLE,
            oprkind: Char(if left == Oid(0) { b'l' } else { b'b' }),
            oprcanmerge: comparison == Some(Comparison::Eq),
            oprcanhash: comparison == Some(Comparison::Eq),
            oprleft: left,
            oprright: right,
            oprresult: operator.result,
            oprcom: kin(comparison.map(Comparison::commuted), [right, left]),
            oprnegate: kin(comparison.map(Comparison::negated), [left, right]),
            ..Default::default()
        })
    };
    Routine::all().filter(|it| it.is_operator()).filter_map(row).collect()
}

system_relation! {
    PgCast "pg_cast" oid 2605 from casts, by;
    oid: Oid, castsource: Oid, casttarget: Oid, castfunc: Oid, castcontext: Char, castmethod: Char,
}

fn casts(reading: &Reading) -> Vec<PgCast> {
    let types = || {
        Kind::ALL.iter().map(|&kind| Type::of(kind)).filter(|ty| {
            !matches!(ty.category(), Category::Pseudo | Category::Unknown) && ty.kind != Kind::Enum
        })
    };
    let built_in = types().flat_map(|from| types().filter_map(move |to| built_in_cast(from, to)));
    let defined = reading.objects().into_iter().filter_map(|object| {
        let Object::Cast(it) = object else { return None };
        Some(PgCast {
            oid: it.oid,
            castsource: it.source.oid(),
            casttarget: it.target.oid(),
            castfunc: cast_function(it).unwrap_or_default(),
            castcontext: Char(b"iae"[it.context as usize]),
            castmethod: Char(if cast_function(it).is_some() { b'f' } else { b'i' }),
        })
    });
    built_in.zip(FIRST_CAST_OID..).map(|(row, oid)| PgCast { oid: Oid(oid), ..row }).chain(defined).collect()
}

pub(super) fn cast_function(cast: &UserCast) -> Option<Oid> {
    if let CastMethod::Function(oid) = cast.method { Some(oid) } else { None }
}

/// Those that print a value or read it back are not listed, since every type has them.
fn built_in_cast(from: Type, to: Type) -> Option<PgCast> {
    let contexts = [Context::Implicit, Context::Assignment, Context::Explicit];
    let (context, found) = contexts.into_iter().find_map(|it| Some((it, cast::find(from, to, it)?)))?;
    let is_through_text = context != Context::Implicit && from.is_collatable() != to.is_collatable();
    (from != to && !is_through_text).then(|| PgCast {
        castsource: from.oid(),
        casttarget: to.oid(),
        castcontext: Char(b"iae"[context as usize]),
        castmethod: Char(if found == Cast::Relabel { b'b' } else { b'f' }),
        ..Default::default()
    })
}
