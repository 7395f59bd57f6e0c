//! The types that parameters, results and variables are declared with.

use stampede_base::sqlstate::UNDEFINED_COLUMN;
use stampede_base::{Error, Result};
use stampede_binder::{Intent, Resolver, resolve_type};
use stampede_syntax::ast::DeclaredType;
use stampede_types::Type;

pub fn resolve_declared(written: &DeclaredType, resolver: &dyn Resolver) -> Result<Type> {
    match written {
        DeclaredType::Named(name) => resolve_type(name),
        DeclaredType::RowOf(name) => match Type::find_defined(name.schema(), &name.name)?
            .filter(|ty| ty.is_record())
        {
            Some(ty) => Ok(ty),
            None => resolver.relation(name, Intent::Read).map(|relation| Type::of_composite(relation.oid())),
        },
        DeclaredType::OfColumn { table, column, is_array } => {
            let columns = resolver.relation(table, Intent::Read)?.row_type();
            let Some(&(_, ty)) = columns.iter().find(|(name, _)| name == column) else {
                let message = format!("column \"{column}\" of relation \"{}\" does not exist", table.name);
                return Err(Error::new(UNDEFINED_COLUMN, message));
            };
            Ok(if *is_array { ty.array() } else { ty })
        }
    }
}
