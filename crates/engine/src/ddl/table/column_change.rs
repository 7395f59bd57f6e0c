//! ALTER COLUMN and RENAME COLUMN.

use std::sync::Arc;

use stampede_base::sqlstate::{
    DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE, OBJECT_NOT_IN_PREREQUISITE_STATE,
    SYNTAX_ERROR, UNDEFINED_COLUMN,
};
use stampede_base::{Error, Result};
use stampede_binder::{TableScope, resolve_type};
use stampede_catalog::{Column, Index, KeySource, Object, Sequence};
use stampede_locks::Mode;
use stampede_plan::{ColumnInfo, Expr, Then};
use stampede_syntax::ast::{self, ColumnChange, DropBehavior, ExprKind, SequenceOption};
use stampede_syntax::{parse_expression, quote_identifier};

use super::column::{check_identity_type, check_storable, collation_for, generation};
use super::{Editor, find_column, is_system_column};
use crate::ddl::index::check_indexable;
use crate::ddl::missing;

impl Editor<'_> {
    pub(super) fn change_column(&mut self, name: &str, change: &ColumnChange) -> Result<()> {
        if is_system_column(name) {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, format!("cannot alter system column \"{name}\"")));
        }
        let position = find_column(&self.table, name)?;
        let is_identity = self.table.columns[position].identity.is_some();
        match change {
            ColumnChange::SetDefault(_) | ColumnChange::DropDefault if is_identity => {
                let error = Error::new(
                    SYNTAX_ERROR,
                    format!("{} is an identity column", self.describe_column(position)),
                );
                let hint = "Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY instead.";
                return Err(if matches!(change, ColumnChange::DropDefault) {
                    error.hint(hint)
                } else {
                    error
                });
            }
            ColumnChange::SetDefault(expr) => self.set_default(position, expr)?,
            ColumnChange::DropDefault => self.table.columns[position].default = None,
            ColumnChange::SetNotNull => self.add_not_null(position, None)?,
            ColumnChange::DropNotNull => self.drop_not_null(position)?,
            ColumnChange::SetType { type_name, collation, using } => {
                self.set_type(position, type_name, collation.as_ref(), using.as_ref())?
            }
            ColumnChange::AddIdentity(identity) => self.add_identity(position, identity)?,
            ColumnChange::AlterIdentity { always, options } => {
                self.ddl.change_sequence(&*self.lock_identity_sequence(position)?, options)?;
                let identity = &mut self.table.columns[position].identity;
                *identity = always.map(generation).or(*identity);
            }
            ColumnChange::DropIdentity { if_exists } if !is_identity => {
                missing(self.not_an_identity(position), *if_exists)?
            }
            ColumnChange::DropIdentity { .. } => {
                let sequence = Object::Sequence(self.lock_identity_sequence(position)?);
                let column = &mut self.table.columns[position];
                (column.identity, column.default) = (None, None);
                self.through_catalog(|ddl| ddl.drop_all(&[sequence], DropBehavior::Restrict))?;
            }
            ColumnChange::SetStatistics(target) if *target < -1 => {
                return Err(Error::new(
                    INVALID_PARAMETER_VALUE,
                    format!("statistics target {target} is too low"),
                ));
            }
            // Samples have one size, and storage decides by itself where a large value goes.
            ColumnChange::SetStatistics(_) | ColumnChange::SetStorage(_) => {}
            _ => return Err(Error::unsupported("this change to a column")),
        }
        Ok(())
    }

    /// Stored SQL text is bound under the old name, and printed under the new one.
    pub(super) fn rename_column(&mut self, from: &str, to: &str) -> Result<()> {
        let Some((position, column)) = self.table.column_named(from) else {
            return Err(Error::new(UNDEFINED_COLUMN, format!("column \"{from}\" does not exist")));
        };
        self.check_column_name_is_free(to)?;
        let scope = TableScope::new(&self.ddl.names, Arc::new(self.table.clone()), self.indexes())?;
        let (bound, mut columns) = (scope.table().clone(), scope.into_columns());
        let renamed = columns.add(ColumnInfo { ty: column.ty, name: Some(to.into()), qualifier: None });
        let print = |expr: &Expr| {
            let mut expr = expr.clone();
            expr.rewrite(&mut |expr| {
                if expr.as_column() == Some(bound.columns[position]) {
                    *expr = Expr::column(renamed, expr.ty);
                }
                Then::Descend
            });
            stampede_plan::sql::stored(&expr, &columns, None)
        };
        for check in &mut self.table.checks {
            if let Some(bound) = bound.checks.iter().find(|bound| bound.name == check.name) {
                check.condition = print(&bound.condition)?;
            }
        }
        for bound in &bound.indexes {
            let mut index = Index {
                predicate: bound.predicate.as_ref().map(print).transpose()?,
                ..(*bound.index).clone()
            };
            for (key, expr) in
                index.keys.iter_mut().zip(&bound.keys).filter(|(key, _)| key.column().is_none())
            {
                key.source = KeySource::Expression(print(expr)?);
            }
            self.ddl.catalog.put(Object::Index(Arc::new(index)));
        }
        self.pin_not_null_names();
        self.table.columns[position].name = to.into();
        Ok(())
    }

    fn set_type(
        &mut self,
        position: usize,
        type_name: &ast::TypeName,
        collation: Option<&ast::QualifiedName>,
        using: Option<&ast::Expr>,
    ) -> Result<()> {
        let (old, ty) = (self.table.columns[position].clone(), resolve_type(type_name)?);
        let new = Column { ty, collation: collation_for(ty, collation)?, missing: None, ..old.clone() };
        check_storable(&new)?;
        self.ddl.hold_definitions(&new, self.table.oid, self.table.is_temporary())?;
        self.ddl.check_fields_may_change(self.table.oid, true)?;
        self.ddl.check_type_may_change(self.table.oid, position, &old.name)?;
        let cannot_cast = |what: &str| {
            let message = format!(
                "{what}column \"{}\" cannot be cast automatically to type {}",
                old.name,
                ty.without_modifier()
            );
            Error::new(DATATYPE_MISMATCH, message)
        };
        let mut scope = self.ddl.scope(&self.table)?;
        let value = match using {
            Some(using) => scope.transform(using, &new)?,
            None => scope
                .transform(&ast::Expr { kind: ExprKind::Column(vec![old.name.clone()]), offset: 0 }, &new)
                .map_err(|_| {
                    cannot_cast("").hint(format!(
                        "You might need to specify \"USING {}::{ty}\".",
                        quote_identifier(&old.name)
                    ))
                })?,
        };
        self.table.columns[position] = new;
        if old.identity.is_some() {
            check_identity_type(ty)?;
            self.ddl.change_sequence(
                &*self.lock_identity_sequence(position)?,
                &[SequenceOption::As(type_name.clone())],
            )?;
        } else if let Some(default) = &old.default {
            self.set_default(position, &parse_expression(default)?)
                .map_err(|_| cannot_cast("default for "))?;
        }
        self.rewrite(scope, Some((position, value)), None)?;
        if old.not_null {
            self.verify_not_null(position)?;
        }
        self.table.checks.iter().try_for_each(|check| self.verify_check(check))?;
        // Binding them finds the checks that make no sense for the new type, rows or no rows.
        TableScope::new(&self.ddl.names, Arc::new(self.table.clone()), Vec::new())?;
        self.indexes()
            .iter()
            .try_for_each(|index| self.ddl.rebuild(&self.table, self.retyped(index, position, &old)?))
    }

    /// An index, with the types that its keys have now that the column at `position` is no longer `old`.
    fn retyped(&self, index: &Index, position: usize, old: &Column) -> Result<Index> {
        let (mut index, mut scope) = (index.clone(), self.ddl.scope(&self.table)?);
        let new = &self.table.columns[position];
        for key in &mut index.keys {
            key.ty = match &key.source {
                KeySource::Column(position) => self.table.columns[*position].ty,
                KeySource::Expression(sql) => scope.stored(sql)?.ty,
            };
            check_indexable(key.ty)?;
            if key.column() == Some(position)
                && (key.order.collation == old.collation.in_force(old.ty) || !new.ty.is_collatable())
            {
                key.order.collation = new.collation.in_force(new.ty);
            }
        }
        Ok(index)
    }

    fn add_identity(&mut self, position: usize, identity: &ast::Identity) -> Result<()> {
        let fault = match &self.table.columns[position] {
            Column { not_null: false, .. } => "must be declared NOT NULL before identity can be added",
            Column { identity: Some(_), .. } => "is already an identity column",
            Column { default: Some(_), .. } => "already has a default value",
            _ => return self.make_identity(position, generation(identity.always), &identity.options),
        };
        Err(Error::new(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            format!("{} {fault}", self.describe_column(position)),
        ))
    }

    fn lock_identity_sequence(&self, position: usize) -> Result<Arc<Sequence>> {
        let sequence = self.ddl.identity_sequence(&self.table, position).map(Object::Sequence);
        match sequence.map(|it| self.ddl.catalog.lock(&it, Mode::ShareRowExclusive)).transpose()?.flatten() {
            Some(Object::Sequence(sequence)) => Ok(sequence),
            _ => Err(self.not_an_identity(position)),
        }
    }

    fn not_an_identity(&self, position: usize) -> Error {
        Error::new(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            format!("{} is not an identity column", self.describe_column(position)),
        )
    }
}
