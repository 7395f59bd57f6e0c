//! SQL's types: what a vector's bytes mean, their text and binary forms, and their order.

mod sql_type;

pub use sql_type::{Collation, Kind, SortOrder, Type};
