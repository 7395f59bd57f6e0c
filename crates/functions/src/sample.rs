//! The methods of TABLESAMPLE. Each is a test of a row's id, so a sample depends on nothing but its seed.

use stampede_base::sqlstate::{INVALID_TABLESAMPLE_ARGUMENT, INVALID_TABLESAMPLE_REPEAT};
use stampede_base::{Error, Result, RowId};

use crate::declare::*;
use crate::number::split_mix;

pub(crate) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE.called_on_null();
        "bernoulli" (TID, FLOAT4, FLOAT8) -> BOOL = rows_with_nulls(is_drawn);
        "system" (TID, FLOAT4, FLOAT8) -> BOOL = rows_with_nulls(is_page_drawn);
    }
}

fn is_page_drawn(row: Option<i64>, percent: Option<f32>, seed: Option<f64>) -> Result<bool> {
    is_drawn(row.map(|row| RowId::from_i64(row).page().0.into()), percent, seed)
}

fn is_drawn(unit: Option<i64>, percent: Option<f32>, seed: Option<f64>) -> Result<bool> {
    let invalid = |message: &str| Error::new(INVALID_TABLESAMPLE_ARGUMENT, message);
    let percent = percent.ok_or_else(|| invalid("TABLESAMPLE parameter cannot be null"))?;
    let seed = seed.ok_or_else(|| {
        Error::new(INVALID_TABLESAMPLE_REPEAT, "TABLESAMPLE REPEATABLE parameter cannot be null")
    })?;
    if !(0.0..=100.0).contains(&percent) {
        return Err(invalid("sample percentage must be between 0 and 100"));
    }
    let draw = split_mix(split_mix(seed.to_bits()).wrapping_add(unit.unwrap_or(0) as u64)) >> 32;
    Ok((draw as f64) < f64::from(percent) / 100.0 * (1_u64 << 32) as f64)
}
