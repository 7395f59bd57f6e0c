//! Lays a tree out as PostgreSQL's `pg_get_*def` functions do, to the blank, since dumps are compared as text.
//!
//! The tree must be *canonical*: every cast is written, every constant shows its type, `*` is expanded, and an
//! alias is there just where one is to be printed. Stored expressions are so already, and the binder makes a
//! view's query so. This module only adds parentheses, lines and indentation.

mod call;
mod expr;
mod from;
mod json;
mod modify;
mod query;

use stampede_base::Result;
use stampede_base::definition::Style;

use crate::ast::{Expr, ExprKind, Ident, QualifiedName, Query, Statement, TypeName};
use crate::quote_identifier;

/// How much further a query's clauses are indented than what encloses it.
const STEP: i32 = 8;
const HALF_STEP: i32 = 4;

/// Past this depth, indentation grows more slowly and wraps around, so that text stays linear in size.
const MAX_INDENT: i32 = 40;

/// The number of the parameter that stands for the value in a domain's constraint.
pub const DOMAIN_VALUE: u32 = 0;

/// How the reader's session names what a tree refers to.
pub trait Lexicon {
    fn function(&self, name: &QualifiedName) -> String;
    fn collation(&self, name: &QualifiedName) -> String;
    fn type_name(&self, name: &TypeName) -> Result<String>;

    fn is_row_type(&self, name: &TypeName) -> bool;

    /// The name before the `.*` of a whole row.
    fn relation(&self, name: &str) -> String;
    /// The text of a constant, under the session's settings.
    fn constant(&self, stored: &str, ty: &TypeName) -> Result<String>;
}

/// Expressions that a tree holds by number, so that the binder can take it apart and never put it together.
#[derive(Default)]
pub struct Parts(Vec<Expr>);

impl Parts {
    /// Returns the name of the column that stands for `part`.
    pub fn add(&mut self, part: Expr) -> String {
        self.0.push(part);
        format!("${}", self.0.len() - 1)
    }

    /// What `expr` stands for. No part is itself a stand-in.
    pub fn resolve<'a>(&'a self, expr: &'a Expr) -> &'a Expr {
        let ExprKind::Column(names) = &expr.kind else { return expr };
        let [name] = &names[..] else { return expr };
        name.strip_prefix('$').and_then(|number| self.0.get(number.parse::<usize>().ok()?)).unwrap_or(expr)
    }
}

pub fn expression(expr: &Expr, parts: &Parts, lexicon: &dyn Lexicon, style: Style) -> Result<String> {
    Writer::new(parts, lexicon, style).text_of(|writer| writer.expr(expr))
}

/// The same on one line, as after RETURN.
pub fn inline_expression(expr: &Expr, parts: &Parts, lexicon: &dyn Lexicon) -> Result<String> {
    Writer { is_inline: true, ..Writer::new(parts, lexicon, Style::default()) }
        .text_of(|writer| writer.expr(expr))
}

pub fn query(query: &Query, parts: &Parts, lexicon: &dyn Lexicon, style: Style) -> Result<String> {
    Writer::new(parts, lexicon, style).text_of(|writer| writer.query(query))
}

/// A statement in the body of a function.
pub fn statement(statement: &Statement, parts: &Parts, lexicon: &dyn Lexicon) -> Result<String> {
    Writer { indent: 1, ..Writer::new(parts, lexicon, Style::default()) }
        .text_of(|writer| writer.statement(statement))
}

/// Whether an index may have the expression as a key without parentheses around it.
pub fn looks_like_call(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Call(_) | Coalesce(_) | Greatest(_) | Least(_) | NullIf(..) | SessionValue(_))
}

struct Writer<'a> {
    out: String,
    indent: i32,
    /// A blank stands for each line break.
    is_inline: bool,
    parts: &'a Parts,
    lexicon: &'a dyn Lexicon,
    style: Style,
}

impl<'a> Writer<'a> {
    fn new(parts: &'a Parts, lexicon: &'a dyn Lexicon, style: Style) -> Self {
        Self { out: String::new(), indent: 0, is_inline: false, parts, lexicon, style }
    }

    fn text_of(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        let before = std::mem::take(&mut self.out);
        write(self)?;
        Ok(std::mem::replace(&mut self.out, before))
    }

    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn push_if(&mut self, is_wanted: bool, text: &str) {
        self.push(if is_wanted { text } else { "" });
    }

    fn name(&mut self, name: &str) {
        self.push(&quote_identifier(name));
    }

    fn dotted<'n>(&mut self, names: impl IntoIterator<Item = &'n String>) {
        let names: Vec<_> = names.into_iter().map(|name| quote_identifier(name)).collect();
        self.push(&names.join("."));
    }

    /// In parentheses, unless there are none.
    fn column_names(&mut self, names: &[Ident]) {
        let names: Vec<_> = names.iter().map(|it| quote_identifier(&it.name)).collect();
        self.push_if(!names.is_empty(), &format!("({})", names.join(", ")));
    }

    fn each<T>(
        &mut self,
        items: &[T],
        separator: &str,
        mut write: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        items.iter().enumerate().try_for_each(|(position, item)| {
            self.push_if(position > 0, separator);
            write(self, item)
        })
    }

    fn enclosed(&mut self, is_enclosed: bool, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.push_if(is_enclosed, "(");
        write(self)?;
        self.push_if(is_enclosed, ")");
        Ok(())
    }

    fn trim_end(&mut self) {
        self.out.truncate(self.out.trim_end_matches(' ').len());
    }

    /// Starts a line `shift` blanks off the present indentation.
    fn line(&mut self, shift: i32, text: &str) {
        self.line_at(self.indent, shift, text);
    }

    /// Starts a line that hangs out to the left of its query's body.
    fn clause(&mut self, shift: i32, text: &str) {
        self.line_at(self.indent - STEP, shift, text);
    }

    /// Writes the first word of a query, which has a blank before it where queries are indented.
    fn opening(&mut self, text: &str) {
        self.push(if self.is_inline { text.trim_start() } else { text });
    }

    fn line_at(&mut self, indent: i32, shift: i32, text: &str) {
        if self.is_inline {
            self.trim_end();
            self.push_if(!(self.out.is_empty() || self.out.ends_with('(') || text.starts_with(')')), " ");
            return self.opening(text);
        }
        let indent =
            if indent < MAX_INDENT { indent.max(0) } else { (indent - MAX_INDENT) / HALF_STEP % MAX_INDENT };
        self.trim_end();
        self.out.push('\n');
        self.out.extend((0..indent + shift).map(|_| ' '));
        self.push(text);
    }

    /// Appends an item of a list, on a new line if it may have one and must, or doesn't fit.
    fn wrapped(&mut self, item: &str, may_break: bool, must_break: bool) {
        let used = self.out.len() - self.out.rfind('\n').map_or(0, |at| at + 1);
        if item.starts_with('\n') {
            self.trim_end();
        } else if may_break && (must_break || used + item.len() > self.style.line_chars) {
            self.clause(HALF_STEP, "");
        }
        self.push(item);
    }
}
