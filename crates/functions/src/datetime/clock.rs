//! The present time. All but `clock_timestamp` stand still during a statement.

use stampede_base::Result;
use stampede_types::datetime::{self, MICROS_PER_DAY, round_micros, timestamp};

use crate::declare::*;
use crate::{Call, Host};

const MAX_PRECISION: i32 = 6;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE;
        "now" | "transaction_timestamp" | "current_timestamp" () -> TIMESTAMPTZ = rows(now);
        "current_timestamp" (INT4) -> TIMESTAMPTZ = rows(now);
        "localtimestamp" () -> TIMESTAMP = rows(local_now);
        "localtimestamp" (INT4) -> TIMESTAMP = rows(local_now);
        "localtime" () -> TIME = rows(local_time);
        "localtime" (INT4) -> TIME = rows(local_time);
        "current_date" () -> DATE = rows(today);
        "statement_timestamp" () -> TIMESTAMPTZ = rows(|host: &dyn Host| host.statement_time());
        "pg_postmaster_start_time" () -> TIMESTAMPTZ = rows(|host: &dyn Host| host.server_start_time());
    }
    scalars! { registry, VOLATILE;
        "clock_timestamp" () -> TIMESTAMPTZ = rows(|_: &Call| datetime::now());
    }
}

/// When the transaction began, rounded to `precision` digits of a second.
pub(super) fn now(call: &Call, precision: Option<i32>) -> i64 {
    round_micros(
        call.formats().transaction_time,
        precision.map(|digits| digits.clamp(0, MAX_PRECISION) as u32),
    )
}

fn local_now(call: &Call, precision: Option<i32>) -> Result<i64> {
    call.zone().to_local(now(call, precision))
}

fn local_time(call: &Call, precision: Option<i32>) -> Result<i64> {
    Ok(local_now(call, precision)?.rem_euclid(MICROS_PER_DAY))
}

pub(super) fn today(call: &Call) -> Result<i32> {
    local_now(call, None).map(timestamp::to_date)
}
