//! The catalog, as the binder asks for it.

use std::cell::RefCell;
use std::sync::Arc;

use stampede_base::sqlstate::{INSUFFICIENT_PRIVILEGE, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Oid, Result};
use stampede_binder::{Intent, Resolver};
use stampede_catalog::{Index, Object, Table};
use stampede_functions::Host;
use stampede_locks::{Mode, Tag};
use stampede_syntax::ast::QualifiedName;

use super::SessionCatalog;
use super::lookup::no_such_relation;

/// Resolves the names of one statement.
pub(crate) struct Names<'a> {
    catalog: &'a SessionCatalog,
    host: &'a dyn Host,
    locks: RefCell<Vec<(Tag, Mode)>>,
}

impl<'a> Names<'a> {
    pub fn new(catalog: &'a SessionCatalog, host: &'a dyn Host) -> Self {
        Self { catalog, host, locks: RefCell::default() }
    }

    /// The locks that a later run of the statement must take, in order.
    pub fn into_locks(self) -> Vec<(Tag, Mode)> {
        self.locks.into_inner()
    }
}

impl Resolver for Names<'_> {
    fn table(&self, name: &QualifiedName, intent: Intent) -> Result<Arc<Table>> {
        let mode = match intent {
            Intent::Read => Mode::AccessShare,
            Intent::LockRows => Mode::RowShare,
            Intent::Write => Mode::RowExclusive,
        };
        let found = self.catalog.lock_if_exists(name, mode).map_err(|error| error.at(name.offset))?;
        let table = match found.ok_or_else(|| no_such_relation(name).at(name.offset))? {
            Object::Table(table) => table,
            Object::Sequence(_) if intent == Intent::Read => {
                return Err(Error::unsupported("reading a sequence as a table"));
            }
            Object::Sequence(it) => {
                return Err(Error::new(WRONG_OBJECT_TYPE, format!("cannot change sequence \"{}\"", it.name)));
            }
            other => return Err(cannot_open(&other).at(name.offset)),
        };
        if intent != Intent::Read && table.file.is_none() {
            return Err(is_system_catalog(&table.name));
        }
        let (lock, mut locks) = ((self.catalog.lock_tag(table.oid), mode), self.locks.borrow_mut());
        if !locks.contains(&lock) {
            locks.push(lock);
        }
        Ok(table)
    }

    fn indexes(&self, table: Oid) -> Vec<Arc<Index>> {
        self.catalog.indexes_of(table)
    }

    fn schema_name(&self, schema: Oid) -> String {
        self.catalog.schema_name(schema)
    }

    fn has_schema(&self, name: &str) -> bool {
        self.catalog.find_schema(name).is_some()
    }

    fn host(&self) -> &dyn Host {
        self.host
    }
}

pub(crate) fn cannot_open(relation: &Object) -> Error {
    Error::new(WRONG_OBJECT_TYPE, format!("cannot open relation \"{}\"", relation.name()))
        .detail(not_supported_for(relation))
}

pub(crate) fn not_supported_for(relation: &Object) -> String {
    let ending = if matches!(relation, Object::Index(_)) { "es" } else { "s" };
    format!("This operation is not supported for {}{ending}.", relation.kind_name())
}

pub(crate) fn is_system_catalog(name: &str) -> Error {
    Error::new(INSUFFICIENT_PRIVILEGE, format!("permission denied: \"{name}\" is a system catalog"))
}
