//! Keeps the privileges on an object in step with the object: as it is made, changes hands, loses a column and goes.

use std::sync::Arc;

use stampede_base::Oid;
use stampede_catalog::{Acl, AclClass, DefaultGrants, Grants, Namespace, Object};

use super::SessionCatalog;
use crate::access::{Securable, edit};

impl SessionCatalog {
    /// Empty ones, if the object has had none.
    pub fn grants_on(&self, object: &Securable) -> Grants {
        match self.state().view.grants(object.oid) {
            Some(grants) => (**grants).clone(),
            None => Grants {
                object: object.oid,
                is_temporary: object.is_temporary,
                acl: None,
                columns: [].into(),
            },
        }
    }

    pub fn put_grants(&self, grants: Grants) {
        self.put(Object::Grants(Arc::new(grants)));
    }

    pub fn default_grants(
        &self,
        role: Oid,
        schema: Option<Oid>,
        class: AclClass,
    ) -> Option<Arc<DefaultGrants>> {
        match self.find(Namespace::DefaultGrants(role, schema), class.name())? {
            Object::DefaultGrants(defaults) => Some(defaults),
            _ => None,
        }
    }

    /// For an object of this database that is being put.
    pub(super) fn follow_with_grants(&self, before: Option<&Object>, after: &Object) {
        let Some(object) = Securable::of(after) else { return };
        let old = self.grants_on(&object);
        let mut new = old.clone();
        match before.and_then(Object::owner) {
            None => new.acl = self.first_acl(&object, after.home()),
            Some(owner) if owner != object.owner => {
                let acls = new.acl.iter_mut().chain(new.columns.values_mut());
                acls.for_each(|acl| edit::hand_over(acl, owner, object.owner));
            }
            Some(_) => {}
        }
        new.columns
            .retain(|&position, _| after.columns().get(position).is_some_and(|column| !column.is_dropped));
        if new != old {
            self.put_grants(new);
        }
    }

    /// The privileges, and default privileges, that go when `object` does.
    pub(super) fn grants_that_go_with(&self, object: &Object) -> Vec<Oid> {
        let catalog = self.current();
        let own = catalog.grants(object.oid()).map(|_| Grants::oid_for(object.oid()));
        let is_for_it =
            |it: &&Object| matches!(it, Object::DefaultGrants(it) if it.schema == Some(object.oid()));
        let defaults = matches!(object, Object::Schema(_)).then(|| catalog.objects().filter(is_for_it));
        own.into_iter().chain(defaults.into_iter().flatten().map(Object::oid)).collect()
    }

    /// `None` if ALTER DEFAULT PRIVILEGES makes no difference.
    fn first_acl(&self, object: &Securable, schema: Option<Oid>) -> Option<Acl> {
        let plain = object.class.default_acl(object.owner);
        let defaults = |schema| self.default_grants(object.owner, schema, object.class);
        let mut acl = defaults(None).map_or_else(|| plain.clone(), |everywhere| everywhere.acl.clone());
        for &item in schema.and_then(|_| defaults(schema)).iter().flat_map(|in_schema| &in_schema.acl) {
            edit::add(&mut acl, item);
        }
        Some(edit::sorted(acl)).filter(|acl| *acl != plain)
    }
}
