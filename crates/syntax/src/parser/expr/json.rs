//! SQL/JSON's predicate, constructors and aggregates, which become calls.

use super::call::call_expr;
use super::json_table::alias;
use super::*;
use crate::parser::query::bare_query;
use crate::parser::type_name::builtin_type;

impl Parser<'_> {
    pub(super) fn is_json(&mut self, operand: Expr, offset: u32) -> Result<Expr> {
        self.advance();
        let wanted = ["value", "scalar", "array", "object"].into_iter().find(|word| self.eat_words(word));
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
            return self.json_array_of_query(offset);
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
            if !self.eat(Colon) && !self.eat_words("value") {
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
        let is_array = shape == "array";
        let rules = [self.absent_on_null()?.unwrap_or(is_array), !is_array && self.unique_keys()];
        args.extend(rules.map(|rule| literal(Literal::Bool(rule), offset)));
        let (keyword, returning) =
            (if is_array { "json_array" } else { "json_object" }, self.json_returning()?);
        let call = construction(keyword, &format!("construct_{shape}"), args, returning.as_ref(), offset);
        Ok(returned(call_expr(call), returning))
    }

    pub(super) fn json_aggregate(&mut self) -> Result<Expr> {
        let (is_array, offset) = (self.at(JSON_ARRAYAGG), self.offset());
        self.skip(2);
        let mut args = Vec::new();
        if !is_array {
            args.push(self.expr()?);
            if !self.eat(Colon) {
                self.expect_words("VALUE")?;
            }
        }
        args.push(self.json_operand()?);
        let order_by = if is_array { self.order_by()? } else { Vec::new() };
        let strict = if self.absent_on_null()?.unwrap_or(is_array) { "_strict" } else { "" };
        let (keyword, stem) = match is_array {
            true => ("json_arrayagg", "agg"),
            false => ("json_objectagg", if self.unique_keys() { "object_agg_unique" } else { "object_agg" }),
        };
        let returning = self.followed_by(Self::json_returning, RightParen)?;
        let mut call = construction(keyword, &format!("{stem}{strict}"), args, returning.as_ref(), offset);
        call.order_by = order_by;
        Ok(returned(self.filter_and_window(call)?, returning))
    }

    /// It is JSON_ARRAYAGG over the query's one column.
    fn json_array_of_query(&mut self, offset: u32) -> Result<Expr> {
        let (query, returning) = (self.query()?, self.json_returning()?);
        if matches!(&query.body, QueryBody::Select(select) if select.targets.len() != 1) {
            return Err(malformed("subquery must return only one column", offset));
        }
        let element = Expr { kind: ExprKind::Column(vec!["elements".into(), "element".into()]), offset };
        let call = construction("json_array", "agg_strict", vec![element], returning.as_ref(), offset);
        let select = Select {
            targets: vec![Target { expr: returned(call_expr(call), returning), alias: None }],
            from: vec![FromItem::Subquery {
                query,
                lateral: false,
                alias: alias("elements", &["element"], offset),
            }],
            ..Select::default()
        };
        Ok(Expr { kind: ExprKind::Subquery(bare_query(QueryBody::Select(Box::new(select)))), offset })
    }

    pub(super) fn json_serialize(&mut self, offset: u32) -> Result<Expr> {
        let value = cast(self.json_operand()?, builtin_type("json", Vec::new(), offset), offset);
        Ok(returned(builtin_call("json_serialize", vec![value], offset), self.json_returning()?))
    }

    fn absent_on_null(&mut self) -> Result<Option<bool>> {
        let is_absent = self.eat_words_choice(&[("NULL", false), ("ABSENT", true)]);
        is_absent.map(|is_absent| self.expect_all(&[ON, NULL]).map(|()| is_absent)).transpose()
    }

    fn json_returning(&mut self) -> Result<Option<TypeName>> {
        let returning = self.clause(&[RETURNING], Self::type_name)?;
        if returning.as_ref().is_some_and(|ty| ty.name.name == "bytea" || !ty.modifiers.is_empty()) {
            return self.unsupported("RETURNING bytea or a type with a length in an SQL/JSON constructor");
        }
        self.json_format().map(|_| returning)
    }

    pub(super) fn json_operand(&mut self) -> Result<Expr> {
        let (offset, value) = (self.offset(), self.expr()?);
        Ok(if self.json_format()? {
            cast(value, builtin_type("json", Vec::new(), offset), offset)
        } else {
            value
        })
    }

    pub(super) fn json_format(&mut self) -> Result<bool> {
        let is_written = self.eat_words("FORMAT JSON");
        if is_written && self.at_words("ENCODING") {
            self.unsupported("FORMAT JSON ENCODING")
        } else {
            Ok(is_written)
        }
    }

    fn unique_keys(&mut self) -> bool {
        let is_demanded = self.at(WITH);
        if self.peek_at(1) != UNIQUE || !(self.eat(WITH) || self.eat_words("without")) {
            return false;
        }
        self.advance();
        self.eat_words("keys");
        is_demanded
    }
}

/// A call of `json_STEM` or `jsonb_STEM`.
fn construction(
    keyword: &'static str,
    stem: &str,
    args: Vec<Expr>,
    returning: Option<&TypeName>,
    offset: u32,
) -> Box<Call> {
    let form = if returning.is_some_and(|ty| ty.name.name == "jsonb") { "jsonb" } else { "json" };
    let call = Call::plain(QualifiedName::builtin(&format!("{form}_{stem}"), offset), args);
    Box::new(Call { json_form: Some(JsonForm { keyword, is_typed: returning.is_some() }), ..call })
}

fn returned(value: Expr, returning: Option<TypeName>) -> Expr {
    let offset = value.offset;
    returning.into_iter().fold(value, |value, ty| cast(value, ty, offset))
}
