//! Where objects name roles, which keeps those roles from being dropped.

use std::collections::BTreeSet;

use stampede_base::Oid;

use crate::{Acl, Catalog, Object};

#[derive(Clone, Copy)]
pub struct RoleUse {
    pub role: Oid,
    /// It may be built in, and so not in the catalog.
    pub object: Oid,
    pub column: Option<usize>,
    /// Otherwise the role has been granted a privilege on it, or has granted one.
    pub is_owner: bool,
}

impl Catalog {
    pub fn role_uses(&self) -> Vec<RoleUse> {
        let mut uses = Vec::new();
        for object in self.objects().filter(|it| !(matches!(it, Object::Schema(_)) && it.is_temporary())) {
            let (oid, owner, acls): (_, _, Vec<(_, &Acl)>) = match object {
                Object::Grants(it) => {
                    let columns = it.columns.iter().map(|(&position, acl)| (Some(position), acl));
                    let acls = it.acl.iter().map(|acl| (None, acl)).chain(columns).collect();
                    (it.object, self.get(it.object).and_then(Object::owner), acls)
                }
                Object::DefaultGrants(it) => (it.oid, Some(it.role), vec![(None, &it.acl)]),
                _ => (object.oid(), object.owner(), Vec::from_iter(object.own_acl().map(|acl| (None, acl)))),
            };
            let owning = owner.filter(|_| oid == object.oid());
            uses.extend(owning.map(|role| RoleUse { role, object: oid, column: None, is_owner: true }));
            for (column, acl) in acls {
                let roles: BTreeSet<_> = acl.iter().flat_map(|item| [item.grantee, item.grantor]).collect();
                let others = roles.into_iter().filter(|&role| Some(role) != owner);
                uses.extend(others.map(|role| RoleUse { role, object: oid, column, is_owner: false }));
            }
        }
        uses
    }
}
