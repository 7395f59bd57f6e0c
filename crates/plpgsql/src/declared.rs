//! The types that parameters, results and variables are declared with.

use stampede_base::sqlstate::{UNDEFINED_COLUMN, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_binder::{Intent, Resolver, resolve_type};
use stampede_catalog::Object;
use stampede_syntax::ast::DeclaredType;
use stampede_types::Type;

pub enum Declared {
    Value(Type),
    /// The row of a table or a view.
    Row(Object),
}

pub fn resolve_declared(written: &DeclaredType, resolver: &dyn Resolver) -> Result<Declared> {
    match written {
        DeclaredType::Named(name) => resolve_type(name).map(Declared::Value).or_else(|error| {
            let relation =
                (error.code == UNDEFINED_OBJECT).then(|| resolver.relation(&name.name, Intent::Read));
            match relation {
                Some(Ok(_)) if name.is_array => Err(Error::unsupported("an array of a table's rows")),
                Some(Ok(relation)) => Ok(Declared::Row(relation)),
                _ => Err(error),
            }
        }),
        DeclaredType::RowOf(table) => resolver.relation(table, Intent::Read).map(Declared::Row),
        DeclaredType::OfColumn { table, column, is_array } => {
            let columns = resolver.relation(table, Intent::Read)?.row_type();
            let Some(&(_, ty)) = columns.iter().find(|(name, _)| name == column) else {
                let message = format!("column \"{column}\" of relation \"{}\" does not exist", table.name);
                return Err(Error::new(UNDEFINED_COLUMN, message));
            };
            Ok(Declared::Value(if *is_array { ty.array() } else { ty }))
        }
    }
}
