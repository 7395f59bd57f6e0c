//! Where a type is used, and what that forbids.

use std::sync::Arc;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_TABLE_DEFINITION};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Column, Object, Table, TypeForm, names_object};
use stampede_locks::Mode;
use stampede_types::Type;

use crate::ddl::Ddl;
use crate::schema::parts::remove_parts;

impl Ddl<'_> {
    /// The type that `definition` defines, and all that have it somewhere inside.
    pub(super) fn types_holding(&self, definition: Oid) -> Vec<Type> {
        let catalog = self.catalog.current();
        let (mut holders, mut explored) = (Vec::from_iter(catalog.get(definition)), 0);
        while let Some(inner) = holders.get(explored).map(|holder| holder.oid()) {
            for user in catalog.dependents(inner) {
                let base = if let Object::Type(it) = user { it.domain().map(|it| it.base) } else { None };
                let mut parts = user.row_type().into_iter().map(|(_, ty)| ty).chain(base);
                if parts.any(|ty| ty.defined_by() == Some(inner))
                    && holders.iter().all(|it| it.oid() != user.oid())
                {
                    holders.push(user);
                }
            }
            explored += 1;
        }
        holders.into_iter().filter_map(Object::ty).collect()
    }

    /// The columns of tables that store values of the type, at any depth. The tables are locked against writes.
    pub(in crate::ddl) fn columns_holding(&self, definition: Oid) -> Result<Vec<(Arc<Table>, usize)>> {
        let holders: Vec<_> =
            self.types_holding(definition).iter().filter_map(|ty| ty.defined_by()).collect();
        let mut columns = Vec::new();
        for holder in
            holders.iter().skip(1).filter_map(|&oid| self.catalog.get(oid)).filter(|it| it.file().is_some())
        {
            if let Some(Object::Table(table)) = self.catalog.lock(&holder, Mode::Share)? {
                let holds_it =
                    |column: &Column| column.ty.defined_by().is_some_and(|oid| holders.contains(&oid));
                columns.extend(
                    table.live_columns().filter(|it| holds_it(it.1)).map(|(at, _)| (table.clone(), at)),
                );
            }
        }
        Ok(columns)
    }

    /// For a change to a row type that its stored values cannot follow.
    pub(in crate::ddl) fn check_row_type_unstored(&self, definition: Oid) -> Result<()> {
        let Some(((table, position), object)) =
            self.columns_holding(definition)?.pop().zip(self.catalog.get(definition))
        else {
            return Ok(());
        };
        let what = if object.schema().is_some() { "its row type" } else { "it" };
        let (kind, name, column) = (object.kind_name(), object.name(), &table.columns[position].name);
        Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            format!("cannot alter {kind} \"{name}\" because column \"{}.{column}\" uses {what}", table.name),
        ))
    }

    /// Keeps a new column's type and collation from being dropped, and refuses a row that would contain itself.
    pub(in crate::ddl) fn hold_definitions(
        &self,
        column: &Column,
        owner: Oid,
        is_temporary: bool,
    ) -> Result<()> {
        let Some(definition) = column.definitions().next() else { return Ok(()) };
        if self.types_holding(owner).iter().any(|holder| holder.defined_by() == Some(definition)) {
            let message =
                format!("composite type {} cannot be made a member of itself", Type::of_composite(owner));
            return Err(Error::new(INVALID_TABLE_DEFINITION, message));
        } else if self.hold_all(column.definitions())? && !is_temporary {
            return Err(Error::unsupported("a lasting column of a temporary type"));
        }
        Ok(())
    }

    /// The parts of `user` that go with `dropped` if the rest can stay, in words.
    pub(in crate::ddl) fn parts_using(&self, user: &Object, dropped: Oid) -> Vec<String> {
        let columns = user.columns().iter().filter(|column| column.definitions().any(|oid| oid == dropped));
        let owner = match user {
            Object::Table(table) if table.materialized.is_none() => self.describe(user),
            Object::Type(ty) => match &ty.form {
                TypeForm::Domain(domain) => {
                    let rests_on_it = [domain.base.defined_by(), domain.collation.defined_by()]
                        .contains(&Some(dropped))
                        || domain.default.as_ref().is_some_and(|sql| names_object(sql, dropped));
                    let checks = domain
                        .checks
                        .iter()
                        .filter(|check| !rests_on_it && names_object(&check.condition, dropped));
                    return checks.map(|check| format!("constraint {}", check.name)).collect();
                }
                _ => format!("composite type {}", ty.ty()),
            },
            _ => return Vec::new(),
        };
        columns.rev().map(|column| format!("column {} of {owner}", column.name)).collect()
    }

    /// Drops what [`Ddl::parts_using`] found.
    pub(in crate::ddl) fn drop_parts_using(&self, user: Oid, dropped: Oid) -> Result<()> {
        let uses_it = |column: &Column| column.definitions().any(|oid| oid == dropped);
        match self.catalog.get(user) {
            Some(Object::Table(table)) => {
                for column in table.columns.iter().filter(|column| uses_it(column)) {
                    self.drop_column_of(user, &column.name)?;
                }
                let Some(mut rest) = self.catalog.get(user) else { return Ok(()) };
                remove_parts(&mut rest, dropped, "").map(|_| self.catalog.put(rest))
            }
            Some(Object::Type(ty)) => {
                let mut ty = Arc::unwrap_or_clone(ty);
                match &mut ty.form {
                    TypeForm::Domain(domain) => {
                        domain.checks.retain(|check| !names_object(&check.condition, dropped))
                    }
                    TypeForm::Composite(attributes) => {
                        while let Some(position) = attributes.iter().position(uses_it) {
                            self.drop_attribute(
                                user,
                                attributes,
                                position,
                                stampede_syntax::ast::DropBehavior::Cascade,
                            )?;
                        }
                    }
                    TypeForm::Enum(_) => {}
                }
                self.catalog.put(Object::Type(Arc::new(ty)));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
