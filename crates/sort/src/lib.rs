//! The parallel external sort, over bytes. `README.md` describes how it works.
//!
//! Threads push records into a [`Sorter`]. Finishing it gives a [`Sorted`]: a sequence of key ranges that
//! threads read independently. A record is a key, an optional 48-bit tie and an optional payload. Records
//! order by key as `memcmp` has it, then by tie. No key may be a proper prefix of another.

mod chunk;
mod external;
mod in_memory;
mod key;
mod memory;
mod options;
mod record;
mod sorted;
mod sorter;
#[cfg(test)]
mod tests;
mod tie;
mod top_n;

pub use chunk::{Chunk, Record};
pub use options::{DEFAULT_MAX_TAPES, RangeSize, SortOptions, TempSpace, Trace};
pub use sorted::{RangeReader, SortMethod, SortStats, Sorted};
pub use sorter::Sorter;
pub use tie::Ties;
