//! PRIMARY KEY and UNIQUE.

use std::sync::Arc;

use stampede_base::sqlstate::{
    DUPLICATE_COLUMN, INVALID_TABLE_DEFINITION, OBJECT_NOT_IN_PREREQUISITE_STATE, UNDEFINED_COLUMN,
    UNDEFINED_OBJECT, WRONG_OBJECT_TYPE,
};
use stampede_base::{Error, Result};
use stampede_catalog::{AccessMethod, Constraint, Deferral, Index, IndexKey, Namespace, Object, Validity};
use stampede_syntax::ast::{self, ConstraintKind, Ident, KeyConstraint};

use super::Editor;
use crate::ddl::index::{NewIndex, column_key};
use crate::ddl::notify;
use crate::ddl::options::{index_options, new_options};

impl Editor<'_> {
    /// Adds the keys among `constraints`, the primary one first. Keys that are alike share one index.
    pub(super) fn add_keys(&mut self, constraints: &[&ast::Constraint]) -> Result<()> {
        let mut keys: Vec<NewIndex> = Vec::new();
        for constraint in constraints {
            let ConstraintKind::Key(key) = &constraint.kind else { continue };
            if key.primary && keys.iter().any(is_primary) {
                return Err(self.second_primary_key().at(constraint.offset));
            }
            let name = constraint.name.as_ref().map(|name| name.name.clone());
            let deferral = Deferral::new(constraint.deferrable, constraint.initially_deferred);
            keys.push(NewIndex { name, deferral, ..self.index_for(key, constraint.offset)? });
        }
        keys.sort_by_key(|key| !is_primary(key));
        let mut distinct: Vec<NewIndex> = Vec::new();
        for key in keys {
            let is_alike = |it: &&mut NewIndex| {
                (&it.keys, &it.included, it.nulls_are_distinct, it.deferral)
                    == (&key.keys, &key.included, key.nulls_are_distinct, key.deferral)
            };
            match distinct.iter_mut().find(is_alike) {
                Some(earlier) => earlier.name = earlier.name.take().or(key.name),
                None => distinct.push(key),
            }
        }
        distinct.into_iter().try_for_each(|key| self.add_key(key))
    }

    /// Adds any index. A primary key makes its columns NOT NULL.
    pub(super) fn add_key(&mut self, key: NewIndex) -> Result<()> {
        if is_primary(&key) && self.primary_key().is_some() {
            return Err(self.second_primary_key());
        }
        if let Some(name) = key
            .name
            .as_ref()
            .filter(|name| self.ddl.catalog.find(Namespace::Relations(self.table.schema), name).is_none())
        {
            self.check_constraint_name_is_free(name)?;
        }
        let nullable = if is_primary(&key) { self.nullable_columns(&key.keys) } else { Vec::new() };
        self.ddl.add_index(&self.table, key, &nullable, false)?;
        nullable.into_iter().for_each(|position| self.mark_not_null(position, Validity::Valid));
        Ok(())
    }

    /// `USING INDEX`.
    pub(super) fn adopt_index(
        &mut self,
        index: &Ident,
        name: Option<&str>,
        primary: bool,
        deferral: Deferral,
    ) -> Result<()> {
        let Some(Object::Index(index)) =
            self.ddl.catalog.find(Namespace::Relations(self.table.schema), &index.name)
        else {
            return Err(Error::new(UNDEFINED_OBJECT, format!("index \"{}\" does not exist", index.name)));
        };
        self.check_adoptable(&index)?;
        if primary {
            if self.primary_key().is_some() {
                return Err(self.second_primary_key());
            }
            if !index.nulls_are_distinct {
                return Err(Error::new(
                    INVALID_TABLE_DEFINITION,
                    "primary keys cannot use NULLS NOT DISTINCT indexes",
                ));
            }
            self.nullable_columns(&index.keys)
                .into_iter()
                .try_for_each(|position| self.add_not_null(position, None))?;
        }
        self.check_constraint_name_is_free(name.unwrap_or(&index.name))?;
        let adopted = Object::Index(Arc::new(Index {
            constraint: Some(constraint_of(primary)),
            deferral,
            ..(*index).clone()
        }));
        self.ddl.catalog.put(adopted.clone());
        let Some(name) = name.filter(|&name| name != index.name) else { return Ok(()) };
        notify(format!(
            "ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index \"{}\" to \"{name}\"",
            index.name
        ));
        self.ddl.rename_relation(&adopted, name)
    }

    pub(super) fn primary_key(&self) -> Option<Arc<Index>> {
        self.indexes().into_iter().find(|index| index.constraint == Some(Constraint::PrimaryKey))
    }

    fn index_for(&self, key: &KeyConstraint, offset: u32) -> Result<NewIndex> {
        let position_of = |Ident { name, .. }: &Ident| {
            let missing = || {
                Error::new(UNDEFINED_COLUMN, format!("column \"{name}\" named in key does not exist"))
                    .at(offset)
            };
            self.table.column_named(name).map(|(position, _)| position).ok_or_else(missing)
        };
        let mut keys = Vec::new();
        for column in &key.columns {
            let column_key = column_key(&self.table, position_of(column)?)?;
            if keys.contains(&column_key) {
                let kind = if key.primary { "primary key" } else { "unique" };
                let message = format!("column \"{}\" appears twice in {kind} constraint", column.name);
                return Err(Error::new(DUPLICATE_COLUMN, message).at(offset));
            }
            keys.push(column_key);
        }
        Ok(NewIndex {
            keys,
            included: key.include.iter().map(position_of).collect::<Result<_>>()?,
            tablespace: self.ddl.tablespace_asked_for(key.tablespace.as_ref())?,
            is_unique: true,
            nulls_are_distinct: !key.nulls_not_distinct,
            constraint: Some(constraint_of(key.primary)),
            options: new_options(&key.options, index_options(AccessMethod::BTree))?,
            ..NewIndex::default()
        })
    }

    fn check_adoptable(&self, index: &Index) -> Result<()> {
        let name = &index.name;
        let unready = |message| Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message));
        if index.constraint.is_some() {
            return unready(format!("index \"{name}\" is already associated with a constraint"));
        }
        if index.table != self.table.oid {
            return unready(format!("index \"{name}\" does not belong to table \"{}\"", self.table.name));
        }
        let is_unusual = |key: &IndexKey| {
            key.column().and_then(|at| column_key(&self.table, at).ok()).as_ref() != Some(key)
        };
        let message = if !index.is_unique {
            format!("\"{name}\" is not a unique index")
        } else if index.method != AccessMethod::BTree {
            format!("index \"{name}\" is not a btree")
        } else if index.keys.iter().any(|key| key.column().is_none()) {
            format!("index \"{name}\" contains expressions")
        } else if index.predicate.is_some() {
            format!("\"{name}\" is a partial index")
        } else if let Some(at) = index.keys.iter().position(is_unusual) {
            format!("index \"{name}\" column number {} does not have default sorting behavior", at + 1)
        } else {
            return Ok(());
        };
        Err(Error::new(WRONG_OBJECT_TYPE, message)
            .detail("Cannot create a primary key or unique constraint using such an index."))
    }

    fn nullable_columns(&self, keys: &[IndexKey]) -> Vec<usize> {
        keys.iter()
            .filter_map(IndexKey::column)
            .filter(|&position| !self.table.columns[position].is_never_null())
            .collect()
    }

    fn second_primary_key(&self) -> Error {
        Error::new(
            INVALID_TABLE_DEFINITION,
            format!("multiple primary keys for table \"{}\" are not allowed", self.table.name),
        )
    }
}

fn is_primary(key: &NewIndex) -> bool {
    key.constraint == Some(Constraint::PrimaryKey)
}

fn constraint_of(primary: bool) -> Constraint {
    if primary { Constraint::PrimaryKey } else { Constraint::Unique }
}
