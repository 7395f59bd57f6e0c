//! Fills arrays, and reorders or drops their items. An item is what one subscript of the first dimension selects.

use std::cmp::Ordering;

use stampede_base::sqlstate::{
    ARRAY_SUBSCRIPT_ERROR, INVALID_PARAMETER_VALUE, NULL_VALUE_NOT_ALLOWED, UNDEFINED_FUNCTION,
};
use stampede_base::{Error, Result};
use stampede_types::{Array, Dimension, compare_under};
use stampede_vector::Datum;

use crate::Call;
use crate::declare::*;
use crate::kernel::check_size;

type Element<'a> = Option<&'a [u8]>;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "array_reverse" (ANY_ARRAY) -> ANY_ARRAY =
            rows(|array: Array| rearranged(&array, (0..count(&array)).rev().collect(), None));
        "trim_array" (ANY_ARRAY, INT4) -> ANY_ARRAY = rows(trim);
        "array_sort" (ANY_ARRAY) -> ANY_ARRAY = rows(sort);
        "array_sort" (ANY_ARRAY, BOOL) -> ANY_ARRAY = rows(sort);
        "array_sort" (ANY_ARRAY, BOOL, BOOL) -> ANY_ARRAY = rows(sort);
        "width_bucket" (COMPATIBLE, COMPATIBLE_ARRAY) -> INT4 = rows(bucket);
    }
    scalars! { registry, IMMUTABLE.called_on_null();
        "array_fill" (ANY_ELEMENT, INT4_ARRAY) -> ANY_ARRAY = writes_with_nulls(fill);
        "array_fill" (ANY_ELEMENT, INT4_ARRAY, INT4_ARRAY) -> ANY_ARRAY = writes_with_nulls(fill);
    }
    scalars! { registry, VOLATILE.parallel_restricted();
        "array_shuffle" (ANY_ARRAY) -> ANY_ARRAY = rows(sample);
        "array_sample" (ANY_ARRAY, INT4) -> ANY_ARRAY = rows(sample);
    }
}

fn count(array: &Array) -> usize {
    array.dimensions().first().map_or(0, |first| first.len as usize)
}

fn item<'a, 'b>(array: &'b Array<'a>, position: usize) -> impl Iterator<Item = Element<'a>> + use<'a, 'b> {
    let len = array.len() / count(array);
    (position * len..(position + 1) * len).map(|at| array.get(at))
}

/// The array of these `items`. The first `from_one` dimensions start at 1, and the others keep their bounds.
fn rearranged(array: &Array, items: Vec<usize>, from_one: Option<usize>) -> Result<Vec<u8>> {
    let (mut dimensions, mut out) = (array.dimensions().to_vec(), Vec::new());
    dimensions.iter_mut().take(1).for_each(|first| first.len = items.len() as i32);
    dimensions.iter_mut().take(from_one.unwrap_or(0)).for_each(|dimension| dimension.lower = 1);
    let elements = items.iter().flat_map(|&position| item(array, position));
    Array::write(array.element_type(), Some(&dimensions), elements, &mut out).map(|()| out)
}

fn trim(array: Array, dropped: i32) -> Result<Vec<u8>> {
    let Some(kept) = usize::try_from(dropped).ok().and_then(|dropped| count(&array).checked_sub(dropped))
    else {
        let message = format!("number of elements to trim must be between 0 and {}", count(&array));
        return Err(Error::new(ARRAY_SUBSCRIPT_ERROR, message));
    };
    rearranged(&array, (0..kept).collect(), Some(Array::MAX_DIMENSIONS))
}

fn sort(call: &Call, array: Array, descending: Option<bool>, nulls_first: Option<bool>) -> Result<Vec<u8>> {
    let (ty, descending, mut items) =
        (array.element_type(), descending == Some(true), Vec::from_iter(0..count(&array)));
    if !ty.has_order() && items.len() > 1 {
        return Err(Error::new(
            UNDEFINED_FUNCTION,
            format!("could not identify a comparison function for type {ty}"),
        ));
    }
    // Within a larger item, NULL is above any value, as in any comparison of arrays.
    let null_is_low = array.dimensions().len() == 1 && nulls_first.is_some_and(|first| first != descending);
    let compare = |pair: (Element, Element)| match pair {
        (Some(left), Some(right)) => compare_under(ty, call.collation, left, right),
        (left, right) => (left.is_none() != null_is_low).cmp(&(right.is_none() != null_is_low)),
    };
    items.sort_by(|&left, &right| {
        let order =
            item(&array, left).zip(item(&array, right)).map(compare).fold(Ordering::Equal, Ordering::then);
        if descending { order.reverse() } else { order }
    });
    rearranged(&array, items, None)
}

/// With no size, all the items.
fn sample(call: &Call, array: Array, size: Option<i32>) -> Result<Vec<u8>> {
    let mut items = Vec::from_iter(0..count(&array));
    let Some(wanted) =
        size.map_or(Some(items.len()), |size| size.try_into().ok()).filter(|&it| it <= items.len())
    else {
        return Err(Error::new(
            INVALID_PARAMETER_VALUE,
            format!("sample size must be between 0 and {}", items.len()),
        ));
    };
    let random = call.host.random()?;
    for position in 0..wanted {
        let other = position + random.up_to((items.len() - 1 - position) as u64) as usize;
        items.swap(position, other);
    }
    items.truncate(wanted);
    rearranged(&array, items, size.map(|_| 1))
}

/// How many of the ascending `thresholds` the value has reached.
fn bucket(call: &Call, value: &[u8], thresholds: Array) -> Result<i32> {
    if thresholds.dimensions().len() > 1 {
        return Err(Error::new(ARRAY_SUBSCRIPT_ERROR, "thresholds must be one-dimensional array"));
    } else if thresholds.has_nulls() {
        return Err(Error::new(NULL_VALUE_NOT_ALLOWED, "thresholds array must not contain NULLs"));
    }
    let is_reached =
        |threshold: &&[u8]| compare_under(call.types[0], call.collation, threshold, value).is_le();
    Ok(Vec::from_iter(thresholds.iter().flatten()).partition_point(is_reached) as i32)
}

fn fill(
    call: &Call,
    value: Element,
    lengths: Option<Array>,
    lowers: Option<Array>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let wrong = |detail| Error::new(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts").detail(detail);
    let numbers = |array: Option<Array>| match array {
        None => Err(Error::new(NULL_VALUE_NOT_ALLOWED, "dimension array or low bound array cannot be null")),
        Some(array) if array.dimensions().len() > 1 => Err(wrong("Dimension array must be one dimensional.")),
        Some(array) => array
            .iter()
            .map(|number| Datum::from(number).fixed())
            .collect::<Option<Vec<i32>>>()
            .ok_or_else(|| Error::new(NULL_VALUE_NOT_ALLOWED, "dimension values cannot be null")),
    };
    let lengths = numbers(lengths)?;
    let lowers = if call.args.len() == 3 { numbers(lowers)? } else { vec![1; lengths.len()] };
    if lowers.len() != lengths.len() {
        return Err(wrong("Low bound array has different size than dimensions array."));
    }
    let dimensions: Vec<_> =
        lengths.into_iter().zip(lowers).map(|(len, lower)| Dimension { len, lower }).collect();
    let len = Array::len_of(&dimensions)?;
    check_size(len * value.map_or(0, <[u8]>::len))?;
    Array::write(call.result.element(), Some(&dimensions), std::iter::repeat_n(value, len), out)
}
