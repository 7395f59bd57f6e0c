//! Assignment to a part of a value: a field, an element or a slice, at any depth.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED, UNDEFINED_COLUMN};
use stampede_base::{Error, Result, stack};
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast::{self, Accessor};
use stampede_types::Type;

use super::{Term, column_name};
use crate::binder::Binder;

impl Binder<'_> {
    /// `whole`, which is named `name`, with `value` at the end of `path`. The result is of `whole`'s base type,
    /// so that a domain is checked only once all its parts have their values.
    pub fn with_part(&mut self, whole: Expr, name: &str, path: &[Accessor], value: Term) -> Result<Expr> {
        stack::check_depth()?;
        let whole = super::coerce::unwrapped(whole);
        let subscripts = path.iter().take_while(|it| it.is_subscript()).count();
        match path {
            [Accessor::Field(field), rest @ ..] => self
                .sharing(Term::new(whole, value.offset), |binder, row| {
                    binder.with_field(row.expr, [name, field], rest, value)
                }),
            _ if subscripts == 0 => {
                Err(Error::new(FEATURE_NOT_SUPPORTED, "row expansion via \"*\" is not supported here"))
            }
            _ if whole.ty == Type::JSONB => self.with_jsonb_part(whole, path, value),
            _ if subscripts == path.len() => {
                self.with_elements(whole, name, path.split_at(subscripts), value)
            }
            _ => self.sharing(Term::new(whole, value.offset), |binder, array| {
                binder.with_elements(array.expr, name, path.split_at(subscripts), value)
            }),
        }
    }

    pub(super) fn variable_with_part(
        &mut self,
        whole: &ast::Expr,
        path: &[Accessor],
        value: &ast::Expr,
    ) -> Result<Expr> {
        let (name, whole, value) =
            (column_name(whole).unwrap_or_default(), self.expr(whole)?, self.expr(value)?);
        self.with_part(whole.expr, &name, path, value)
    }

    fn with_field(
        &mut self,
        row: Expr,
        [column, name]: [&str; 2],
        rest: &[Accessor],
        value: Term,
    ) -> Result<Expr> {
        let ty = row.ty;
        let cannot = |code, reason: String| {
            Error::new(
                code,
                format!("cannot assign to field \"{name}\" of column \"{column}\" because {reason}"),
            )
        };
        if !ty.is_record() {
            return Err(cannot(
                DATATYPE_MISMATCH,
                format!("its type {} is not a composite type", ty.plain_name()),
            ));
        }
        let fields = self.fields_of(&row)?;
        let Some(position) = fields.iter().position(|field| field.name == name) else {
            return Err(cannot(UNDEFINED_COLUMN, format!("there is no such column in data type {ty}")));
        };
        let mut values: Vec<_> = fields.into_iter().map(|field| field.value).collect();
        values[position] = self.new_part(values[position].clone(), name, rest, value, |from, to| {
            format!("subfield \"{name}\" is of type {to} but expression is of type {from}")
        })?;
        Ok(Expr::new(ExprOp::Row, values, ty))
    }

    fn with_elements(
        &mut self,
        array: Expr,
        name: &str,
        (subscripts, rest): (&[Accessor], &[Accessor]),
        value: Term,
    ) -> Result<Expr> {
        let (ty, old) = (array.ty, self.subscript(array, subscripts)?);
        let ExprOp::Subscript(subscripts) = old.op.clone() else {
            return Err(Error::unsupported(format!("assignment to a subscript of type {ty}")));
        };
        let mut args = old.args.clone();
        let new = self.new_part(old, name, rest, value, |from, to| {
            format!(
                "subscripted assignment to \"{name}\" requires type {to} but expression is of type {from}"
            )
        })?;
        args.push(new);
        Ok(Expr::new(ExprOp::Replace(subscripts), args, ty))
    }

    fn new_part(
        &mut self,
        old: Expr,
        name: &str,
        rest: &[Accessor],
        value: Term,
        mismatch: impl FnOnce(Type, Type) -> String,
    ) -> Result<Expr> {
        let (ty, offset) = (old.ty, value.offset);
        let value =
            if rest.is_empty() { value } else { Term::new(self.with_part(old, name, rest, value)?, offset) };
        self.assign(value, ty, |from, to| {
            Error::new(DATATYPE_MISMATCH, mismatch(from, to))
                .hint("You will need to rewrite or cast the expression.")
        })
    }
}
