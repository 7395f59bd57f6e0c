//! Positions in the log.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE};
use stampede_base::{Error, Result};
use stampede_types::numeric::Numeric;

use crate::declare::*;
use crate::{Host, LogPosition};

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, VOLATILE;
        "pg_current_wal_lsn" () -> LSN = rows(|host| log_position(host, LogPosition::Written));
        "pg_current_wal_insert_lsn" () -> LSN = rows(|host| log_position(host, LogPosition::Inserted));
        "pg_current_wal_flush_lsn" () -> LSN = rows(|host| log_position(host, LogPosition::Flushed));
    }
    scalars! { registry, IMMUTABLE;
        "-" | "pg_wal_lsn_diff" (LSN, LSN) -> NUMERIC =
            rows(|a: u64, b: u64| Numeric::from(i128::from(a) - i128::from(b)));
        "pg_lsn" (NUMERIC) -> LSN = rows(|bytes| advance(0, bytes, "convert NaN to"));
        "+" (LSN, NUMERIC) -> LSN = rows(|position, bytes| advance(position, bytes, "add NaN to"));
        "+" (NUMERIC, LSN) -> LSN = rows(|bytes, position| advance(position, bytes, "add NaN to"));
        "-" (LSN, NUMERIC) -> LSN =
            rows(|position, bytes: Numeric| advance(position, bytes.neg(), "subtract NaN from"));
    }
}

fn log_position(host: &dyn Host, position: LogPosition) -> Result<u64> {
    Ok(host.log_position(position)?.0)
}

fn advance(position: u64, bytes: Numeric, action_on_nan: &str) -> Result<u64> {
    if bytes.is_nan() {
        return Err(Error::new(FEATURE_NOT_SUPPORTED, format!("cannot {action_on_nan} pg_lsn")));
    }
    let moved = bytes.add(&i128::from(position).into())?.to_int("pg_lsn");
    let out_of_range = || Error::new(INVALID_PARAMETER_VALUE, "pg_lsn out of range");
    moved.map_err(|error| if bytes.is_finite() { out_of_range() } else { error })
}
