//! The grammar of paths. Predicates and values share one tree, and each operator checks which it was given.

use stampede_base::sqlstate::{INVALID_TEXT_REPRESENTATION, STATEMENT_TOO_COMPLEX, SYNTAX_ERROR};
use stampede_base::{Error, Result, stack};

use super::tokens::{Token, syntax_error, tokenize};
use super::{COMPARISON_LEVEL, Expr, LAST_LEVEL, OPERATORS, Path, Step};
use crate::json::{Document, Jsonb, write_bool, write_null, write_number, write_string};
use crate::numeric::Numeric;

#[rustfmt::skip]
const METHODS: [&str; 19] = [
    "abs", "bigint", "boolean", "ceiling", "date", "datetime", "decimal", "double", "floor", "integer",
    "keyvalue", "number", "size", "string", "time", "time_tz", "timestamp", "timestamp_tz", "type",
];
/// A chain of operators nests without recursion here, but is dropped with it.
const MAX_OPERATORS: usize = 10_000;

struct Parser<'a> {
    tokens: Vec<(Token<'a>, &'a str)>,
    position: usize,
    operators: usize,
    is_in_filter: bool,
    is_in_subscript: bool,
}

impl Path {
    pub fn parse(text: &str) -> Result<Self> {
        let tokens = tokenize(text)?;
        if tokens.is_empty() {
            let message = format!("invalid input syntax for type jsonpath: \"{text}\"");
            return Err(Error::new(INVALID_TEXT_REPRESENTATION, message));
        }
        let mut parser =
            Parser { tokens, position: 0, operators: 0, is_in_filter: false, is_in_subscript: false };
        let is_strict = !parser.eat("lax") && parser.eat("strict");
        let body = parser.binary(0)?;
        parser.require(parser.position == parser.tokens.len()).map(|()| Self { is_strict, body })
    }
}

