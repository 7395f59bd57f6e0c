//! Plans that outlive one run: those of prepared statements, and those found by a statement's shape.
//!
//! Every plan belongs to one session, so finding and running it writes to no shared memory. A plan is reused
//! in one way only, [`Compiled::claim`]: lock its tables first, and then see that nothing it rests on has changed.

mod compiled;
mod named;
mod prepared;
mod recent;
mod shapes;

pub(crate) use compiled::{Compiled, Runnable, to_vectors, write_command};
pub(crate) use named::NamedStatements;
pub(crate) use prepared::{Body, Prepared};
pub(crate) use recent::Recent;
pub(crate) use shapes::{Found, Shapes};
