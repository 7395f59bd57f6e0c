//! Variance and standard deviation: exact for integers and numerics, and numerically stable for floats.

use stampede_base::Result;
use stampede_types::numeric::{Decimal, Numeric, Spread};
use stampede_types::{Kind, Type};
use stampede_vector::Vector;

use super::fold::{Fold, Targets};
use super::{Accumulator, Start};
use crate::declare::*;
use crate::kernel::{Fault, Number, Output};

pub(super) fn declare(registry: &mut Registry) {
    let statistics: [(&[_], Start); 4] = [
        (&["var_pop"], |types| Statistic { is_sample: false, is_root: false }.of(types[0])),
        (&["var_samp", "variance"], |types| Statistic { is_sample: true, is_root: false }.of(types[0])),
        (&["stddev_pop"], |types| Statistic { is_sample: false, is_root: true }.of(types[0])),
        (&["stddev_samp", "stddev"], |types| Statistic { is_sample: true, is_root: true }.of(types[0])),
    ];
    for (names, start) in statistics {
        [INT2, INT4, INT8, NUMERIC]
            .into_iter()
            .for_each(|ty| registry.aggregate(names, &[ty], NUMERIC, start));
        for name in names {
            [FLOAT4, FLOAT8]
                .into_iter()
                .for_each(|ty| registry.ordered_aggregate(name, &[ty], FLOAT8, start));
        }
    }
}

#[derive(Clone, Copy)]
struct Statistic {
    is_sample: bool,
    is_root: bool,
}

impl Statistic {
    fn of(self, ty: Type) -> Box<dyn Accumulator> {
        match ty.kind {
            Kind::Float4 | Kind::Float8 => FloatVariance(self).start(),
            _ => ExactVariance(self, ty).start(),
        }
    }

    /// `None` if there are too few values.
    fn degrees_of_freedom(self, count: i64) -> Option<i64> {
        Some(count - i64::from(self.is_sample)).filter(|&degrees| degrees > 0)
    }
}

/// By the method of Youngs and Cramer, which sums squared deviations and so never subtracts two large sums.
struct FloatVariance(Statistic);

#[derive(Clone, Copy, Default)]
struct Moments {
    count: i64,
    sum: f64,
    squared_deviations: f64,
}

impl Moments {
    fn add(&mut self, value: f64) -> Result<()> {
        let (before, after) = (self.count as f64, (self.count + 1) as f64);
        let deviation = value * after - (self.sum + value);
        let between = if self.count == 0 { 0.0 } else { deviation * deviation / (after * before) };
        self.absorb(&Self { count: 1, sum: value, squared_deviations: 0.0 }, between)
    }

    /// Takes in further values, whose mean's distance from the present one accounts for `between`.
    fn absorb(&mut self, later: &Self, between: f64) -> Result<()> {
        let were_finite = self.sum.is_finite() && later.sum.is_finite();
        self.count += later.count;
        self.sum += later.sum;
        self.squared_deviations = self.squared_deviations + later.squared_deviations + between;
        if !were_finite {
            self.squared_deviations = f64::NAN;
        } else if self.sum.is_infinite() || self.squared_deviations.is_infinite() {
            return Err(Fault::Overflow.error(Type::FLOAT8));
        }
        Ok(())
    }
}

impl Fold for FloatVariance {
    type State = Moments;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each(f64::widen(args[0]).iter(), &args[0].nulls, |state, &value| state.add(value))
    }

    fn merge(&self, state: &mut Moments, later: &Moments) -> Result<()> {
        if later.count == 1 {
            // A window adds its rows this way, and must round as a plain aggregate does.
            return state.add(later.sum);
        }
        let (a, b) = (state.count as f64, later.count as f64);
        let gap = state.sum / a - later.sum / b;
        state.absorb(later, if a * b == 0.0 { 0.0 } else { a * b * gap * gap / (a + b) })
    }

    fn finish(&self, state: &Moments, out: &mut Vector) -> Result<()> {
        let variance = self.0.degrees_of_freedom(state.count).map(|n| state.squared_deviations / n as f64);
        variance.map(|variance| if self.0.is_root { variance.sqrt() } else { variance }).push(out)
    }
}

struct ExactVariance(Statistic, Type);

impl Fold for ExactVariance {
    type State = Spread;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        match self.1.kind {
            Kind::Numeric => targets.each_value(args[0], |spread, value| {
                spread.add(&Numeric::read(self.1, value));
                Ok(())
            }),
            _ => targets.each(i64::widen(args[0]).iter(), &args[0].nulls, |spread, &mantissa| {
                spread.add_small(Decimal { mantissa, scale: 0 });
                Ok(())
            }),
        }
    }

    fn merge(&self, spread: &mut Spread, later: &Spread) -> Result<()> {
        spread.merge(later);
        Ok(())
    }

    fn finish(&self, spread: &Spread, out: &mut Vector) -> Result<()> {
        let variance =
            self.0.degrees_of_freedom(spread.count()).map(|degrees| spread.clone().variance(degrees));
        let root = |variance: Numeric| variance.sqrt_to_scale(variance.scale().unwrap_or(0));
        variance.transpose()?.map(|variance| if self.0.is_root { root(variance) } else { variance }).push(out)
    }
}
