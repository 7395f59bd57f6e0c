//! What SQL scripts cannot reach. The expected answers are PostgreSQL's.

mod concurrency;
mod cursors;
pub(crate) mod fixture;
mod functions;
mod histories;
mod isolation;
mod plans;
mod protocol;
mod snapshots;
mod transactions;
