//! Set-returning functions. Each gives one column, a batch at a time, so a long series takes no memory.

mod integers;
mod stepped;

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};
use stampede_types::{Array, TransactionSnapshot};
use stampede_vector::Vector;

pub use self::integers::Series;
use crate::declare::*;
use crate::kernel::Row;
use crate::{Body, Call, Host, Parameter};

pub trait RowStream: Send {
    /// At least one more value and at most `max_rows`, or `None` at the end.
    fn next(&mut self, max_rows: usize, host: &dyn Host) -> Result<Option<Vector>>;

    /// The values still to come, if any part of them can be made without the rest.
    fn as_series(&self) -> Option<Series> {
        None
    }

    /// An estimate, where there is one without running.
    fn remaining_rows(&self) -> Option<u64>;
}

#[derive(Clone, Copy)]
pub struct SetFunction(Open);

pub(crate) type Open = fn(Row) -> Result<Box<dyn RowStream>>;

impl SetFunction {
    pub(crate) fn open(self, call: &Call, row: usize, is_strict: bool) -> Result<Box<dyn RowStream>> {
        let mut arguments = Row::new(call, row);
        if is_strict && arguments.any(|value| value.bytes.is_none()) {
            return Ok(Listed::stream(Vector::new(call.result.layout())));
        }
        self.0(Row::new(call, row))
    }
}

impl Registry {
    pub(crate) fn set(
        &mut self,
        name: &'static str,
        parameters: &[Parameter],
        result: Parameter,
        traits: Traits,
        open: Open,
    ) {
        self.add(&[name], parameters, result, traits, Body::Set(SetFunction(open)));
    }
}

pub(crate) fn declare(registry: &mut Registry) {
    let mut add = |name, parameters: &[Parameter], result, traits, open| {
        registry.set(name, parameters, result, traits, open)
    };
    for count in [2, 3] {
        add("generate_series", &[INT4; 3][..count], INT4, IMMUTABLE, integers::series::<i32>);
        add("generate_series", &[INT8; 3][..count], INT8, IMMUTABLE, integers::series::<i64>);
        add("generate_series", &[NUMERIC; 3][..count], NUMERIC, IMMUTABLE, stepped::numerics);
        add("generate_subscripts", &[ANY_ARRAY, INT4, BOOL][..count], INT4, IMMUTABLE, integers::subscripts);
    }
    for (ty, traits) in [(TIMESTAMP, IMMUTABLE), (TIMESTAMPTZ, STABLE)] {
        add("generate_series", &[ty, ty, INTERVAL], ty, traits, stepped::timestamps);
    }
    let in_zone = [TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL, TEXT];
    add("generate_series", &in_zone, TIMESTAMPTZ, IMMUTABLE, stepped::timestamps);
    for (name, snapshot, id) in
        [("pg_snapshot_xip", PG_SNAPSHOT, XID8), ("txid_snapshot_xip", TXID_SNAPSHOT, INT8)]
    {
        add(name, &[snapshot], id, IMMUTABLE, |mut row| {
            Ok(Listed::stream(Vector::from_vec(TransactionSnapshot::read(row.read()).running)))
        });
    }
    for count in [2, 3] {
        add("string_to_table", &[TEXT; 3][..count], TEXT, IMMUTABLE.called_on_null(), |mut row| {
            let mut values = Vector::new(row.call.result.layout());
            if let Some(parts) = crate::array::from_text(row.read(), row.read(), row.read()) {
                values = Array::read(&parts?).to_vector();
            }
            Ok(Listed::stream(values))
        });
    }
    add("unnest", &[ANY_ARRAY], ANY_ELEMENT, IMMUTABLE, |mut row| {
        Ok(Listed::stream(row.read::<Array>().to_vector()))
    });
}

/// Values that are all at hand.
pub(crate) struct Listed {
    values: Vector,
    position: usize,
}

impl Listed {
    pub(crate) fn stream(values: Vector) -> Box<dyn RowStream> {
        Box::new(Self { values, position: 0 })
    }
}

impl RowStream for Listed {
    fn next(&mut self, max_rows: usize, _: &dyn Host) -> Result<Option<Vector>> {
        let rows = self.position..self.values.len().min(self.position.saturating_add(max_rows));
        self.position = rows.end;
        Ok((!rows.is_empty()).then(|| self.values.slice(rows)))
    }

    fn remaining_rows(&self) -> Option<u64> {
        Some((self.values.len() - self.position) as u64)
    }
}

fn zero_step() -> Error {
    Error::new(INVALID_PARAMETER_VALUE, "step size cannot equal zero")
}
