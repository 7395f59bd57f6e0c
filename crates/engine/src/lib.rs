//! The database as a library: an [`Engine`] on a data directory, and the [`Session`]s that run statements in it.
//!
//! A session speaks in the terms of PostgreSQL's protocol, but owns no socket: its results go to a [`Client`].

mod access;
mod check;
mod client;
mod context;
mod copy;
mod ddl;
mod describe;
mod instance;
mod plans;
mod reactions;
mod replication;
mod routines;
mod schema;
mod session;
mod settings;
mod system;

pub use check::Report;
pub use client::{Client, ResultColumn, read_rows};
pub use instance::{Config, Encryption, Engine, Login};
pub use replication::Sender;
pub use session::Session;
pub use stampede_replication::{Arrival, Link};
