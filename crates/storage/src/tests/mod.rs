//! Tests on the simulated disk. [`Fixture`] plays the executor's part for one table with two indexes.

mod concurrency;
mod fixture;
mod history;
mod loads;
mod locking;
#[cfg(feature = "model-check")]
mod model;
mod mutants;
mod sequences;
mod serializable;
mod space;
mod standby;
mod tables;

use fixture::{Fixture, Row, Store};
