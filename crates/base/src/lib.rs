//! What every other crate needs: errors, ids, the session's handle on its threads, waits, memory budgets
//! and the worker pool.

pub mod backend;
pub mod bytes;
pub mod cache;
pub mod ceiling;
pub mod definition;
mod error;
mod ids;
pub mod machine;
pub mod memory;
pub mod os;
pub mod printable;
pub mod progress;
pub mod sqlstate;
pub mod stack;
pub mod sync;
pub mod usage;
pub mod utf8;
pub mod wait;
pub mod workers;

pub use error::{Error, ErrorFields, Notice, Result, Severity};
pub use ids::{Lsn, Oid, PageNo, Pid, RowId, TxnId};
pub use sqlstate::SqlState;

#[cfg(target_endian = "big")]
compile_error!("pages and vectors hold little-endian values, and are copied into each other as they are");
