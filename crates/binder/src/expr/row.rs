//! Row values: their types, their fields, and their casts to composite types.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, UNDEFINED_COLUMN, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_functions::cast::{self, Context};
use stampede_plan::{Expr, ExprOp, Spelling};
use stampede_syntax::ast;
use stampede_types::{self as types, Type};

use super::Term;
use crate::binder::Binder;
use crate::range::Field;

impl Binder<'_> {
    /// The type of an anonymous row of these values.
    pub fn row_type<'f>(&self, fields: impl Iterator<Item = (String, &'f Expr)>) -> Result<Type> {
        let field = |(name, value): (String, &Expr)| {
            Ok(types::Field { name, ty: value.ty, collation: self.declared_collation_of(value)? })
        };
        Ok(Type::row_of(&fields.map(field).collect::<Result<Vec<_>>>()?))
    }

    /// `ROW(…)`, whose fields are named `f1`, `f2` and so on.
    pub(super) fn record(&mut self, fields: Vec<Term>) -> Result<Expr> {
        let fields = fields.into_iter().map(|field| self.of_any_type(field)).collect::<Result<Vec<_>>>()?;
        let ty = self.row_type((1..).map(|number| format!("f{number}")).zip(&fields))?;
        Ok(Expr::new(ExprOp::Row, fields, ty))
    }

    /// Casts the fields of a row one by one. A string literal among them is read as its field's type.
    pub(super) fn composite(&mut self, values: Vec<Term>, to: Type, context: Context) -> Result<Expr> {
        let fields = to.fields().unwrap_or_default();
        cast::check_field_count(to, values.len(), fields.len())?;
        let values = values.into_iter().zip(&*fields).zip(1..).map(|((term, field), number)| {
            self.convert(term, field.ty, context, |from, wanted| {
                cast::cannot_cast_row(to, format!("Cannot cast type {from} to {wanted} in column {number}."))
            })
        });
        Ok(Expr::new(ExprOp::Row, values.collect::<Result<Vec<_>>>()?, to.base()))
    }

    /// The fields of a row that was bound before its type was known, with its literals unknown again.
    pub(super) fn fields_as_written(&mut self, row: Term) -> Vec<Term> {
        let term = |mut field: Expr| {
            if field.op == ExprOp::Spelled(Spelling::Untyped) {
                field = field.args.remove(0);
            }
            if field.ty == Type::TEXT {
                match field.op {
                    ExprOp::Constant(_) => field.ty = Type::UNKNOWN,
                    ExprOp::Parameter(number) if self.parameters.defaulted.contains(&number) => {
                        (self.parameters.types[number], field.ty) = (Type::UNKNOWN, Type::UNKNOWN);
                    }
                    _ => {}
                }
            }
            Term::new(field, row.offset)
        };
        row.expr.args.into_iter().map(term).collect()
    }

    pub(super) fn field_of(&mut self, row: Expr, name: &str) -> Result<Expr> {
        let ty = row.ty;
        if !ty.is_record() {
            let message = format!(
                "column notation .{name} applied to type {}, which is not a composite type",
                ty.plain_name()
            );
            return Err(Error::new(WRONG_OBJECT_TYPE, message));
        }
        self.find_field(&row, name).ok_or_else(|| {
            let message = if ty.is_anonymous_record() {
                format!("could not identify column \"{name}\" in record data type")
            } else {
                format!("column \"{name}\" not found in data type {ty}")
            };
            Error::new(UNDEFINED_COLUMN, message)
        })
    }

    pub fn find_field(&mut self, row: &Expr, name: &str) -> Option<Expr> {
        let fields = row.ty.fields()?;
        let name = self.present_field_name(row.ty, name);
        let position = fields.iter().position(|field| field.name == name)?;
        Some(self.field_at(row, position, &fields[position]))
    }

    /// The fields of `expr`, if it is `(value).*`. As in PostgreSQL, each computes the value again.
    pub fn expanded(&mut self, expr: &ast::Expr) -> Result<Option<Vec<Field>>> {
        let ast::ExprKind::Access { operand, path } = &expr.kind else { return Ok(None) };
        let [path @ .., ast::Accessor::Star] = &path[..] else { return Ok(None) };
        let fields = self.access(operand, path).and_then(|row| {
            let fields = self.fields_of(&row)?.into_iter();
            Ok(fields
                .filter_map(|it| Some(Field { name: self.written_field_name(row.ty, &it.name)?, ..it }))
                .collect())
        });
        fields.map(Some).map_err(|error| error.at(expr.offset))
    }

    pub fn fields_of(&mut self, row: &Expr) -> Result<Vec<Field>> {
        let fields = row.ty.fields().ok_or_else(|| match row.ty.is_record() {
            true => Error::new(WRONG_OBJECT_TYPE, "record type has not been registered"),
            false => Error::new(WRONG_OBJECT_TYPE, format!("type {} is not composite", row.ty.plain_name())),
        })?;
        Ok(fields
            .iter()
            .enumerate()
            .map(|(at, field)| Field::new(&field.name, self.field_at(row, at, field)))
            .collect())
    }

    pub fn field_at(&mut self, row: &Expr, position: usize, field: &types::Field) -> Expr {
        self.note_attribute(row.ty, &field.name);
        self.has_collations |= !field.collation.is_default();
        match row.op {
            ExprOp::Row if row.args[position].ty == field.ty && !self.keeps_rows_whole => {
                row.args[position].clone()
            }
            _ => Expr::new(ExprOp::Field(position), [row.clone()], field.ty),
        }
    }
}

/// Rows are compared as they are stored, so their fields must be of the same types.
pub(super) fn check_comparable(left: Type, right: Type) -> Result<()> {
    let Some((left, right)) = left.fields().zip(right.fields()) else { return Ok(()) };
    let mut pairs = (1..).zip(left.iter().zip(&*right).map(|(left, right)| (left.ty, right.ty)));
    let message = match pairs.find(|(_, (left, right))| !left.is_stored_as(*right)) {
        Some((number, (left, right))) => {
            let (left, right) = (left.plain_name(), right.plain_name());
            format!("cannot compare dissimilar column types {left} and {right} at record column {number}")
        }
        None if left.len() != right.len() => {
            "cannot compare record types with different numbers of columns".into()
        }
        None => return Ok(()),
    };
    Err(Error::new(DATATYPE_MISMATCH, message))
}
