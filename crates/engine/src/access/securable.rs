//! An object, as far as privileges are concerned.

use std::borrow::Cow;

use stampede_base::sqlstate::UNDEFINED_OBJECT;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Acl, AclClass, Catalog, FIRST_USER_OID, Language, Object};
use stampede_types::acl::{AclItem, FIRST_ROLE, PUBLIC, Privileges};

use super::denied;
use crate::system::Routine;

/// The system relations that nobody may read without a grant.
const SECRET_RELATIONS: &str = "pg_authid pg_shadow pg_statistic pg_statistic_ext_data pg_user_mapping pg_largeobject \
    pg_hba_file_rules pg_ident_file_mappings pg_file_settings pg_config";

/// The built-in functions that nobody may call without a grant.
const GUARDED_FUNCTIONS: [&str; 10] = [
    "pg_backup_start",
    "pg_backup_stop",
    "pg_create_restore_point",
    "pg_promote",
    "pg_reload_conf",
    "pg_stat_reset",
    "pg_stat_reset_single_table_counters",
    "pg_switch_wal",
    "pg_wal_replay_pause",
    "pg_wal_replay_resume",
];

/// With their ids in `pg_language`.
const LANGUAGES: [(&str, u32); 4] = [("internal", 12), ("c", 13), ("sql", 14), ("plpgsql", 13682)];

#[derive(Clone)]
pub(crate) struct Securable<'a> {
    pub oid: Oid,
    pub class: AclClass,
    /// As messages name it.
    pub kind: &'static str,
    pub name: Cow<'a, str>,
    pub owner: Oid,
    pub is_temporary: bool,
    /// A shared object keeps its own.
    own_acl: Option<&'a Acl>,
}

impl<'a> Securable<'a> {
    /// `None` for the kinds of object that have no privileges.
    pub fn of(object: &'a Object) -> Option<Self> {
        let (class, name, own_acl) = match object {
            Object::Table(_) | Object::View(_) => (AclClass::Table, object.name(), None),
            Object::Sequence(it) => (AclClass::Sequence, &*it.name, None),
            Object::Function(it) => (AclClass::Function, &*it.name, None),
            Object::Schema(it) => (AclClass::Schema, &*it.name, None),
            Object::Type(it) => (AclClass::Type, &*it.name, None),
            Object::Database(it) => (AclClass::Database, &*it.name, it.acl.as_ref()),
            Object::Tablespace(it) => (AclClass::Tablespace, &*it.name, it.acl.as_ref()),
            _ => return None,
        };
        let is_aggregate = matches!(object, Object::Function(it) if it.aggregate.is_some());
        let kind = if is_aggregate { "aggregate" } else { object.kind_name() };
        let (owner, is_temporary) = (object.owner()?, object.is_temporary());
        Some(Self { oid: object.oid(), class, kind, name: name.into(), owner, is_temporary, own_acl })
    }

    /// Something that is built in, and is not in the catalog.
    pub fn built_in(oid: Oid, class: AclClass, name: impl Into<Cow<'a, str>>) -> Self {
        let (kind, name) = (class.name(), name.into());
        Self { oid, class, kind, name, owner: FIRST_ROLE, is_temporary: false, own_acl: None }
    }

    pub fn routine(routine: &'static Routine) -> Self {
        Self::built_in(routine.in_full().oid, AclClass::Function, routine.name)
    }

    /// The built-in function or the language with this id.
    pub fn built_in_with(oid: Oid) -> Option<Self> {
        Self::languages().find(|it| it.oid == oid).or_else(|| Routine::get(oid).map(Self::routine))
    }

    pub fn languages() -> impl Iterator<Item = Self> {
        LANGUAGES.into_iter().map(|(name, oid)| Self::built_in(Oid(oid), AclClass::Language, name))
    }

    pub fn language_named(name: &str) -> Result<Self> {
        let missing = || Error::new(UNDEFINED_OBJECT, format!("language \"{name}\" does not exist"));
        Self::languages().find(|language| language.name == name).ok_or_else(missing)
    }

    pub fn language(language: Language) -> Self {
        let (name, oid) = LANGUAGES[if language == Language::Sql { 2 } else { 3 }];
        Self::built_in(Oid(oid), AclClass::Language, name)
    }

    pub fn is_built_in(&self) -> bool {
        self.oid < FIRST_USER_OID
    }

    /// The ACL in force. `catalog` is the database's.
    pub fn acl<'c>(&'c self, catalog: &'c Catalog) -> Cow<'c, [AclItem]> {
        let stored = if matches!(self.class, AclClass::Database | AclClass::Tablespace) {
            self.own_acl
        } else {
            catalog.acl(self.oid)
        };
        stored.map_or_else(|| self.initial_acl().into(), Into::into)
    }

    pub fn refusal(&self) -> Error {
        denied(format!("permission denied for {} {}", self.kind, self.name))
    }

    /// The ACL that a built-in function starts with, if that is not the usual one.
    pub fn guarded_acl(&self) -> Option<Acl> {
        let is_guarded = self.class == AclClass::Function
            && self.is_built_in()
            && GUARDED_FUNCTIONS.contains(&&*self.name);
        is_guarded.then(|| {
            self.class.default_acl(self.owner).into_iter().filter(|it| it.grantee != PUBLIC).collect()
        })
    }

    fn initial_acl(&self) -> Acl {
        let mut acl = self.guarded_acl().unwrap_or_else(|| self.class.default_acl(self.owner));
        let privileges = match self.class {
            _ if !self.is_built_in() => return acl,
            AclClass::Schema => Privileges::USAGE,
            AclClass::Table if SECRET_RELATIONS.split(' ').all(|name| name != self.name) => {
                Privileges::SELECT
            }
            _ => return acl,
        };
        acl.push(AclItem { grantee: PUBLIC, grantor: self.owner, privileges, grantable: Privileges::NONE });
        acl
    }
}
