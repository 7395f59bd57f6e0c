//! ALTER COLUMN … TYPE.

use std::sync::Arc;

use stampede_base::sqlstate::{DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED, INVALID_COLUMN_DEFINITION};
use stampede_base::{Error, Result};
use stampede_binder::{TableScope, resolve_type};
use stampede_catalog::{Column, ColumnTuning, Index, KeySource, Object};
use stampede_plan::{ColumnId, Expr, ExprOp};
use stampede_syntax::ast::{self, ExprKind, SequenceOption};
use stampede_syntax::{parse_expression, quote_identifier};
use stampede_types::{Kind, Type};

use super::Editor;
use super::column::{check_identity_type, check_storable, collation_for};
use crate::ddl::index::retype_key;

pub(super) struct NewType<'a> {
    pub position: usize,
    pub type_name: &'a ast::TypeName,
    pub collation: Option<&'a ast::QualifiedName>,
    pub using: Option<&'a ast::Expr>,
}

impl Editor<'_> {
    /// Each USING reads the row as it was before any of them, and the table is rewritten at most once.
    pub(super) fn set_types(&mut self, types: &[NewType]) -> Result<()> {
        if types.is_empty() {
            return Ok(());
        }
        let (old, mut scope) = (self.table.columns.clone(), self.ddl.scope(&self.table)?);
        let converted = types.iter().map(|it| self.converted(it, &mut scope)).collect::<Result<Vec<_>>>()?;
        let (mut values, mut rewritten) = (Vec::new(), Vec::new());
        for (&NewType { position, type_name, .. }, (column, value)) in types.iter().zip(converted) {
            if self.table.columns[position].ty != old[position].ty {
                let message = format!("cannot alter type of column \"{}\" twice", column.name);
                return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
            }
            self.table.columns[position] = column;
            self.retype_default(position, type_name)?;
            if !keeps_bytes(&value, scope.table().columns[position]) {
                rewritten.push(position);
            }
            values.push((position, value));
        }
        if !rewritten.is_empty() {
            self.rewrite(scope, values, None)?;
        }
        types.iter().try_for_each(|it| self.verify_column(it.position))?;
        // Binding them finds the checks that make no sense for the new types, rows or no rows.
        self.scope_with_checks(Vec::new())?;
        self.retype_indexes(&old, !rewritten.is_empty())?;
        rewritten.into_iter().try_for_each(|position| self.verify_keys_over(position))
    }

    /// The column as it will be, and its new value over the rows that `scope` describes.
    fn converted(&self, new: &NewType, scope: &mut TableScope) -> Result<(Column, Expr)> {
        let (old, ty) = (&self.table.columns[new.position], resolve_type(new.type_name)?);
        let column = Column {
            ty,
            collation: collation_for(ty, new.collation)?,
            tuning: ColumnTuning { storage: None, compression: None, ..old.tuning.clone() },
            ..old.clone()
        };
        check_storable(&column)?;
        self.ddl.hold_definitions(&column, self.table.oid, self.table.is_temporary())?;
        self.ddl.check_row_type_unstored(self.table.oid)?;
        self.check_retypable(new.position, new.using.is_some())?;

        let value = match new.using {
            Some(using) => scope.transform(using, &column)?,
            None => scope
                .transform(&ast::Expr { kind: ExprKind::Column(vec![old.name.clone()]), offset: 0 }, &column)
                .map_err(|_| {
                    cannot_cast("", &column).hint(format!(
                        "You might need to specify \"USING {}::{ty}\".",
                        quote_identifier(&old.name)
                    ))
                })?,
        };
        Ok((column, value))
    }

    /// Makes whatever fills a column give its new type.
    fn retype_default(&mut self, position: usize, type_name: &ast::TypeName) -> Result<()> {
        let column = self.table.columns[position].clone();
        match &column.default {
            _ if column.identity.is_some() => {
                check_identity_type(column.ty)?;
                self.ddl.change_sequence(
                    &*self.lock_identity_sequence(position)?,
                    &[SequenceOption::As(type_name.clone())],
                )
            }
            Some(sql) if column.generated.is_some() => self
                .set_generation(position, &parse_expression(sql)?)
                .map_err(|_| cannot_cast("generation expression for ", &column)),
            Some(sql) => self
                .set_default(position, &parse_expression(sql)?)
                .map_err(|_| cannot_cast("default for ", &column)),
            None => Ok(()),
        }
    }

    fn retype_indexes(&self, old: &[Column], is_rewritten: bool) -> Result<()> {
        for index in self.indexes() {
            let retyped = self.retyped(&index, old)?;
            let keeps_order =
                retyped.keys.iter().map(|key| key.order).eq(index.keys.iter().map(|key| key.order));
            if is_rewritten || !keeps_order || index.expressions().next().is_some() {
                self.ddl.rebuild(&self.table, retyped)?;
            } else {
                self.ddl.catalog.put(Object::Index(Arc::new(retyped)));
            }
        }
        Ok(())
    }

    /// An index, with the types that its keys have now that the columns are no longer `old`.
    fn retyped(&self, index: &Index, old: &[Column]) -> Result<Index> {
        let (mut retyped, mut scope) = (index.clone(), self.ddl.scope(&self.table)?);
        for key in &mut retyped.keys {
            let ty = match &key.source {
                KeySource::Column(position) => self.table.columns[*position].ty,
                KeySource::Expression(sql) => scope.stored(sql)?.ty,
            };
            retype_key(key, ty, index.method)?;
            if let Some((old, new)) = key.column().map(|at| (&old[at], &self.table.columns[at]))
                && (key.order.collation == old.collation.in_force(old.ty) || !new.ty.is_collatable())
            {
                key.order.collation = new.collation.in_force(new.ty);
            }
        }
        Ok(retyped)
    }

    /// Refuses a column that a view, a trigger or a generated column relies on.
    fn check_retypable(&self, position: usize, has_using: bool) -> Result<()> {
        let (columns, refusal) =
            (&self.table.columns, |user| format!("cannot alter type of a column used {user}"));
        let name = &columns[position].name;
        if has_using && columns[position].generated.is_some() {
            return Err(Error::new(
                INVALID_COLUMN_DEFINITION,
                "cannot specify USING when altering type of generated column",
            )
            .detail(format!("Column \"{name}\" is a generated column.")));
        } else if let Some(&user) = self.generated_from(position)?.first() {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, refusal("by a generated column")).detail(format!(
                "Column \"{name}\" is used by generated column \"{}\".",
                columns[user].name
            )));
        } else if let Some(trigger) = self.triggers_over(position)?.first() {
            let table = self.ddl.describe(&self.as_object());
            return Err(Error::new(FEATURE_NOT_SUPPORTED, refusal("in a trigger definition"))
                .detail(format!("trigger {} on {table} depends on column \"{name}\"", trigger.name)));
        }
        self.ddl.check_type_may_change(self.table.oid, position, name)
    }
}

