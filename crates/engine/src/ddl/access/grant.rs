//! GRANT and REVOKE on objects and columns.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Acl, AclClass, Grants, Namespace, Object};
use stampede_locks::Mode;
use stampede_syntax::ast::{Grant, GrantedKind, GrantedObjects};
use stampede_types::acl::{AclItem, Privileges};
use std::collections::BTreeMap;

use super::grant_targets::{Target, class_of, privilege_named};
use super::warn;
use crate::access::{Securable, denied, edit};
use crate::ddl::Ddl;

/// A statement, with its roles looked up.
pub(super) struct Request<'a> {
    pub grant: &'a Grant,
    pub grantees: Vec<Oid>,
}

impl Ddl<'_> {
    pub(super) fn grant(&self, objects: &GrantedObjects, grant: &Grant) -> Result<()> {
        let (targets, request) =
            (self.granted_objects(objects)?, Request { grant, grantees: self.grantees(grant)? });
        let kind = match objects {
            GrantedObjects::Named(kind, _) | GrantedObjects::AllInSchemas(kind, _) => *kind,
            GrantedObjects::Functions(_) => GrantedKind::Function,
        };
        let named = whole_privileges(grant, kind)?;
        for target in targets {
            // One that has no right to the object must not be able to hold its lock.
            self.check_has_any(&target.securable()?)?;
            self.edit_grants(target, |target, grants| self.apply(&request, named, target, grants))?;
        }
        Ok(())
    }

    /// Locks an object against other changes to its privileges, and stores what `change` makes of them.
    pub(super) fn edit_grants(
        &self,
        target: Target,
        change: impl FnOnce(&Target, &mut Grants) -> Result<()>,
    ) -> Result<()> {
        let target = match target {
            Target::Stored(object) => match self.catalog.lock(&object, Mode::ShareUpdateExclusive)? {
                Some(object) => Target::Stored(object),
                None => return Ok(()),
            },
            Target::BuiltIn(it) => {
                self.catalog.lock_name(Namespace::Grants(it.oid), "").map(|()| Target::BuiltIn(it))?
            }
        };
        let mut grants = self.catalog.grants_on(&target.securable()?);
        if let Target::Stored(object) = &target
            && object.is_shared()
        {
            grants = Grants { acl: object.own_acl().cloned(), columns: [].into(), ..grants };
            change(&target, &mut grants)?;
            let mut object = object.clone();
            if let Some(acl) = object.own_acl_mut() {
                *acl = grants.acl;
            }
            self.catalog.put(object);
        } else {
            change(&target, &mut grants)?;
            grants.columns.retain(|_, acl| !acl.is_empty());
            self.catalog.put_grants(grants);
        }
        Ok(())
    }

    fn check_has_any(&self, object: &Securable) -> Result<()> {
        let authority = self.catalog.authority();
        let held = authority.any_column_privileges(object, &self.catalog.current());
        if held.is_empty() && !authority.acts_for(object.owner) { Err(object.refusal()) } else { Ok(()) }
    }

    /// `named` is `None` for ALL.
    fn apply(
        &self,
        request: &Request,
        named: Option<Privileges>,
        target: &Target,
        grants: &mut Grants,
    ) -> Result<()> {
        let (object, catalog) = (target.securable()?, self.catalog.current());
        let (old, all) = (object.acl(&catalog).into_owned(), object.class.all_privileges());
        let wanted = named.unwrap_or(all);
        if !all.contains(wanted) && object.class == AclClass::Table {
            return Err(Error::new(INVALID_GRANT_OPERATION, "invalid privilege type USAGE for table"));
        } else if !all.contains(wanted) {
            let message =
                format!("sequence \"{}\" only supports USAGE, SELECT, and UPDATE privileges", object.name);
            warn(INVALID_GRANT_OPERATION, message);
        }
        if !(wanted & all).is_empty() {
            let item = self.allowed_part(request, wanted & all, &object, &old, None)?;
            self.change_acl(grants.acl.insert(old.clone()), request, item, object.owner, &[])?;
        }
        let Target::Stored(relation) = target else { return Ok(()) };
        let mut columns = column_privileges(request.grant, relation)?;
        // Revoking from a table revokes from its columns.
        for &position in grants.columns.keys().filter(|_| !request.grant.is_grant) {
            *columns.entry(position).or_default() |= wanted & AclClass::Column.all_privileges();
        }
        for (position, wanted) in columns.into_iter().filter(|(_, wanted)| !wanted.is_empty()) {
            let (acl, name) =
                (grants.columns.entry(position).or_default(), &*relation.columns()[position].name);
            let item = self.allowed_part(request, wanted, &object, &[&old[..], acl].concat(), Some(name))?;
            self.change_acl(acl, request, item, object.owner, grants.acl.as_ref().unwrap_or(&old))?;
        }
        Ok(())
    }

    /// The role to grant as, and the part of `wanted` that it may grant. The rest gets a warning.
    fn allowed_part(
        &self,
        request: &Request,
        wanted: Privileges,
        object: &Securable,
        acl: &[AclItem],
        column: Option<&str>,
    ) -> Result<(Oid, Privileges)> {
        let authority = self.catalog.authority();
        if authority.acts_for(object.owner) {
            return Ok((object.owner, wanted));
        }
        let options_of = |&role: &Oid| {
            let items = acl.iter().filter(|item| item.grantee == role);
            (role, items.fold(Privileges::NONE, |all, item| all | item.grantable) & wanted)
        };
        let best = authority.inherited.iter().rev().map(options_of).max_by_key(|(_, it)| it.iter().count());
        let (grantor, allowed) = best.unwrap_or_default();
        let subject = match column {
            Some(column) => format!("column \"{column}\" of relation \"{}\"", object.name),
            None => format!("\"{}\"", object.name),
        };
        if (authority.granted_by(acl) | authority.privileges(object, &self.catalog.current())).is_empty() {
            return Err(column
                .map_or_else(|| object.refusal(), |_| denied(format!("permission denied for {subject}"))));
        }
        let asks_for_all = request.grant.privileges.iter().any(|privilege| privilege.name.is_none());
        let (code, outcome) = if request.grant.is_grant {
            (PRIVILEGE_NOT_GRANTED, "were granted")
        } else {
            (PRIVILEGE_NOT_REVOKED, "could be revoked")
        };
        if allowed.is_empty() {
            warn(code, format!("no privileges {outcome} for {subject}"));
        } else if allowed != wanted && !asks_for_all {
            warn(code, format!("not all privileges {outcome} for {subject}"));
        }
        Ok((grantor, allowed))
    }

    /// Grants or revokes `privileges` in the name of `grantor`. The ACL of a table encloses those of its columns.
    pub(super) fn change_acl(
        &self,
        acl: &mut Acl,
        Request { grant, grantees }: &Request,
        (grantor, privileges): (Oid, Privileges),
        owner: Oid,
        enclosing: &[AclItem],
    ) -> Result<()> {
        let grantable =
            |role, acl: &Acl| self.catalog.authority_of(role).grantable(owner, &[enclosing, acl].concat());
        for &grantee in grantees {
            let options = if grant.is_of_option { privileges } else { Privileges::NONE };
            let item = AclItem { grantee, grantor, privileges, grantable: options };
            if grant.is_grant {
                edit::grant(acl, item, &grantable)?;
            } else {
                edit::revoke(
                    acl,
                    AclItem { privileges: privileges - options, ..item },
                    grant.behavior,
                    &grantable,
                )?;
            }
        }
        Ok(())
    }
}

