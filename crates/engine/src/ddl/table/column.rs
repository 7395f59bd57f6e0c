//! Adds and drops columns.

use std::sync::Arc;

use stampede_base::sqlstate::{
    DUPLICATE_COLUMN, FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE, INVALID_TABLE_DEFINITION, SYNTAX_ERROR,
};
use stampede_base::{Error, Oid, Result};
use stampede_binder::{resolve_collation, resolve_type};
use stampede_catalog::{Column, Generated, Generation, Object, Sequence, Table, Validity};
use stampede_locks::Mode;
use stampede_plan::{ColumnId, Expr, ExprOp, Spelling};
use stampede_syntax::ast::{self, ColumnDefinition, ConstraintKind, DropBehavior, SequenceOption, TypeName};
use stampede_types::{Category, Collation, Kind, Type};

use super::Editor;
use super::tuning::{set_compression, set_storage};
use crate::ddl::options::conflicting_options;
use crate::ddl::sequence::{limits_of, next_value_of};
use crate::ddl::{Ddl, missing, skip, stored_text};

/// The name, type and collation of a definition.
pub(super) fn new_column(definition: &ColumnDefinition) -> Result<Column> {
    let name = &definition.type_name;
    let ty = match serial_type(name) {
        Some(_) if name.is_array => {
            return Err(
                Error::new(FEATURE_NOT_SUPPORTED, "array of serial is not implemented").at(name.name.offset)
            );
        }
        Some(ty) => ty,
        None => resolve_type(name)?,
    };
    let generated = definition.constraints.iter().find_map(|constraint| match constraint.kind {
        ConstraintKind::Generated { stored, .. } => {
            Some(if stored { Generated::Stored } else { Generated::Virtual })
        }
        _ => None,
    });
    let collation = collation_for(ty, definition.collation.as_ref())?;
    let mut column = Column { collation, generated, ..Column::new(&definition.name.name, ty) };
    definition.storage.iter().try_for_each(|name| set_storage(&mut column, &name.name))?;
    definition.compression.iter().try_for_each(|name| set_compression(&mut column, &name.name))?;
    Ok(column)
}

pub(in crate::ddl) fn collation_for(ty: Type, name: Option<&ast::QualifiedName>) -> Result<Collation> {
    name.map_or(Ok(ty.own_collation()), |name| {
        resolve_collation(name, ty).map_err(|error| error.at(name.offset))
    })
}

pub(in crate::ddl) fn check_storable(column: &Column) -> Result<()> {
    if column.ty.category() == Category::Pseudo || column.ty.kind == Kind::Unknown {
        return Err(Error::new(
            INVALID_TABLE_DEFINITION,
            format!("column \"{}\" has pseudo-type {}", column.name, column.ty),
        ));
    }
    Ok(())
}

pub(super) fn generation(always: bool) -> Generation {
    if always { Generation::Always } else { Generation::ByDefault }
}

pub(super) fn check_identity_type(ty: Type) -> Result<()> {
    let message = "identity column type must be smallint, integer, or bigint";
    limits_of(ty).map(drop).ok_or_else(|| Error::new(INVALID_PARAMETER_VALUE, message))
}

/// A whole row names none of its columns.
fn names_column(expr: &Expr, column: ColumnId) -> bool {
    !matches!(expr.op, ExprOp::Spelled(Spelling::WholeRow(_)))
        && (expr.as_column() == Some(column) || expr.args.iter().any(|arg| names_column(arg, column)))
}

fn serial_type(name: &TypeName) -> Option<Type> {
    match &*name.name.name {
        _ if name.name.schema().is_some() || !name.modifiers.is_empty() => None,
        "smallserial" | "serial2" => Some(Type::INT2),
        "serial" | "serial4" => Some(Type::INT4),
        "bigserial" | "serial8" => Some(Type::INT8),
        _ => None,
    }
}

impl Ddl<'_> {
    /// The text to store for a column's default, unless that is NULL.
    pub(in crate::ddl) fn default_text(&self, expr: &ast::Expr, column: &Column) -> Result<Option<String>> {
        // A default can name no column, so it is bound without them.
        let mut scope = self.scope(&Table::new(Oid(0), Oid(0), "", Oid(0)))?;
        let default = scope.new_default(expr, column)?;
        let is_null = default.as_constant().is_some_and(|value| value.is_null());
        (!is_null).then(|| stored_text(&default, &scope)).transpose()
    }

    /// The sequence that an identity column draws from.
    pub(super) fn identity_sequence(&self, table: &Table, position: usize) -> Option<Arc<Sequence>> {
        let column = Some(&table.columns[position]).filter(|column| column.identity.is_some())?;
        let oid = stampede_catalog::relations_in(column.default.as_ref()?).next()?;
        if let Object::Sequence(sequence) = self.catalog.get(oid)? { Some(sequence) } else { None }
    }
}

