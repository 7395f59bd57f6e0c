//! Finds functions by name along the search path.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::Function;
use stampede_syntax::ast::QualifiedName;
use stampede_syntax::quote_identifier;

use super::{SessionCatalog, no_such_schema};

impl SessionCatalog {
    /// In the order of their schemas. A temporary function is found only by a qualified name.
    pub fn find_functions(&self, name: &QualifiedName) -> Result<Vec<Arc<Function>>> {
        self.check_database_of(name)?;
        let state = self.state();
        let mut functions: Vec<_> = state.view.overloads(&name.name).cloned().collect();
        if let Some(schema) = name.schema() {
            let schema = self.usable_schema_in(&state, schema)?.ok_or_else(|| no_such_schema(schema))?;
            functions.retain(|function| function.schema == schema);
        } else if !functions.is_empty() {
            let path = self.path(&state, true);
            functions.retain(|function| !function.is_temporary && path.contains(&function.schema));
            functions.sort_by_key(|function| path.iter().position(|&schema| schema == function.schema));
        }
        Ok(functions)
    }

    /// The quoted name, with the schema's if the search path would not find it.
    pub fn function_name(&self, function: &Function) -> String {
        let found = self.find_functions(&QualifiedName::bare(&function.name, 0)).unwrap_or_default();
        let name = quote_identifier(&function.name);
        match found.iter().find(|it| it.signature == function.signature) {
            Some(first) if first.oid == function.oid => name.into(),
            _ => format!("{}.{name}", quote_identifier(&self.schema_name(function.schema))),
        }
    }
}
