//! Finds objects by name along the search path, and locks objects and names.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use smallvec::SmallVec;
use stampede_base::sqlstate::{
    FEATURE_NOT_SUPPORTED, INVALID_CATALOG_NAME, INVALID_SCHEMA_NAME, UNDEFINED_OBJECT, UNDEFINED_TABLE,
};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Catalog, Namespace, Object, PG_CATALOG_SCHEMA, Role, Schema};
use stampede_locks::{Acquired, Mode, Scope, Tag};
use stampede_syntax::ast::QualifiedName;
use stampede_syntax::quote_identifier;

use stampede_types::acl::Privileges;

use super::session::{SessionCatalog, State};
use super::{SHARED, class};

/// The names of PostgreSQL's system tables and views, so that one that isn't built is refused as such.
const CATALOGS: &str = include_str!("catalogs.txt");

/// Stands for the session's own temporary schema.
pub(crate) const TEMPORARY_ALIAS: &str = "pg_temp";

type Path = SmallVec<[Oid; 4]>;

impl SessionCatalog {
    pub fn find_schema(&self, name: &str) -> Option<Oid> {
        self.schema_in(&self.state(), name)
    }

    pub fn schema_name(&self, schema: Oid) -> String {
        self.state().view.schema(schema).map(|schema| schema.name.clone()).unwrap_or_default()
    }

    /// Takes no lock.
    pub fn database_named(&self, name: &str) -> Result<Object> {
        self.find(Namespace::Databases, name).ok_or_else(|| no_such_database(name))
    }

    /// The schemas of the search path that exist.
    pub fn schemas(&self, with_implicit: bool) -> Result<Vec<String>> {
        let path = self.path(&self.state(), with_implicit);
        Ok(path.into_iter().map(|schema| self.schema_name(schema)).collect())
    }

    /// The name of the schema for a new object that names none.
    pub fn default_schema(&self) -> Option<String> {
        let state = self.state();
        let mut names = self.path_names(&state);
        names
            .find(|&name| {
                name == TEMPORARY_ALIAS || matches!(self.usable_schema_in(&state, name), Ok(Some(_)))
            })
            .map(str::to_owned)
    }

    /// The session's temporary schema, which is made on first use.
    pub fn temporary_schema(&self) -> Result<Oid> {
        if let Some(schema) = self.find_schema(TEMPORARY_ALIAS) {
            return Ok(schema);
        }
        let (oid, name) = (self.new_oid()?, self.temporary_schema_name.clone());
        self.put(Object::Schema(Arc::new(Schema { oid, name, owner: self.role().oid })));
        Ok(oid)
    }

    pub fn check_database_of(&self, name: &QualifiedName) -> Result<()> {
        if name.database().is_none_or(|database| database == self.database().name) {
            return Ok(());
        }
        let message = format!("cross-database references are not implemented: \"{name}\"");
        Err(Error::new(FEATURE_NOT_SUPPORTED, message))
    }

    /// Takes no lock.
    pub fn find_relation(&self, name: &QualifiedName) -> Result<Option<Object>> {
        self.check_database_of(name)?;
        let state = self.state();
        let schemas = match name.schema() {
            Some(schema) => self.usable_schema_in(&state, schema)?.into_iter().collect(),
            None => self.path(&state, true),
        };
        Ok(state.view.find_relation(&schemas, &name.name).cloned())
    }

    /// The error for a relation that was not found, which blames the schema if that is missing too.
    pub fn missing_relation(&self, name: &QualifiedName) -> Error {
        match name.schema().filter(|schema| self.find_schema(schema).is_none()) {
            Some(schema) => no_such_schema(schema),
            None => no_such_relation(name),
        }
    }

    /// The quoted name, with the schema's.
    pub fn qualified_name(&self, relation: &Object) -> String {
        let schema = relation.home().map(|schema| self.schema_name(schema)).unwrap_or_default();
        format!("{}.{}", quote_identifier(&schema), quote_identifier(relation.name()))
    }

    /// The quoted name, with the schema's if the search path would not find it.
    pub fn shortest_name(&self, relation: &Object) -> String {
        if self.is_visible(relation) {
            quote_identifier(relation.name()).into()
        } else {
            self.qualified_name(relation)
        }
    }

    pub fn lock_tag(&self, relation: Oid) -> Tag {
        Tag::Relation { database: self.database().oid, relation }
    }