impl Editor<'_> {
    /// Returns its position.
    pub(super) fn push_column(&mut self, column: Column) -> Result<usize> {
        Column::check_room(&self.table.columns)?;
        self.check_column_name_is_free(&column.name)?;
        check_storable(&column)?;
        self.ddl.hold_definitions(&column, self.table.oid, self.table.is_temporary())?;
        self.table.columns.push(column);
        Ok(self.table.columns.len() - 1)
    }

    pub(super) fn check_column_name_is_free(&self, name: &str) -> Result<()> {
        let message = match self.table.column_named(name) {
            Some((position, _)) => format!("{} already exists", self.describe_column(position)),
            None if Column::is_system_name(name) => {
                format!("column name \"{name}\" conflicts with a system column name")
            }
            None => return Ok(()),
        };
        Err(Error::new(DUPLICATE_COLUMN, message))
    }

    /// Gives a new column its default or its sequence. Its other constraints are added as the table's are.
    pub(super) fn define_column(&mut self, position: usize, definition: &ColumnDefinition) -> Result<()> {
        self.check_clauses_agree(definition)?;
        if serial_type(&definition.type_name).is_some() {
            self.draw_from_new_sequence(position, &[])?;
        }
        for constraint in &definition.constraints {
            match &constraint.kind {
                ConstraintKind::Default(expr) => self.set_default(position, expr)?,
                ConstraintKind::Identity(identity) => {
                    self.make_identity(position, generation(identity.always), &identity.options)?
                }
                ConstraintKind::Generated { expr, .. } => self.set_generation(position, expr)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn set_default(&mut self, position: usize, expr: &ast::Expr) -> Result<()> {
        self.table.columns[position].default = self.ddl.default_text(expr, &self.table.columns[position])?;
        Ok(())
    }

    pub(super) fn make_identity(
        &mut self,
        position: usize,
        generation: Generation,
        options: &[SequenceOption],
    ) -> Result<()> {
        check_identity_type(self.table.columns[position].ty)?;
        if let Some(SequenceOption::As(name)) =
            options.iter().find(|option| matches!(option, SequenceOption::As(_)))
        {
            return Err(conflicting_options().at(name.name.offset));
        }
        self.table.columns[position].identity = Some(generation);
        self.draw_from_new_sequence(position, options)
    }

    /// The rows that exist get the default: without being written, if it is the same for all.
    pub(super) fn add_column(&mut self, definition: &ColumnDefinition, if_not_exists: bool) -> Result<bool> {
        if let Some(error) =
            self.check_column_name_is_free(&definition.name.name).err().filter(|_| if_not_exists)
        {
            skip(error);
            return Ok(false);
        }

        let position = self.push_column(new_column(definition)?)?;
        self.define_column(position, definition)?;
        if self.table.columns[position].default.is_some() {
            self.ddl.check_row_type_unstored(self.table.oid)?;
        }
        let mut scope = self.ddl.scope(&self.table)?;
        let default = scope.default_of(position)?;
        if default.is_volatile()
            || self.table.columns[position].generated.is_some()
            || default.ty.holds_domain()
        {
            self.rewrite(scope, vec![(position, default)], None)?;
            self.rebuild_indexes()?;
        } else {
            let _in_use = self.mark_in_use();
            let value = stampede_eval::constant(&default, &**self.ddl.context)?;
            self.table.columns[position].missing = value.bytes().map(<[u8]>::to_vec);
        }
        self.reshape_row_values(position).map(|()| true)
    }

    /// The column keeps its place, and the indexes, checks and sequences that use it go.
    pub(super) fn drop_column(&mut self, name: &str, if_exists: bool, behavior: DropBehavior) -> Result<()> {
        if Column::is_system_name(name) {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, format!("cannot drop system column \"{name}\"")));
        }
        let position = match self.table.find_column(name) {
            Ok(position) => position,
            Err(error) => return missing(error, if_exists),
        };

        self.ddl.check_unread_by_expressions(self.table.oid, name)?;
        self.drop_users_of(position, behavior)?;
        self.erase_column(position, behavior)?;
        self.reshape_row_values(position)
    }

    /// Drops what goes with a column only under CASCADE.
    fn drop_users_of(&mut self, position: usize, behavior: DropBehavior) -> Result<()> {
        self.table.foreign_keys.retain(|key| !key.columns.contains(&position));
        let describe = |table: &Table| self.ddl.describe(&Object::Table(Arc::new(table.clone())));
        let (generated, triggers) = (self.generated_from(position)?, self.triggers_over(position)?);
        let mut keys = self.keys_to_self();
        keys.retain(|(_, key)| key.referenced_columns.contains(&position));
        let table = describe(&self.table);
        let column = |position: usize| format!("column {} of {table}", self.table.columns[position].name);
        let parts = (generated.iter().map(|&position| column(position)))
            .chain(triggers.iter().map(|trigger| format!("trigger {} on {table}", trigger.name)))
            .chain(keys.iter().map(|(table, key)| format!("constraint {} on {}", key.name, describe(table))));
        self.ddl.drop_readers(
            &column(position),
            &self.ddl.readers_of(self.table.oid, position),
            parts.collect(),
            behavior,
        )?;

        self.table.triggers.retain(|trigger| !triggers.contains(trigger));
        for (table, key) in keys {
            self.change_key(table.oid, Mode::AccessExclusive, &|keys| keys.retain(|it| it.oid != key.oid))?;
        }
        generated.into_iter().try_for_each(|position| {
            self.drop_users_of(position, behavior)?;
            self.erase_column(position, behavior)
        })
    }

    fn erase_column(&mut self, position: usize, behavior: DropBehavior) -> Result<()> {
        let scope = self.scope_with_checks(self.indexes())?;
        let bound = scope.table();
        let reads_it = |expr: &Expr| names_column(expr, bound.columns[position]);
        let checks = bound.checks.iter().filter(|check| reads_it(&check.condition));
        checks.for_each(|dropped| self.table.checks.retain(|check| check.name != dropped.name));
        let indexes = bound.indexes.iter().filter(|it| {
            it.index.included.contains(&position) || it.keys.iter().chain(&it.predicate).any(reads_it)
        });
        let sequences =
            self.ddl.catalog.sequences_of(self.table.oid, position).into_iter().map(Object::Sequence);
        let users: Vec<_> = indexes.map(|it| Object::Index(it.index.clone())).chain(sequences).collect();

        let column = &mut self.table.columns[position];
        *column = Column::dropped(position, column.ty);
        self.through_catalog(|ddl| ddl.drop_all(&users, behavior))
    }

    fn draw_from_new_sequence(&mut self, position: usize, options: &[SequenceOption]) -> Result<()> {
        let sequence = self.ddl.add_column_sequence(&self.table, position, options)?;
        self.table.columns[position].default = Some(next_value_of(sequence));
        self.mark_not_null(position, Validity::Valid);
        Ok(())
    }

    fn check_clauses_agree(&self, definition: &ColumnDefinition) -> Result<()> {
        let is_serial = serial_type(&definition.type_name).is_some();
        let (mut has_default, mut has_identity, mut is_nullable) =
            (is_serial, false, is_serial.then_some(false));
        let mut is_generated = false;
        for constraint in &definition.constraints {
            let mut conflicts = |nullable| is_nullable.replace(nullable) == Some(!nullable);
            let fault = match constraint.kind {
                ConstraintKind::Default(_) if std::mem::replace(&mut has_default, true) => {
                    "multiple default values specified"
                }
                ConstraintKind::Identity(_) if std::mem::replace(&mut has_identity, true) => {
                    "multiple identity specifications"
                }
                ConstraintKind::Generated { .. } if std::mem::replace(&mut is_generated, true) => {
                    "multiple generation clauses specified"
                }
                _ if has_default && is_generated => "both default and generation expression specified",
                _ if has_identity && is_generated => "both identity and generation expression specified",
                _ if has_default && has_identity => "both default and identity specified",
                ConstraintKind::Null if conflicts(true) => "conflicting NULL/NOT NULL declarations",
                ConstraintKind::NotNull(_) | ConstraintKind::Identity(_) if conflicts(false) => {
                    "conflicting NULL/NOT NULL declarations"
                }
                _ => continue,
            };
            let message =
                format!("{fault} for column \"{}\" of table \"{}\"", definition.name.name, self.table.name);
            return Err(Error::new(SYNTAX_ERROR, message).at(constraint.offset));
        }
        Ok(())
    }
}
