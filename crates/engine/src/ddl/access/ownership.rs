//! Changes of owner: ALTER … OWNER TO, ALTER SCHEMA, REASSIGN OWNED and DROP OWNED.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Acl, FIRST_USER_OID, Object, PUBLIC_SCHEMA, Role, Schema};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, DropBehavior, Handover, MembershipOptions};
use stampede_types::acl::Privileges;

use super::drop_role::names;
use super::grant_targets::Target;
use super::warn;
use crate::access::{Securable, denied, edit};
use crate::ddl::Ddl;

impl Ddl<'_> {
    /// Checks that the current role may give `object` to `role`, which must be able to have made it.
    pub(in crate::ddl) fn approve_owner(&self, object: &Object, role: &ast::Role) -> Result<Oid> {
        let role = self.find_role(role)?;
        if object.owner() == Some(role.oid) || self.catalog.is_superuser() {
            return Ok(role.oid);
        }
        self.catalog.require_owner(object)?;
        self.catalog.require_able_to_become(&role)?;
        match (object, object.home().and_then(|schema| self.catalog.get(schema))) {
            (Object::Schema(_), _) => self.catalog.require_on_database(Privileges::CREATE)?,
            (Object::Database(_), _) if !self.catalog.role().can_create_databases => {
                return Err(denied("permission denied to change owner of database"));
            }
            (_, Some(schema)) if !schema.is_temporary() => {
                let _acting = self.catalog.act_as(role.oid);
                self.catalog.require(&schema, Privileges::CREATE)?;
            }
            _ => {}
        }
        Ok(role.oid)
    }

    /// For an object that is locked.
    pub(in crate::ddl) fn set_owner(&self, object: &Object, role: &ast::Role) -> Result<()> {
        let owner = self.approve_owner(object, role)?;
        match (object, object.parent().and_then(|table| self.catalog.get(table))) {
            _ if owner == self.catalog.owner_of(object) => Ok(()),
            (Object::Index(index), _) => {
                warn(WRONG_OBJECT_TYPE, format!("cannot change owner of index \"{}\"", index.name));
                Ok(())
            }
            (Object::Sequence(it), Some(table)) => Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("cannot change owner of sequence \"{}\"", it.name),
            )
            .detail(format!("Sequence \"{}\" is linked to table \"{}\".", it.name, table.name()))),
            _ => self.hand_over(object, owner),
        }
    }

    pub(super) fn alter_schema(&self, name: &str, change: &Handover) -> Result<()> {
        let Object::Schema(schema) = self.lock_owned(&self.schema_named(name)?, Mode::AccessExclusive)?
        else {
            return Ok(());
        };
        if schema.oid < FIRST_USER_OID && schema.oid != PUBLIC_SCHEMA || name.starts_with("pg_") {
            return Err(Error::unsupported("altering a system schema"));
        }
        match change {
            Handover::SetOwner(role) => self.set_owner(&Object::Schema(schema), role),
            Handover::Rename(new) => {
                self.catalog.require_on_database(Privileges::CREATE)?;
                self.claim_schema_name(&new.name, false)?;
                self.catalog
                    .put(Object::Schema(Arc::new(Schema { name: new.name.clone(), ..(*schema).clone() })));
                Ok(())
            }
        }
    }

    /// Locks an object that the current role must own, both before it waits and after.
    pub(in crate::ddl) fn lock_owned(&self, object: &Object, mode: Mode) -> Result<Object> {
        self.catalog.require_owner(object)?;
        let gone = || {
            Error::new(
                UNDEFINED_OBJECT,
                format!("{} \"{}\" does not exist", object.kind_name(), object.name()),
            )
        };
        let locked = self.catalog.lock(object, mode)?.ok_or_else(gone)?;
        self.catalog.require_owner(&locked).map(|()| locked)
    }

    pub(super) fn reassign_owned(&self, roles: &[ast::Role], heir: &ast::Role) -> Result<()> {
        let roles = self.roles_acted_for(roles, "reassign", "reassign objects owned by it")?;
        self.roles_acted_for(std::slice::from_ref(heir), "reassign", "reassign objects to it")?;
        for role in roles {
            check_not_system(&role, "reassign ownership of")?;
            for object in self.owned_by(role.oid, true)? {
                self.hand_over(&object, self.approve_owner(&object, heir)?)?;
            }
        }
        Ok(())
    }

    pub(super) fn drop_owned(&self, roles: &[ast::Role], behavior: DropBehavior) -> Result<()> {
        let mut doomed = Vec::new();
        for role in self.roles_acted_for(roles, "drop", "drop objects owned by it")? {
            check_not_system(&role, "drop")?;
            self.revoke_all_from(role.oid)?;
            for (member, granted) in self.memberships_where(|it| it.grantor == role.oid) {
                self.withdraw(&member, granted, MembershipOptions::default(), DropBehavior::Cascade)?;
            }
            doomed.extend(self.owned_by(role.oid, false)?);
        }
        self.drop_all(&doomed, behavior)
    }

    /// A table takes its sequences along.
    fn hand_over(&self, object: &Object, owner: Oid) -> Result<()> {
        let mut changed = object.clone().with_owner(owner);
        if let (Some(acl), Some(old)) = (changed.own_acl_mut(), object.owner()) {
            acl.iter_mut().for_each(|acl| edit::hand_over(acl, old, owner));
        } else {
            for child in self.catalog.children(object.oid()).iter().filter(|child| child.owner().is_some()) {
                let locked = self.catalog.lock(child, Mode::AccessExclusive)?;
                locked.into_iter().for_each(|child| self.catalog.put(child.with_owner(owner)));
            }
        }
        self.catalog.put(changed);
        Ok(())
    }

    fn roles_acted_for(&self, roles: &[ast::Role], verb: &str, what: &str) -> Result<Vec<Arc<Role>>> {
        let check = |written| match self.find_role(written)? {
            role if self.catalog.authority().acts_for(role.oid) => Ok(role),
            role => Err(denied(format!("permission denied to {verb} objects"))
                .detail(format!("Only roles with privileges of role \"{}\" may {what}.", role.name))),
        };
        roles.iter().map(check).collect()
    }

    /// Locks the role's objects that are not part of another.
    fn owned_by(&self, role: Oid, with_shared: bool) -> Result<Vec<Object>> {
        let (here, shared, mut owned) = (self.catalog.current(), self.catalog.shared(), Vec::new());
        let is_owned = |it: &Object| {
            it.owner() == Some(role)
                && it.parent().is_none()
                && !(matches!(it, Object::Schema(_)) && it.is_temporary())
        };
        for object in here.objects().chain(shared.objects().filter(|_| with_shared)).filter(|it| is_owned(it))
        {
            self.context.check_not_in_use(object.oid(), object.name(), "change")?;
            owned.extend(self.catalog.lock(object, Mode::AccessExclusive)?.filter(is_owned));
        }
        Ok(owned)
    }

    /// What the role has passed on goes too.
    fn revoke_all_from(&self, role: Oid) -> Result<()> {
        let (here, shared) = (self.catalog.current(), self.catalog.shared());
        for object in here.objects().chain(shared.objects()) {
            let target = match object {
                Object::DefaultGrants(it) if it.role == role => {
                    self.catalog.lock_name(object.namespace(), object.name())?;
                    self.catalog.remove(it.oid).map(|()| None)?
                }
                Object::DefaultGrants(it) if names(&it.acl, role) => self
                    .edit_defaults(it.role, it.schema, it.class, |acl| self.strike(acl, role, it.role))
                    .map(|()| None)?,
                Object::Grants(it)
                    if it.acl.iter().chain(it.columns.values()).any(|acl| names(acl, role)) =>
                {
                    let built_in = || Securable::built_in_with(it.object).map(Target::BuiltIn);
                    here.get(it.object).cloned().map(Target::Stored).or_else(built_in)
                }
                _ if object.own_acl().is_some_and(|acl| names(acl, role)) => {
                    Some(Target::Stored(object.clone()))
                }
                _ => None,
            };
            let Some(target) = target else { continue };
            self.edit_grants(target, |target, grants| {
                let owner = target.securable()?.owner;
                let mut acls =
                    grants.acl.iter_mut().chain(grants.columns.values_mut()).filter(|_| owner != role);
                acls.try_for_each(|acl| self.strike(acl, role, owner))
            })?;
        }
        Ok(())
    }

    fn strike(&self, acl: &mut Acl, role: Oid, owner: Oid) -> Result<()> {
        let grantable = |role, acl: &Acl| self.catalog.authority_of(role).grantable(owner, acl);
        while let Some(&item) = acl.iter().find(|item| item.grantee == role || item.grantor == role) {
            edit::revoke(acl, item, DropBehavior::Cascade, &grantable)?;
        }
        Ok(())
    }
}

fn check_not_system(role: &Role, verb: &str) -> Result<()> {
    if role.oid >= FIRST_USER_OID {
        return Ok(());
    }
    let message = format!(
        "cannot {verb} objects owned by role {} because they are required by the database system",
        role.name
    );
    Err(Error::new(DEPENDENT_OBJECTS_STILL_EXIST, message))
}
