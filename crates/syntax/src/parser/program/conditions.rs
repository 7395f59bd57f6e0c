//! The names by which PL/pgSQL knows error codes.

use stampede_base::sqlstate::{SqlState, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};

/// Words of the form `code:name`.
const CONDITIONS: &str = include_str!("conditions.txt");

pub fn condition_named(name: &str) -> Result<SqlState> {
    let mut conditions = CONDITIONS.split_ascii_whitespace().filter_map(|word| word.split_once(':'));
    let code = conditions.find(|&(_, known)| known == name).and_then(|(code, _)| SqlState::parse(code));
    code.ok_or_else(|| Error::new(UNDEFINED_OBJECT, format!("unrecognized exception condition \"{name}\"")))
}
