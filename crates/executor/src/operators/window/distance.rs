//! Compares ordering keys with the edge of a RANGE frame: the current row's key, moved by an offset.

use std::cmp::Ordering;

use bytemuck::pod_read_unaligned as read;
use stampede_base::sqlstate::INVALID_PRECEDING_OR_FOLLOWING_SIZE;
use stampede_base::{Error, Result};
use stampede_types::datetime::{Interval, TimeTz, date, timestamp};
use stampede_types::numeric::Numeric;
use stampede_types::scalar::compare_f64;
use stampede_types::{Kind, SortOrder, TimeZone, Type};

pub(super) struct Distance {
    key_type: Type,
    order: SortOrder,
    /// Whether the edge lies below the current key.
    subtracts: bool,
    /// An invalid offset is reported only when two keys are compared, as in PostgreSQL.
    offset: Option<Offset>,
}

enum Offset {
    Integer(i64),
    Float(f64),
    Numeric(Numeric),
    Interval(Interval),
    Timestamp(Interval, Option<TimeZone>),
}

impl Distance {
    pub fn new(key: (Type, SortOrder), offset: (Type, &[u8]), is_preceding: bool, zone: &TimeZone) -> Self {
        let ((key_type, order), (offset_type, value)) = (key, offset);
        let interval = || Some(read::<Interval>(value)).filter(|it| it.length_micros() >= 0);
        let offset = match key_type.kind {
            Kind::Float4 | Kind::Float8 => Some(read(value)).filter(|&it: &f64| it >= 0.0).map(Offset::Float),
            Kind::Numeric => Some(Numeric::read(offset_type, value))
                .filter(|it| !it.is_nan() && !it.is_negative())
                .map(Offset::Numeric),
            Kind::Time => Some(read::<Interval>(value).micros).filter(|&it| it >= 0).map(Offset::Integer),
            Kind::Timetz => Some(read::<Interval>(value).micros)
                .filter(|&it| it >= 0)
                .map(packed_span)
                .map(Offset::Integer),
            Kind::Interval => interval().map(Offset::Interval),
            Kind::Date | Kind::Timestamp => interval().map(|it| Offset::Timestamp(it, None)),
            Kind::Timestamptz => interval().map(|it| Offset::Timestamp(it, Some(zone.clone()))),
            _ => Some(read(value)).filter(|&it: &i64| it >= 0).map(Offset::Integer),
        };
        Self { key_type, order, subtracts: is_preceding != order.descending, offset }
    }

    /// Where `key` stands to the edge for `current`, in the window's order. A NULL is its own edge.
    #[inline]
    pub fn locate(&self, key: Option<&[u8]>, current: Option<&[u8]>) -> Result<Ordering> {
        let (ordering, is_reversed) = match (key, current) {
            (Some(key), Some(current)) => (self.compare(key, current)?, self.order.descending),
            _ => (key.is_none().cmp(&current.is_none()), self.order.nulls_first),
        };
        Ok(if is_reversed { ordering.reverse() } else { ordering })
    }

    /// An infinite offset that leads away from an infinite key reaches every value, which `Equal` stands for.
    #[inline]
    fn compare(&self, key: &[u8], current: &[u8]) -> Result<Ordering> {
        let invalid = "invalid preceding or following size in window function";
        match self.offset.as_ref().ok_or_else(|| Error::new(INVALID_PRECEDING_OR_FOLLOWING_SIZE, invalid))? {
            &Offset::Integer(offset) => {
                let offset = i128::from(if self.subtracts { -offset } else { offset });
                Ok(integer(key).cmp(&(integer(current) + offset)))
            }
            &Offset::Float(offset) => {
                let (key, current) = (float(key), float(current));
                let edge = if self.subtracts { current - offset } else { current + offset };
                let reaches_all = edge.is_nan() && !current.is_nan() && !key.is_nan();
                Ok(if reaches_all {
                    Ordering::Equal
                } else if edge.is_nan() {
                    compare_f64(key, current)
                } else {
                    compare_f64(key, edge)
                })
            }
            Offset::Numeric(offset) => {
                let (key, current) =
                    (Numeric::read(self.key_type, key), Numeric::read(self.key_type, current));
                let edge = if self.subtracts { current.sub(offset) } else { current.add(offset) }?;
                let reaches_all = edge.is_nan() && !current.is_nan() && !key.is_nan();
                Ok(if reaches_all {
                    Ordering::Equal
                } else {
                    key.cmp(if edge.is_nan() { &current } else { &edge })
                })
            }
            &Offset::Interval(offset) => self.compare_intervals(read(key), read(current), offset),
            Offset::Timestamp(offset, zone) => self.compare_timestamps(key, current, *offset, zone.as_ref()),
        }
    }

    fn compare_intervals(&self, key: Interval, current: Interval, offset: Interval) -> Result<Ordering> {
        let far_end = if self.subtracts { Interval::INFINITY } else { Interval::NEG_INFINITY };
        if !offset.is_finite() && current.length_micros() == far_end.length_micros() {
            return Ok(Ordering::Equal);
        }
        let edge = if self.subtracts { current.sub(offset) } else { current.add(offset) }?;
        Ok(key.length_micros().cmp(&edge.length_micros()))
    }

    fn compare_timestamps(
        &self,
        key: &[u8],
        current: &[u8],
        offset: Interval,
        zone: Option<&TimeZone>,
    ) -> Result<Ordering> {
        let instant = |value| match self.key_type.kind {
            Kind::Date => date::to_timestamp(read(value)),
            _ => Ok(read(value)),
        };
        let (key, current) = (instant(key)?, instant(current)?);
        let far_end = if self.subtracts { timestamp::INFINITY } else { timestamp::NEG_INFINITY };
        if !offset.is_finite() && current == far_end {
            return Ok(Ordering::Equal);
        }
        Ok(key.cmp(&timestamp::add_interval(
            current,
            if self.subtracts { offset.neg()? } else { offset },
            zone,
        )?))
    }
}

/// How far apart two times of one zone are once they are packed.
fn packed_span(micros: i64) -> i64 {
    /// No two times are three days apart, whatever their zones.
    const MAX_SPAN_MICROS: i64 = 3 * 86_400_000_000;
    let packed = |micros| TimeTz { micros, east_seconds: 0 }.pack();
    packed(micros.min(MAX_SPAN_MICROS)) - packed(0)
}

#[inline]
fn integer(value: &[u8]) -> i128 {
    match value.len() {
        2 => read::<i16>(value).into(),
        4 => read::<i32>(value).into(),
        _ => read::<i64>(value).into(),
    }
}

#[inline]
fn float(value: &[u8]) -> f64 {
    if value.len() == size_of::<f32>() { read::<f32>(value).into() } else { read(value) }
}
