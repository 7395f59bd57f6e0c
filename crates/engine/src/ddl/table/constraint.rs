//! Adds, drops and renames constraints. A key is its index, and a NOT NULL is a flag on its column.

use std::sync::Arc;

use stampede_base::sqlstate::{
    CHECK_VIOLATION, DUPLICATE_OBJECT, INVALID_TABLE_DEFINITION, NOT_NULL_VIOLATION,
    OBJECT_NOT_IN_PREREQUISITE_STATE, SYNTAX_ERROR, UNDEFINED_OBJECT, WRONG_OBJECT_TYPE,
};
use stampede_base::{Error, Result};
use stampede_binder::Condition;
use stampede_catalog::{Check, Deferral, Index, Object, ReplicaIdentity, Validity, choose_name};
use stampede_locks::Mode;
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast::{self, ConstraintKind, DropBehavior};
use stampede_types::Type;

use super::Editor;
use crate::ddl::{missing, stored_text};

/// One of a table's constraints.
enum Found {
    /// A position among the checks.
    Check(usize),
    Key(Arc<Index>),
    /// A position among the foreign keys.
    ForeignKey(usize),
    /// A position among the triggers.
    Trigger(usize),
    /// A column's position.
    NotNull(usize),
}

impl Editor<'_> {
    pub(super) fn add_constraints(&mut self, constraints: &[&ast::Constraint]) -> Result<()> {
        for constraint in constraints {
            let name = constraint.name.as_ref().map(|name| &*name.name);

            match &constraint.kind {
                ConstraintKind::NotNull(column) => {
                    self.require_values(self.table.find_column(&column.name)?, name, validity_of(constraint))?
                }
                ConstraintKind::Check(condition) => {
                    self.add_check(name, condition, validity_of(constraint))?
                }
                ConstraintKind::KeyUsingIndex { primary, index } => {
                    let deferral = Deferral::new(constraint.deferrable, constraint.initially_deferred);
                    self.adopt_index(index, name, *primary, deferral)
                        .map_err(|error| error.at(constraint.offset))?;
                }
                _ => {}
            }
        }
        self.add_keys(constraints)?;
        constraints.iter().try_for_each(|constraint| match &constraint.kind {
            ConstraintKind::ForeignKey(key) => self.add_foreign_key(constraint, key),
            _ => Ok(()),
        })
    }

    pub(super) fn add_not_null(&mut self, position: usize, name: Option<&str>) -> Result<()> {
        self.require_values(position, name, Validity::Valid)
    }

    fn require_values(&mut self, position: usize, name: Option<&str>, validity: Validity) -> Result<()> {
        if !self.table.columns[position].is_never_null() {
            if validity == Validity::Valid {
                self.verify_not_null(position)?;
            }
            self.mark_not_null(position, validity);
        }
        if let Some(name) = name.filter(|&name| name != self.table.not_null_name(position)) {
            self.check_constraint_name_is_free(name)?;
            self.table.columns[position].not_null_name = Some(name.into());
        }
        Ok(())
    }

    /// Reads no rows. The constraint's name is stored only if another has the usual one.
    pub(super) fn mark_not_null(&mut self, position: usize, validity: Validity) {
        let column = &self.table.columns[position];
        if !column.not_null && self.find_constraint(&self.table.not_null_name(position)).is_some() {
            let name = self.choose_constraint_name(&[&column.name], "not_null");
            self.table.columns[position].not_null_name = Some(name);
        }
        let column = &mut self.table.columns[position];
        (column.not_null, column.not_null_validity) = (true, validity);
    }

    pub(super) fn drop_not_null(&mut self, position: usize) -> Result<()> {
        if self.table.columns[position].identity.is_some() {
            return Err(Error::new(
                SYNTAX_ERROR,
                format!("{} is an identity column", self.describe_column(position)),
            ));
        }
        let has_it = |index: &Arc<Index>| index.keys.iter().any(|key| key.column() == Some(position));
        let identifies =
            |index: &&Arc<Index>| self.table.replica_identity == ReplicaIdentity::Index(index.oid);
        let needed_by = [
            (self.primary_key().iter().any(has_it), "a primary key"),
            (self.indexes().iter().filter(identifies).any(has_it), "index used as replica identity"),
        ];
        let column = &mut self.table.columns[position];
        if let Some((_, key)) = needed_by.into_iter().find(|&(is_needed, _)| is_needed) {
            return Err(Error::new(
                INVALID_TABLE_DEFINITION,
                format!("column \"{}\" is in {key}", column.name),
            ));
        }
        (column.not_null, column.not_null_name, column.not_null_validity) = (false, None, Validity::Valid);
        Ok(())
    }

    pub(super) fn drop_constraint(
        &mut self,
        name: &str,
        if_exists: bool,
        behavior: DropBehavior,
    ) -> Result<()> {
        match self.find_constraint(name) {
            Some(Found::Check(at)) => drop(self.table.checks.remove(at)),
            Some(Found::ForeignKey(at)) => {
                let key = self.table.foreign_keys.remove(at);
                let referenced = self.lock_related(key.referenced_table, Mode::AccessExclusive)?;
                self.ddl.context.check_not_in_use(referenced.oid, &referenced.name, "ALTER TABLE")?;
            }
            Some(Found::Trigger(at)) => drop(self.table.triggers.remove(at)),
            Some(Found::Key(index)) => {
                self.through_catalog(|ddl| ddl.drop_all(&[Object::Index(index)], behavior))?
            }
            Some(Found::NotNull(position)) => self.drop_not_null(position)?,
            None => missing(self.no_such_constraint(name), if_exists)?,
        }
        Ok(())
    }

    pub(super) fn rename_constraint(&mut self, from: &str, to: &str) -> Result<()> {
        let missing = || format!("constraint \"{from}\" for table \"{}\" does not exist", self.table.name);
        let found = self.find_constraint(from).ok_or_else(|| Error::new(UNDEFINED_OBJECT, missing()))?;
        self.check_constraint_name_is_free(to)?;
        match found {
            Found::Check(at) => self.table.checks[at].name = to.into(),
            Found::ForeignKey(at) => self.table.foreign_keys[at].name = to.into(),
            Found::Trigger(_) => return Err(Error::unsupported("renaming the constraint of a trigger")),
            Found::Key(index) => self.ddl.rename_relation(&Object::Index(index), to)?,
            Found::NotNull(position) => self.table.columns[position].not_null_name = Some(to.into()),
        }
        Ok(())
    }

    pub(super) fn alter_constraint(
        &mut self,
        name: &str,
        deferral: Option<(bool, bool)>,
        is_enforced: Option<bool>,
    ) -> Result<()> {
        let described = format!("constraint \"{name}\" of relation \"{}\"", self.table.name);
        let message = match self.find_constraint(name).ok_or_else(|| self.no_such_constraint(name))? {
            Found::ForeignKey(at) => {
                return self.alter_foreign_key(at, deferral.map(|it| Deferral::new(it.0, it.1)), is_enforced);
            }
            _ if deferral.is_some() => format!("{described} is not a foreign key constraint"),
            _ if is_enforced.is_some() => format!("cannot alter enforceability of {described}"),
            _ => return Ok(()),
        };
        Err(Error::new(WRONG_OBJECT_TYPE, message))
    }

    pub(super) fn validate_constraint(&mut self, name: &str) -> Result<()> {
        let found = self.find_constraint(name).ok_or_else(|| self.no_such_constraint(name))?;
        let validity = match found {
            Found::Check(at) => self.table.checks[at].validity,
            Found::ForeignKey(at) => self.table.foreign_keys[at].validity,
            Found::NotNull(position) => self.table.columns[position].not_null_validity,
            _ => Validity::NotValid,
        };
        match found {
            _ if validity == Validity::Valid => Ok(()),
            _ if validity == Validity::NotEnforced => {
                Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot validate NOT ENFORCED constraint"))
            }
            Found::Check(at) => {
                self.table.checks[at].validity = Validity::Valid;
                self.verify_check(&self.table.checks[at])
            }
            Found::ForeignKey(at) => self.make_key_valid(at),
            Found::NotNull(position) => self.add_not_null(position, None),
            Found::Key(_) | Found::Trigger(_) => {
                let message =
                    format!("cannot validate constraint \"{name}\" of relation \"{}\"", self.table.name);
                Err(Error::new(WRONG_OBJECT_TYPE, message)
                    .detail("This operation is not supported for this type of constraint."))
            }
        }
    }

    pub(super) fn check_constraint_name_is_free(&self, name: &str) -> Result<()> {
        let message = || format!("constraint \"{name}\" for relation \"{}\" already exists", self.table.name);
        self.find_constraint(name).map_or(Ok(()), |_| Err(Error::new(DUPLICATE_OBJECT, message())))
    }

    pub(super) fn choose_constraint_name(&self, columns: &[&str], label: &str) -> String {
        choose_name(&self.table.name, columns, label, |name| self.find_constraint(name).is_some())
    }

    /// Checks the rows again, after a column's values have been rewritten.
    pub(super) fn verify_column(&self, position: usize) -> Result<()> {
        if self.table.columns[position].is_never_null() {
            self.verify_not_null(position)?;
        }
        self.table
            .checks
            .iter()
            .filter(|it| it.validity == Validity::Valid)
            .try_for_each(|check| self.verify_check(check))
    }

    fn verify_not_null(&self, position: usize) -> Result<()> {
        if !self.has_row_where(|scope| Ok(scope.table().column_expr(position).tested_for_null()))? {
            return Ok(());
        }
        let error = Error::new(
            NOT_NULL_VIOLATION,
            format!("{} contains null values", self.describe_column(position)),
        );
        Err(self.blame(error).in_column(&self.table.columns[position].name))
    }

    fn verify_check(&self, check: &Check) -> Result<()> {
        if !self.has_row_where(|scope| {
            Ok(Expr::new(ExprOp::Is(false), [scope.stored(&check.condition)?], Type::BOOL))
        })? {
            return Ok(());
        }
        let message = format!(
            "check constraint \"{}\" of relation \"{}\" is violated by some row",
            check.name, self.table.name
        );
        Err(self.blame(Error::new(CHECK_VIOLATION, message)).in_constraint(&check.name))
    }

    /// Fixes the names that NOT NULL constraints have now, before what they are made from is renamed.
    pub(super) fn pin_not_null_names(&mut self) {
        for position in 0..self.table.columns.len() {
            if self.table.columns[position].not_null {
                self.table.columns[position].not_null_name = Some(self.table.not_null_name(position).into());
            }
        }
    }

    fn add_check(&mut self, name: Option<&str>, condition: &ast::Expr, validity: Validity) -> Result<()> {
        let mut scope = self.ddl.scope(&self.table)?;
        let condition = scope.condition(condition, Condition::Check)?;
        let name = match name {
            Some(name) => self.check_constraint_name_is_free(name).map(|()| name.to_owned())?,
            None => {
                let positions =
                    condition.columns().into_iter().filter_map(|column| scope.table().position_of(column));
                let columns: Vec<_> = positions.map(|position| &*self.table.columns[position].name).collect();
                let columns = if columns.len() == 1 { &columns[..] } else { &[] };
                self.choose_constraint_name(columns, "check")
            }
        };
        let check =
            Check { oid: stampede_base::Oid(0), name, condition: stored_text(&condition, &scope)?, validity };
        if validity == Validity::Valid {
            self.verify_check(&check)?;
        }
        self.table.checks.push(check);
        Ok(())
    }

    fn find_constraint(&self, name: &str) -> Option<Found> {
        let key =
            || self.indexes().into_iter().find(|index| index.constraint.is_some() && index.name == name);
        let not_null = || {
            self.table
                .live_columns()
                .find(|&(at, column)| column.not_null && self.table.not_null_name(at) == name)
        };
        let check = self.table.checks.iter().position(|check| check.name == name).map(Found::Check);
        check
            .or_else(|| key().map(Found::Key))
            .or_else(|| {
                self.table.foreign_keys.iter().position(|key| key.name == name).map(Found::ForeignKey)
            })
            .or_else(|| {
                self.table
                    .triggers
                    .iter()
                    .position(|it| it.name == name && it.deferral.is_some())
                    .map(Found::Trigger)
            })
            .or_else(|| not_null().map(|(position, _)| Found::NotNull(position)))
    }

    fn no_such_constraint(&self, name: &str) -> Error {
        Error::new(
            UNDEFINED_OBJECT,
            format!("constraint \"{name}\" of relation \"{}\" does not exist", self.table.name),
        )
    }
}

pub(super) fn validity_of(constraint: &ast::Constraint) -> Validity {
    match (constraint.not_enforced, constraint.not_valid) {
        (true, _) => Validity::NotEnforced,
        (false, true) => Validity::NotValid,
        (false, false) => Validity::Valid,
    }
}
