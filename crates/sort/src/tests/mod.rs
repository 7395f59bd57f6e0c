//! The sort against a plain model, over shapes of keys, thread counts and budgets.

mod limits;
mod model;
mod order;
