//! Functions of `json` and `jsonb`. Those that both have are written once, over [`Document`].
//!
//! [`Document`]: stampede_types::json::Document

mod access;
mod build;
mod change;
pub(crate) mod compose;
mod contain;
pub(crate) mod convert;
mod expand;
mod path;
mod populate;
mod set_path;

use stampede_base::Error;
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;

pub(crate) use self::access::to_scalar;
pub(crate) use self::build::null_key;
use crate::declare::Registry;

pub(crate) fn declare(registry: &mut Registry) {
    access::declare(registry);
    contain::declare(registry);
    build::declare(registry);
    change::declare(registry);
    set_path::declare(registry);
    expand::declare(registry);
    path::declare(registry);
    populate::declare(registry);
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, message)
}

/// A step of a path as a position in an array, if it is a number.
fn as_position(step: &[u8]) -> Option<i32> {
    str::from_utf8(step.trim_ascii_start()).ok()?.parse().ok()
}
