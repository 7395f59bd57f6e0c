//! CREATE SCHEMA.

use std::sync::Arc;

use stampede_base::sqlstate::{DUPLICATE_SCHEMA, RESERVED_NAME};
use stampede_base::{Error, Result};
use stampede_catalog::{Namespace, Object, Schema};
use stampede_syntax::ast;
use stampede_types::acl::Privileges;

use super::{Ddl, skip};

impl Ddl<'_> {
    pub(super) fn create_schema(&self, create: &ast::CreateSchema) -> Result<()> {
        let owner = self.find_role(create.owner.as_ref().unwrap_or(&ast::Role::CurrentUser))?;
        let name = create.name.as_ref().map_or(&owner.name, |name| &name.name);
        self.catalog.require_on_database(Privileges::CREATE)?;
        self.catalog.require_able_to_become(&owner)?;
        if self.claim_schema_name(name, create.if_not_exists)? {
            let schema = Schema { oid: self.catalog.new_oid()?, name: name.clone(), owner: owner.oid };
            self.catalog.put(Object::Schema(Arc::new(schema)));
        }
        Ok(())
    }

    /// Returns false if the name is taken and the statement said IF NOT EXISTS.
    pub(super) fn claim_schema_name(&self, name: &str, if_not_exists: bool) -> Result<bool> {
        if name.starts_with("pg_") {
            return Err(Error::new(RESERVED_NAME, format!("unacceptable schema name \"{name}\""))
                .detail("The prefix \"pg_\" is reserved for system schemas."));
        }
        let is_taken = self.catalog.claim_name(Namespace::Schemas, name)?.is_some();
        let taken = || Error::new(DUPLICATE_SCHEMA, format!("schema \"{name}\" already exists"));
        match (is_taken, if_not_exists) {
            (true, false) => return Err(taken()),
            (true, true) => skip(taken()),
            (false, _) => {}
        }
        Ok(!is_taken)
    }
}
