//! A transaction's changes to the catalog.

use std::collections::BTreeMap;

use stampede_catalog::{Catalog, Object};

use super::rows::Key;

/// `None` is an object that does not exist.
#[derive(Clone)]
pub(in crate::schema) struct Change {
    pub key: Key,
    pub before: Option<Object>,
    pub after: Option<Object>,
}

impl Change {
    pub fn apply(&self, catalog: &mut Catalog) {
        self.set(catalog, &self.after);
    }

    pub fn revert(&self, catalog: &mut Catalog) {
        self.set(catalog, &self.before);
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.before.iter().chain(&self.after)
    }

    pub fn is_temporary(&self) -> bool {
        self.objects().any(Object::is_temporary)
    }

    fn set(&self, catalog: &mut Catalog, object: &Option<Object>) {
        match object {
            Some(object) => catalog.put(object.clone()),
            None => drop(catalog.remove(self.key.oid)),
        }
    }
}

/// One change for each object that ends up different.
pub(in crate::schema) fn net(changes: &[Change]) -> Vec<Change> {
    let mut by_key = BTreeMap::new();
    for change in changes {
        by_key.entry(change.key).or_insert_with(|| change.clone()).after.clone_from(&change.after);
    }
    by_key.into_values().filter(|change| change.before != change.after).collect()
}
