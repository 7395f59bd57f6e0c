//! A role, with all the roles whose privileges it has.

use std::sync::Arc;

use stampede_base::Oid;
use stampede_catalog::{AclClass, Catalog, Role};
use stampede_types::acl::{AclItem, PUBLIC, Privileges};

use super::Securable;

#[derive(Default)]
pub(crate) struct Authority {
    pub role: Arc<Role>,
    /// The role itself comes first, and nearer roles before farther ones.
    pub inherited: Vec<Oid>,
}

impl Authority {
    /// A role that has been dropped has only what PUBLIC has.
    pub fn of(role: Oid, shared: &Catalog, database: Oid) -> Self {
        Self {
            role: shared.role(role).cloned().unwrap_or_else(|| Arc::new(Role::new(role, ""))),
            inherited: shared.roles_of(role, database, |membership| membership.inherit),
        }
    }

    pub fn is_superuser(&self) -> bool {
        self.role.is_superuser
    }

    /// Whether it has the privileges of `role`, which includes owning what that owns.
    pub fn acts_for(&self, role: Oid) -> bool {
        self.is_superuser() || self.inherited.contains(&role)
    }

    /// Those on the object as a whole. `catalog` is the database's.
    pub fn privileges(&self, object: &Securable, catalog: &Catalog) -> Privileges {
        if self.is_superuser() {
            return object.class.all_privileges();
        }
        self.granted_by(&object.acl(catalog)) | self.implied_on(object)
    }

    /// Those on one column, whether through its relation or of its own.
    pub fn column_privileges(&self, relation: &Securable, position: usize, catalog: &Catalog) -> Privileges {
        let own = catalog.column_acl(relation.oid, position).map(|acl| self.granted_by(acl));
        self.privileges(relation, catalog) | own.unwrap_or_default()
    }

    /// Those on the relation, or on at least one of its columns.
    pub fn any_column_privileges(&self, relation: &Securable, catalog: &Catalog) -> Privileges {
        let columns = catalog.grants(relation.oid).into_iter().flat_map(|grants| grants.columns.values());
        columns.fold(self.privileges(relation, catalog), |all, acl| all | self.granted_by(acl))
    }

    /// Those that it may pass on, under the ACL of an object of `owner`'s.
    pub fn grantable(&self, owner: Oid, acl: &[AclItem]) -> Privileges {
        if self.acts_for(owner) {
            return Privileges::ALL;
        }
        self.items_in(acl).fold(Privileges::NONE, |all, item| all | item.grantable)
    }

    pub fn granted_by(&self, acl: &[AclItem]) -> Privileges {
        self.items_in(acl).fold(Privileges::NONE, |all, item| all | item.privileges)
    }

    fn items_in<'a>(&'a self, acl: &'a [AclItem]) -> impl Iterator<Item = &'a AclItem> {
        acl.iter().filter(|item| item.grantee == PUBLIC || self.inherited.contains(&item.grantee))
    }

    /// What the predefined roles give on every object.
    fn implied_on(&self, object: &Securable) -> Privileges {
        use Privileges as P;
        let gives = |role, privileges| if self.acts_for(role) { privileges } else { P::NONE };
        match object.class {
            AclClass::Schema => gives(Role::READ_ALL_DATA, P::USAGE) | gives(Role::WRITE_ALL_DATA, P::USAGE),
            AclClass::Table | AclClass::Sequence => {
                let writes = if object.is_built_in() { P::NONE } else { P::INSERT | P::UPDATE | P::DELETE };
                gives(Role::READ_ALL_DATA, P::SELECT)
                    | gives(Role::WRITE_ALL_DATA, writes)
                    | gives(Role::MAINTAIN, P::MAINTAIN)
            }
            _ => P::NONE,
        }
    }
}
