//! Table pages: rows laid out by column, each behind a small header.
//!
//! A page describes its own columns, so the log and undo can be applied to it with no catalog. Overflow
//! pages have the same layout, with one varying column whose rows are chunks of large values.

mod cell;
mod edit;
mod header;
mod layout;
mod pack;
mod prefetch;
mod view;

pub(crate) use cell::{Cell, Cells};
pub(crate) use edit::PageEditor;
pub(crate) use header::{HEADER_BYTES, Link, RowHeader, RowState};
pub(crate) use layout::MAX_ROW_PAGE_BYTES;
pub(crate) use pack::{PagePlan, Piece, StoredRows, Template};
pub(crate) use view::PageView;

/// The kind of a page that was never written, or was discarded.
pub(crate) const BLANK: u8 = 0;
pub(crate) const ROWS: u8 = 16;
pub(crate) const OVERFLOW: u8 = 17;
pub(crate) const UNDO: u8 = 18;
