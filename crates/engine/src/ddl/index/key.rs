//! The columns and expressions of an index.

use stampede_base::sqlstate::{
    FEATURE_NOT_SUPPORTED, INVALID_OBJECT_DEFINITION, INVALID_PARAMETER_VALUE, UNDEFINED_COLUMN,
    UNDEFINED_OBJECT,
};
use stampede_base::{Error, Result};
use stampede_binder::TableScope;
use stampede_catalog::{AccessMethod, Column, IndexKey, KeySource, Table};
use stampede_syntax::ast::{self, ExprKind};
use stampede_types::{Kind, SortOrder, Type};

use super::operator_class;
use crate::ddl::stored_text;

pub(super) fn bind(key: &ast::IndexKey, method: AccessMethod, scope: &mut TableScope) -> Result<IndexKey> {
    if let Some(name) = bare_column(key) {
        position_of(name, &scope.table().table)?;
    }
    let (expr, order) = scope.index_key(key)?;
    let source = match expr.as_column().and_then(|column| scope.table().position_of(column)) {
        Some(position) => KeySource::Column(position),
        None => KeySource::Expression(stored_text(&expr, scope)?),
    };
    check_indexable(expr.ty)?;
    if let Some(class) = &key.operator_class {
        operator_class::check(&class.name, method, expr.ty)?;
        if !key.operator_class_options.is_empty() {
            return Err(Error::new(
                INVALID_PARAMETER_VALUE,
                format!("operator class {} has no options", class.name),
            ));
        }
    }
    let operator_class = key.operator_class.as_ref().map(|class| class.name.clone());
    Ok(IndexKey { source, ty: expr.ty, order, operator_class, statistics_target: None })
}

/// A column in its default order.
pub(in crate::ddl) fn column_key(table: &Table, position: usize) -> Result<IndexKey> {
    let column = &table.columns[position];
    check_indexable(column.ty)?;
    let order = SortOrder { collation: column.collation.in_force(column.ty), ..SortOrder::default() };
    Ok(IndexKey {
        source: KeySource::Column(position),
        ty: column.ty,
        order,
        operator_class: None,
        statistics_target: None,
    })
}

/// Gives a key another type. A pattern operator class must suit that, and any other gives way to the type's
/// own.
pub(in crate::ddl) fn retype_key(key: &mut IndexKey, ty: Type, method: AccessMethod) -> Result<()> {
    check_indexable(ty)?;
    key.ty = ty;
    match key.operator_class.as_ref().map(|class| operator_class::check(class, method, ty)) {
        Some(Err(error)) if key.has_pattern_class() => return Err(error),
        Some(Err(_)) => key.operator_class = None,
        _ => {}
    }
    Ok(())
}

/// The position of an INCLUDE column.
pub(super) fn included(key: &ast::IndexKey, table: &Table) -> Result<usize> {
    let Some(name) = bare_column(key) else {
        return Err(Error::new(FEATURE_NOT_SUPPORTED, "expressions are not supported in included columns"));
    };
    let clauses = [
        (key.collation.is_some(), "a collation"),
        (key.operator_class.is_some(), "an operator class"),
        (key.descending.is_some(), "ASC/DESC options"),
        (key.nulls_first.is_some(), "NULLS FIRST/LAST options"),
    ];
    let position = position_of(name, table)?;
    match clauses.into_iter().find(|&(is_given, _)| is_given) {
        Some((_, clause)) => {
            Err(Error::new(INVALID_OBJECT_DEFINITION, format!("including column does not support {clause}")))
        }
        None => Ok(position),
    }
}

fn check_indexable(ty: Type) -> Result<()> {
    if ty.has_order() && ty.kind != Kind::Unknown && !ty.is_anonymous_record() {
        return Ok(());
    }
    let message = format!(
        "data type {} has no default operator class for access method \"btree\"",
        ty.without_modifier()
    );
    Err(Error::new(UNDEFINED_OBJECT, message)
        .hint("You must specify an operator class for the index or define a default operator class for the data type."))
}

fn bare_column(key: &ast::IndexKey) -> Option<&str> {
    match &key.expr.kind {
        ExprKind::Column(names) if names.len() == 1 => Some(&names[0]),
        _ => None,
    }
}

fn position_of(name: &str, table: &Table) -> Result<usize> {
    match table.column_named(name) {
        Some((position, _)) => Ok(position),
        None if Column::is_system_name(name) => {
            Err(Error::new(FEATURE_NOT_SUPPORTED, "index creation on system columns is not supported"))
        }
        None => Err(Error::new(UNDEFINED_COLUMN, format!("column \"{name}\" does not exist"))),
    }
}
