//! ALTER DEFAULT PRIVILEGES. An entry that changes nothing is not kept.

use std::sync::Arc;

use stampede_base::sqlstate::INVALID_GRANT_OPERATION;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Acl, AclClass, DefaultGrants, Namespace, Object};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, Grant, GrantedKind, Ident};
use stampede_types::acl::Privileges;

use super::grant::Request;
use super::grant_targets::{class_of, privilege_named};
use crate::access::{denied, edit};
use crate::ddl::Ddl;

impl Ddl<'_> {
    pub(super) fn alter_defaults(
        &self,
        roles: &[ast::Role],
        schemas: &[Ident],
        kind: GrantedKind,
        grant: &Grant,
    ) -> Result<()> {
        let (class, request) = (class_of(kind), Request { grant, grantees: self.grantees(grant)? });
        let privileges = default_privileges(grant, class)?;
        if class == AclClass::Schema && !schemas.is_empty() {
            let message = "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS";
            return Err(Error::new(INVALID_GRANT_OPERATION, message));
        }
        let mut places = Vec::from_iter(schemas.is_empty().then_some(None));
        for schema in schemas {
            let locked = self.catalog.lock(&self.schema_named(&schema.name)?, Mode::AccessShare)?;
            places.extend(locked.filter(|schema| !schema.is_temporary()).map(|schema| Some(schema.oid())));
        }
        for role in if roles.is_empty() { &[ast::Role::CurrentUser] } else { roles } {
            let role = self.find_role(role)?.oid;
            if !self.catalog.authority().acts_for(role) {
                return Err(denied("permission denied to change default privileges"));
            }
            for &schema in &places {
                self.edit_defaults(role, schema, class, |acl| {
                    self.change_acl(acl, &request, (role, privileges), role, &[])
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn edit_defaults(
        &self,
        role: Oid,
        schema: Option<Oid>,
        class: AclClass,
        change: impl FnOnce(&mut Acl) -> Result<()>,
    ) -> Result<()> {
        self.catalog.lock_name(Namespace::DefaultGrants(role, schema), class.name())?;
        let old = self.catalog.default_grants(role, schema, class);
        let neutral = if schema.is_some() { Acl::new() } else { class.default_acl(role) };
        let mut acl = old.as_ref().map_or(&neutral, |old| &old.acl).clone();
        change(&mut acl)?;
        let (acl, oid) = (edit::sorted(acl), old.map_or_else(|| self.catalog.new_oid(), |old| Ok(old.oid))?);
        if acl == neutral {
            return self.catalog.remove(oid);
        }
        self.catalog.put(Object::DefaultGrants(Arc::new(DefaultGrants { oid, role, schema, class, acl })));
        Ok(())
    }
}

fn default_privileges(grant: &Grant, class: AclClass) -> Result<Privileges> {
    let noun = if class == AclClass::Table { "relation" } else { class.name() };
    grant.privileges.iter().try_fold(Privileges::NONE, |all, privilege| {
        if !privilege.columns.is_empty() {
            return Err(Error::new(INVALID_GRANT_OPERATION, "default privileges cannot be set for columns"));
        }
        Ok(all | privilege_named(privilege.name.as_ref(), class.all_privileges(), noun)?)
    })
}
