//! Whether a `jsonb` holds another, or has a key.

use stampede_base::backend::check_interrupts;
use stampede_base::{Result, stack};
use stampede_types::Array;
use stampede_types::json::{Document, Jsonb, Shape};

use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "@>" (JSONB, JSONB) -> BOOL = rows(contains);
        "<@" (JSONB, JSONB) -> BOOL = rows(|part, whole| contains(whole, part));
        "?" (JSONB, TEXT) -> BOOL = rows(exists);
        "?|" (JSONB, TEXT_ARRAY) -> BOOL =
            rows(|value, keys: Array| keys.iter().flatten().any(|key| exists(value, key)));
        "?&" (JSONB, TEXT_ARRAY) -> BOOL =
            rows(|value, keys: Array| keys.iter().flatten().all(|key| exists(value, key)));
    }
}

fn exists(value: Jsonb, key: &[u8]) -> bool {
    match value.shape() {
        Shape::Object => value.get(key).is_some(),
        Shape::Array => value.elements().any(|element| element.as_string() == Some(key)),
        _ => value.as_string() == Some(key),
    }
}

/// Only at the top does an array contain a bare scalar.
fn contains(whole: Jsonb, part: Jsonb) -> Result<bool> {
    if whole.shape() == Shape::Array && part.shape().is_scalar() {
        has_element(whole, part)
    } else {
        holds(whole, part)
    }
}

fn holds(whole: Jsonb, part: Jsonb) -> Result<bool> {
    if part.shape().is_scalar() || whole.shape() != part.shape() {
        return Ok(whole.compare_shallow(part).is_eq());
    }
    stack::check_depth()?;
    for (key, wanted) in part.pairs() {
        if !whole.get(key).map_or(Ok(false), |found| holds(found, wanted))? {
            return Ok(false);
        }
    }
    for wanted in part.elements() {
        check_interrupts()?;
        if !has_element(whole, wanted)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_element(array: Jsonb, wanted: Jsonb) -> Result<bool> {
    let mut answers = array.elements().map(|element| holds(element, wanted));
    answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
}
