//! Prints a path as PostgreSQL does.

use stampede_base::{Result, stack};

use super::{Expr, LAST_LEVEL, Path, Step};
use crate::json::{Document, Jsonb, Shape, print_string};

struct Printer<'a>(&'a mut Vec<u8>);

impl Path {
    pub(super) fn print(&self, out: &mut Vec<u8>) -> Result<()> {
        Printer(out).text(if self.is_strict { "strict " } else { "" }).expr(&self.body, true).map(drop)
    }
}

impl Printer<'_> {
    /// An operator's expression gets parentheses if it `is_enclosed`.
    fn expr(&mut self, expr: &Expr, is_enclosed: bool) -> Result<&mut Self> {
        stack::check_depth()?;
        let encloses = |operand: &Expr| operand.level() <= expr.level();
        Ok(match expr {
            Expr::Signed(..) | Expr::Binary(..) | Expr::LikeRegex { .. } if is_enclosed => {
                self.enclosed("(", expr)?
            }
            Expr::Literal(value) => Jsonb::read(value).print(self.0).map(|()| self)?,
            Expr::Root => self.text("$"),
            Expr::Current => self.text("@"),
            Expr::Last => self.text("last"),
            Expr::Variable(name) => self.text("$").string(name),
            Expr::Access(base, steps) => {
                let is_number =
                    matches!(&**base, Expr::Literal(value) if Jsonb::read(value).shape() == Shape::Number);
                if is_number || base.is_predicate() {
                    self.enclosed("(", base)
                } else {
                    self.expr(base, true)
                }?;
                steps.iter().try_fold(self, Self::step)?
            }
            Expr::Signed(sign, operand) => self.text(sign).expr(operand, encloses(operand))?,
            Expr::Binary(operator, operands) => {
                let [left, right] = &**operands;
                self.expr(left, encloses(left))?
                    .text(&format!(" {operator} "))
                    .expr(right, encloses(right))?
            }
            Expr::Not(operand) => self.enclosed("!(", operand)?,
            Expr::IsUnknown(operand) => self.enclosed("(", operand)?.text(" is unknown"),
            Expr::Exists(operand) => self.enclosed("exists (", operand)?,
            Expr::LikeRegex { text, pattern, flags } => {
                self.expr(text, true)?.text(" like_regex ").string(pattern);
                if flags.is_empty() { self } else { self.text(" flag ").string(flags) }
            }
        })
    }

    fn step(&mut self, step: &Step) -> Result<&mut Self> {
        let level = |level: u32| if level == LAST_LEVEL { "last".into() } else { level.to_string() };
        Ok(match step {
            Step::Member(name) => self.text(".").string(name),
            Step::AllMembers => self.text(".*"),
            Step::AllElements => self.text("[*]"),
            Step::Elements(ranges) => {
                for (position, (from, to)) in ranges.iter().enumerate() {
                    self.text(if position == 0 { "[" } else { "," }).expr(from, false)?;
                    if let Some(to) = to {
                        self.text(" to ").expr(to, false)?;
                    }
                }
                self.text("]")
            }
            Step::Descendants(0, LAST_LEVEL) => self.text(".**"),
            Step::Descendants(first, last) if first == last => {
                self.text(&format!(".**{{{}}}", level(*first)))
            }
            Step::Descendants(first, last) => {
                self.text(&format!(".**{{{} to {}}}", level(*first), level(*last)))
            }
            Step::Filter(condition) => self.enclosed("?(", condition)?,
            Step::Method(name, arguments) => {
                self.text(&format!(".{name}("));
                for (position, argument) in arguments.iter().enumerate() {
                    Jsonb::read(argument).print(self.text(if position == 0 { "" } else { "," }).0)?;
                }
                self.text(")")
            }
        })
    }

    fn enclosed(&mut self, opening: &str, inner: &Expr) -> Result<&mut Self> {
        Ok(self.text(opening).expr(inner, false)?.text(")"))
    }

    fn string(&mut self, value: &str) -> &mut Self {
        print_string(value.as_bytes(), self.0);
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }
}
