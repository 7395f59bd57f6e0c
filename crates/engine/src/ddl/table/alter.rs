//! ALTER TABLE, and its forms for indexes and sequences: the lock, and the order of the actions.

use std::sync::Arc;

use stampede_base::sqlstate::{INVALID_TABLE_DEFINITION, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_catalog::{Object, Persistence};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, AlterAction, ColumnChange, ConstraintKind, ObjectKind};

use super::Editor;
use super::retype::NewType;
use crate::ddl::index::persistence_of;
use crate::ddl::options::{TABLE_OPTIONS, reset_options, set_options};
use crate::ddl::place::no_such_access_method;
use crate::ddl::{Ddl, is_not_a, kind_name};
use crate::schema::not_supported_for;

impl Ddl<'_> {
    pub(in crate::ddl) fn alter(&self, alter: &ast::AlterTable) -> Result<()> {
        let mode = alter
            .actions
            .iter()
            .map(|action| lock_for(action, alter.kind))
            .max()
            .unwrap_or(Mode::AccessExclusive);
        let Some(relation) = self.lock_to_alter(&alter.name, mode, alter.if_exists)? else { return Ok(()) };
        if alter.kind != ObjectKind::Table && relation.kind_name() != kind_name(alter.kind) {
            return Err(is_not_a(alter.kind, &relation));
        }
        let mut actions: Vec<_> = alter.actions.iter().collect();
        actions.sort_by_key(|action| pass_of(action));
        if relation.kind_name() == "materialized view"
            && !actions.iter().all(|action| suits_materialized_view(action))
        {
            return Err(cannot_alter(&relation));
        }
        let Object::Table(table) = relation else {
            return actions.into_iter().try_for_each(|action| {
                self.alter_relation(&self.catalog.get(relation.oid()).unwrap_or(relation.clone()), action)
            });
        };
        self.context.check_not_in_use(table.oid, &table.name, "ALTER TABLE")?;
        let mut editor = Editor { ddl: self, table: Arc::unwrap_or_clone(table) };
        let (mut types, mut constraints) = (Vec::new(), Vec::new());
        for pass in Pass::ALL {
            for action in actions.iter().filter(|action| pass_of(action) == pass) {
                editor.apply(action, &mut types, &mut constraints)?;
            }
            match pass {
                Pass::Types => editor.set_types(&types)?,
                Pass::Constraints => editor.add_constraints(&constraints)?,
                _ => {}
            }
        }
        editor.save();
        Ok(())
    }

    /// The actions that are not for tables alone.
    fn alter_relation(&self, relation: &Object, action: &AlterAction) -> Result<()> {
        match (action, relation) {
            (AlterAction::Rename(name), _) => self.rename_relation(relation, &name.name),
            (AlterAction::SetSchema(schema), _) => self.move_relation(relation, &schema.name),
            (AlterAction::SetOwner(role), _) => self.set_owner(relation, role),
            (AlterAction::SetTablespace(name), Object::Table(_) | Object::Index(_)) => {
                self.set_tablespace(relation, name)
            }
            (AlterAction::SetOptions(given) | AlterAction::ResetOptions(given), Object::Index(index)) => {
                self.change_index_options(index, given, matches!(action, AlterAction::ResetOptions(_)))
            }
            (&AlterAction::SetKeyStatistics { number, target }, _) => {
                self.set_key_statistics(relation, number, target)
            }
            (AlterAction::RenameColumn { from, to }, Object::View(view)) => {
                self.rename_view_column(view, &from.name, &to.name)
            }
            (
                AlterAction::SetOptions(_)
                | AlterAction::ResetOptions(_)
                | AlterAction::AlterColumn {
                    change: ColumnChange::SetDefault(_) | ColumnChange::DropDefault,
                    ..
                },
                Object::View(view),
            ) => self.alter_view(view, action),
            (AlterAction::ClusterOn(index), Object::Table(table)) => self.cluster_on(table, index.as_ref()),
            (AlterAction::SetPersistence(_), Object::Sequence(_)) if relation.is_temporary() => {
                Err(stays_temporary(relation.name()))
            }
            (AlterAction::SetPersistence(wanted), Object::Sequence(sequence)) => {
                let is_logged = *wanted != ast::Persistence::Unlogged;
                self.change_sequence(sequence, &[ast::SequenceOption::Logged(is_logged)])
            }
            _ => Err(cannot_alter(relation)),
        }
    }
}

