//! Runs the functions that users write in PL/pgSQL and in SQL, and DO blocks.
//!
//! A body is parsed once into a [`Routine`]. Each piece of SQL in it is bound when it is first reached, and
//! again only after the catalog, or the type of a record's field, has changed. A lone expression is evaluated
//! directly. Everything else goes back to the [`Engine`], which alone knows of transactions and snapshots.
//!
//! A routine belongs to one call at a time, so running it takes no lock and writes no shared memory. Workers and
//! recursive calls each have their own.

mod assign;
mod cursor;
mod declared;
mod engine;
mod execute;
mod fragment;
mod frame;
mod loops;
mod procedure;
mod report;
mod result;
mod routine;
mod shortcut;
mod slot;
mod trigger;
mod value;
mod variables;

pub use declared::resolve_declared;
pub use engine::{Columns, Engine, Fetch, NewCursor, Prepared, Rows};
pub use routine::Routine;
pub use trigger::TriggerSite;
