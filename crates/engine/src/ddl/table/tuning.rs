//! The settings of a table and its columns that are checked and kept for dumps, and have nothing to act on here.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_catalog::{Column, ReplicaIdentity};
use stampede_syntax::ast;
use stampede_types::{Kind, Type};

use super::Editor;
use crate::ddl::warn;

const MAX_STATISTICS_TARGET: i32 = 10_000;

pub(super) fn set_statistics(column: &mut Column, target: i32) -> Result<()> {
    statistics_target(target).map(|target| column.tuning.statistics_target = target)
}

/// DEFAULT is -1.
pub(in crate::ddl) fn statistics_target(target: i32) -> Result<Option<i16>> {
    if target < -1 {
        return Err(Error::new(INVALID_PARAMETER_VALUE, format!("statistics target {target} is too low")));
    } else if target > MAX_STATISTICS_TARGET {
        warn(INVALID_PARAMETER_VALUE, format!("lowering statistics target to {MAX_STATISTICS_TARGET}"));
    }
    Ok((target >= 0).then_some(target.min(MAX_STATISTICS_TARGET) as i16))
}

pub(super) fn set_storage(column: &mut Column, name: &str) -> Result<()> {
    column.tuning.storage = match &*name.to_ascii_lowercase() {
        "default" => None,
        "plain" => Some('p'),
        "external" | "extended" | "main" if !has_varying_length(column.ty) => {
            let message =
                format!("column data type {} can only have storage PLAIN", column.ty.without_modifier());
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        "external" => Some('e'),
        "extended" => Some('x'),
        "main" => Some('m'),
        _ => return Err(Error::new(INVALID_PARAMETER_VALUE, format!("invalid storage type \"{name}\""))),
    };
    Ok(())
}

pub(super) fn set_compression(column: &mut Column, name: &str) -> Result<()> {
    column.tuning.compression = match name {
        "default" => None,
        _ if !has_varying_length(column.ty) => {
            let message =
                format!("column data type {} does not support compression", column.ty.without_modifier());
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        "pglz" => Some('p'),
        "lz4" => Some('l'),
        _ => {
            return Err(Error::new(
                INVALID_PARAMETER_VALUE,
                format!("invalid compression method \"{name}\""),
            ));
        }
    };
    Ok(())
}

/// As PostgreSQL stores it.
fn has_varying_length(ty: Type) -> bool {
    ty.is_array
        || ty.without_modifier().layout().width_bytes().is_none()
            && !matches!(ty.kind, Kind::Name | Kind::Enum)
}

impl Editor<'_> {
    pub(super) fn set_replica_identity(&mut self, written: &ast::ReplicaIdentity) -> Result<()> {
        self.table.replica_identity = match written {
            ast::ReplicaIdentity::Default => ReplicaIdentity::Default,
            ast::ReplicaIdentity::Nothing => ReplicaIdentity::Nothing,
            ast::ReplicaIdentity::Full => ReplicaIdentity::Full,
            ast::ReplicaIdentity::Index(name) => self.identifying_index(&name.name)?,
        };
        Ok(())
    }

    fn identifying_index(&self, name: &str) -> Result<ReplicaIdentity> {
        let (table, index) = (&self.table, self.ddl.index_of(&self.table, name)?);
        let unfit = |code, kind| {
            Err(Error::new(code, format!("cannot use {kind} index \"{name}\" as replica identity")))
        };

        let mut columns =
            index.keys.iter().filter_map(|key| key.column()).map(|position| &table.columns[position]);
        if !index.is_unique {
            unfit(WRONG_OBJECT_TYPE, "non-unique")
        } else if index.deferral.is_deferrable() {
            unfit(FEATURE_NOT_SUPPORTED, "non-immediate")
        } else if index.keys.iter().any(|key| key.column().is_none()) {
            unfit(FEATURE_NOT_SUPPORTED, "expression")
        } else if index.predicate.is_some() {
            unfit(FEATURE_NOT_SUPPORTED, "partial")
        } else if let Some(Column { name: column, .. }) = columns.find(|column| !column.is_never_null()) {
            let message = format!(
                "index \"{name}\" cannot be used as replica identity because column \"{column}\" is nullable"
            );
            Err(Error::new(WRONG_OBJECT_TYPE, message))
        } else {
            Ok(ReplicaIdentity::Index(index.oid))
        }
    }
}