/// Those that are named without columns. `None` for ALL.
fn whole_privileges(grant: &Grant, kind: GrantedKind) -> Result<Option<Privileges>> {
    let (all, mut named) = (class_of(kind).all_privileges(), Privileges::NONE);
    // GRANT ON TABLE takes sequences too.
    let (allowed, noun) = match kind {
        GrantedKind::Table => (all | Privileges::USAGE, "relation"),
        GrantedKind::Domain => (all, "domain"),
        _ => (all, class_of(kind).name()),
    };
    for privilege in &grant.privileges {
        if privilege.columns.is_empty() && privilege.name.is_none() {
            return Ok(None);
        } else if privilege.columns.is_empty() {
            named |= privilege_named(privilege.name.as_ref(), allowed, noun)?;
        } else if kind != GrantedKind::Table {
            return Err(Error::new(
                INVALID_GRANT_OPERATION,
                "column privileges are only valid for relations",
            ));
        }
    }
    Ok(Some(named))
}

/// By position.
fn column_privileges(grant: &Grant, relation: &Object) -> Result<BTreeMap<usize, Privileges>> {
    let mut columns = BTreeMap::<_, Privileges>::new();
    for privilege in grant.privileges.iter().filter(|privilege| !privilege.columns.is_empty()) {
        let wanted = privilege_named(privilege.name.as_ref(), AclClass::Column.all_privileges(), "column")?;
        for name in privilege.columns.iter().map(|column| &column.name) {
            *columns.entry(relation.find_column(name)?).or_default() |= wanted;
        }
    }
    Ok(columns)
}