impl<'a> Parser<'a> {
    fn binary(&mut self, level: usize) -> Result<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.signed() };
        let mut left = self.binary(level + 1)?;
        if level == COMPARISON_LEVEL && !left.is_predicate() && self.eat("like_regex") {
            return self.like_regex(left);
        }
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            self.operators += 1;
            if self.operators > MAX_OPERATORS {
                return Err(Error::new(STATEMENT_TOO_COMPLEX, "jsonpath has too many operators"));
            }
            let operands = [left, self.binary(level + 1)?];
            self.require(
                operands.iter().all(|operand| operand.is_predicate() == (level < COMPARISON_LEVEL)),
            )?;
            left = Expr::Binary(operator, operands.into());
        }
        Ok(left)
    }

    fn like_regex(&mut self, text: Expr) -> Result<Expr> {
        let pattern = self.string()?;
        let given = if self.eat("flag") { self.string()? } else { String::new() };
        if let Some(flag) = given.chars().find(|&flag| !"ismxq".contains(flag)) {
            return Err(Error::new(SYNTAX_ERROR, "invalid input syntax for type jsonpath")
                .detail(format!("Unrecognized flag character \"{flag}\" in LIKE_REGEX predicate.")));
        } else if given.contains('x') && !given.contains('q') {
            return Err(Error::unsupported("XQuery \"x\" flag (expanded regular expressions)"));
        }
        if !given.contains('q') {
            stampede_regex::Regex::new(&pattern, stampede_regex::Options::default())?;
        }
        let flags = "ismxq".chars().filter(|&flag| given.contains(flag)).collect();
        Ok(Expr::LikeRegex { text: text.into(), pattern, flags })
    }

    fn signed(&mut self) -> Result<Expr> {
        stack::check_depth()?;
        if self.eat("!") {
            let operand = self.primary()?;
            return self.require(operand.is_predicate()).map(|()| Expr::Not(operand.into()));
        }
        let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) else { return self.access() };
        let operand = self.signed()?;
        self.require(!operand.is_predicate())?;
        let constant =
            if let Expr::Literal(value) = &operand { Jsonb::read(value).as_number() } else { None };
        Ok(match constant {
            Some(value) => number(&if sign == "-" { value.neg() } else { value }),
            None => Expr::Signed(sign, operand.into()),
        })
    }

    fn access(&mut self) -> Result<Expr> {
        let (base, mut steps) = match self.primary()? {
            Expr::Access(base, steps) => (*base, steps),
            base => (base, Vec::new()),
        };
        while let Some(step) = self.step()? {
            steps.push(step);
        }
        Ok(if steps.is_empty() { base } else { Expr::Access(base.into(), steps) })
    }

    fn primary(&mut self) -> Result<Expr> {
        let misplaced = |message| Err(Error::new(SYNTAX_ERROR, message));
        if self.eat("exists") {
            let operand = self.expect("(").and_then(|()| self.operand(false))?;
            return self.expect(")").map(|()| Expr::Exists(operand.into()));
        } else if self.eat("last") {
            return if self.is_in_subscript {
                Ok(Expr::Last)
            } else {
                misplaced("LAST is allowed only in array subscripts")
            };
        }
        Ok(match self.next()? {
            Token::Symbol("$") => Expr::Root,
            Token::Symbol("@") if self.is_in_filter => Expr::Current,
            Token::Symbol("@") => return misplaced("@ is not allowed in root expressions"),
            Token::Symbol("(") => {
                let inner = self.binary(0)?;
                self.expect(")")?;
                if inner.is_predicate() && self.eat("is unknown") {
                    Expr::IsUnknown(inner.into())
                } else {
                    inner
                }
            }
            Token::Variable(name) => Expr::Variable(name),
            Token::Number(value) => number(&value),
            Token::String(value) => literal(|out| write_string(value.as_bytes(), out)),
            Token::Word(word @ ("true" | "false")) => literal(|out| write_bool(word == "true", out)),
            Token::Word("null") => literal(write_null),
            _ => return Err(self.unexpected()),
        })
    }

    fn step(&mut self) -> Result<Option<Step>> {
        Ok(Some(if self.eat("? (") {
            let was_in_filter = std::mem::replace(&mut self.is_in_filter, true);
            let condition = self.operand(true)?;
            self.is_in_filter = was_in_filter;
            self.expect(")").map(|()| Step::Filter(condition))?
        } else if self.eat("[ * ]") {
            Step::AllElements
        } else if self.eat("[") {
            self.subscripts()?
        } else if self.eat(".") {
            self.member()?
        } else {
            return Ok(None);
        }))
    }

    fn subscripts(&mut self) -> Result<Step> {
        let (was_in_subscript, mut ranges) = (std::mem::replace(&mut self.is_in_subscript, true), Vec::new());
        while ranges.is_empty() || self.eat(",") {
            ranges.push((self.operand(false)?, self.eat("to").then(|| self.operand(false)).transpose()?));
        }
        self.is_in_subscript = was_in_subscript;
        self.expect("]").map(|()| Step::Elements(ranges))
    }

    fn member(&mut self) -> Result<Step> {
        Ok(match self.next()? {
            Token::Symbol("*") => Step::AllMembers,
            Token::Symbol("**") if self.eat("{") => {
                let first = self.level()?;
                let last = if self.eat("to") { self.level()? } else { first };
                self.expect("}").map(|()| Step::Descendants(first, last))?
            }
            Token::Symbol("**") => Step::Descendants(0, LAST_LEVEL),
            Token::Word(name) if self.eat("(") => {
                let method = METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(name));
                self.method(method.ok_or_else(|| self.unexpected())?)?
            }
            Token::Word(name) => Step::Member(name.into()),
            Token::String(name) => Step::Member(name),
            _ => return Err(self.unexpected()),
        })
    }

    fn method(&mut self, name: &'static str) -> Result<Step> {
        let most = match name {
            "decimal" => 2,
            _ => usize::from(name.contains("time")),
        };
        let mut arguments = Vec::new();
        while !self.eat(")") {
            let has_room = arguments.len() < most && (arguments.is_empty() || self.eat(","));
            self.require(has_room)?;
            let Expr::Literal(value) = (if name == "decimal" { self.signed() } else { self.primary() })?
            else {
                return Err(self.unexpected());
            };
            let argument = Jsonb::read(&value);
            self.require(match name {
                "datetime" => argument.as_string().is_some(),
                _ => argument.as_number().is_some_and(|number| number.scale() == Some(0)),
            })?;
            arguments.push(value);
        }
        Ok(Step::Method(name, arguments))
    }

    fn level(&mut self) -> Result<u32> {
        match self.next()? {
            Token::Word(word) if word.eq_ignore_ascii_case("last") => Ok(LAST_LEVEL),
            Token::Number(level) if level.scale() == Some(0) => level.to_int("integer"),
            _ => Err(self.unexpected()),
        }
    }

    fn operand(&mut self, is_predicate: bool) -> Result<Expr> {
        let operand = self.binary(0)?;
        self.require(operand.is_predicate() == is_predicate).map(|()| operand)
    }

    fn string(&mut self) -> Result<String> {
        if let Token::String(value) = self.next()? { Ok(value) } else { Err(self.unexpected()) }
    }

    fn next(&mut self) -> Result<Token<'a>> {
        self.position += 1;
        self.tokens.get(self.position - 1).map(|(token, _)| token.clone()).ok_or_else(|| syntax_error(""))
    }

    /// Takes symbols and keywords, if all of them come next.
    fn eat(&mut self, phrase: &str) -> bool {
        let mut coming = self.tokens.iter().skip(self.position);
        let is_next = phrase.split(' ').all(|wanted| match coming.next() {
            Some(&(Token::Symbol(text) | Token::Word(text), _)) => text.eq_ignore_ascii_case(wanted),
            _ => false,
        });
        self.position += if is_next { phrase.split(' ').count() } else { 0 };
        is_next
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        let is_next = self.eat(text);
        self.require(is_next)
    }

    fn require(&self, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error_at(self.position)) }
    }

    /// The error for the token that was taken last.
    fn unexpected(&self) -> Error {
        self.error_at(self.position - 1)
    }

    fn error_at(&self, position: usize) -> Error {
        syntax_error(self.tokens.get(position).map_or("", |&(_, text)| text))
    }
}

fn literal(write: impl FnOnce(&mut Vec<u8>)) -> Expr {
    let mut value = Vec::new();
    write(&mut value);
    Expr::Literal(value)
}

fn number(value: &Numeric) -> Expr {
    literal(|out| write_number(value.to_string().as_bytes(), out))
}
