//! One module for each kind of plan node.

pub(crate) mod aggregate;
pub(crate) mod append;
pub(crate) mod compute;
pub(crate) mod cte;
pub(crate) mod expand;
pub(crate) mod filter;
mod gate;
pub(crate) mod join;
pub(crate) mod limit;
pub(crate) mod parallel;
pub(crate) mod redistribute;
mod runs;
pub(crate) mod scan;
pub(crate) mod sort;
pub(crate) mod stage;
pub(crate) mod unique;
pub(crate) mod values;
pub(crate) mod window;
