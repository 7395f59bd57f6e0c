//! Percentiles and `mode`. They are given their direct argument and then the value, in the order of WITHIN GROUP.

use std::cmp::Ordering;

use bytemuck::pod_read_unaligned as read;
use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::{Error, Result};
use stampede_types::datetime::Interval;
use stampede_types::{Array, Kind, Type, comparator, scalar};
use stampede_vector::{Datum, Vector};

use super::fold::{Fold, Targets};
use super::{Accumulator, Aggregate, InputOrder, Start};
use crate::declare::*;
use crate::{Body, Parameter};

const FLOAT8_ARRAY: Parameter = Parameter::Is(Type::FLOAT8.array());
const INTERVAL_ARRAY: Parameter = Parameter::Is(Type::INTERVAL.array());

pub(super) fn declare(registry: &mut Registry) {
    let mut add = |name, parameters: &[Parameter], result, start: Start| {
        let body = Body::Aggregate(Aggregate { start, order: InputOrder::WithinGroup });
        registry.add(&[name], parameters, result, IMMUTABLE.called_on_null(), body);
    };
    let continuous: Start = |types| Percentile::of(types, true);
    add("percentile_cont", &[FLOAT8, FLOAT8], FLOAT8, continuous);
    add("percentile_cont", &[FLOAT8, INTERVAL], INTERVAL, continuous);
    add("percentile_cont", &[FLOAT8_ARRAY, FLOAT8], FLOAT8_ARRAY, continuous);
    add("percentile_cont", &[FLOAT8_ARRAY, INTERVAL], INTERVAL_ARRAY, continuous);
    add("percentile_disc", &[FLOAT8, ANY_ELEMENT], ANY_ELEMENT, |types| Percentile::of(types, false));
    add("percentile_disc", &[FLOAT8_ARRAY, ANY_ELEMENT], ANY_ARRAY, |types| Percentile::of(types, false));
    add("mode", &[ANY_ELEMENT], ANY_ELEMENT, |types| Mode(comparator(types[0])).start());
}

struct Percentile {
    takes_array: bool,
    value_type: Type,
    interpolates: bool,
}

struct Sample {
    fractions: Datum,
    /// Without the NULLs.
    values: Vector,
}

impl Percentile {
    fn of(types: &[Type], interpolates: bool) -> Box<dyn Accumulator> {
        Self { takes_array: types[0].is_array, value_type: types[1], interpolates }.start()
    }

    fn push(&self, values: &Vector, fraction: Option<&[u8]>, out: &mut Vector) -> Result<()> {
        let fraction = fraction.map(read).map(checked_fraction).transpose()?;
        match fraction.filter(|_| !values.is_empty()) {
            None => out.push_null(),
            Some(fraction) if self.interpolates => self.interpolate(values, fraction, out)?,
            Some(fraction) => {
                let rank = (fraction * values.len() as f64).ceil() as usize;
                out.push(values.get(rank.saturating_sub(1)));
            }
        }
        Ok(())
    }

    fn interpolate(&self, values: &Vector, fraction: f64, out: &mut Vector) -> Result<()> {
        let position = fraction * (values.len() - 1) as f64;
        let (below, above, share) = (position as usize, position.ceil() as usize, position.fract());
        if below == above {
            out.push(values.get(below));
        } else if self.value_type.kind == Kind::Interval {
            let values = values.fixed::<Interval>();
            out.push_fixed(values[above].sub(values[below])?.mul(share)?.add(values[below])?);
        } else {
            let values = values.fixed::<f64>();
            out.push_fixed(values[below] + share * (values[above] - values[below]));
        }
        Ok(())
    }
}

fn checked_fraction(fraction: f64) -> Result<f64> {
    const SIX_DIGITS: i32 = -9;
    if (0.0..=1.0).contains(&fraction) {
        return Ok(fraction);
    }
    let mut shown = Vec::new();
    scalar::print_f64(fraction, SIX_DIGITS, &mut shown);
    let message = format!("percentile value {} is not between 0 and 1", String::from_utf8_lossy(&shown));
    Err(Error::new(NUMERIC_VALUE_OUT_OF_RANGE, message))
}

impl Fold for Percentile {
    type State = Option<Box<Sample>>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each(args[1].iter().enumerate(), &Default::default(), |sample, (row, value)| {
            let start =
                || Sample { fractions: args[0].datum(row), values: Vector::new(self.value_type.layout()) };
            let values = &mut sample.get_or_insert_with(|| Box::new(start())).values;
            value.inspect(|value| values.values.push(value));
            Ok(())
        })
    }

    fn merge(&self, sample: &mut Self::State, later: &Self::State) -> Result<()> {
        if let Some(later) = later {
            let start =
                || Sample { fractions: later.fractions.clone(), values: Vector::new(later.values.layout()) };
            let values = &mut sample.get_or_insert_with(|| Box::new(start())).values;
            values.extend_from_range(&later.values, 0..later.values.len());
        }
        Ok(())
    }

    fn finish(&self, sample: &Self::State, out: &mut Vector) -> Result<()> {
        match sample.as_ref().map(|sample| (sample.fractions.bytes(), &sample.values)) {
            Some((fraction, values)) if !self.takes_array => self.push(values, fraction, out),
            Some((Some(fractions), values)) if !values.is_empty() => {
                let (fractions, mut results) = (Array::read(fractions), Vector::new(values.layout()));
                fractions.iter().try_for_each(|fraction| self.push(values, fraction, &mut results))?;
                let dimensions = Some(fractions.dimensions());
                out.strings_mut()
                    .push_with(|out| Array::write(self.value_type, dimensions, results.iter(), out))
            }
            _ => {
                out.push_null();
                Ok(())
            }
        }
    }

    fn heap_bytes(sample: &Self::State) -> usize {
        sample.as_ref().map_or(0, |sample| size_of::<Datum>() + sample.values.memory_bytes())
    }
}

/// The value of the longest run, and of equally long ones the first.
struct Mode(fn(&[u8], &[u8]) -> Ordering);

#[derive(Clone, Default)]
struct Run {
    value: Datum,
    rows: u64,
}

#[derive(Clone, Default)]
struct Runs {
    /// Of those that have ended.
    longest: Run,
    last: Run,
}

impl Fold for Mode {
    type State = Runs;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each_value(args[0], |Runs { longest, last }, value| {
            if last.value.bytes().is_none_or(|last| (self.0)(last, value).is_ne()) {
                let ended = std::mem::replace(last, Run { value: Datum::from_bytes(value), rows: 0 });
                if ended.rows > longest.rows {
                    *longest = ended;
                }
            }
            last.rows += 1;
            Ok(())
        })
    }

    /// Sorted rows go to one state, so merging only ever moves it.
    fn merge(&self, runs: &mut Runs, later: &Runs) -> Result<()> {
        match (runs.last.rows, later.last.rows) {
            (_, 0) => {}
            (0, _) => runs.clone_from(later),
            _ => return Err(Error::internal("the rows of mode() were split between two states")),
        }
        Ok(())
    }

    fn finish(&self, Runs { longest, last }: &Runs, out: &mut Vector) -> Result<()> {
        out.push(if last.rows > longest.rows { last } else { longest }.value.bytes());
        Ok(())
    }

    fn heap_bytes(runs: &Runs) -> usize {
        [&runs.longest, &runs.last].iter().filter_map(|run| run.value.bytes()).map(<[u8]>::len).sum()
    }
}
