//! Aggregates whose state is one value of their argument's type: `min`, `max`, `any_value`, and the logical
//! and bitwise ones.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;
use smallvec::SmallVec;
use stampede_base::{Result, ceiling};
use stampede_types::numeric::Numeric;
use stampede_types::{Collation, Kind, Type, comparator, compare_under};
use stampede_vector::Vector;

use super::Accumulator;
use super::fold::{Fold, Targets};
use crate::Parameter;
use crate::declare::*;
use crate::kernel::Output;

#[rustfmt::skip]
const ORDERED: &[Parameter] = &[
    INT4, INT8, INT2, NUMERIC, FLOAT4, FLOAT8, TEXT, BPCHAR, BYTEA, DATE, TIME, TIMESTAMP, TIMESTAMPTZ,
    TIMETZ, INET, MONEY, INTERVAL, OID, TID, LSN, ANY_ENUM, XID8, RECORD, ANY_ARRAY,
];

pub(super) fn declare(registry: &mut Registry) {
    for &ty in ORDERED {
        registry.aggregate(&["min"], &[ty], ty, |types| extreme(types[0], Ordering::Less));
        registry.aggregate(&["max"], &[ty], ty, |types| extreme(types[0], Ordering::Greater));
    }
    registry.aggregate(&["any_value"], &[ANY_ELEMENT], ANY_ELEMENT, |_| {
        Choose { order: |_: &[u8], _: &[u8]| Ordering::Less, loser: Ordering::Less }.start()
    });
    registry
        .aggregate(&["bool_and", "every"], &[BOOL], BOOL, |types| reduce(types[0], <u8 as BitAnd>::bitand));
    registry.aggregate(&["bool_or"], &[BOOL], BOOL, |types| reduce(types[0], <u8 as BitOr>::bitor));
    declare_bitwise::<i16>(registry, INT2);
    declare_bitwise::<i32>(registry, INT4);
    declare_bitwise::<i64>(registry, INT8);
}

fn declare_bitwise<T>(registry: &mut Registry, int: Parameter)
where
    T: Pod + Send + Sync + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
{
    registry.aggregate(&["bit_and"], &[int], int, |types| reduce(types[0], T::bitand as fn(T, T) -> T));
    registry.aggregate(&["bit_or"], &[int], int, |types| reduce(types[0], T::bitor as fn(T, T) -> T));
    registry.aggregate(&["bit_xor"], &[int], int, |types| reduce(types[0], T::bitxor as fn(T, T) -> T));
}

/// The value that is `wanted` compared with all others.
fn extreme(ty: Type, wanted: Ordering) -> Box<dyn Accumulator> {
    fn of_integers<T: Pod + Ord + Send + Sync>(ty: Type, wanted: Ordering) -> Box<dyn Accumulator> {
        if wanted.is_lt() { reduce(ty, T::min) } else { reduce(ty, T::max) }
    }
    match ty.kind {
        Kind::Int4 | Kind::Date if !ty.is_array => of_integers::<i32>(ty, wanted),
        Kind::Int8 | Kind::Timestamp | Kind::Timestamptz if !ty.is_array => of_integers::<i64>(ty, wanted),
        _ if ty.packed_scale().is_some() => of_integers::<i64>(ty, wanted),
        _ => Choose { order: comparator(ty), loser: wanted.reverse() }.start(),
    }
}

/// `min` or `max` of text under a language's rules.
pub(crate) fn collated_extreme(
    name: &str,
    types: &[Type],
    collation: Collation,
) -> Option<Box<dyn Accumulator>> {
    let (&ty, loser) = (
        types.first()?,
        match name {
            "min" => Ordering::Greater,
            "max" => Ordering::Less,
            _ => return None,
        },
    );
    let order = move |left: &[u8], right: &[u8]| compare_under(ty, collation, left, right);
    collation.linguistic().map(|_| Choose { order, loser }.start())
}

fn reduce<T: Pod + Send + Sync>(
    ty: Type,
    combine: impl Fn(T, T) -> T + Send + Sync + 'static,
) -> Box<dyn Accumulator> {
    Reduce { ty, combine, value: PhantomData }.start()
}

/// Combines fixed-width values two at a time.
struct Reduce<T, F> {
    ty: Type,
    combine: F,
    value: PhantomData<T>,
}

impl<T: Pod + Send + Sync, F: Fn(T, T) -> T + Send + Sync + 'static> Fold for Reduce<T, F> {
    type State = Option<T>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each_fixed(args[0], |state, value| self.merge(state, &Some(value)))
    }

    fn merge(&self, state: &mut Option<T>, later: &Option<T>) -> Result<()> {
        if let Some(later) = *later {
            *state = Some(state.map_or(later, |earlier| (self.combine)(earlier, later)));
        }
        Ok(())
    }

    fn finish(&self, state: &Option<T>, out: &mut Vector) -> Result<()> {
        let value = state.as_ref().map(bytemuck::bytes_of);
        match self.ty.kind {
            Kind::Numeric => value.map(|packed| Numeric::read(self.ty, packed)).push(out),
            _ => value.push(out),
        }
    }
}

/// Keeps one value of any type. Of two equal values it keeps the later, as PostgreSQL does.
struct Choose<F> {
    order: F,
    /// How a new value compares with the kept one when it does not replace it.
    loser: Ordering,
}

type Kept = Option<SmallVec<[u8; 24]>>;

impl<F: Fn(&[u8], &[u8]) -> Ordering> Choose<F> {
    fn offer(&self, kept: &mut Kept, value: &[u8]) -> Result<()> {
        if kept.as_ref().is_none_or(|kept| (self.order)(value, kept) != self.loser) {
            ceiling::check_room(value.len())?;
            let kept = kept.get_or_insert_default();
            kept.clear();
            kept.extend_from_slice(value);
        }
        Ok(())
    }
}

impl<F: Fn(&[u8], &[u8]) -> Ordering + Send + Sync + 'static> Fold for Choose<F> {
    type State = Kept;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each_value(args[0], |kept, value| self.offer(kept, value))
    }

    fn merge(&self, kept: &mut Kept, later: &Kept) -> Result<()> {
        later.as_ref().map_or(Ok(()), |value| self.offer(kept, value))
    }

    fn finish(&self, kept: &Kept, out: &mut Vector) -> Result<()> {
        kept.as_deref().push(out)
    }

    fn heap_bytes(kept: &Kept) -> usize {
        kept.as_ref().filter(|kept| kept.spilled()).map_or(0, SmallVec::capacity)
    }
}
