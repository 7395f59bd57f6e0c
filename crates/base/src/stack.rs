//! Turns deep recursion over a user's input into an error instead of a crash.

use crate::sqlstate::STATEMENT_TOO_COMPLEX;
use crate::{Error, Result};

/// The stack of every thread that runs statements. Only the part that is touched costs memory.
pub const THREAD_STACK_BYTES: usize = 64 << 20;

/// Room for the deepest chain of calls between two checks.
const RED_ZONE_BYTES: usize = 512 << 10;

/// Recursive functions call this on entry.
#[inline]
pub fn check_depth() -> Result<()> {
    if stacker::remaining_stack().is_some_and(|bytes| bytes < RED_ZONE_BYTES) {
        return Err(too_deep());
    }
    Ok(())
}

#[cold]
pub fn too_deep() -> Error {
    Error::new(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded")
}
