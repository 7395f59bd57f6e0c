//! Expressions over batches, for the executor, index builds and constant folding alike.
//!
//! An expression is compiled once against the columns of its input, and is then shared by every thread. A
//! branch of CASE, COALESCE, AND or OR sees only the rows that reach it, so a guarded division never fails.

mod compile;
mod composite;
mod conditional;
mod environment;
mod membership;
mod predicate;
mod projection;
mod row;
mod step;
mod word;

pub use compile::{NoSubqueries, Subqueries};
pub use environment::{Environment, Standalone};
pub use predicate::Predicate;
pub use projection::{Projection, Scalar, constant};
pub use row::{Registers, RowExpr};
pub use word::WordExpr;
