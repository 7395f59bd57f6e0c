//! ALTER COLUMN and RENAME COLUMN.

use std::sync::Arc;

use stampede_base::sqlstate::{
    FEATURE_NOT_SUPPORTED, OBJECT_NOT_IN_PREREQUISITE_STATE, SYNTAX_ERROR, UNDEFINED_COLUMN,
};
use stampede_base::{Error, Result};
use stampede_catalog::{Column, Generated, Index, KeySource, Object, Sequence};
use stampede_locks::Mode;
use stampede_plan::{ColumnInfo, Expr, Then};
use stampede_syntax::ast::{self, ColumnChange, DropBehavior};

use super::Editor;
use super::column::generation;
use super::retype::NewType;
use super::tuning::{set_compression, set_statistics, set_storage};
use crate::ddl::missing;
use crate::ddl::options::{COLUMN_OPTIONS, reset_options, set_options};

impl Editor<'_> {
    /// Leaves a new type in `types`, to be given together with the statement's others.
    pub(super) fn change_column<'a>(
        &mut self,
        name: &str,
        change: &'a ColumnChange,
        types: &mut Vec<NewType<'a>>,
    ) -> Result<()> {
        if Column::is_system_name(name) {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, format!("cannot alter system column \"{name}\"")));
        }
        let position = self.table.find_column(name)?;
        let is_identity = self.table.columns[position].identity.is_some();
        match change {
            ColumnChange::SetDefault(_) | ColumnChange::DropDefault
                if is_identity || self.table.columns[position].generated.is_some() =>
            {
                return Err(self.has_no_default(position, matches!(change, ColumnChange::DropDefault)));
            }
            ColumnChange::SetDefault(expr) => self.set_default(position, expr)?,
            ColumnChange::DropDefault => self.table.columns[position].default = None,
            ColumnChange::SetNotNull => self.add_not_null(position, None)?,
            ColumnChange::DropNotNull => self.drop_not_null(position)?,
            ColumnChange::SetType { type_name, collation, using } => types.push(NewType {
                position,
                type_name,
                collation: collation.as_ref(),
                using: using.as_ref(),
            }),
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
            ColumnChange::SetExpression(expr) => self.set_expression(position, expr)?,
            ColumnChange::DropExpression { if_exists } => self.drop_expression(position, *if_exists)?,
            ColumnChange::SetStatistics(target) => {
                set_statistics(&mut self.table.columns[position], *target)?
            }
            ColumnChange::SetStorage(name) => set_storage(&mut self.table.columns[position], &name.name)?,
            ColumnChange::SetCompression(name) => {
                set_compression(&mut self.table.columns[position], &name.name)?
            }
            ColumnChange::SetOptions(given) => {
                set_options(&mut self.table.columns[position].tuning.options, given, COLUMN_OPTIONS)?
            }
            ColumnChange::ResetOptions(given) => {
                reset_options(&mut self.table.columns[position].tuning.options, given)?
            }
        }
        Ok(())
    }

    /// Stored SQL text is bound under the old name, and printed under the new one.
    pub(super) fn rename_column(&mut self, from: &str, to: &str) -> Result<()> {
        let Some((position, column)) = self.table.column_named(from) else {
            return Err(Error::new(UNDEFINED_COLUMN, format!("column \"{from}\" does not exist")));
        };
        self.check_column_name_is_free(to)?;
        self.ddl.check_unread_by_expressions(self.table.oid, from)?;

        let scope = self.scope_with_checks(self.indexes())?;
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
        for generated in &bound.rules.generated {
            self.table.columns[generated.position].default = Some(print(&generated.value)?);
        }
        for at in 0..self.table.triggers.len() {
            self.table.triggers[at].condition =
                self.condition_with_name(&self.table.triggers[at], position, to)?;
        }
        self.pin_not_null_names();
        self.table.columns[position].name = to.into();
        Ok(())
    }

    fn add_identity(&mut self, position: usize, identity: &ast::Identity) -> Result<()> {
        let fault = match &self.table.columns[position] {
            column if !column.is_never_null() => "must be declared NOT NULL before identity can be added",
            Column { identity: Some(_), .. } => "is already an identity column",
            Column { default: Some(_), .. } => "already has a default value",
            _ => return self.make_identity(position, generation(identity.always), &identity.options),
        };
        Err(Error::new(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            format!("{} {fault}", self.describe_column(position)),
        ))
    }

    pub(super) fn lock_identity_sequence(&self, position: usize) -> Result<Arc<Sequence>> {
        let sequence = self.ddl.identity_sequence(&self.table, position).map(Object::Sequence);
        match self.ddl.catalog.lock_found(sequence, Mode::ShareRowExclusive)? {
            Some(Object::Sequence(sequence)) => Ok(sequence),
            _ => Err(self.not_an_identity(position)),
        }
    }

    fn has_no_default(&self, position: usize, is_drop: bool) -> Error {
        let (kind, action) = match (self.table.columns[position].generated, is_drop) {
            (None, _) => ("an identity", is_drop.then_some("DROP IDENTITY")),
            (Some(generated), true) => {
                ("a generated", (generated == Generated::Stored).then_some("DROP EXPRESSION"))
            }
            (Some(_), false) => ("a generated", Some("SET EXPRESSION")),
        };
        let error = Error::new(SYNTAX_ERROR, format!("{} is {kind} column", self.describe_column(position)));
        action.into_iter().fold(error, |error, action| {
            error.hint(format!("Use ALTER TABLE ... ALTER COLUMN ... {action} instead."))
        })
    }

    fn not_an_identity(&self, position: usize) -> Error {
        Error::new(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            format!("{} is not an identity column", self.describe_column(position)),
        )
    }
}
