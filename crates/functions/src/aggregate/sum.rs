//! `sum` and `avg`. Those of integers and numerics are exact, so the order of rows and merges never shows.

use std::cmp::Ordering;
use std::marker::PhantomData;

use stampede_base::Result;
use stampede_types::datetime::Interval;
use stampede_types::numeric::{Decimal, Numeric, PACKED_NAN};
use stampede_types::{Kind, Type};
use stampede_vector::Vector;

use super::Start;
use super::fold::{Fold, Targets};
use crate::declare::*;
use crate::kernel::{Fault, Number, Output};
use crate::number::{Float, add_floats};

pub(super) fn declare(registry: &mut Registry) {
    let mut add =
        |name, parameter, result, start: Start| registry.aggregate(&[name], &[parameter], result, start);
    for small in [INT2, INT4] {
        add("sum", small, INT8, |types| IntegerSum { ty: types[0], is_average: false }.start());
        add("avg", small, NUMERIC, |types| IntegerSum { ty: types[0], is_average: true }.start());
    }
    for large in [INT8, NUMERIC] {
        add("sum", large, NUMERIC, |types| DecimalSum { ty: types[0], is_average: false }.start());
        add("avg", large, NUMERIC, |types| DecimalSum { ty: types[0], is_average: true }.start());
    }
    add("sum", MONEY, MONEY, |types| IntegerSum { ty: types[0], is_average: false }.start());
    add("sum", INTERVAL, INTERVAL, |_| IntervalSum { is_average: false }.start());
    add("avg", INTERVAL, INTERVAL, |_| IntervalSum { is_average: true }.start());
    registry
        .ordered_aggregate("sum", &[FLOAT4], FLOAT4, |types| FloatSum::<f32>(types[0], PhantomData).start());
    registry
        .ordered_aggregate("sum", &[FLOAT8], FLOAT8, |types| FloatSum::<f64>(types[0], PhantomData).start());
    registry.ordered_aggregate("avg", &[FLOAT4], FLOAT8, |_| FloatAverage.start());
    registry.ordered_aggregate("avg", &[FLOAT8], FLOAT8, |_| FloatAverage.start());
}

#[derive(Clone, Copy, Default)]
struct Counted<T> {
    sum: T,
    count: i64,
}

impl<T> Counted<T> {
    fn one(sum: T) -> Self {
        Self { sum, count: 1 }
    }

    /// Gives NULL for a group with no values.
    fn finish<R: Output>(&self, out: &mut Vector, result: impl FnOnce(&T) -> R) -> Result<()> {
        (self.count > 0).then(|| result(&self.sum)).push(out)
    }
}

/// Of `smallint`, `integer` and `money`.
struct IntegerSum {
    ty: Type,
    is_average: bool,
}

impl Fold for IntegerSum {
    type State = Counted<i128>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        let add = |state: &mut Self::State, value: i128| self.merge(state, &Counted::one(value));
        match self.ty.kind {
            Kind::Int2 => targets.each_fixed(args[0], |state, value: i16| add(state, value.into())),
            Kind::Money => targets.each_fixed(args[0], |state, value: i64| add(state, value.into())),
            _ => targets.each_fixed(args[0], |state, value: i32| add(state, value.into())),
        }
    }

    fn merge(&self, state: &mut Self::State, later: &Self::State) -> Result<()> {
        state.sum += later.sum;
        state.count += later.count;
        Ok(())
    }

    fn finish(&self, state: &Self::State, out: &mut Vector) -> Result<()> {
        let result = if self.ty.kind == Kind::Money { self.ty } else { Type::INT8 };
        if self.is_average {
            state.finish(out, |&sum| Numeric::from(sum).div(&state.count.into()))
        } else {
            state.finish(out, |&sum| i64::try_from(sum).map_err(|_| Fault::Overflow.error(result)))
        }
    }
}

/// Of `bigint` and of both forms of `numeric`.
struct DecimalSum {
    ty: Type,
    is_average: bool,
}

/// The sum is `(carries * 2^64 + low) / 10^scale + rest`. With its count, it takes half a cache line.
#[derive(Default)]
struct DecimalTotal {
    low: i64,
    carries: i32,
    scale: u16,
    rest: Option<Box<Numeric>>,
}

impl DecimalTotal {
    #[inline]
    fn add(&mut self, mantissa: i64, scale: u16) -> Result<()> {
        match self.low.checked_add(mantissa) {
            Some(low) if scale == self.scale => self.low = low,
            Some(low) if (self.low, self.carries) == (0, 0) && scale > self.scale => {
                (self.low, self.scale) = (low, scale)
            }
            _ => self.add_wide(mantissa.into(), scale)?,
        }
        Ok(())
    }

