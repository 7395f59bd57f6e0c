//! What a planner learns from resolution, casts, bounds and series.

use stampede_types::{Collation, Type};
use stampede_vector::{Datum, Vector};

use super::evaluate::{new_york, run};
use crate::cast::{Cast, Context, find};
use crate::{
    Bound, Call, Comparison, Volatility, bound_for, common_type, resolve_function, resolve_operator,
};

const PRICE: Type = Type::numeric(15, 2);

#[test]
fn no_two_overloads_have_the_same_parameters() {
    for function in crate::all() {
        let twins =
            crate::overloads(function.name).iter().filter(|other| other.parameters == function.parameters);
        assert_eq!(twins.count(), 1, "{function:?}");
    }
}

#[test]
fn packed_numerics_reach_functions_uncast() {
    let less = resolve_operator("<", &[PRICE, Type::INT4]).unwrap();
    assert_eq!(less.arguments[..], [PRICE, Type::NUMERIC]);
    assert_eq!(less.function.comparison, Some(Comparison::Lt));
    let sum = resolve_function("sum", &[PRICE]).unwrap();
    assert_eq!((sum.arguments[0], sum.result), (PRICE, Type::NUMERIC));
    assert_eq!(resolve_function("lag", &[PRICE]).unwrap().arguments[0], Type::NUMERIC);
}

#[test]
fn a_common_type_keeps_only_a_shared_modifier() {
    assert_eq!(common_type("UNION", &[PRICE, PRICE]).unwrap(), PRICE);
    assert_eq!(common_type("UNION", &[PRICE, Type::UNKNOWN]).unwrap(), Type::NUMERIC);
}

#[test]
fn casts_know_their_context_and_their_cost() {
    let varchar = |chars| Type::VARCHAR.with_max_chars(chars);
    assert_eq!(find(varchar(3), Type::TEXT, Context::Implicit), Some(Cast::Relabel));
    assert_eq!(find(varchar(3), varchar(5), Context::Implicit), Some(Cast::Relabel));
    assert_ne!(
        find(varchar(5), varchar(3), Context::Assignment),
        find(varchar(5), varchar(3), Context::Explicit)
    );
    assert_ne!(find(PRICE, Type::NUMERIC, Context::Implicit), Some(Cast::Relabel));
    assert_eq!(find(Type::INT8, Type::INT4, Context::Implicit), None);
    assert_eq!(find(Type::TEXT, Type::INT4, Context::Assignment), None);
    let volatility = |to| find(Type::DATE, to, Context::Implicit).unwrap().function().volatility;
    assert_eq!(
        [Type::TIMESTAMP, Type::TIMESTAMPTZ].map(volatility),
        [Volatility::Immutable, Volatility::Stable]
    );
}

#[test]
fn a_bound_in_a_repeated_hour_falls_before_that_hour() {
    let host = new_york();
    let value = |query| run(query, &host).unwrap().values.datum(0);
    let first_pass = value("'2024-11-03 01:30-04'::timestamptz");
    let bound = bound_for(Type::TIMESTAMP, Comparison::Lt, Type::TIMESTAMPTZ, &first_pass, &host).unwrap();
    assert_eq!(bound, Bound::Compare(Comparison::Le, value("'2024-11-03 00:59:59.999999'::timestamp")));
}

#[test]
fn slices_of_a_series_need_nothing_before_them() {
    let args =
        [i64::MAX, i64::MIN, -(1 << 62)].map(|value| Datum::from_fixed(value).to_vector(Type::INT8.layout()));
    let (types, host) = ([Type::INT8; 3], new_york());
    let call = Call {
        args: &args.each_ref(),
        types: &types,
        result: Type::INT8,
        collation: Collation::Default,
        rows: 1,
        host: &host,
    };
    let stream = resolve_function("generate_series", &types).unwrap().function.open(&call, 0).unwrap();
    let series = stream.as_series().unwrap();
    assert_eq!(series.rows(), 4);
    assert_eq!(series.slice(2..4), Vector::from_vec(vec![-1, -1 - (1_i64 << 62)]));
}
