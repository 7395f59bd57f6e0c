//! The tree of a statement, as it was written: no name in it has been looked up.
//!
//! Unquoted names are folded to lower case. Every `offset` is a byte offset into the whole text that was
//! parsed, ready for `Error::at`. Special syntax that PostgreSQL turns into a call, an operator or a cast
//! arrives here in that form.

mod access;
mod comment;
mod define;
mod expr;
mod function;
mod merge;
mod modify;
mod name;
mod operands;
pub mod program;
mod query;
mod statement;
mod table;
mod tablespace;
mod trigger;
mod user_type;

pub use access::*;
pub use comment::*;
pub use define::*;
pub use expr::*;
pub use function::*;
pub use merge::*;
pub use modify::*;
pub use name::*;
pub use query::*;
pub use statement::*;
pub use table::*;
pub use tablespace::*;
pub use trigger::*;
pub use user_type::*;
