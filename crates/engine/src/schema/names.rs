//! The catalog, as the binder asks for it.

use std::cell::RefCell;
use std::sync::Arc;

use stampede_base::sqlstate::{INSUFFICIENT_PRIVILEGE, UNDEFINED_OBJECT, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Oid, Result};
use stampede_binder::{Intent, Resolver};
use stampede_catalog::{Function, Index, Object, Table};
use stampede_functions::Host;
use stampede_locks::{Mode, Tag};
use stampede_syntax::ast::QualifiedName;
use stampede_types::acl::Privileges;

use super::SessionCatalog;
use super::lookup::no_such_relation;
use crate::reactions::Transient;

/// Resolves the names of one statement.
pub(crate) struct Names<'a> {
    catalog: &'a SessionCatalog,
    host: &'a dyn Host,
    locks: RefCell<Vec<(Tag, Mode)>>,
    transient: &'a [Transient],
}

impl<'a> Names<'a> {
    pub fn new(catalog: &'a SessionCatalog, host: &'a dyn Host) -> Self {
        Self { catalog, host, locks: RefCell::default(), transient: &[] }
    }

    pub fn with_transient(self, transient: &'a [Transient]) -> Self {
        Self { transient, ..self }
    }

    /// The locks that a later run of the statement must take, in order.
    pub fn into_locks(self) -> Vec<(Tag, Mode)> {
        self.locks.into_inner()
    }

    /// Remembers the lock that was taken on a relation, and gives the relation as a query reads it.
    fn noted(&self, relation: Object, intent: Intent) -> Object {
        let (lock, mut locks) =
            ((self.catalog.lock_tag(relation.oid()), mode_for(intent)), self.locks.borrow_mut());
        if !locks.contains(&lock) {
            locks.push(lock);
        }
        if let Object::Sequence(it) = &relation { Object::View(Arc::new(it.as_view())) } else { relation }
    }
}

fn mode_for(intent: Intent) -> Mode {
    match intent {
        Intent::Read => Mode::AccessShare,
        Intent::LockRows => Mode::RowShare,
        Intent::Write => Mode::RowExclusive,
    }
}

impl Resolver for Names<'_> {
    fn table(&self, name: &QualifiedName, intent: Intent) -> Result<Arc<Table>> {
        match self.relation(name, intent)? {
            Object::Table(table) => Ok(table),
            view => Err(Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is not a table", view.name()))),
        }
    }

    fn relation(&self, name: &QualifiedName, intent: Intent) -> Result<Object> {
        if let Some(found) =
            self.transient.iter().find(|it| name.qualifiers.is_empty() && it.name == name.name)
        {
            return Ok(Object::Table(found.table.clone()));
        }
        let found =
            self.catalog.lock_if_exists(name, mode_for(intent)).map_err(|error| error.at(name.offset))?;
        let relation = found.ok_or_else(|| no_such_relation(name).at(name.offset))?;
        match &relation {
            Object::Table(table) if intent != Intent::Read && table.file.is_none() => {
                Err(is_system_catalog(&table.name))
            }
            Object::Table(table) if intent == Intent::LockRows && table.materialized.is_some() => {
                Err(Error::new(
                    WRONG_OBJECT_TYPE,
                    format!("cannot lock rows in materialized view \"{}\"", table.name),
                ))
            }
            Object::Table(_) | Object::View(_) => Ok(self.noted(relation, intent)),
            Object::Sequence(_) if intent == Intent::Read => Ok(self.noted(relation, intent)),
            Object::Sequence(it) => {
                Err(Error::new(WRONG_OBJECT_TYPE, format!("cannot change sequence \"{}\"", it.name)))
            }
            other => Err(cannot_open(other).at(name.offset)),
        }
    }

    fn object(&self, oid: Oid, intent: Intent) -> Result<Object> {
        let found = match self.catalog.get(oid) {
            Some(relation) if relation.schema().is_some() => {
                self.catalog.lock(&relation, mode_for(intent))?.map(|relation| self.noted(relation, intent))
            }
            other => other,
        };
        found.ok_or_else(|| Error::new(UNDEFINED_OBJECT, format!("object with OID {oid} does not exist")))
    }

    fn functions(&self, name: &QualifiedName) -> Result<Vec<Arc<Function>>> {
        self.catalog.find_functions(name)
    }

    fn referencing(&self, table: Oid) -> Vec<Arc<Table>> {
        self.catalog.referencing(table)
    }

    fn may_execute(&self, function: &Arc<Function>) -> bool {
        self.catalog.require(&Object::Function(function.clone()), Privileges::EXECUTE).is_ok()
    }

    fn require_built_in(&self, function: &'static stampede_functions::Function) -> Result<()> {
        self.catalog.require_built_in(function)
    }

    fn indexes(&self, table: Oid) -> Vec<Arc<Index>> {
        self.catalog.indexes_of(table)
    }

    fn schema_name(&self, schema: Oid) -> String {
        self.catalog.schema_name(schema)
    }

    fn implies(&self, known: &stampede_plan::Expr, goal: &stampede_plan::Expr) -> bool {
        stampede_planner::implies(known.clone(), goal.clone(), self.host()).unwrap_or(false)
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
