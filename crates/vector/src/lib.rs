//! Column vectors and batches: how values travel between storage, the executor and the wire.
//!
//! A vector knows only how wide its values are. What they mean is the business of `stampede-types`, so
//! storage can copy a page's column into a vector as it is.

mod batch;
mod byte_rows;
mod datum;
mod nulls;
mod packed;
mod short_copy;
mod strings;
#[cfg(test)]
mod tests;
mod values;
mod vector;

pub use batch::{BATCH_ROWS, Batch};
pub use byte_rows::ByteRows;
pub use datum::Datum;
pub use nulls::Nulls;
pub use packed::{pack_rows, unpack_rows};
pub use short_copy::copy_short;
pub use strings::{Strings, View};
pub use values::{Layout, Values};
pub use vector::Vector;
