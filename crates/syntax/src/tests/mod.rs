//! Expected messages, positions and values are PostgreSQL 18's.

mod errors;
mod grammar;
mod limits;
mod text;

use crate::ast::*;
use crate::*;

fn statement(sql: &str) -> Statement {
    let mut statements = parse(sql).unwrap_or_else(|error| panic!("{sql}: {error}")).statements;
    assert_eq!(statements.len(), 1, "{sql}");
    statements.remove(0).statement
}

/// The tree's debug form, without what only records the text: offsets, and subqueries' spellings.
fn structure(sql: &str) -> String {
    let statement = statement(sql);
    assert!(!matches!(statement, Statement::Refused(_)), "{sql}: {statement:?}");
    let mut printed = format!("{statement:?}");
    while let Some((before, rest)) = printed.split_once("spelling: Some(\"") {
        printed = format!("{before}spelling: None{}", rest.split_once("\")").unwrap().1);
    }
    printed.split("offset: ").map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}
