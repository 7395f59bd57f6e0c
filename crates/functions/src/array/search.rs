//! Finding elements in arrays. A search for NULL finds NULLs, but for containment NULL equals nothing.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, NULL_VALUE_NOT_ALLOWED};
use stampede_base::{Error, Result};
use stampede_types::{Array, Dimension, Type, comparator};

use crate::declare::*;

type Element<'a> = Option<&'a [u8]>;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "@>" (ANY_ARRAY, ANY_ARRAY) -> BOOL = rows(|whole, part: Array| part.iter().all(is_in(&whole)));
        "<@" (ANY_ARRAY, ANY_ARRAY) -> BOOL = rows(|part: Array, whole| part.iter().all(is_in(&whole)));
        "&&" (ANY_ARRAY, ANY_ARRAY) -> BOOL = rows(|a: Array, b| a.iter().any(is_in(&b)));
    }
    scalars! { registry, IMMUTABLE.called_on_null();
        "array_position" (COMPATIBLE_ARRAY, COMPATIBLE) -> INT4 =
            rows_with_nulls(|array, wanted| position(array, wanted, Some(i32::MIN)));
        "array_position" (COMPATIBLE_ARRAY, COMPATIBLE, INT4) -> INT4 = rows_with_nulls(position);
        "array_positions" (COMPATIBLE_ARRAY, COMPATIBLE) -> INT4_ARRAY =
            rows_with_nulls(|array: Option<_>, wanted| Some(positions(array?, wanted)));
        "array_remove" (COMPATIBLE_ARRAY, COMPATIBLE) -> COMPATIBLE_ARRAY =
            rows_with_nulls(|array: Option<_>, old| Some(remove(array?, old)));
        "array_replace" (COMPATIBLE_ARRAY, COMPATIBLE, COMPATIBLE) -> COMPATIBLE_ARRAY =
            rows_with_nulls(|array: Option<_>, old, new| Some(replace(array?, old, new)));
    }
}

/// A test for membership. Many elements are sorted first, so that two large arrays do not take quadratic time.
fn is_in<'a>(array: &Array<'a>) -> impl Fn(Element) -> bool + use<'a> {
    const MAX_UNSORTED: usize = 16;
    let (order, array, mut sorted) = (comparator(array.element_type()), array.clone(), Vec::new());
    if array.len() > MAX_UNSORTED {
        sorted.extend(array.iter().flatten());
        sorted.sort_unstable_by(|a, b| order(a, b));
    }
    move |element| match element {
        None => false,
        Some(wanted) if array.len() > MAX_UNSORTED => sorted.binary_search_by(|it| order(it, wanted)).is_ok(),
        Some(wanted) => array.iter().flatten().any(|value| order(value, wanted).is_eq()),
    }
}

fn is_same_as<'a>(wanted: Element<'a>, ty: Type) -> impl Fn(Element) -> bool + use<'a> {
    let order = comparator(ty);
    move |element| element.zip(wanted).map_or(element == wanted, |(a, b)| order(a, b).is_eq())
}

/// The first subscript of an array of at most one dimension.
fn lower_bound(array: &Array, action: &str) -> Result<i32> {
    match array.dimensions() {
        [] => Ok(1),
        [only] => Ok(only.lower),
        _ => Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            format!("{action} multidimensional arrays is not supported"),
        )),
    }
}

fn subscripts_of(array: &Array, wanted: Element) -> Result<Vec<i32>> {
    let (lower, is_wanted) =
        (lower_bound(array, "searching for elements in")?, is_same_as(wanted, array.element_type()));
    Ok(array
        .iter()
        .zip(lower..)
        .filter(|&(element, _)| is_wanted(element))
        .map(|(_, subscript)| subscript)
        .collect())
}

fn position(array: Option<Array>, wanted: Element, start: Option<i32>) -> Result<Option<i32>> {
    let Some(array) = array else { return Ok(None) };
    let start =
        start.ok_or_else(|| Error::new(NULL_VALUE_NOT_ALLOWED, "initial position must not be null"))?;
    Ok(subscripts_of(&array, wanted)?.into_iter().find(|&subscript| subscript >= start))
}

fn positions(array: Array, wanted: Element) -> Result<Vec<u8>> {
    super::list(
        Type::INT4,
        subscripts_of(&array, wanted)?.iter().map(|subscript| Some(bytemuck::bytes_of(subscript))),
    )
}

fn remove(array: Array, old: Element) -> Result<Vec<u8>> {
    let (ty, lower, mut out) =
        (array.element_type(), lower_bound(&array, "removing elements from")?, Vec::new());
    let is_old = is_same_as(old, ty);
    let kept: Vec<_> = array.iter().filter(|&element| !is_old(element)).collect();
    Array::write(ty, Some(&[Dimension { len: kept.len() as i32, lower }]), kept.into_iter(), &mut out)
        .map(|()| out)
}

fn replace(array: Array, old: Element, new: Element) -> Result<Vec<u8>> {
    let (is_old, mut out) = (is_same_as(old, array.element_type()), Vec::new());
    let elements = array.iter().map(|element| if is_old(element) { new } else { element });
    Array::write(array.element_type(), Some(array.dimensions()), elements, &mut out).map(|()| out)
}