    /// Keeps the larger scale, so that a column of mixed scales soon settles.
    #[inline(never)]
    fn add_wide(&mut self, mantissa: i128, scale: u16) -> Result<()> {
        let (own, nothing) = ((self.mantissa(), self.scale), (0, 0));
        let (kept, left_over) = match scale.cmp(&self.scale) {
            Ordering::Equal if (own.0 + mantissa).abs() >> 94 == 0 => ((own.0 + mantissa, scale), nothing),
            Ordering::Equal => ((0, scale), (own.0 + mantissa, scale)),
            Ordering::Greater => ((mantissa, scale), own),
            Ordering::Less => (own, (mantissa, scale)),
        };
        (self.low, self.scale) = (kept.0 as i64, kept.1);
        self.carries = ((kept.0 - i128::from(self.low)) >> 64) as i32;
        if left_over.0 == 0 {
            Ok(())
        } else {
            self.add_any(&Numeric::from_scaled(left_over.0, left_over.1.into()))
        }
    }

    fn mantissa(&self) -> i128 {
        (i128::from(self.carries) << 64) + i128::from(self.low)
    }

    #[cold]
    fn add_any(&mut self, value: &Numeric) -> Result<()> {
        let rest = self.rest.get_or_insert_with(|| Box::new(Numeric::ZERO));
        **rest = rest.add(value)?;
        Ok(())
    }

    fn value(&self) -> Result<Numeric> {
        let scaled = Numeric::from_scaled(self.mantissa(), self.scale.into());
        if let Some(rest) = &self.rest { scaled.add(rest) } else { Ok(scaled) }
    }
}

impl Fold for DecimalSum {
    type State = Counted<DecimalTotal>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        let column = args[0];
        if self.ty == Type::INT8 || self.ty.packed_scale().is_some() {
            let (scale, has_nan) = (self.ty.packed_scale().unwrap_or(0) as u16, self.ty != Type::INT8);
            return targets.each_fixed(column, |state, value: i64| {
                state.count += 1;
                if value == PACKED_NAN && has_nan {
                    state.sum.add_any(&Numeric::NAN)
                } else {
                    state.sum.add(value, scale)
                }
            });
        }
        let values = column.strings();
        targets.each(values.views().iter().enumerate(), &column.nulls, |state, (row, view)| {
            state.count += 1;
            match Decimal::from_view(view) {
                Some(small) => state.sum.add(small.mantissa, small.scale),
                None => state.sum.add_any(&Numeric::from_bytes(values.get(row))),
            }
        })
    }

    fn merge(&self, state: &mut Self::State, later: &Self::State) -> Result<()> {
        state.count += later.count;
        match later.sum {
            DecimalTotal { low, carries: 0, scale, .. } => state.sum.add(low, scale)?,
            DecimalTotal { scale, .. } => state.sum.add_wide(later.sum.mantissa(), scale)?,
        }
        later.sum.rest.as_ref().map_or(Ok(()), |rest| state.sum.add_any(rest))
    }

    fn finish(&self, state: &Self::State, out: &mut Vector) -> Result<()> {
        if let DecimalTotal { low, carries: 0, scale, rest: None } = state.sum
            && state.count > 0
            && !self.is_average
        {
            out.strings_mut().push_inline(Decimal { mantissa: low, scale }.to_view());
            return Ok(());
        }
        state.finish(
            out,
            |sum| if self.is_average { sum.value()?.div(&state.count.into()) } else { sum.value() },
        )
    }
}

/// Adds in the precision of the argument.
struct FloatSum<T>(Type, PhantomData<T>);

impl<T: Float + Output> Fold for FloatSum<T> {
    type State = Option<T>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each_fixed(args[0], |sum, value: T| self.merge(sum, &Some(value)))
    }

    fn merge(&self, sum: &mut Option<T>, later: &Option<T>) -> Result<()> {
        *sum = match (*sum, *later) {
            (Some(a), Some(b)) => Some(add_floats(a, b).map_err(|fault| fault.error(self.0))?),
            (a, b) => a.or(b),
        };
        Ok(())
    }

    fn finish(&self, sum: &Option<T>, out: &mut Vector) -> Result<()> {
        sum.push(out)
    }
}

struct FloatAverage;

impl Fold for FloatAverage {
    type State = Counted<f64>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        let values = f64::widen(args[0]);
        targets.each(values.iter(), &args[0].nulls, |state, &value| self.merge(state, &Counted::one(value)))
    }

    fn merge(&self, state: &mut Self::State, later: &Self::State) -> Result<()> {
        state.sum = add_floats(state.sum, later.sum).map_err(|fault| fault.error(Type::FLOAT8))?;
        state.count += later.count;
        Ok(())
    }

    fn finish(&self, state: &Self::State, out: &mut Vector) -> Result<()> {
        state.finish(out, |sum| sum / state.count as f64)
    }
}

struct IntervalSum {
    is_average: bool,
}

impl Fold for IntervalSum {
    type State = Counted<Interval>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each_fixed(args[0], |state, value| self.merge(state, &Counted::one(value)))
    }

    fn merge(&self, state: &mut Self::State, later: &Self::State) -> Result<()> {
        state.sum = state.sum.add(later.sum)?;
        state.count += later.count;
        Ok(())
    }

    fn finish(&self, state: &Self::State, out: &mut Vector) -> Result<()> {
        state.finish(out, |&sum| if self.is_average { sum.div(state.count as f64) } else { Ok(sum) })
    }
}
