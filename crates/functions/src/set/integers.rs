//! Series of integers. Any stretch of one can be made on its own, so workers can share it.

use std::ops::Range;

use stampede_base::Result;
use stampede_types::{Array, Type};
use stampede_vector::Vector;

use super::{RowStream, zero_step};
use crate::Host;
use crate::kernel::{Argument, Row};

#[derive(Clone, Copy, Debug)]
pub struct Series {
    ty: Type,
    start: i64,
    step: i64,
    rows: u64,
}

impl Series {
    /// `step` is not zero.
    fn new(ty: Type, start: i64, stop: i64, step: i64) -> Self {
        let is_empty = if step > 0 { start > stop } else { start < stop };
        let rows = if is_empty { 0 } else { (start.abs_diff(stop) / step.unsigned_abs()).saturating_add(1) };
        Self { ty, start, step, rows }
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The values at these positions, which are below [`Series::rows`].
    pub fn slice(&self, rows: Range<u64>) -> Vector {
        let values = (rows.start as usize..rows.end as usize).map(|row| self.value_at(row as u64));
        match self.ty {
            Type::INT4 => Vector::from_vec(values.map(|value| value as i32).collect()),
            _ => Vector::from_vec(values.collect()),
        }
    }

    /// The product may wrap, but within the series the sum wraps back.
    fn value_at(&self, row: u64) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(row as i64))
    }
}

impl RowStream for Series {
    fn next(&mut self, max_rows: usize, _: &dyn Host) -> Result<Option<Vector>> {
        let rows = self.rows.min(max_rows as u64);
        let values = (rows > 0).then(|| self.slice(0..rows));
        (self.start, self.rows) = (self.value_at(rows), self.rows - rows);
        Ok(values)
    }

    fn as_series(&self) -> Option<Series> {
        Some(*self)
    }

    fn remaining_rows(&self) -> Option<u64> {
        Some(self.rows)
    }
}

pub(super) fn series<T: for<'a> Argument<'a> + Into<i64>>(mut row: Row) -> Result<Box<dyn RowStream>> {
    let (start, stop) = (row.read::<T>().into(), row.read::<T>().into());
    match row.read::<Option<T>>().map_or(1, T::into) {
        0 => Err(zero_step()),
        step => Ok(Box::new(Series::new(row.call.result, start, stop, step))),
    }
}

pub(super) fn subscripts(mut row: Row) -> Result<Box<dyn RowStream>> {
    let (array, number, is_reversed): (Array, i32, Option<bool>) = (row.read(), row.read(), row.read());
    let (first, last) = crate::array::bounds(&array, number).unwrap_or((1, 0));
    let (start, stop, step) = if is_reversed == Some(true) { (last, first, -1) } else { (first, last, 1) };
    Ok(Box::new(Series::new(Type::INT4, start.into(), stop.into(), step)))
}
