//! SQL/JSON's predicate and constructors, from the calls that the parser made of them.

use stampede_base::Result;

use super::Writer;
use super::call::string_in;
use super::expr::Parent;
use crate::ast::{Expr, ExprKind, Literal};

impl Writer<'_> {
    /// Returns whether the call is one of those.
    pub(super) fn json_call(&mut self, function: &str, args: &[Expr]) -> Result<bool> {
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
}

fn truth_of(expr: &Expr) -> Option<bool> {
    if let ExprKind::Literal(Literal::Bool(value)) = expr.kind { Some(value) } else { None }
}
