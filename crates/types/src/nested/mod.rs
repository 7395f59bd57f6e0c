//! Values that hold other values: arrays and records.
//!
//! Both carry the types of their members, without modifiers, so a `numeric` in them is never packed.

mod array;
mod array_edit;
mod array_text;
mod binary;
mod record;
mod record_input;

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result};

pub use array::{Array, Dimension};
pub(crate) use array_text::{parse_array, print_array};
pub(crate) use binary::{receive_array, send_array, send_record};
pub use record::Record;
pub(crate) use record::print_record;
pub(crate) use record_input::{parse_record, receive_record};

use crate::Type;
use crate::numeric::Numeric;

/// Appends a value of `ty` in the form that it has without a modifier.
fn write_member(ty: Type, value: &[u8], out: &mut Vec<u8>) {
    match ty.packed_scale() {
        Some(_) => Numeric::read(ty, value).write(out),
        None => out.extend_from_slice(value),
    }
}

/// Puts what was printed from `start` on in double quotes, with `escape` before each quote and backslash.
fn quote_from(start: usize, escape: fn(u8) -> u8, out: &mut Vec<u8>) -> Result<()> {
    // Each level of nesting can double the length.
    check_size(out.len() - start)?;
    let end = out.len();
    out.push(b'"');
    for position in start..end {
        let byte = out[position];
        if matches!(byte, b'"' | b'\\') {
            out.push(escape(byte));
        }
        out.push(byte);
    }
    out.push(b'"');
    out.drain(start..end);
    Ok(())
}

/// PostgreSQL's limit on one value.
const MAX_VALUE_BYTES: usize = (1 << 30) - 1;

pub(crate) fn check_size(size_bytes: usize) -> Result<()> {
    if size_bytes > MAX_VALUE_BYTES {
        let message = format!("array size exceeds the maximum allowed ({MAX_VALUE_BYTES})");
        return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
    }
    stampede_base::ceiling::check_room(size_bytes)
}
