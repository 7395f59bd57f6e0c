//! A small blocking client of PostgreSQL's protocol: logging in, simple queries, and COPY in both directions at once.

mod connection;
mod login;
mod options;

pub use connection::{Connection, Row};
pub use options::Options;
