//! Built-in functions, operators, casts and aggregates, and how a call finds its overload.
//!
//! `README.md` shows how to add a function, and what every kernel may assume.

mod aggregate;
mod array;
pub mod cast;
mod compare;
mod datetime;
mod declare;
mod defined;
mod enums;
mod function;
mod host;
mod json;
mod kernel;
mod network;
mod number;
mod operator_names;
mod picture;
mod point;
mod registry;
mod resolve;
mod sample;
mod send;
mod set;
mod system;
#[cfg(test)]
mod tests;
mod text;
mod uuid;
mod validity;
mod window;

pub use aggregate::{Accumulator, Aggregate, Form, Recipe, Step};
pub use compare::{Bound, Comparison, bound_for};
pub use defined::Declaration;
pub use function::{Body, Function, Parameter};
pub use host::{
    AdvisoryKey, AdvisoryLock, DatabaseRef, Detached, Host, LockScope, LogPosition, Transactions,
};
pub use kernel::word::{WordKernel, cast_on_words, is_word, word_of};
pub use kernel::{ByRow, Call, Kernel, RowFunction};
pub use number::Random;
pub use registry::{all, overloads};
pub use resolve::{
    Resolved, choose_defined, common_type, parameter_names, resolve_function, resolve_operator,
    resolve_polymorphic, resolve_spread, result_name,
};
pub use set::{RowStream, Series, SetFunction};
pub use stampede_types::{Parallel, Volatility};
pub use system::access::{Access, Given, Inquiry, Subject, unrecognized_privilege};
pub use system::{Recovery, RecoveryFacts};
pub use window::WindowFunction;
