//! The functions that list an enum's values.

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Result};
use stampede_types::Array;
use stampede_vector::Vector;

use crate::Call;
use crate::declare::*;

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
    let (definition, mut ranges) = (call.types[0].definition(), Vector::new(call.result.layout()));
    for row in 0..call.rows {
        let bound = |side: usize| {
            let arg = Some(call.args).filter(|args| args.len() == 2)?[side];
            arg.get(row.min(arg.len() - 1))
        };
        let values = definition.iter().flat_map(|it| it.labels.iter()).map(|(value, _)| value);
        let within = values.filter(|&value| {
            bound(0).is_none_or(|low| low <= value) && bound(1).is_none_or(|high| value <= high)
        });
        let within: Vec<_> = within.collect();
        within.iter().try_for_each(|value| definition.iter().try_for_each(|it| it.check_committed(value)))?;
        ranges
            .strings_mut()
            .push_with(|out| Array::write(call.types[0], None, within.into_iter().map(Some), out))?;
    }
    Ok(ranges)
}
