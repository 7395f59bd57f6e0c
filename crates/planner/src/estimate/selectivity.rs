//! The fraction of rows that pass conditions.
//!
//! Conditions are taken to be independent, but for the two ends of a range.

use std::borrow::Cow;

use smallvec::SmallVec;
use stampede_eval::{NoSubqueries, Predicate, Standalone};
use stampede_functions::{Bound, Comparison, Host, Volatility, bound_for};
use stampede_plan::{BoundIndex, ColumnId, Expr, ExprOp, KeyCondition, KeyTest, Then};
use stampede_types::{Array, Type};
use stampede_vector::{Batch, Datum, Vector};

use super::Distribution;
use super::distribution::{DEFAULT_DISTINCT, uncommon_fraction};
use crate::expr::{Restriction, has_parameter, is_false, is_repeatable, plain, restrictions};

/// Guesses for conditions that statistics cannot judge, mostly PostgreSQL's.
const DEFAULT_INEQUALITY: f64 = 1.0 / 3.0;
const DEFAULT_RANGE: f64 = 0.005;
const DEFAULT_OTHER: f64 = 0.25;
const DEFAULT_ARRAY_LENGTH: usize = 10;

/// Past this length, a list is judged by its length alone.
const MAX_JUDGED_ELEMENTS: usize = 200;

/// Knows how the values of some columns are spread.
pub(crate) trait Origins {
    fn distribution(&self, column: ColumnId) -> Option<Distribution<'_>>;
}

#[derive(Clone, Copy)]
pub(crate) struct Estimator<'a> {
    pub origins: &'a dyn Origins,
    pub parameters: Option<&'a [Datum]>,
    pub host: &'a dyn Host,
}

/// The tightest bounds on one value, from below and from above. `Some(None)` is a bound of unknown effect.
struct Range<'e> {
    subject: &'e Expr,
    ends: [Option<Option<f64>>; 2],
}