    /// Locks an object of any kind, and returns it as it then is.
    pub fn lock(&self, object: &Object, mode: Mode) -> Result<Option<Object>> {
        for tag in self.tags_of(object) {
            self.transaction.locks().acquire(tag, mode, Scope::Transaction)?;
        }
        Ok(match object {
            _ if object.is_shared() => self.shared().get(object.oid()).cloned(),
            _ => self.get(object.oid()),
        })
    }

    /// [`Self::lock`], for the outcome of a search.
    pub fn lock_found(&self, found: Option<Object>, mode: Mode) -> Result<Option<Object>> {
        found.map_or(Ok(None), |object| self.lock(&object, mode))
    }

    /// Locks an object if that takes no wait.
    pub fn try_lock(&self, object: &Object, mode: Mode) -> bool {
        self.tags_of(object).all(|tag| self.transaction.locks().try_acquire(tag, mode, Scope::Transaction))
    }

    /// Locks the relation that has this name once the lock is held. A lock that is stronger than a writer's is
    /// for the relation's owner alone.
    pub fn lock_if_exists(&self, name: &QualifiedName, mode: Mode) -> Result<Option<Object>> {
        self.lock_checked(name, mode, &|it| {
            if mode > Mode::RowExclusive { self.require_owner(it) } else { Ok(()) }
        })
    }

    /// Locks a relation on which the current role must have one of `wanted`.
    pub fn lock_with(&self, name: &QualifiedName, mode: Mode, wanted: Privileges) -> Result<Object> {
        self.lock_checked(name, mode, &|it| self.require(it, wanted))?
            .ok_or_else(|| self.missing_relation(name))
    }

    /// The relation must pass `check` both before its lock is asked for and once that is held.
    pub fn lock_checked(
        &self,
        name: &QualifiedName,
        mode: Mode,
        check: &dyn Fn(&Object) -> Result<()>,
    ) -> Result<Option<Object>> {
        let locks = self.transaction.locks();
        let (mut version, mut found) = (self.version(), self.find_relation(name)?);
        while let Some(relation) = found {
            check(&relation)?;
            let mut taken = SmallVec::<[Tag; 2]>::new();
            for tag in self.tags_of(&relation) {
                if !matches!(locks.acquire(tag, mode, Scope::Transaction)?, Acquired::Already) {
                    taken.push(tag);
                }
            }
            if version == self.version() {
                return Ok(Some(relation));
            }
            (version, found) = (self.version(), self.find_relation(name)?);
            if found.as_ref().map(Object::oid) == Some(relation.oid()) {
                return found.iter().try_for_each(check).map(|()| found);
            }
            for tag in taken {
                locks.release(tag, mode, Scope::Transaction);
            }
        }
        Ok(None)
    }

    pub fn lock_relation(&self, name: &QualifiedName, mode: Mode) -> Result<Object> {
        self.lock_if_exists(name, mode)?.ok_or_else(|| self.missing_relation(name))
    }

    /// Reserves a name for this transaction, waiting for any other that has. Returns the object that bears it.
    pub fn claim_name(&self, namespace: Namespace, name: &str) -> Result<Option<Object>> {
        if let Some(bearer) = self.find(namespace, name) {
            return Ok(Some(bearer));
        }
        self.lock_name(namespace, name).map(|()| self.find(namespace, name))
    }

    /// Locks a name, whether or not an object bears it.
    pub fn lock_name(&self, namespace: Namespace, name: &str) -> Result<()> {
        self.transaction
            .locks()
            .acquire(self.name_tag(namespace, name), Mode::Exclusive, Scope::Transaction)
            .map(drop)
    }

    /// Reserves a name if it is free right now.
    pub fn try_claim_name(&self, namespace: Namespace, name: &str) -> bool {
        let is_free = || self.find(namespace, name).is_none();
        let tag = self.name_tag(namespace, name);
        is_free()
            && self.transaction.locks().try_acquire(tag, Mode::Exclusive, Scope::Transaction)
            && is_free()
    }

    /// Takes no lock.
    pub fn find(&self, namespace: Namespace, name: &str) -> Option<Object> {
        match namespace {
            Namespace::Databases | Namespace::Roles | Namespace::Tablespaces => {
                self.shared().find(namespace, name).cloned()
            }
            _ => self.state().view.find(namespace, name).cloned(),
        }
    }

