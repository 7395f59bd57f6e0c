//! A small blocking client of PostgreSQL's protocol: logging in, simple queries, and COPY in both directions at once.

mod connection;
mod login;
mod options;
mod security;
mod tls;
mod transport;
mod uri;

pub use connection::{Connection, Row};
pub use options::Options;
