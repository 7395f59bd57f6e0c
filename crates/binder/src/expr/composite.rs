//! Arrays and rows, and access to their parts.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_plan::{Expr, ExprOp, Subscript};
use stampede_syntax::ast::{self, Accessor, ExprKind};
use stampede_types::{Array, Type};

use super::Term;
use crate::binder::Binder;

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
                let ty = if terms.iter().any(|term| {
                    term.expr.ty.is_array
                        && (!target.element().is_array
                            || term.expr.op == ExprOp::Array && term.expr.ty == target)
                }) {
                    target
                } else {
                    target.element()
                };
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
                ExprKind::Access { .. } if let Some(fields) = self.expanded(expr)? => {
                    terms.extend(fields.into_iter().map(|field| Term::new(field.value, expr.offset)));
                }
                _ => terms.push(self.expr(expr)?),
            }
        }
        Ok(terms)
    }

    pub(super) fn access(&mut self, operand: &ast::Expr, mut path: &[Accessor]) -> Result<Expr> {
        let mut value = self.expr(operand)?.expr;
        if let (ExprKind::Column(names), [Accessor::Field(field), rest @ ..]) = (&operand.kind, path)
            && matches!(value.op, ExprOp::Row | ExprOp::Case | ExprOp::Spelled(_))
            && let Ok(column) =
                self.column(&[names.as_slice(), std::slice::from_ref(field)].concat(), operand.offset)
        {
            (value, path) = (column.value, rest);
        }
        for run in path.chunk_by(|a, b| a.is_subscript() && b.is_subscript()) {
            value = match &run[0] {
                Accessor::Field(name) => {
                    let ty = value.ty;
                    self.field_of(value, name).map_err(|error| self.explain_missing_field(ty, name, error))?
                }
                Accessor::Star => return Err(Error::unsupported("expanding a row value with \"*\"")),
                _ => self.subscript(value, run)?,
            };
        }
        Ok(value)
    }

    pub(super) fn subscript(&mut self, array: Expr, accessors: &[Accessor]) -> Result<Expr> {
        let array = super::coerce::unwrapped(array);
        if array.ty == Type::JSONB {
            return self.jsonb_subscript(array, accessors);
        } else if let (Type::NAME, [Accessor::Index(position)]) = (array.ty, accessors) {
            let position = self.expr(position)?;
            return Ok(self.function("name_byte", vec![Term::new(array, 0), position])?.into_expr());
        }
        let ty = array.ty.as_array();
        let array = self.coerce(Term::new(array, 0), ty)?;
        if ty == Type::POINT {
            return Err(Error::unsupported("a subscript of a point"));
        } else if !ty.is_array {
            let message = format!(
                "cannot subscript type {} because it does not support subscripting",
                ty.without_modifier()
            );
            return Err(Error::new(DATATYPE_MISMATCH, message));
        }
        if accessors.len() > Array::MAX_DIMENSIONS {
            let (count, limit) = (accessors.len(), Array::MAX_DIMENSIONS);
            return Err(Error::new(
                PROGRAM_LIMIT_EXCEEDED,
                format!("number of array dimensions ({count}) exceeds the maximum allowed ({limit})"),
            ));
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
