//! Covariance, correlation and linear regression, over the rows in which neither argument is NULL.
//!
//! Like variance, they sum deviations from the running means, and so never subtract two large sums.

use stampede_base::Result;
use stampede_types::Type;
use stampede_vector::Vector;

use super::Start;
use super::fold::{Fold, Targets};
use crate::declare::*;
use crate::kernel::{Fault, Output};

pub(super) fn declare(registry: &mut Registry) {
    let statistics: [(_, Start); 11] = [
        ("regr_avgx", |_| Statistic(|it| Some(it.x / it.count)).start()),
        ("regr_avgy", |_| Statistic(|it| Some(it.y / it.count)).start()),
        ("regr_sxx", |_| Statistic(|it| Some(it.xx)).start()),
        ("regr_syy", |_| Statistic(|it| Some(it.yy)).start()),
        ("regr_sxy", |_| Statistic(|it| Some(it.xy)).start()),
        ("covar_pop", |_| Statistic(|it| Some(it.xy / it.count)).start()),
        ("covar_samp", |_| Statistic(|it| (it.count > 1.0).then(|| it.xy / (it.count - 1.0))).start()),
        ("corr", |_| {
            Statistic(|it| (it.xx != 0.0 && it.yy != 0.0).then(|| it.xy / (it.xx * it.yy).sqrt())).start()
        }),
        ("regr_slope", |_| Statistic(|it| (it.xx != 0.0).then(|| it.xy / it.xx)).start()),
        ("regr_intercept", |_| {
            Statistic(|it| (it.xx != 0.0).then(|| (it.y - it.x * it.xy / it.xx) / it.count)).start()
        }),
        ("regr_r2", |_| Statistic(Sums::determination).start()),
    ];
    for (name, start) in statistics {
        registry.ordered_aggregate(name, &[FLOAT8, FLOAT8], FLOAT8, start);
    }
    registry.aggregate(&["regr_count"], &[FLOAT8, FLOAT8], INT8, |_| Pairs.start());
}

/// Gives each pair `(y, x)` to its group's state.
fn each_pair<F: Fold>(
    targets: Targets<F>,
    args: &[&Vector],
    add: impl FnMut(&mut F::State, (&f64, &f64)) -> Result<()>,
) -> Result<()> {
    let mut nulls = args[0].nulls.clone();
    nulls.union(&args[1].nulls);
    targets.each(args[0].fixed().iter().zip(args[1].fixed()), &nulls, add)
}

/// `xx`, `yy` and `xy` sum the products of deviations.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    x: f64,
    y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Sums {
    fn add(&mut self, y: f64, x: f64) -> Result<()> {
        let count = self.count + 1.0;
        let (gap_x, gap_y) = (x * count - (self.x + x), y * count - (self.y + y));
        let scale = 1.0 / (count * self.count);
        let between = [gap_x * gap_x, gap_y * gap_y, gap_x * gap_y].map(|product| product * scale);
        self.absorb(&Self { count: 1.0, x, y, ..Self::default() }, between)
    }

    /// Takes in further pairs, whose means' distance from the present ones accounts for `between`.
    fn absorb(&mut self, later: &Self, between: [f64; 3]) -> Result<()> {
        let [xx, yy, xy] = if self.count == 0.0 { [0.0; 3] } else { between };
        let [x_is_finite, y_is_finite] =
            [(self.x, later.x), (self.y, later.y)].map(|(own, later)| own.is_finite() && later.is_finite());
        let sum_if = |is_finite: bool, sum: f64| if is_finite { sum } else { f64::NAN };
        *self = Self {
            count: self.count + later.count,
            x: self.x + later.x,
            y: self.y + later.y,
            xx: sum_if(x_is_finite, self.xx + later.xx + xx),
            yy: sum_if(y_is_finite, self.yy + later.yy + yy),
            xy: sum_if(x_is_finite && y_is_finite, self.xy + later.xy + xy),
        };
        let overflows = (x_is_finite && self.x.is_infinite()) || (y_is_finite && self.y.is_infinite());
        if overflows || [self.xx, self.yy, self.xy].iter().any(|sum| sum.is_infinite()) {
            return Err(Fault::Overflow.error(Type::FLOAT8));
        }
        Ok(())
    }

    /// A horizontal line fits perfectly, and a vertical one is no function.
    fn determination(&self) -> Option<f64> {
        (self.xx != 0.0).then(|| if self.yy == 0.0 { 1.0 } else { self.xy * self.xy / (self.xx * self.yy) })
    }
}

/// Its function is given at least one pair.
struct Statistic(fn(&Sums) -> Option<f64>);

impl Fold for Statistic {
    type State = Sums;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        each_pair(targets, args, |sums, (&y, &x)| sums.add(y, x))
    }

    fn merge(&self, sums: &mut Sums, later: &Sums) -> Result<()> {
        match later.count {
            0.0 => Ok(()),
            // A window adds its rows this way, and must round as a plain aggregate does.
            1.0 => sums.add(later.y, later.x),
            count => {
                let (gap_x, gap_y) =
                    (sums.x / sums.count - later.x / count, sums.y / sums.count - later.y / count);
                let weight = sums.count * count / (sums.count + count);
                sums.absorb(
                    later,
                    [gap_x * gap_x, gap_y * gap_y, gap_x * gap_y].map(|product| product * weight),
                )
            }
        }
    }

    fn finish(&self, sums: &Sums, out: &mut Vector) -> Result<()> {
        Some(sums).filter(|sums| sums.count > 0.0).and_then(self.0).push(out)
    }
}

struct Pairs;

impl Fold for Pairs {
    type State = i64;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        each_pair(targets, args, |count, _| self.merge(count, &1))
    }

    fn merge(&self, count: &mut i64, later: &i64) -> Result<()> {
        *count += later;
        Ok(())
    }

    fn finish(&self, count: &i64, out: &mut Vector) -> Result<()> {
        (*count).push(out)
    }
}
