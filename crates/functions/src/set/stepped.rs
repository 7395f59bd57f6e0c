//! Series of numerics and timestamps, in which each value is made from the one before.

use std::cmp::Ordering;

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};
use stampede_types::Type;
use stampede_types::datetime::{Interval, TimeZone, timestamp};
use stampede_types::numeric::Numeric;
use stampede_vector::Vector;

use super::{RowStream, zero_step};
use crate::Host;
use crate::kernel::{Output, Row};

struct Stepped<T, F> {
    ty: Type,
    current: T,
    stop: T,
    /// How a value past the end compares with `stop`: the sign of the step.
    past_end: Ordering,
    advance: F,
    estimated_rows: u64,
}

impl<T: Ord + Output + Send, F: Fn(&T) -> Result<T> + Send> RowStream for Stepped<T, F> {
    fn next(&mut self, max_rows: usize, _: &dyn Host) -> Result<Option<Vector>> {
        let mut values = Vector::new(self.ty.layout());
        while values.len() < max_rows && self.current.cmp(&self.stop) != self.past_end {
            let next = (self.advance)(&self.current)?;
            std::mem::replace(&mut self.current, next).push(&mut values)?;
        }
        self.estimated_rows = self.estimated_rows.saturating_sub(values.len() as u64);
        Ok((!values.is_empty()).then_some(values))
    }

    fn remaining_rows(&self) -> Option<u64> {
        Some(self.estimated_rows)
    }
}

pub(super) fn numerics(mut row: Row) -> Result<Box<dyn RowStream>> {
    let (start, stop) = (finite(row.read(), "start value")?, finite(row.read(), "stop value")?);
    let step = finite(row.read::<Option<Numeric>>().unwrap_or(1_i64.into()), "step size")?;
    let past_end = direction(step.cmp(&Numeric::ZERO))?;
    let steps = stop.sub(&start).and_then(|span| span.div(&step)?.to_f64()).unwrap_or(f64::MAX);
    // A value too large to hold is past the end.
    let beyond = if past_end.is_gt() { Numeric::INFINITY } else { Numeric::NEG_INFINITY };
    let advance = move |value: &Numeric| Ok(value.add(&step).unwrap_or_else(|_| beyond.clone()));
    let estimated_rows = (steps + 1.0) as u64;
    Ok(Box::new(Stepped { ty: Type::NUMERIC, current: start, stop, past_end, advance, estimated_rows }))
}

pub(super) fn timestamps(mut row: Row) -> Result<Box<dyn RowStream>> {
    let (start, stop, step): (i64, i64, Interval) = (row.read(), row.read(), row.read());
    let past_end = direction(step.length_micros().cmp(&0))?;
    if !step.is_finite() {
        return Err(Error::new(INVALID_PARAMETER_VALUE, "step size cannot be infinite"));
    }
    let ty = row.call.result;
    let named = row.read::<Option<&str>>().map(TimeZone::lookup).transpose()?;
    let zone = named.or_else(|| (ty == Type::TIMESTAMPTZ).then(|| row.call.zone().clone()));
    let advance = move |&value: &i64| timestamp::add_interval(value, step, zone.as_ref());
    let estimated_rows = ((stop as f64 - start as f64) / step.length_micros() as f64 + 1.0) as u64;
    Ok(Box::new(Stepped { ty, current: start, stop, past_end, advance, estimated_rows }))
}

fn direction(sign: Ordering) -> Result<Ordering> {
    if sign.is_eq() { Err(zero_step()) } else { Ok(sign) }
}

fn finite(value: Numeric, role: &str) -> Result<Numeric> {
    if !value.is_finite() {
        let what = if value.is_nan() { "NaN" } else { "infinity" };
        return Err(Error::new(INVALID_PARAMETER_VALUE, format!("{role} cannot be {what}")));
    }
    Ok(value)
}