impl Editor<'_> {
    /// Leaves new `types` to be given together, and new `constraints` to be added once all columns are as
    /// they will be.
    fn apply<'a>(
        &mut self,
        action: &'a AlterAction,
        types: &mut Vec<NewType<'a>>,
        constraints: &mut Vec<&'a ast::Constraint>,
    ) -> Result<()> {
        match action {
            AlterAction::AddColumn { column, if_not_exists } => {
                if self.add_column(column, *if_not_exists)? {
                    // A later action may need the column to be NOT NULL.
                    let (not_null, others): (Vec<_>, Vec<_>) = column
                        .constraints
                        .iter()
                        .partition(|it| matches!(it.kind, ConstraintKind::NotNull(_)));
                    self.add_constraints(&not_null)?;
                    constraints.extend(others);
                }
                Ok(())
            }
            AlterAction::AddConstraint(constraint)
                if matches!(constraint.kind, ConstraintKind::NotNull(_)) =>
            {
                self.add_constraints(&[constraint])
            }
            AlterAction::AddConstraint(constraint) => {
                constraints.push(constraint);
                Ok(())
            }
            AlterAction::DropColumn { name, if_exists, behavior } => {
                self.drop_column(&name.name, *if_exists, *behavior)
            }
            AlterAction::AlterColumn { name, change } => self.change_column(&name.name, change, types),
            AlterAction::RenameColumn { from, to } => self.rename_column(&from.name, &to.name),
            AlterAction::DropConstraint { name, if_exists, behavior } => {
                self.drop_constraint(&name.name, *if_exists, *behavior)
            }
            AlterAction::RenameConstraint { from, to } => self.rename_constraint(&from.name, &to.name),
            AlterAction::ValidateConstraint(name) => self.validate_constraint(&name.name),
            AlterAction::AlterConstraint { name, deferral, enforced } => {
                self.alter_constraint(&name.name, *deferral, *enforced)
            }
            AlterAction::SetFiring { triggers, firing } => self.set_firing(triggers, *firing),
            AlterAction::SetReplicaIdentity(identity) => self.set_replica_identity(identity),
            AlterAction::SetAccessMethod(method) if ["heap", "default"].contains(&&*method.name) => Ok(()),
            AlterAction::SetAccessMethod(method) => Err(no_such_access_method(&method.name)),
            AlterAction::SetOptions(given) => set_options(&mut self.table.options, given, TABLE_OPTIONS),
            AlterAction::ResetOptions(given) => reset_options(&mut self.table.options, given),
            AlterAction::SetPersistence(ast::Persistence::Unlogged) => {
                self.set_persistence(Persistence::Unlogged)
            }
            AlterAction::SetPersistence(_) => self.set_persistence(Persistence::Permanent),
            _ => {
                self.pin_not_null_names();
                let table = self.as_object();
                self.through_catalog(|ddl| ddl.alter_relation(&table, action))
            }
        }
    }

    fn set_persistence(&mut self, persistence: Persistence) -> Result<()> {
        if self.table.is_temporary() {
            return Err(self.blame(stays_temporary(&self.table.name)));
        }
        if persistence_of(&self.table) == persistence {
            return Ok(());
        }
        self.check_keys_allow(persistence)?;
        let logged = [ast::SequenceOption::Logged(persistence == Persistence::Permanent)];
        for child in self.ddl.catalog.children(self.table.oid) {
            if matches!(child, Object::Sequence(_))
                && let Some(Object::Sequence(sequence)) =
                    self.ddl.catalog.lock(&child, Mode::AccessExclusive)?
            {
                self.ddl.change_sequence(&sequence, &logged)?;
            }
        }
        self.rewrite(self.ddl.scope(&self.table)?, Vec::new(), Some(persistence))?;
        self.rebuild_indexes()
    }
}

