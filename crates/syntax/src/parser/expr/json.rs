//! SQL/JSON's predicate and constructors, which become calls.

use super::*;
use crate::parser::type_name::builtin_type;

impl Parser<'_> {
    pub(super) fn is_json(&mut self, operand: Expr, offset: u32) -> Result<Expr> {
        self.advance();
        let wanted = ["value", "scalar", "array", "object"].into_iter().find(|word| self.eat_json_word(word));
        let wanted = literal(Literal::String(wanted.unwrap_or("value").into()), offset);
        let is_unique = literal(Literal::Bool(self.unique_keys()), offset);
        Ok(builtin_call("is_json", vec![operand, wanted, is_unique], offset))
    }

    pub(super) fn json_parse(&mut self, offset: u32) -> Result<Expr> {
        let value = cast(self.json_operand()?, builtin_type("json", Vec::new(), offset), offset);
        Ok(if self.unique_keys() {
            builtin_call("json_with_unique_keys", vec![value], offset)
        } else {
            value
        })
    }

    pub(super) fn json_array(&mut self, offset: u32) -> Result<Expr> {
        if matches!(self.peek(), SELECT | VALUES | WITH) {
            return self.unsupported("JSON_ARRAY of a query");
        }
        let is_empty = matches!(self.peek(), RightParen | RETURNING);
        let elements = if is_empty { Vec::new() } else { self.list(Self::json_operand)? };
        self.json_constructor("array", elements, offset)
    }

    /// Also the older function of this name, which takes arrays of text.
    pub(super) fn json_object(&mut self, offset: u32) -> Result<Expr> {
        let mut args = Vec::new();
        let mut has_more = !matches!(self.peek(), RightParen | RETURNING);
        while has_more {
            let key = self.expr()?;
            if !self.eat(Colon) && !self.eat_json_word("value") {
                return match args.is_empty() {
                    true => self.ordinary_call(QualifiedName::bare("json_object", offset), Some(key)),
                    false => self.syntax_error(),
                };
            }
            args.extend([key, self.json_operand()?]);
            has_more = self.eat(Comma);
        }
        self.json_constructor("object", args, offset)
    }

    fn json_constructor(&mut self, shape: &str, mut args: Vec<Expr>, offset: u32) -> Result<Expr> {
        let written = if self.eat(NULL) { Some(false) } else { self.eat_json_word("absent").then_some(true) };
        if written.is_some() {
            self.expect_all(&[ON, NULL])?;
        }
        let rules = [written.unwrap_or(shape == "array"), shape == "object" && self.unique_keys()];
        args.extend(rules.map(|rule| literal(Literal::Bool(rule), offset)));
        let returning = self.clause(&[RETURNING], Self::type_name)?;
        let form =
            if returning.as_ref().is_some_and(|ty| ty.name.name == "jsonb") { "jsonb" } else { "json" };
        let call = builtin_call(&format!("{form}_construct_{shape}"), args, offset);
        Ok(match returning {
            Some(ty) if ty.name.name != form => cast(call, ty, offset),
            _ => call,
        })
    }

    fn json_operand(&mut self) -> Result<Expr> {
        let (offset, value) = (self.offset(), self.expr()?);
        if !self.eat_json_word("format") {
            return Ok(value);
        }
        self.expect_all(&[JSON])?;
        Ok(cast(value, builtin_type("json", Vec::new(), offset), offset))
    }

    fn unique_keys(&mut self) -> bool {
        let is_demanded = self.at(WITH);
        if self.peek_at(1) != UNIQUE || !(self.eat(WITH) || self.eat_json_word("without")) {
            return false;
        }
        self.advance();
        self.eat_json_word("keys");
        is_demanded
    }

    /// Takes a word that is a keyword only here.
    fn eat_json_word(&mut self, word: &str) -> bool {
        let is_next = self.text(self.token()).eq_ignore_ascii_case(word);
        if is_next {
            self.advance();
        }
        is_next
    }
}
