//! DROP ROLE, which is refused while any database has an object or a privilege that names the role.

use std::sync::Arc;

use stampede_base::sqlstate::{DEPENDENT_OBJECTS_STILL_EXIST, INVALID_PARAMETER_VALUE, OBJECT_IN_USE};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Acl, AclClass, Catalog, FIRST_USER_OID, Object, Role, RoleUse};
use stampede_locks::Mode;
use stampede_syntax::ast;
use stampede_types::{Kind, RelationNames};

use crate::access::{Securable, denied};
use crate::ddl::drop::MAX_LISTED;
use crate::ddl::{Ddl, missing};

impl Ddl<'_> {
    pub(super) fn drop_roles(&self, roles: &[ast::Role], if_exists: bool) -> Result<()> {
        let actor = self.catalog.role();
        if !actor.is_superuser && !actor.can_create_roles {
            return Err(denied("permission denied to drop role").detail(
                "Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.",
            ));
        }
        let mut doomed: Vec<Arc<Role>> = Vec::new();
        for written in roles {
            if !matches!(written, ast::Role::Named(it) if it.name != "public") {
                return Err(Error::new(
                    INVALID_PARAMETER_VALUE,
                    "cannot use special role specifier in DROP ROLE",
                ));
            }
            match self.peek_role(written) {
                Ok(role) => doomed.push(self.lock_role_to_drop(&role)?),
                Err(error) => missing(error, if_exists)?,
            }
        }
        let is_doomed = |oid| doomed.iter().any(|role| role.oid == oid);
        for (member, _) in self.memberships_where(|it| is_doomed(it.role)) {
            let mut member = self.own_copy_of(&member)?;
            member.memberships.retain(|it| !is_doomed(it.role));
            self.put_role(member);
        }
        for role in &doomed {
            self.put_role(Role { memberships: Vec::new(), ..(**role).clone() });
        }
        doomed.iter().try_for_each(|role| self.check_nothing_names(role))?;
        doomed.iter().try_for_each(|role| self.catalog.remove_shared(role.oid))
    }

    fn lock_role_to_drop(&self, role: &Arc<Role>) -> Result<Arc<Role>> {
        let settings = &self.context.settings;
        let in_use = [
            (self.catalog.role().oid, "current"),
            (settings.current_role, "current"),
            (settings.session_user, "session"),
        ];
        if let Some((_, who)) = in_use.into_iter().find(|&(oid, _)| oid == role.oid) {
            return Err(Error::new(OBJECT_IN_USE, format!("{who} user cannot be dropped")));
        }
        self.check_manages(role, "drop")?;
        if role.oid < FIRST_USER_OID {
            let message =
                format!("cannot drop role {} because it is required by the database system", role.name);
            return Err(Error::new(DEPENDENT_OBJECTS_STILL_EXIST, message));
        }
        self.lock_role(role, Mode::AccessExclusive)
    }

    fn check_nothing_names(&self, role: &Role) -> Result<()> {
        let (shared, here) = (self.catalog.shared(), self.catalog.current());
        let mut reasons = self.reasons_in(&shared, role.oid);
        for (member, granted) in self.memberships_where(|it| it.grantor == role.oid) {
            let group = &self.catalog.authority_of(granted.role).role.name;
            reasons.push((
                granted.oid,
                format!("privileges for membership of role {} in role {group}", member.name),
            ));
        }
        reasons.extend(self.reasons_in(&here, role.oid));
        reasons.sort_by_key(|&(oid, _)| oid);
        let mut lines: Vec<_> = reasons.into_iter().map(|(_, line)| line).take(MAX_LISTED).collect();
        for database in shared.databases().filter(|it| it.oid != self.catalog.database().oid) {
            let count = self.reasons_in(&self.catalog.contents_of(database.oid), role.oid).len();
            let noun = if count == 1 { "object" } else { "objects" };
            lines.extend((count > 0).then(|| format!("{count} {noun} in database {}", database.name)));
        }
        if lines.is_empty() {
            return Ok(());
        }
        let message = format!("role \"{}\" cannot be dropped because some objects depend on it", role.name);
        Err(Error::new(DEPENDENT_OBJECTS_STILL_EXIST, message).detail(lines.join("\n")))
    }

    /// Each object of `catalog` that names `role`, and how, in words.
    fn reasons_in(&self, catalog: &Catalog, role: Oid) -> Vec<(Oid, String)> {
        let reason = |it: RoleUse| {
            let object = catalog.get(it.object);
            let built_in = || match self.catalog.name_of(Kind::Regprocedure, it.object) {
                Some(signature) => format!("function {signature}"),
                None => format!(
                    "language {}",
                    Securable::built_in_with(it.object).map(|it| it.name).unwrap_or_default()
                ),
            };
            let whole = object.map_or_else(built_in, |object| self.describe_with_defaults(object));
            let line = match it.column.and_then(|at| object?.columns().get(at)) {
                _ if it.is_owner => format!("owner of {whole}"),
                Some(column) => format!("privileges for column {} of {whole}", column.name),
                None => format!("privileges for {whole}"),
            };
            (it.object, line)
        };
        catalog.role_uses().into_iter().filter(|it| it.role == role).map(reason).collect()
    }

    fn describe_with_defaults(&self, object: &Object) -> String {
        let Object::DefaultGrants(it) = object else { return self.describe(object) };
        let kind = if it.class == AclClass::Table { "relation" } else { it.class.name() };
        let place = it.schema.map(|schema| format!(" in schema {}", self.catalog.schema_name(schema)));
        let role = &self.catalog.authority_of(it.role).role.name;
        format!("default privileges on new {kind}s belonging to role {role}{}", place.unwrap_or_default())
    }
}

pub(super) fn names(acl: &Acl, role: Oid) -> bool {
    acl.iter().any(|item| item.grantee == role || item.grantor == role)
}
