//! The functions that users' aggregates are commonly made of, under PostgreSQL's names.
//! Those that are operators get their names in `operator_names`.

use stampede_base::Result;
use stampede_types::Type;

use crate::declare::*;
use crate::kernel::Fault;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "int4larger" (INT4, INT4) -> INT4 = rows(|a: i32, b: i32| a.max(b));
        "int4smaller" (INT4, INT4) -> INT4 = rows(|a: i32, b: i32| a.min(b));
        "int8larger" (INT8, INT8) -> INT8 = rows(|a: i64, b: i64| a.max(b));
        "int8smaller" (INT8, INT8) -> INT8 = rows(|a: i64, b: i64| a.min(b));
        "int8inc" (INT8) -> INT8 = rows(|count: i64| add(count, 1));
        "int8inc_any" (INT8, ANY) -> INT8 = rows(|count: i64| add(count, 1));
        "int8dec" (INT8) -> INT8 = rows(|count: i64| add(count, -1));
        "booland_statefunc" (BOOL, BOOL) -> BOOL = rows(|a: bool, b: bool| a && b);
        "boolor_statefunc" (BOOL, BOOL) -> BOOL = rows(|a: bool, b: bool| a || b);
    }
    scalars! { registry, IMMUTABLE.called_on_null();
        "int4_sum" (INT8, INT4) -> INT8 = rows_with_nulls(|sum: Option<i64>, value: Option<i32>| {
            value.map_or(Ok(sum), |value| add(sum.unwrap_or(0), value.into()).map(Some))
        });
    }
}

fn add(sum: i64, value: i64) -> Result<i64> {
    sum.checked_add(value).ok_or_else(|| Fault::Overflow.error(Type::INT8))
}
