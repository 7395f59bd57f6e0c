//! Every function gives the same answers for a batch as for its rows one at a time.

use stampede_types::{Collation, Kind, Type};
use stampede_vector::Vector;

use super::evaluate::{Column, new_york, run};
use crate::{Call, Function, Host, Parameter, RowFunction, Volatility, resolve_function, resolve_operator};

/// Ordinary and extreme values of a parameter. Numerics come in both forms.
fn samples(parameter: Parameter, is_packed: bool, host: &dyn Host) -> Option<Column> {
    let ty = match parameter {
        Parameter::Is(ty) => ty,
        Parameter::AnyEnum => return None,
        Parameter::AnyArray | Parameter::AnyCompatibleArray => Type::INT4.array(),
        _ => Type::INT4,
    };
    let values = match ty.kind {
        Kind::Text if ty.is_array => {
            return run("x::text[] FROM unnest('{\"{a,0}\",\"{}\"}'::text[]) x", host).ok();
        }
        _ if ty.is_array && ty.kind != Kind::Int4 => return None,
        _ if ty.is_array => {
            return run("x::int4[] FROM unnest('{\"{1,2,NULL}\",\"{}\",\"{{1},{2}}\"}'::text[]) x", host)
                .ok();
        }
        Kind::Bool => "t,f",
        Kind::Int2 => "0,-1,7,32767,-32768",
        Kind::Int4 => "0,-1,2,7,2147483647,-2147483648",
        Kind::Int8 => "0,-1,7,9223372036854775807,-9223372036854775808",
        Kind::Float4 | Kind::Float8 => "0,-0,-1.5,2,3e38,NaN,-Infinity",
        Kind::Numeric if is_packed => "0,-1.5,2,99.25",
        Kind::Numeric => "0,-1.5,2.255,7,NaN",
        Kind::Text | Kind::Bpchar | Kind::Name => "\"\",a,\"é \",%a_,year,hex,\"a rather long string\"",
        Kind::Bytea => "\"\",a,\"a rather long string\"",
        Kind::Date => "2024-03-10,2024-11-03,0044-03-15 BC,5874897-12-31,infinity",
        Kind::Time => "00:00,12:34:56.5,24:00",
        Kind::Timestamp | Kind::Timestamptz => {
            "2024-03-10 02:30,2024-11-03 00:00,2024-11-03 01:30-04,-infinity"
        }
        Kind::Interval => "0,1 mon,30 days,-1 hour,infinity",
        Kind::Oid => "0,23,4294967295",
        Kind::Json | Kind::Jsonb => r#"null,1.5,[],"[1,[2]]","{\"a\":[0]}""#,
        Kind::Inet | Kind::Cidr => "0.0.0.0/0,10.0.0.0/8,255.255.255.255,::1,8000::/1",
        Kind::Timetz => "00:00+15,12:34:56.5-03:30,24:00+00",
        Kind::Money => "0,-1.25,92233720368547758.07",
        Kind::Lsn => "0/0,1/2,FFFFFFFF/FFFFFFFF",
        _ => return None,
    };
    let narrowed = if is_packed && ty == Type::NUMERIC { "::numeric(6,2)" } else { "" };
    Some(run(&format!("x{narrowed} FROM unnest('{{{values}}}'::{}[]) x", ty.kind.name()), host).unwrap())
}

/// Some values drawn from the samples. A NULL keeps a sample under it, which must not matter.
fn draw(samples: &Vector, rows: usize, random: &mut fastrand::Rng) -> Vector {
    let mut drawn = samples.take(&(0..rows).map(|_| random.u32(..samples.len() as u32)).collect::<Vec<_>>());
    (0..rows).filter(|_| random.u8(..6) == 0).for_each(|row| drawn.nulls.insert(row));
    drawn
}

fn check(function: &'static Function, random: &mut fastrand::Rng, host: &dyn Host) -> Option<()> {
    let columns = function.parameters.iter().map(|&parameter| samples(parameter, random.bool(), host));
    let (pools, types): (Vec<_>, Vec<_>) =
        columns.map(|column| column.map(|column| (column.values, column.ty))).collect::<Option<_>>()?;
    let resolve = if function.is_operator() { resolve_operator } else { resolve_function };
    let result = resolve(function.name, &types).unwrap().result;
    let apply = |args: &[Vector], rows| {
        let args: Vec<_> = args.iter().collect();
        function.call(&Call { args: &args, types: &types, result, collation: Collation::Default, rows, host })
    };
    let on_one_row = RowFunction::new(function, &types, result, Collation::Default);
    let apply_to_row = |args: &[Vector]| {
        let (lent, mut out) = (Vec::from_iter(args), Vector::new(result.layout()));
        let call = Call { args: &lent, types: &types, result, collation: Collation::Default, rows: 1, host };
        let outcome = on_one_row.call(&call, &mut out).map(|()| out);
        assert_eq!(outcome.as_ref().ok(), apply(args, 1).ok().as_ref(), "{function:?} of one row, {args:?}");
        outcome
    };
    for _ in 0..20 {
        let rows = random.usize(2..5);
        let args: Vec<_> =
            pools.iter().map(|pool| draw(pool, if random.bool() { 1 } else { rows }, random)).collect();
        let mut expected = Vector::new(result.layout());
        let one_by_one = (0..rows).try_for_each(|row| {
            let single = |arg: &Vector| arg.datum(row.min(arg.len() - 1)).to_vector(arg.layout());
            apply_to_row(&args.iter().map(single).collect::<Vec<_>>())
                .map(|value| expected.push(value.get(0)))
        });
        assert_eq!(apply(&args, rows).ok(), one_by_one.ok().map(|()| expected), "{function:?} of {args:?}");
    }
    Some(())
}

#[test]
fn a_batch_gives_what_its_rows_give_alone() {
    let (mut random, host) = (fastrand::Rng::with_seed(1), new_york());
    let is_repeatable =
        |function: &&Function| function.is_scalar() && function.volatility != Volatility::Volatile;
    let checked =
        crate::all().filter(is_repeatable).filter_map(|function| check(function, &mut random, &host));
    assert!(checked.count() > 500);
}