fn stays_temporary(name: &str) -> Error {
    let message = format!("cannot change logged status of table \"{name}\" because it is temporary");
    Error::new(INVALID_TABLE_DEFINITION, message)
}

fn cannot_alter(relation: &Object) -> Error {
    let message = format!("this ALTER action cannot be performed on relation \"{}\"", relation.name());
    Error::new(WRONG_OBJECT_TYPE, message).detail(not_supported_for(relation))
}

/// Its query decides its columns and its rows.
fn suits_materialized_view(action: &AlterAction) -> bool {
    use AlterAction::*;
    match action {
        AlterColumn { change, .. } => matches!(
            change,
            ColumnChange::SetStatistics(_)
                | ColumnChange::SetStorage(_)
                | ColumnChange::SetCompression(_)
                | ColumnChange::SetOptions(_)
                | ColumnChange::ResetOptions(_)
        ),
        _ => matches!(
            action,
            SetOptions(_)
                | ResetOptions(_)
                | SetTablespace(_)
                | SetAccessMethod(_)
                | ClusterOn(_)
                | SetOwner(_)
                | SetSchema(_)
                | Rename(_)
                | RenameColumn { .. }
                | SetReplicaIdentity(_)
        ),
    }
}

/// Readers and writers go on beside an action that changes nothing they depend on.
fn lock_for(action: &AlterAction, kind: ObjectKind) -> Mode {
    match action {
        AlterAction::SetOptions(_)
        | AlterAction::ResetOptions(_)
        | AlterAction::ValidateConstraint(_)
        | AlterAction::ClusterOn(_)
        | AlterAction::SetKeyStatistics { .. }
        | AlterAction::AlterColumn {
            change:
                ColumnChange::SetStatistics(_) | ColumnChange::SetOptions(_) | ColumnChange::ResetOptions(_),
            ..
        } => Mode::ShareUpdateExclusive,
        AlterAction::SetFiring { .. }
        | AlterAction::AddConstraint(ast::Constraint { kind: ConstraintKind::ForeignKey(_), .. }) => {
            Mode::ShareRowExclusive
        }
        AlterAction::Rename(_) if kind == ObjectKind::Index => Mode::ShareUpdateExclusive,
        _ => Mode::AccessExclusive,
    }
}

/// As in PostgreSQL, a statement's actions run by kind, and only then in the order written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pass {
    Drops,
    Types,
    Columns,
    Expressions,
    Constraints,
    ColumnChanges,
    Rest,
}

impl Pass {
    const ALL: [Self; 7] = [
        Self::Drops,
        Self::Types,
        Self::Columns,
        Self::Expressions,
        Self::Constraints,
        Self::ColumnChanges,
        Self::Rest,
    ];
}

fn pass_of(action: &AlterAction) -> Pass {
    match action {
        AlterAction::DropColumn { .. } | AlterAction::DropConstraint { .. } => Pass::Drops,
        AlterAction::AlterColumn { change, .. } => match change {
            ColumnChange::DropDefault
            | ColumnChange::DropNotNull
            | ColumnChange::DropIdentity { .. }
            | ColumnChange::DropExpression { .. } => Pass::Drops,
            ColumnChange::SetType { .. } => Pass::Types,
            ColumnChange::SetExpression(_) => Pass::Expressions,
            ColumnChange::SetNotNull => Pass::Constraints,
            _ => Pass::ColumnChanges,
        },
        AlterAction::AddColumn { .. } => Pass::Columns,
        AlterAction::AddConstraint(_) => Pass::Constraints,
        _ => Pass::Rest,
    }
}
