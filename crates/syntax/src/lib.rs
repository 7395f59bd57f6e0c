//! SQL text to a typed tree.

pub mod ast;
