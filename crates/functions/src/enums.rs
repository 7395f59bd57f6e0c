//! The functions that list an enum's values.

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Result};
use stampede_types::Array;
use stampede_vector::Vector;

use crate::Call;
use crate::declare::*;
use crate::kernel::writes_with_nulls;

pub(crate) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE.called_on_null();
        "enum_first" (ANY_ENUM) -> ANY_ENUM = batch(|call| end(call, false));
        "enum_last" (ANY_ENUM) -> ANY_ENUM = batch(|call| end(call, true));
        "enum_range" (ANY_ENUM) -> ANY_ARRAY = batch(range);
        "enum_range" (ANY_ENUM, ANY_ENUM) -> ANY_ARRAY = batch(range);
    }
}

fn end(call: &Call, is_last: bool) -> Result<Vector> {
    let (ty, definition) = (call.types[0], call.types[0].definition());
    let empty = || Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, format!("enum {ty} contains no values"));
    let (value, _) = definition
        .as_ref()
        .and_then(|it| if is_last { it.labels.iter().next_back() } else { it.labels.iter().next() })
        .ok_or_else(empty)?;
    definition.iter().try_for_each(|it| it.check_committed(value))?;
    Ok(Vector::repeat(ty.layout(), Some(value), call.rows))
}

/// A NULL bound is no bound.
fn range(call: &Call) -> Result<Vector> {
    let definition = call.types[0].definition();
    writes_with_nulls(call, |low: Option<&[u8]>, high: Option<&[u8]>, out: &mut Vec<u8>| {
        let low = low.filter(|_| call.args.len() == 2);
        let values = definition.iter().flat_map(|it| it.labels.iter()).map(|(value, _)| value);
        let within: Vec<_> = values
            .filter(|&value| low.is_none_or(|low| low <= value) && high.is_none_or(|high| value <= high))
            .collect();
        within.iter().try_for_each(|value| definition.iter().try_for_each(|it| it.check_committed(value)))?;
        Array::write(call.types[0], None, within.into_iter().map(Some), out)
    })
}