impl<'a> Estimator<'a> {
    pub fn fraction<'e>(self, conditions: impl IntoIterator<Item = &'e Expr>) -> f64 {
        let (mut tests, mut others) = (SmallVec::<[Restriction<'e>; 4]>::new(), 1.0);
        for condition in conditions {
            let found = restrictions(condition, &|column| self.origins.distribution(column).is_some());
            let is_judged = |it: &Restriction<'_>| it.subject.as_column().is_some() && it.is_exact;
            match found.first() {
                Some(first) if is_judged(first) => tests.extend(found),
                first => match self.tried_on_sample(condition) {
                    Some(fraction) => others *= fraction,
                    None if first.is_some() => tests.extend(found),
                    None => others *= self.guessed(condition),
                },
            }
        }
        others * self.tests_fraction(tests.iter().map(|restriction| (restriction.subject, &restriction.test)))
    }

    /// The fraction of an index's entries that a scan visits.
    pub fn key_fraction(self, index: &BoundIndex, conditions: &[KeyCondition]) -> f64 {
        self.tests_fraction(
            conditions.iter().map(|condition| (plain(&index.keys[condition.key]), &condition.test)),
        )
    }

    /// The number of different values of an expression, if its columns are known.
    pub fn distinct(self, expr: &Expr) -> Option<f64> {
        let of_column = |column| Some(self.origins.distribution(column)?.distinct);
        match plain(expr).op {
            ExprOp::Column(column) => of_column(column),
            _ if expr.ty == Type::BOOL => Some(2.0),
            _ if expr.is_volatile() => None,
            _ => expr.columns().into_iter().map(of_column).product(),
        }
    }

    pub fn groups<'e>(self, keys: impl Iterator<Item = &'e Expr>, rows: f64) -> f64 {
        let possible: f64 = keys.map(|key| self.distinct(key).unwrap_or(DEFAULT_DISTINCT)).product();
        super::clamp_rows(possible.min(rows))
    }

    pub fn array_length(self, array: &Expr) -> usize {
        match (&array.op, self.value(array)) {
            (ExprOp::Array, _) => array.args.len(),
            (_, Some(value)) => value.bytes().map_or(0, |bytes| Array::read(bytes).len()),
            _ => DEFAULT_ARRAY_LENGTH,
        }
    }

    /// The value that an expression will have in this run, if that can be known now.
    pub fn value<'e>(self, expr: &'e Expr) -> Option<Cow<'e, Datum>>
    where
        'a: 'e,
    {
        match &expr.op {
            ExprOp::Constant(value) => Some(Cow::Borrowed(value)),
            ExprOp::Parameter(number) => self.parameters?.get(*number).map(Cow::Borrowed),
            _ if expr.contains(&|expr| expr.as_column().is_some()) || !is_repeatable(expr) => None,
            _ => stampede_eval::constant(&*self.with_values(expr)?, self.host).ok().map(Cow::Owned),
        }
    }

    fn with_values(self, expr: &Expr) -> Option<Cow<'_, Expr>> {
        if !has_parameter(expr) {
            return Some(Cow::Borrowed(expr));
        }
        let (values, mut expr) = (self.parameters?, expr.clone());
        expr.rewrite(&mut |expr| {
            if let ExprOp::Parameter(number) = expr.op {
                expr.op = ExprOp::Constant(values.get(number).cloned().unwrap_or_default());
            }
            Then::Descend
        });
        Some(Cow::Owned(expr))
    }

    fn distribution(self, subject: &Expr) -> Distribution<'a> {
        subject
            .as_column()
            .and_then(|column| self.origins.distribution(column))
            .unwrap_or(Distribution::UNKNOWN)
    }

    fn tests_fraction<'e>(self, tests: impl Iterator<Item = (&'e Expr, &'e KeyTest)>) -> f64 {
        let (mut ranges, mut fraction) = (SmallVec::<[Range<'e>; 2]>::new(), 1.0);
        for (subject, test) in tests {
            let values = self.distribution(subject);
            fraction *= match test {
                KeyTest::RowBound(..) => 1.0,
                KeyTest::IsNull => values.null_fraction,
                KeyTest::IsNotNull => 1.0 - values.null_fraction,
                KeyTest::AnyOf(array) => self.any_of(values, array),
                KeyTest::Compare(comparison, value) => {
                    match (comparison, self.compared(values, *comparison, value)) {
                        (Comparison::Eq, known) => known.unwrap_or(values.average()),
                        (Comparison::Ne, known) => {
                            known.unwrap_or(1.0 - values.null_fraction - values.average())
                        }
                        (_, known) => {
                            if ranges.iter().all(|range| range.subject != subject) {
                                ranges.push(Range { subject, ends: [None; 2] });
                            }
                            let range = ranges.iter_mut().filter(|range| range.subject == subject);
                            range.for_each(|range| range.narrow(*comparison, known));
                            1.0
                        }
                    }
                }
            };
        }
        fraction
            * ranges.iter().map(|range| range.fraction(self.distribution(range.subject))).product::<f64>()
    }

    fn compared(self, values: Distribution<'_>, comparison: Comparison, value: &Expr) -> Option<f64> {
        values.statistics?;
        self.compared_with(values, comparison, value.ty, &*self.value(value)?)
    }

    fn compared_with(
        self,
        values: Distribution<'_>,
        comparison: Comparison,
        ty: Type,
        value: &Datum,
    ) -> Option<f64> {
        let statistics = values.statistics?;
        Some(match bound_for(statistics.ty, comparison, ty, value, self.host).ok()? {
            Bound::Compare(comparison, value) => values.compared(statistics, comparison, value.bytes()?),
            Bound::AllButNulls => 1.0 - values.null_fraction,
            Bound::Nothing => 0.0,
        })
    }

    fn any_of(self, values: Distribution<'_>, array: &Expr) -> f64 {
        let (length, value) = (self.array_length(array), self.value(array));
        let judged = value
            .as_deref()
            .and_then(Datum::bytes)
            .filter(|_| length <= MAX_JUDGED_ELEMENTS)
            .and_then(|bytes| {
                let elements = Array::read(bytes);
                let equal = |element| {
                    self.compared_with(values, Comparison::Eq, elements.element_type(), &Datum::from(element))
                };
                elements.iter().map(equal).sum::<Option<f64>>()
            });
        judged.unwrap_or(length as f64 * values.average()).min(1.0 - values.null_fraction)
    }

    /// Runs a condition that reads one column on that column's common values and histogram.
    fn tried_on_sample(self, condition: &Expr) -> Option<f64> {
        let columns = condition.columns();
        let column = *columns.first().filter(|_| columns.len() == 1)?;
        let statistics = self.origins.distribution(column)?.statistics?;
        // The sample has values that a view's barrier or an earlier condition would keep from a user's function.
        if condition.has_subquery()
            || condition.effects().volatility != Volatility::Immutable
            || condition.calls_users_function()
        {
            return None;
        }
        let (common, histogram) = (&statistics.common_values, &statistics.histogram);
        let mut values = Vector::new(statistics.ty.layout());
        common.iter().map(|(value, _)| value).chain(histogram).for_each(|value| values.push(Some(value)));
        values.push_null();
        let condition = self.with_values(condition)?;
        let predicate =
            Predicate::compile(std::slice::from_ref(&condition), &[column], &mut NoSubqueries).ok()?;
        let batch = Batch::new([values], common.len() + histogram.len() + 1);
        let per_bound = uncommon_fraction(statistics) / histogram.len().max(1) as f64;
        let weight = |row: u32| match common.get(row as usize) {
            Some(&(_, fraction)) => fraction,
            None if row as usize + 1 == batch.rows => statistics.null_fraction,
            None => per_bound,
        };
        let fraction: f64 =
            predicate.select(&batch, &Standalone(self.host)).ok()?.into_iter().map(weight).sum();
        // Values between the bounds may pass, though no bound does.
        Some(fraction.clamp(per_bound / 4.0, 1.0))
    }

    fn guessed(self, condition: &Expr) -> f64 {
        let args = &condition.args;
        match (&condition.op, condition.as_comparison()) {
            (ExprOp::Constant(_), _) => f64::from(!is_false(condition)),
            (ExprOp::And, _) => self.fraction(args),
            (ExprOp::Or, _) => 1.0 - args.iter().map(|arm| 1.0 - self.fraction([arm])).product::<f64>(),
            (ExprOp::Not, _) => 1.0 - self.fraction(args),
            (ExprOp::IsNull, _) => Distribution::UNKNOWN.null_fraction,
            (ExprOp::IsDistinct(_), _) | (_, Some((_, Comparison::Ne, _))) => 1.0 - self.equal(args),
            (_, Some((_, Comparison::Eq, _))) => self.equal(args),
            (_, Some(_)) => DEFAULT_INEQUALITY,
            _ => DEFAULT_OTHER,
        }
    }

    fn equal(self, sides: &[Expr]) -> f64 {
        let known = sides.iter().filter_map(|side| self.distinct(side)).filter(|&distinct| distinct > 1.0);
        1.0 / known.reduce(f64::max).unwrap_or(DEFAULT_DISTINCT)
    }
}

impl Range<'_> {
    fn narrow(&mut self, comparison: Comparison, fraction: Option<f64>) {
        let end = &mut self.ends[usize::from(matches!(comparison, Comparison::Lt | Comparison::Le))];
        *end = Some(end.flatten().into_iter().chain(fraction).reduce(f64::min));
    }

    fn fraction(&self, values: Distribution<'_>) -> f64 {
        match self.ends {
            [Some(Some(above)), Some(Some(below))] => (above + below - (1.0 - values.null_fraction)).max(0.0),
            [Some(_), Some(_)] => DEFAULT_RANGE,
            [low, high] => low.or(high).flatten().unwrap_or(DEFAULT_INEQUALITY),
        }
    }
}

/// The fraction of pairs of rows that agree in several keys, given each key's number of values. The keys are
/// seldom independent: together they have at most as many values as the smaller table has rows.
pub(crate) fn keys_selectivity(distincts: &[f64], smaller_table_rows: f64) -> f64 {
    let most_in_one_key = distincts.iter().copied().fold(1.0, f64::max);
    1.0 / distincts.iter().product::<f64>().min(smaller_table_rows).max(most_in_one_key)
}
