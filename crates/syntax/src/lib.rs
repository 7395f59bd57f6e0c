//! SQL text to a typed tree, with PostgreSQL 18's lexical rules, precedence, messages and positions.
//!
//! The `lexer` cuts text into tokens and the `parser` descends over them to build the [`ast`]. Beside them are
//! three passes that need no tree: a statement's [`Shape`], where it ends, and the quoting of names.
//!
//! A backslash in a plain string is an ordinary character: `standard_conforming_strings` is always on.

pub mod ast;
mod boundary;
mod lexer;
mod parser;
pub mod print;
mod quoting;
mod shape;
#[cfg(test)]
mod tests;

pub use boundary::{Open, StatementEnd, find_statement_end};
pub use lexer::{WordClass, keywords};
pub use parser::program::{Header, condition_named, parse_plpgsql, parse_sql_function};
pub use parser::{MAX_DEPTH, Parsed, parse, parse_expression, parse_type_name};
pub use quoting::{parse_qualified_name, quote_identifier, quote_literal, split_names};
pub use shape::{LiteralValue, Shape, ShapeLiteral};
