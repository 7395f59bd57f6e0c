//! The bodies of functions.
//!
//! PL/pgSQL shares SQL's tokens, and its own keywords are plain words. A piece of SQL inside it runs up to a
//! token that ends it, and is then parsed on its own.

mod block;
mod conditions;
mod control;
mod cursor;
mod fragment;
mod report;
mod step;

use std::ops::{Deref, DerefMut};

pub use conditions::condition_named;
use stampede_base::{Error, Result};

use super::{Parser, malformed};
use crate::ast::Ident;
use crate::ast::program::*;
use crate::lexer::Kind::{self, *};

/// What a body must know of its function.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    /// The names of the parameters that `$n` counts. One that has none is empty.
    pub parameters: &'a [&'a str],
    pub has_outputs: bool,
    pub returns_set: bool,
    pub returns_void: bool,
}

pub fn parse_plpgsql(source: &str, header: Header<'_>) -> Result<Program> {
    let mut body = BodyParser::new(source, header)?;
    body.declare("found".into(), Some(header.name.into()), VariableType::Implied);
    body.compiler_options()?;
    let (label, line) = (body.opening_label()?, body.line());
    let action = Action::Block(body.block(label)?);
    body.eat(Semicolon);
    body.expect(End)?;
    Ok(Program { steps: vec![Step { action, line }], ..body.program })
}

/// The statements of an SQL function. `RETURN expr` reads as `SELECT expr`.
pub fn parse_sql_function(source: &str, header: Header<'_>) -> Result<Program> {
    let mut body = BodyParser::new(source, header)?;
    let mut steps = Vec::new();
    while !body.at(End) {
        if !body.eat(Semicolon) {
            let is_return = body.eat_words("RETURN");
            let tokens = body.tokens_until(&[";", ""])?;
            let fragment = body.fragment(tokens, is_return, FragmentKind::Statement)?;
            steps.push(Step { action: Action::Perform(fragment), line: steps.len() as u32 + 1 });
        }
    }
    if let Some(last) = steps.last_mut().filter(|_| !header.returns_void) {
        last.action = Action::Yield(body.program.fragments.len() - 1);
    }
    Ok(Program { steps, ..body.program })
}

struct BodyParser<'a> {
    parser: Parser<'a>,
    header: Header<'a>,
    program: Program,
    /// The last variable in scope.
    scope: Option<VariableId>,
    /// The blocks and loops around the next step, outermost first.
    enclosing: Vec<Enclosing>,
    /// An offset that has been passed, and its line.
    counted: (usize, u32),
}

struct Enclosing {
    label: Option<String>,
    is_loop: bool,
}

impl<'a> BodyParser<'a> {
    fn new(source: &'a str, header: Header<'a>) -> Result<Self> {
        let (program, scope, enclosing) = Default::default();
        let mut body =
            Self { parser: Parser::new(source)?, header, program, scope, enclosing, counted: (0, 1) };
        for &name in header.parameters {
            body.declare(name.into(), Some(header.name.into()), VariableType::Implied);
        }
        Ok(body)
    }

    /// The line of the next token.
    fn line(&mut self) -> u32 {
        let ((from, line), to) = (self.counted, self.offset() as usize);
        let breaks = memchr::memchr_iter(b'\n', &self.sql.as_bytes()[from.min(to)..to]).count();
        self.counted = (from.max(to), line + breaks as u32);
        self.counted.1
    }

    fn declare(&mut self, name: String, label: Option<String>, ty: VariableType) -> VariableId {
        let (id, line) = (self.program.variables.len(), self.line());
        let outer = self.scope.replace(id);
        let (is_constant, is_not_null, default) = Default::default();
        self.program.variables.push(Variable {
            name,
            label,
            outer,
            ty,
            is_constant,
            is_not_null,
            default,
            line,
        });
        id
    }

    /// Parses a block or a loop. What it declares goes out of scope at its end.
    fn enclosed<T>(
        &mut self,
        inner: Enclosing,
        parse: impl FnOnce(&mut Self, Depth) -> Result<T>,
    ) -> Result<T> {
        let (scope, depth) = (self.scope, self.enclosing.len());
        self.enclosing.push(inner);
        let parsed = parse(self, depth)?;
        self.scope = scope;
        let label = self.enclosing.pop().and_then(|inner| inner.label);
        let Some(closing) = self.optional_label()? else { return Ok(parsed) };
        let name = closing.name;
        let problem = match label {
            Some(label) if label == name => return Ok(parsed),
            Some(label) => format!("end label \"{name}\" differs from block's label \"{label}\""),
            None => format!("end label \"{name}\" specified for unlabeled block"),
        };
        Err(malformed(problem, closing.offset))
    }

    fn opening_label(&mut self) -> Result<Option<String>> {
        if !self.eat_words("<<") {
            return Ok(None);
        }
        let label = self.label()?;
        self.expect_words(">>").map(|()| Some(label))
    }

    /// The label after END, EXIT or CONTINUE. Few of SQL's reserved words are reserved here.
    fn optional_label(&mut self) -> Result<Option<Ident>> {
        (self.peek().is_label() && !self.at(WHEN)).then(|| self.word(Kind::is_label)).transpose()
    }

    fn eat_assignment_sign(&mut self) -> bool {
        self.eat_words(":=") || self.eat(Equals)
    }

    /// One item or more, with commas between them.
    fn items<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

impl<'a> Deref for BodyParser<'a> {
    type Target = Parser<'a>;

    fn deref(&self) -> &Parser<'a> {
        &self.parser
    }
}

impl DerefMut for BodyParser<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.parser
    }
}
