//! `jsonpath`, the SQL/JSON path language. A value is held as the text that it prints as, which parses to the
//! same tree again.

mod parse;
mod print;
mod tokens;

use stampede_base::Result;

pub struct Path {
    /// A strict path fails where a lax one would wrap a value in an array, unwrap one, or find nothing.
    pub is_strict: bool,
    pub body: Expr,
}

pub enum Expr {
    /// A scalar `jsonb`.
    Literal(Vec<u8>),
    Root,
    /// `@`, the item that a filter is testing.
    Current,
    /// The last position of the array that is being subscripted.
    Last,
    Variable(String),
    Access(Box<Expr>, Vec<Step>),
    /// `+` or `-`.
    Signed(&'static str, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Not(Box<Expr>),
    IsUnknown(Box<Expr>),
    Exists(Box<Expr>),
    LikeRegex {
        text: Box<Expr>,
        pattern: String,
        flags: String,
    },
}

pub enum Step {
    Member(String),
    AllMembers,
    AllElements,
    /// Positions, each with the end of its range if it has one.
    Elements(Vec<(Expr, Option<Expr>)>),
    /// What lies between two depths. [`LAST_LEVEL`] for both means the scalars.
    Descendants(u32, u32),
    Filter(Expr),
    /// Its arguments are scalar `jsonb` values.
    Method(&'static str, Vec<Vec<u8>>),
}

pub const LAST_LEVEL: u32 = u32::MAX;

/// The binary operators, from those that bind least.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">=", "starts with"], &["+", "-"], &["*", "/", "%"]];
const COMPARISON_LEVEL: usize = 2;

impl Expr {
    /// How tightly it binds.
    fn level(&self) -> usize {
        match self {
            Self::Binary(operator, _) => OPERATORS.iter().take_while(|it| !it.contains(operator)).count(),
            Self::Signed(..) => OPERATORS.len(),
            _ => OPERATORS.len() + 1,
        }
    }

    pub fn is_predicate(&self) -> bool {
        matches!(self, Self::Not(_) | Self::IsUnknown(_) | Self::Exists(_) | Self::LikeRegex { .. })
            || self.level() <= COMPARISON_LEVEL
    }
}

/// Appends the stored form of the path in `text`.
pub(crate) fn normalize(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    Path::parse(&String::from_utf8_lossy(text))?.print(out)
}
