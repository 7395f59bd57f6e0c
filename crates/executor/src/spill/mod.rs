//! Rows that are set aside: in memory while a budget lasts, and in a temporary file after that.

mod block;
mod redistribute;
mod space;
mod spool;
#[cfg(test)]
mod tests;

pub(crate) use redistribute::{Redistribute, Split};
pub use space::SpillSpace;
pub use spool::{Spool, SpoolReader, Unspooling};
