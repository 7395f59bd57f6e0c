//! Adds, changes and validates foreign keys.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{
    AccessMethod, Column, Constraint, Deferral, Firing, ForeignKey, Generated, Index, Object, Persistence,
    ReferentialAction, Table, Validity,
};
use stampede_executor::compared_as;
use stampede_locks::Mode;
use stampede_syntax::ast::{self, Ident};
use stampede_types::acl::Privileges;

use super::Editor;
use super::constraint::validity_of;
use crate::ddl::index::persistence_of;
use crate::reactions::validate_foreign_key;
use crate::schema::is_system_catalog;

impl Editor<'_> {
    pub(super) fn add_foreign_key(
        &mut self,
        constraint: &ast::Constraint,
        written: &ast::ForeignKey,
    ) -> Result<()> {
        let name = match &constraint.name {
            Some(Ident { name, .. }) => self.check_constraint_name_is_free(name).map(|()| name.clone())?,
            None => self
                .choose_constraint_name(&Vec::from_iter(written.columns.iter().map(|it| &*it.name)), "fkey"),
        };
        let referenced = self.lock_referenced(&written.referenced_table)?;
        let columns = positions_of(&self.table, &written.columns)?;
        let (on_delete, set_on_delete) = self.action(&written.on_delete, &columns)?;
        let (index, referenced_columns) = self.referenced_key(&referenced, &written.referenced_columns)?;
        self.ddl.catalog.require_on_columns(referenced.oid, Privileges::REFERENCES, &referenced_columns)?;
        let key = ForeignKey {
            oid: self.ddl.catalog.new_oid()?,
            name,
            referenced_table: referenced.oid,
            referenced_columns,
            referenced_index: index.oid,
            match_full: written.match_full,
            on_update: self.action(&written.on_update, &columns)?.0,
            on_delete,
            set_on_delete,
            columns,
            deferral: Deferral::new(constraint.deferrable, constraint.initially_deferred),
            validity: validity_of(constraint),
            checks_fire: Firing::default(),
            actions_fire: Firing::default(),
        };
        key.columns.iter().try_for_each(|&position| check_generated(&self.table.columns[position], &key))?;
        if key.columns.len() != key.referenced_columns.len() {
            let message = "number of referencing and referenced columns for foreign key disagree";
            return Err(Error::new(INVALID_FOREIGN_KEY, message));
        }
        self.verify_foreign_key(&key, &Arc::new(self.table.clone()), &referenced)?;
        self.table.foreign_keys.push(key);
        Ok(())
    }

    /// VALIDATE CONSTRAINT.
    pub(super) fn make_key_valid(&mut self, at: usize) -> Result<()> {
        self.table.foreign_keys[at].validity = Validity::Valid;
        let key = &self.table.foreign_keys[at];
        let referenced = self.lock_related(key.referenced_table, Mode::RowShare)?;
        self.verify_foreign_key(key, &Arc::new(self.table.clone()), &referenced)
    }

    pub(super) fn alter_foreign_key(
        &mut self,
        at: usize,
        deferral: Option<Deferral>,
        is_enforced: Option<bool>,
    ) -> Result<()> {
        self.lock_related(self.table.foreign_keys[at].referenced_table, Mode::ShareRowExclusive)?;
        let key = &mut self.table.foreign_keys[at];
        key.deferral = deferral.unwrap_or(key.deferral);
        match is_enforced {
            Some(true) if key.validity == Validity::NotEnforced => self.make_key_valid(at)?,
            Some(false) => key.validity = Validity::NotEnforced,
            _ => {}
        }
        Ok(())
    }

    /// Checks the keys at either end of which a column has had its type or its values changed.
    pub(super) fn verify_keys_over(&self, position: usize) -> Result<()> {
        let own = Arc::new(self.table.clone());
        for key in own.foreign_keys.iter().filter(|key| key.columns.contains(&position)) {
            self.verify_foreign_key(
                key,
                &own,
                &self.lock_related(key.referenced_table, Mode::ShareRowExclusive)?,
            )?;
        }
        for (table, key) in
            self.keys_to_self().iter().filter(|(_, key)| key.referenced_columns.contains(&position))
        {
            self.verify_foreign_key(key, &self.lock_related(table.oid, Mode::ShareRowExclusive)?, &own)?;
        }
        Ok(())
    }

    /// A crash empties an unlogged table, so no logged one may refer to it.
    pub(super) fn check_keys_allow(&self, persistence: Persistence) -> Result<()> {
        let mut others: Vec<_> = self.keys_to_self().into_iter().map(|(table, _)| table).collect();
        if persistence == Persistence::Permanent {
            let referenced = self
                .table
                .foreign_keys
                .iter()
                .map(|key| self.lock_related(key.referenced_table, Mode::AccessShare));
            others = referenced.collect::<Result<_>>()?;
        }
        let Some(other) =
            others.iter().find(|it| it.oid != self.table.oid && persistence_of(it) != persistence)
        else {
            return Ok(());
        };
        let (to, of) = if persistence == Persistence::Permanent {
            ("logged", "unlogged")
        } else {
            ("unlogged", "logged")
        };
        let message = format!(
            "could not change table \"{}\" to {to} because it references {of} table \"{}\"",
            self.table.name, other.name
        );
        Err(Error::new(INVALID_TABLE_DEFINITION, message))
    }

    /// The foreign keys that refer to this table, each with its own.
    pub(super) fn keys_to_self(&self) -> Vec<(Arc<Table>, ForeignKey)> {
        let others =
            self.ddl.catalog.referencing(self.table.oid).into_iter().filter(|it| it.oid != self.table.oid);
        let tables = others.chain([Arc::new(self.table.clone())]);
        let keys = tables
            .flat_map(|table| table.foreign_keys.clone().into_iter().map(move |key| (table.clone(), key)));
        keys.filter(|(_, key)| key.referenced_table == self.table.oid).collect()
    }

    /// Edits the foreign keys of a table, which may be this one.
    pub(super) fn change_key(
        &mut self,
        table: Oid,
        mode: Mode,
        edit: &dyn Fn(&mut Vec<ForeignKey>),
    ) -> Result<()> {
        if table == self.table.oid {
            edit(&mut self.table.foreign_keys);
        } else {
            let mut table = self.lock_related(table, mode)?;
            edit(&mut Arc::make_mut(&mut table).foreign_keys);
            self.ddl.catalog.put(Object::Table(table));
        }
        Ok(())
    }

    /// The table at the other end of a key, which may be this one.
    pub(super) fn lock_related(&self, table: Oid, mode: Mode) -> Result<Arc<Table>> {
        let catalog = self.ddl.catalog;
        match catalog.lock_found(catalog.get(table), mode)? {
            _ if table == self.table.oid => Ok(Arc::new(self.table.clone())),
            Some(Object::Table(table)) => Ok(table),
            _ => Err(Error::new(UNDEFINED_TABLE, format!("relation with OID {table} does not exist"))),
        }
    }

    /// Checks the columns' types, and the rows if the key claims that they are valid.
    fn verify_foreign_key(
        &self,
        key: &ForeignKey,
        referencing: &Arc<Table>,
        referenced: &Arc<Table>,
    ) -> Result<()> {
        for (&own, &other) in key.columns.iter().zip(&key.referenced_columns) {
            let (own, other) = (&referencing.columns[own], &referenced.columns[other]);
            if compared_as(own.ty, other.ty).is_none() {
                let (from, to) = (own.ty.without_modifier(), other.ty.without_modifier());
                let message = format!("foreign key constraint \"{}\" cannot be implemented", key.name);
                return Err(Error::new(DATATYPE_MISMATCH, message).detail(format!(
                    "Key columns \"{}\" of the referencing table and \"{}\" of the referenced table are of \
                     incompatible types: {from} and {to}.",
                    own.name, other.name
                )));
            }
        }
        if key.validity != Validity::Valid || self.ddl.catalog.is_untouched(referencing)? {
            return Ok(());
        }
        validate_foreign_key(self.ddl.context, key, referencing, referenced)
    }

    fn lock_referenced(&self, name: &ast::QualifiedName) -> Result<Arc<Table>> {
        let catalog = self.ddl.catalog;
        let may_refer = |it: &Object| {
            catalog.require_on_columns(it.parent().unwrap_or(it.oid()), Privileges::REFERENCES, &[])
        };
        let table = match catalog
            .lock_checked(name, Mode::ShareRowExclusive, &may_refer)?
            .ok_or_else(|| catalog.missing_relation(name))?
        {
            Object::Table(table) if table.file.is_none() => return Err(is_system_catalog(&table.name)),
            Object::Table(table) if table.materialized.is_none() => {
                self.lock_related(table.oid, Mode::ShareRowExclusive)?
            }
            other => {
                return Err(Error::new(
                    WRONG_OBJECT_TYPE,
                    format!("referenced relation \"{}\" is not a table", other.name()),
                ));
            }
        };
        let (own, allowed) = match (persistence_of(&self.table), persistence_of(&table)) {
            (Persistence::Permanent, Persistence::Unlogged | Persistence::Temporary) => {
                ("permanent", "permanent")
            }
            (Persistence::Unlogged, Persistence::Temporary) => ("unlogged", "permanent or unlogged"),
            (Persistence::Temporary, Persistence::Permanent | Persistence::Unlogged) => {
                ("temporary", "temporary")
            }
            _ => return Ok(table),
        };
        Err(Error::new(
            INVALID_TABLE_DEFINITION,
            format!("constraints on {own} tables may reference only {allowed} tables"),
        ))
    }

    /// The unique index on the columns `named`, or else the primary key, and the columns' positions.
    fn referenced_key(&self, table: &Table, named: &[Ident]) -> Result<(Arc<Index>, Vec<usize>)> {
        let columns_of =
            |index: &Index| index.keys.iter().map(|key| key.column()).collect::<Option<Vec<_>>>();
        let positions = positions_of(table, named)?;
        if (1..positions.len()).any(|at| positions[..at].contains(&positions[at])) {
            return Err(Error::new(
                INVALID_FOREIGN_KEY,
                "foreign key referenced-columns list must not contain duplicates",
            ));
        }
        let mut indexes = self.ddl.catalog.indexes_of(table.oid);
        indexes.retain(|index| match columns_of(index) {
            _ if named.is_empty() => index.constraint == Some(Constraint::PrimaryKey),
            Some(keys)
                if index.is_unique && index.predicate.is_none() && index.method == AccessMethod::BTree =>
            {
                keys.len() == positions.len() && positions.iter().all(|it| keys.contains(it))
            }
            _ => false,
        });
        if let Some(index) = indexes.iter().find(|index| !index.deferral.is_deferrable()) {
            return Ok((index.clone(), columns_of(index).filter(|_| named.is_empty()).unwrap_or(positions)));
        }
        let (code, problem) = match (named.is_empty(), indexes.is_empty()) {
            (true, true) => (UNDEFINED_OBJECT, "there is no primary key"),
            (false, true) => (INVALID_FOREIGN_KEY, "there is no unique constraint matching given keys"),
            (true, false) => (OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot use a deferrable primary key"),
            (false, false) => (OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot use a deferrable unique constraint"),
        };
        Err(Error::new(code, format!("{problem} for referenced table \"{}\"", table.name)))
    }

    /// Also gives the columns that it names, which must be among the key's `columns`.
    fn action(
        &self,
        written: &ast::ReferentialAction,
        columns: &[usize],
    ) -> Result<(ReferentialAction, Vec<usize>)> {
        let (action, named) = match written {
            ast::ReferentialAction::NoAction => (ReferentialAction::NoAction, &[][..]),
            ast::ReferentialAction::Restrict => (ReferentialAction::Restrict, &[][..]),
            ast::ReferentialAction::Cascade => (ReferentialAction::Cascade, &[][..]),
            ast::ReferentialAction::SetNull(named) => (ReferentialAction::SetNull, &named[..]),
            ast::ReferentialAction::SetDefault(named) => (ReferentialAction::SetDefault, &named[..]),
        };
        let mut set = Vec::new();
        for (position, Ident { name, .. }) in positions_of(&self.table, named)?.into_iter().zip(named) {
            if !columns.contains(&position) {
                let message = format!(
                    "column \"{name}\" referenced in ON DELETE SET action must be part of foreign key"
                );
                return Err(Error::new(INVALID_COLUMN_REFERENCE, message));
            } else if !set.contains(&position) {
                set.push(position);
            }
        }
        Ok((action, set))
    }
}

fn positions_of(table: &Table, names: &[Ident]) -> Result<Vec<usize>> {
    if names.len() > Index::MAX_COLUMNS {
        let message = format!("cannot have more than {} keys in a foreign key", Index::MAX_COLUMNS);
        return Err(Error::new(TOO_MANY_COLUMNS, message));
    }
    let position_of = |Ident { name, .. }: &Ident| match table.column_named(name) {
        Some((position, _)) => Ok(position),
        None if Column::is_system_name(name) => {
            Err(Error::new(FEATURE_NOT_SUPPORTED, "system columns cannot be used in foreign keys"))
        }
        None => Err(Error::new(
            UNDEFINED_COLUMN,
            format!("column \"{name}\" referenced in foreign key constraint does not exist"),
        )),
    };
    names.iter().map(position_of).collect()
}

/// No action may assign to a generated column.
fn check_generated(column: &Column, key: &ForeignKey) -> Result<()> {
    use ReferentialAction::{Cascade, SetDefault, SetNull};
    let event = match column.generated {
        Some(_) if matches!(key.on_update, Cascade | SetNull | SetDefault) => "UPDATE",
        Some(_) if matches!(key.on_delete, SetNull | SetDefault) => "DELETE",
        Some(Generated::Virtual) => {
            let message = "foreign key constraints on virtual generated columns are not supported";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        _ => return Ok(()),
    };
    Err(Error::new(
        SYNTAX_ERROR,
        format!("invalid ON {event} action for foreign key constraint containing generated column"),
    ))
}
