//! SQL/JSON's predicate, constructors and queries, from the calls that the parser made of them.

use stampede_base::Result;

use super::Writer;
use super::call::string_in;
use super::expr::Parent;
use crate::ast::{Expr, ExprKind, Literal};

impl Writer<'_> {
    /// Returns whether the call is one of those.
    pub(super) fn json_call(&mut self, function: &str, args: &[Expr]) -> Result<bool> {
        match function {
            "json_exists" | "json_query" | "json_value" => return self.json_query(function, args),
            "json_scalar" => return self.list("JSON_SCALAR(", args, ")").map(|()| true),
            "json_serialize" => return self.list("JSON_SERIALIZE(", args, " RETURNING text)").map(|()| true),
            _ => {}
        }
        let [values @ .., rule, unique] = args else { return Ok(false) };
        let Some(is_unique) = truth_of(unique) else { return Ok(false) };
        let keys = if is_unique { " WITH UNIQUE KEYS" } else { "" };
        match (function.split_once("_construct_"), truth_of(rule), values) {
            (Some((ty, shape)), Some(skips_nulls), _) => {
                let is_object = shape == "object";
                self.push(if is_object { "JSON_OBJECT(" } else { "JSON_ARRAY(" });
                for (position, value) in values.iter().enumerate() {
                    self.push_if(position > 0, if is_object && position % 2 == 1 { " : " } else { ", " });
                    self.expr(value)?;
                }
                self.push_if(
                    skips_nulls == is_object,
                    if is_object { " ABSENT ON NULL" } else { " NULL ON NULL" },
                );
                self.push(&format!("{keys} RETURNING {ty})"));
            }
            (None, _, [value]) if let Some(shape) = string_in(rule) => {
                let shapes = [("scalar", " SCALAR"), ("array", " ARRAY"), ("object", " OBJECT")];
                let shape = shapes.into_iter().find(|it| it.0 == shape).map_or("", |it| it.1);
                self.enclosed(!self.style.is_pretty, |writer| {
                    writer
                        .operand(value, Parent::Other)
                        .map(|()| writer.push(&format!(" IS JSON{shape}{keys}")))
                })?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn json_query(&mut self, function: &str, args: &[Expr]) -> Result<bool> {
        let [null, document, path, wrapping, on_empty, if_empty, on_error, if_error, variables @ ..] = args
        else {
            return Ok(false);
        };
        let ExprKind::Cast { to, .. } = &null.kind else { return Ok(false) };
        self.list(&format!("{}(", function.to_uppercase()), std::slice::from_ref(document), ", ")?;
        match string_in(path) {
            Some(text) => self.push(&crate::quote_literal(text)),
            None => self.expr(path)?,
        }
        for (position, [name, value]) in variables.as_chunks().0.iter().enumerate() {
            self.list(if position == 0 { " PASSING " } else { ", " }, std::slice::from_ref(value), " AS ")?;
            self.name(string_in(name).unwrap_or_default());
        }
        if function != "json_exists" {
            self.push(&format!(" RETURNING {}", self.lexicon.type_name(to)?));
        }
        if function == "json_query" {
            let words = string_in(wrapping).unwrap_or_default();
            self.push(&format!(" {words}{}", if words.ends_with("QUOTES") { "" } else { " KEEP QUOTES" }));
        }
        for (words, default, event) in [(on_empty, if_empty, " ON EMPTY"), (on_error, if_error, " ON ERROR")]
        {
            match string_in(words) {
                None | Some("NULL" | "FALSE") => {}
                Some("DEFAULT") => self.list(" DEFAULT ", std::slice::from_ref(default), event)?,
                Some(words) => self.push(&format!(" {words}{event}")),
            }
        }
        self.push(")");
        Ok(true)
    }
}

fn truth_of(expr: &Expr) -> Option<bool> {
    if let ExprKind::Literal(Literal::Bool(value)) = expr.kind { Some(value) } else { None }
}
