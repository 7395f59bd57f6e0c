//! Recursive descent from tokens to the tree. It tries no alternatives, so its time is linear.
//!
//! A syntax error fails the whole text. A statement that PostgreSQL would parse but that cannot run, because
//! it isn't built or makes no sense, becomes [`Statement::Refused`], so that those before it still run.

mod copy;
mod cursor;
mod define;
mod expr;
mod maintenance;
mod merge;
mod modify;
mod names;
mod options;
mod portal;
pub mod program;
mod query;
mod session;
mod statement;
mod type_name;
mod unbuilt;

use stampede_base::sqlstate::{
    FEATURE_NOT_SUPPORTED, PROGRAM_LIMIT_EXCEEDED, STATEMENT_TOO_COMPLEX, SYNTAX_ERROR,
};
use stampede_base::{Error, Notice, Result, stack};

use crate::ast::*;
use crate::boundary::Nesting;
use crate::lexer::Kind::{self, *};
use crate::lexer::{Fault, Lexer, MAX_TEXT_BYTES, Token};

/// How deep expressions, queries and joins may nest. Each link of a chain such as `a + b + c` or
/// `a UNION b UNION c` counts as a level, since it is one in the tree. Lists, AND and OR are flat.
pub const MAX_DEPTH: u32 = 10_000;

#[derive(Clone, Debug)]
pub struct Parsed {
    /// Without the empty ones.
    pub statements: Vec<ParsedStatement>,
    /// One for each name that was truncated.
    pub notices: Vec<Notice>,
}

pub fn parse(sql: &str) -> Result<Parsed> {
    let mut parser = Parser::new(sql)?;
    let mut statements = Vec::new();
    while !parser.at(End) {
        if !parser.eat(Semicolon) {
            statements.push(parser.spanned(Parser::statement_or_refusal)?);
        }
    }
    Ok(Parsed { statements, notices: parser.notices })
}

pub fn parse_expression(sql: &str) -> Result<Expr> {
    Parser::new(sql)?.followed_by(Parser::expr, End)
}

pub fn parse_type_name(sql: &str) -> Result<TypeName> {
    Parser::new(sql)?.followed_by(Parser::type_name, End)
}

struct Parser<'a> {
    sql: &'a str,
    /// The last is `End` or `Invalid`, and `position` never passes it.
    tokens: Vec<Token>,
    position: usize,
    /// What is wrong with the `Invalid` token.
    fault: Option<Fault>,
    notices: Vec<Notice>,
    /// The level of the node being parsed.
    depth: u32,
    /// The level of the lowest node under it so far.
    deepest: u32,
    /// The error being returned is the statement's, not the text's.
    is_refusing: bool,
    /// The next SELECT is the leftmost of a statement, and so may have INTO.
    allows_into: bool,
    /// Inside WITH RECURSIVE, the unqualified names in FROM so far, less those of WITH clauses that have ended.
    table_names: Option<Vec<String>>,
    into: Option<Box<NewTable>>,
}

impl<'a> Parser<'a> {
    fn new(sql: &'a str) -> Result<Self> {
        if sql.len() > MAX_TEXT_BYTES {
            return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, "statement is longer than 1 GB"));
        }
        let mut lexer = Lexer::new(sql, 0);
        let mut tokens = Vec::with_capacity(sql.len().min(1 << 16) / 3 + 2);
        loop {
            let token = lexer.next_token();
            tokens.push(token);
            if matches!(token.kind, End | Invalid) {
                break;
            }
        }
        Ok(Self::of_tokens(sql, tokens, lexer.fault))
    }

    fn of_tokens(sql: &'a str, tokens: Vec<Token>, fault: Option<Fault>) -> Self {
        Self {
            sql,
            tokens,
            position: 0,
            fault,
            notices: Vec::new(),
            depth: 0,
            deepest: 0,
            is_refusing: false,
            allows_into: false,
            table_names: None,
            into: None,
        }
    }

    fn spanned(&mut self, parse: fn(&mut Self) -> Result<Statement>) -> Result<ParsedStatement> {
        let start = self.offset() as usize;
        let statement = parse(self)?;
        Ok(ParsedStatement { statement, span: start..self.tokens[self.position - 1].end as usize })
    }

    fn statement_or_refusal(&mut self) -> Result<Statement> {
        let start = self.position;
        (self.is_refusing, self.allows_into, self.into) = (false, false, None);
        match self.statement() {
            Ok(statement) if self.at_statement_end() => Ok(statement),
            Ok(_) => self.syntax_error(),
            Err(error) if self.is_refusing || error.code == FEATURE_NOT_SUPPORTED => {
                self.position = start;
                let mut nesting = Nesting::default();
                while !self.at(End) && !nesting.ends_statement(self.peek()) {
                    if self.advance().kind == Invalid {
                        return self.syntax_error();
                    }
                }
                Ok(Statement::Refused(error))
            }
            Err(error) => Err(error),
        }
    }

    /// Fails the statement with an error that PostgreSQL finds only after parsing.
    fn refuse<T>(&mut self, error: Error) -> Result<T> {
        self.is_refusing = true;
        Err(error)
    }

    fn unsupported<T>(&self, feature: impl std::fmt::Display) -> Result<T> {
        Err(Error::unsupported(feature).at(self.offset()))
    }

    /// Parses a node one level down. Every recursion passes through here.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        stack::check_depth()?;
        let deepest_sibling = std::mem::replace(&mut self.deepest, self.depth);
        self.deepen()?;
        self.depth += 1;
        let node = parse(self);
        self.depth -= 1;
        self.deepest = self.deepest.max(deepest_sibling);
        node
    }

    /// Notes that all that has been parsed of the current node is about to become a new node's child.
    fn deepen(&mut self) -> Result<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH {
            let detail = format!("A statement can be nested at most {MAX_DEPTH} levels deep.");
            return Err(Error::new(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded").detail(detail));
        }
        Ok(())
    }
}

/// A syntax error with a message of its own.
fn malformed(message: impl Into<String>, offset: u32) -> Error {
    Error::new(SYNTAX_ERROR, message).at(offset)
}
