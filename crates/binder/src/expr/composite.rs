//! Arrays and rows, and access to their parts.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_plan::{Expr, ExprOp, Subscript};
use stampede_syntax::ast::{self, Accessor, ExprKind};
use stampede_types::Type;

use super::Term;
use crate::binder::Binder;
use crate::scope::Field;

const MAX_ROW_FIELDS: usize = 1664;

impl Binder<'_> {
    /// Under a cast, each element is cast to `target` directly.
    pub(super) fn array(&mut self, elements: &[ast::Expr], target: Option<Type>) -> Result<Expr> {
        let terms = elements.iter().map(|element| match &element.kind {
            ExprKind::Array(inner) => Ok(Term::new(self.array(inner, target)?, element.offset)),
            _ => self.expr(element),
        });
        let terms = terms.collect::<Result<Vec<_>>>()?;
        let (elements, ty) = match target {
            Some(target) => {
                let ty =
                    if terms.iter().any(|term| term.expr.ty.is_array) { target } else { target.element() };
                (terms.into_iter().map(|term| self.explicit_cast(term, ty)).collect::<Result<_>>()?, ty)
            }
            None if terms.is_empty() => {
                return Err(Error::new(INDETERMINATE_DATATYPE, "cannot determine type of empty array")
                    .hint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."));
            }
            None => self.unify("ARRAY", terms)?,
        };
        Ok(Expr::new(ExprOp::Array, elements, ty.array()))
    }

    pub(super) fn row(&mut self, fields: &[ast::Expr]) -> Result<Expr> {
        let fields = self.row_fields(fields)?;
        self.record(fields)
    }

    pub(super) fn row_fields(&mut self, fields: &[ast::Expr]) -> Result<Vec<Term>> {
        let fields = self.expand_list(fields)?;
        if fields.len() > MAX_ROW_FIELDS {
            return Err(Error::new(
                TOO_MANY_COLUMNS,
                format!("ROW expressions can have at most {MAX_ROW_FIELDS} entries"),
            ));
        }
        Ok(fields)
    }

    /// Binds a list in which `table.*` stands for that table's columns.
    pub fn expand_list(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Term>> {
        let mut terms = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match &expr.kind {
                ExprKind::Star(qualifiers) => {
                    terms.extend(
                        self.star(qualifiers, expr.offset)?
                            .into_iter()
                            .map(|field| Term::new(field.value, expr.offset)),
                    );
                }
                _ => terms.push(self.expr(expr)?),
            }
        }
        Ok(terms)
    }

    pub(super) fn record(&mut self, fields: Vec<Term>) -> Result<Expr> {
        let fields = fields.into_iter().map(|field| self.resolved(field)).collect::<Result<Vec<_>>>()?;
        Ok(Expr::new(ExprOp::Row, fields, Type::RECORD))
    }

    pub(super) fn access(&mut self, operand: &ast::Expr, mut path: &[Accessor]) -> Result<Expr> {
        let mut value = self.expr(operand)?.expr;
        if let (ExprKind::Column(names), [Accessor::Field(field), rest @ ..]) = (&operand.kind, path)
            && matches!(value.op, ExprOp::Row | ExprOp::Case)
        {
            let names = [names.as_slice(), std::slice::from_ref(field)].concat();
            (value, path) = (self.column(&names, operand.offset)?.value, rest);
        }
        let is_subscript = |accessor: &Accessor| matches!(accessor, Accessor::Index(_) | Accessor::Slice(..));
        for run in path.chunk_by(|a, b| is_subscript(a) && is_subscript(b)) {
            value = match &run[0] {
                Accessor::Field(name) if let Some((position, ty)) = self.output_of(&value, name) => {
                    Expr::new(ExprOp::Field(position), [value], ty)
                }
                Accessor::Field(name) => field_of(value, name)?,
                Accessor::Star => return Err(cannot_expand()),
                _ => self.subscript(value, run)?,
            };
        }
        Ok(value)
    }

    /// The fields of `(function(…)).*`. As in PostgreSQL, each makes the call again.
    pub fn result_fields(&mut self, call: &ast::Expr) -> Result<Vec<Field>> {
        let call = self.expr(call)?.expr;
        let sets = &self.level().calls.sets;
        let set =
            sets.iter().find(|set| call.as_column() == Some(set.output)).map(|set| set.routine.function);
        let columns = set.or(call.function()).and_then(|function| self.result_columns.get(function));
        let columns = columns.filter(|columns| call.ty == Type::RECORD && !columns.is_empty());
        let field = |(position, (name, ty)): (usize, &(String, Type))| {
            Field::new(name, Expr::new(ExprOp::Field(position), [call.clone()], *ty))
        };
        Ok(columns.ok_or_else(cannot_expand)?.iter().enumerate().map(field).collect())
    }

    /// The position and type of the column `name` of a function's result.
    fn output_of(&self, call: &Expr, name: &str) -> Option<(usize, Type)> {
        let columns = self.result_columns.get(call.function().filter(|_| call.ty == Type::RECORD)?)?;
        columns.iter().position(|column| column.0 == name).map(|position| (position, columns[position].1))
    }

    fn subscript(&mut self, array: Expr, accessors: &[Accessor]) -> Result<Expr> {
        let ty = array.ty.as_array();
        let array = self.coerce(Term::new(array, 0), ty)?;
        if !ty.is_array {
            let message = format!(
                "cannot subscript type {} because it does not support subscripting",
                ty.without_modifier()
            );
            return Err(Error::new(DATATYPE_MISMATCH, message));
        }
        let (mut subscripts, mut args) = (Vec::new(), vec![array]);
        for accessor in accessors {
            let (subscript, numbers) = match accessor {
                Accessor::Slice(lower, upper) => (
                    Subscript::Slice { has_lower: lower.is_some(), has_upper: upper.is_some() },
                    [lower.as_ref(), upper.as_ref()],
                ),
                Accessor::Index(number) => (Subscript::Element, [Some(number), None]),
                Accessor::Field(_) | Accessor::Star => continue,
            };
            subscripts.push(subscript);
            for number in numbers.into_iter().flatten() {
                let term = self.expr(number)?;
                args.push(self.assign(term, Type::INT4, |_, _| {
                    Error::new(DATATYPE_MISMATCH, "array subscript must have type integer")
                })?);
            }
        }
        let is_slice = subscripts.iter().any(|&subscript| subscript != Subscript::Element);
        Ok(Expr::new(ExprOp::Subscript(subscripts), args, if is_slice { ty } else { ty.element() }))
    }
}

fn cannot_expand() -> Error {
    Error::unsupported("expanding a row value with \"*\"")
}

/// The fields of `ROW(…)` are named `f1`, `f2` and so on. No other record's fields are known here.
fn field_of(record: Expr, name: &str) -> Result<Expr> {
    if record.ty != Type::RECORD {
        let message = format!(
            "column notation .{name} applied to type {}, which is not a composite type",
            record.ty.without_modifier()
        );
        return Err(Error::new(WRONG_OBJECT_TYPE, message));
    } else if record.op != ExprOp::Row {
        return Err(Error::unsupported("taking a field of this row value"));
    }
    let position = name.strip_prefix('f').and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    let field = position.and_then(|position| record.args.into_iter().nth(position));
    field.ok_or_else(|| {
        Error::new(UNDEFINED_COLUMN, format!("could not identify column \"{name}\" in record data type"))
    })
}