    fn name_tag(&self, namespace: Namespace, name: &str) -> Tag {
        let (database, class) = match namespace {
            Namespace::Databases => (SHARED, class::DATABASE),
            Namespace::Tablespaces => (SHARED, class::TABLESPACE),
            Namespace::Roles => (SHARED, class::ROLE),
            Namespace::Extensions => (self.database().oid, class::EXTENSION),
            Namespace::Schemas => (self.database().oid, class::SCHEMA),
            Namespace::Relations(_) | Namespace::Comments(_) => (self.database().oid, class::RELATION),
            Namespace::Functions(_) => (self.database().oid, class::FUNCTION),
            Namespace::Grants(_) | Namespace::DefaultGrants(..) => (self.database().oid, class::DEFAULT_ACL),
            Namespace::Types(_) | Namespace::Collations(_) | Namespace::Casts => {
                (self.database().oid, class::TYPE)
            }
        };
        // The top bit keeps names apart from oids.
        let id = BuildHasherDefault::<DefaultHasher>::default().hash_one((namespace, name)) | 1 << 63;
        Tag::Object { database, class, id }
    }

    /// In the order in which they are locked.
    fn tags_of(&self, object: &Object) -> impl Iterator<Item = Tag> + use<> {
        let table = if let Object::Index(index) = object { Some(self.lock_tag(index.table)) } else { None };
        let own = match object {
            _ if object.is_shared() => object_tag(SHARED, class::of(object), object.oid()),
            Object::Schema(it) => object_tag(self.database().oid, class::SCHEMA, it.oid),
            _ => self.lock_tag(object.oid()),
        };
        table.into_iter().chain([own])
    }

    pub(super) fn schema_in(&self, state: &State, name: &str) -> Option<Oid> {
        let name = if name == TEMPORARY_ALIAS { &self.temporary_schema_name } else { name };
        state.view.find(Namespace::Schemas, name).map(Object::oid)
    }

    /// Fails for a schema that the current role may not look into.
    pub(super) fn usable_schema_in(&self, state: &State, name: &str) -> Result<Option<Oid>> {
        self.schema_in(state, name).map(|schema| state.require_usage(schema).map(|()| schema)).transpose()
    }

    fn path_names<'a>(&self, state: &'a State) -> impl Iterator<Item = &'a str> + use<'a> {
        state
            .viewpoint
            .search_path
            .iter()
            .map(|name| if name == "$user" { &*state.viewpoint.authority.role.name } else { name })
    }

    /// The temporary schema and `pg_catalog` come first, unless the setting gives them a place.
    pub(super) fn path(&self, state: &State, with_implicit: bool) -> Path {
        let mut path = Path::new();
        for schema in self.path_names(state).filter_map(|name| self.usable_schema_in(state, name).ok()?) {
            if !path.contains(&schema) {
                path.push(schema);
            }
        }
        for schema in [PG_CATALOG_SCHEMA].into_iter().chain(self.schema_in(state, TEMPORARY_ALIAS)) {
            if with_implicit && !path.contains(&schema) {
                path.insert(0, schema);
            }
        }
        path
    }
}

pub(crate) fn role_named(shared: &Catalog, name: &str) -> Result<Arc<Role>> {
    let missing = || Error::new(UNDEFINED_OBJECT, format!("role \"{name}\" does not exist"));
    shared.role_named(name).cloned().ok_or_else(missing)
}

pub(super) fn object_tag(database: Oid, class: Oid, object: Oid) -> Tag {
    Tag::Object { database, class, id: object.0.into() }
}

pub(super) fn no_such_relation(name: &QualifiedName) -> Error {
    let is_catalog = match name.schema() {
        None | Some("pg_catalog") => CATALOGS.split_ascii_whitespace().any(|catalog| catalog == name.name),
        Some(schema) => schema == "information_schema",
    };
    if is_catalog {
        return Error::unsupported(format!("system relation \"{name}\""));
    }
    Error::new(UNDEFINED_TABLE, format!("relation \"{name}\" does not exist"))
}

pub(crate) fn no_such_schema(name: &str) -> Error {
    Error::new(INVALID_SCHEMA_NAME, format!("schema \"{name}\" does not exist"))
}

pub(crate) fn no_such_database(name: &str) -> Error {
    Error::new(INVALID_CATALOG_NAME, format!("database \"{name}\" does not exist"))
}