fn cannot_cast(part: &str, column: &Column) -> Error {
    let (name, ty) = (&column.name, column.ty.without_modifier());
    Error::new(
        DATATYPE_MISMATCH,
        format!("{part}column \"{name}\" cannot be cast automatically to type {ty}"),
    )
}

/// Whether `value` is the column with its bytes as they are, whatever the row.
fn keeps_bytes(value: &Expr, column: ColumnId) -> bool {
    match (&value.op, &value.args[..]) {
        (ExprOp::Cast { .. }, [operand]) => {
            holds_all_of(value.ty, operand.ty) && keeps_bytes(operand, column)
        }
        _ => value.as_column() == Some(column),
    }
}

fn holds_all_of(new: Type, old: Type) -> bool {
    let is_wider = new.modifier == Type::NO_MODIFIER || (0..=new.modifier).contains(&old.modifier);
    match (old.kind, new.kind) {
        _ if new != new.base() || old.is_array || new.is_array => false,
        (Kind::Varchar | Kind::Text, Kind::Varchar | Kind::Text) => is_wider,
        (Kind::Numeric, Kind::Numeric) => {
            let has_same_scale =
                new.modifier == Type::NO_MODIFIER || new.modifier as u16 == old.modifier as u16;
            is_wider && has_same_scale && new.packed_scale() == old.packed_scale()
        }
        (Kind::Time | Kind::Timestamp | Kind::Timestamptz, kind) => kind == old.kind && is_wider,
        _ => old.base() == new,
    }
}
