//! B-tree indexes over byte keys, and their parallel bulk build.
//!
//! The tree knows nothing of transactions: an entry has a delete mark, a leaf remembers its highest writer, and
//! `storage` gives both their meaning. `README.md` has the invariants, the latch order and the byte layouts.

mod batch;
mod build;
mod check;
mod condemn;
mod cursor;
mod descend;
mod entry;
mod found;
mod free_list;
mod hint;
mod modify;
mod node;
mod overflow;
mod range;
mod range_set;
mod record;
mod reshape;
mod survey;
mod sweep;
mod tree;

pub use build::{BuildError, BuildOptions, Builder, RangeWriter};
pub use check::Summary;
pub use cursor::{Cursor, Direction};
pub use entry::{Entry, MAX_ENTRY_BYTES};
pub use found::Found;
pub use hint::{Hint, LeafSpan};
pub use range::Range;
pub use range_set::RangeSet;
pub use record::{RECORD_KIND, redo};
pub use tree::Tree;

#[cfg(test)]
mod tests;
