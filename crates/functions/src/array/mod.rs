//! Functions of arrays: their shape, and their conversion to and from delimited text.

mod arrange;
mod concatenate;
mod search;

use stampede_base::Result;
use stampede_types::{Array, Codec, Type};

use crate::Call;
use crate::declare::*;
use crate::kernel::check_size;
use crate::text::split;

pub(crate) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "cardinality" (ANY_ARRAY) -> INT4 = rows(|array: Array| array.len() as i32);
        "array_ndims" (ANY_ARRAY) -> INT4 =
            rows(|array: Array| (!array.is_empty()).then(|| array.dimensions().len() as i32));
        "array_length" (ANY_ARRAY, INT4) -> INT4 =
            rows(|array, number| bounds(&array, number).map(|(lower, upper)| upper - lower + 1));
        "array_lower" (ANY_ARRAY, INT4) -> INT4 =
            rows(|array, number| bounds(&array, number).map(|(lower, _)| lower));
        "array_upper" (ANY_ARRAY, INT4) -> INT4 =
            rows(|array, number| bounds(&array, number).map(|(_, upper)| upper));
        "array_dims" (ANY_ARRAY) -> TEXT = rows(describe_bounds);
    }
    scalars! { registry, IMMUTABLE.called_on_null();
        "string_to_array" (TEXT, TEXT) -> TEXT_ARRAY = rows_with_nulls(from_text);
        "string_to_array" (TEXT, TEXT, TEXT) -> TEXT_ARRAY = rows_with_nulls(from_text);
    }
    scalars! { registry, STABLE;
        "array_to_string" (ANY_ARRAY, TEXT) -> TEXT = rows(to_text);
    }
    scalars! { registry, STABLE.called_on_null();
        "array_to_string" (ANY_ARRAY, TEXT, TEXT) -> TEXT = rows_with_nulls(to_text);
    }
    arrange::declare(registry);
    concatenate::declare(registry);
    search::declare(registry);
}

/// The first and last subscript of a dimension. Dimensions are numbered from 1.
pub(crate) fn bounds(array: &Array, number: i32) -> Option<(i32, i32)> {
    let dimension = array.dimensions().get(usize::try_from(number).ok()?.checked_sub(1)?)?;
    Some((dimension.lower, dimension.lower + (dimension.len - 1)))
}

/// An array of one dimension, which starts at 1.
pub(crate) fn list<'a>(element: Type, elements: impl Iterator<Item = Option<&'a [u8]>>) -> Result<Vec<u8>> {
    let mut array = Vec::new();
    Array::write(element, None, elements, &mut array).map(|()| array)
}

fn describe_bounds(array: Array) -> Option<String> {
    let each =
        (1..).map_while(|number| bounds(&array, number)).map(|(lower, upper)| format!("[{lower}:{upper}]"));
    (!array.is_empty()).then(|| each.collect())
}

/// With no delimiter, each character is an element.
pub(crate) fn from_text(
    text: Option<&str>,
    delimiter: Option<&[u8]>,
    null: Option<&[u8]>,
) -> Option<Result<Vec<u8>>> {
    let element = |part| Some(part).filter(|&part| Some(part) != null);
    Some(match (text?, delimiter) {
        ("", _) => list(Type::TEXT, std::iter::empty()),
        (text, Some(delimiter)) => list(Type::TEXT, split(text.as_bytes(), delimiter).map(element)),
        (text, None) => list(Type::TEXT, text.split_inclusive(|_| true).map(str::as_bytes).map(element)),
    })
}

/// NULL elements are left out, unless there is text for them.
fn to_text(
    call: &Call,
    array: Option<Array>,
    delimiter: Option<&[u8]>,
    null: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    let (Some(array), Some(delimiter)) = (array, delimiter) else { return Ok(None) };
    let (codec, mut text) = (Codec::new(array.element_type()), Vec::new());
    for (number, element) in array.iter().filter(|element| element.or(null).is_some()).enumerate() {
        text.extend_from_slice(if number == 0 { &[] } else { delimiter });
        match element {
            Some(value) => codec.print(value, call.formats(), &mut text)?,
            None => text.extend_from_slice(null.unwrap_or_default()),
        }
        check_size(text.len())?;
    }
    Ok(Some(text))
}
