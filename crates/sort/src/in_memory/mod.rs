//! Sorting in memory, with no merge: cut the records into key ranges, then sort each range in cache.

mod partition;
mod presorted;
mod radix;
mod range_sorter;
mod splitters;

pub use partition::Partitioned;
pub use range_sorter::RangeSorter;
