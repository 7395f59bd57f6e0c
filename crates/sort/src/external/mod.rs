//! Sorting past the budget: runs in temporary files, merged one key range at a time.

mod block;
mod fences;
mod files;
mod merge;
mod run_reader;
mod run_writer;
mod runs;
mod spilled;

pub use runs::Runs;
pub use spilled::{RangeMerger, Spilled};
