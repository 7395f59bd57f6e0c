//! The catalog as the server keeps it and as a session sees it. See `README.md`.

mod aliases;
mod functions;
mod grants;
mod lock_table;
mod lookup;
mod names;
pub(crate) mod parts;
mod permission;
mod relations;
mod sequences;
mod session;
mod sizes;
mod store;
mod tablespaces;
mod template;
#[cfg(test)]
mod tests;
mod types;
mod viewpoint;

pub(crate) use lookup::{TEMPORARY_ALIAS, no_such_database, no_such_schema, role_named};
pub(crate) use names::{Names, cannot_open, is_system_catalog, not_supported_for};
pub(crate) use session::{CatalogSavepoint, CatalogVersion, SessionCatalog};
pub(crate) use stampede_types::acl::FIRST_ROLE;
pub(crate) use store::replayed::Replayed;
pub(crate) use store::{CatalogStore, FIRST_DATABASE, TEMPLATE0, TEMPLATE1, open_schema_acl};
pub(crate) use tablespaces::no_such_tablespace;

use stampede_base::Oid;

/// The oids of PostgreSQL's catalogs, which say what kind of object a lock is on.
pub(crate) mod class {
    use super::Oid;

    pub const TABLESPACE: Oid = Oid(1213);
    pub const TYPE: Oid = Oid(1247);
    pub const DEFAULT_ACL: Oid = Oid(826);
    pub const FUNCTION: Oid = Oid(1255);
    pub const RELATION: Oid = Oid(1259);
    pub const ROLE: Oid = Oid(1260);
    pub const DATABASE: Oid = Oid(1262);
    pub const SCHEMA: Oid = Oid(2615);
    pub const DEFAULT: Oid = Oid(2604);
    pub const CAST: Oid = Oid(2605);
    pub const CONSTRAINT: Oid = Oid(2606);
    pub const LANGUAGE: Oid = Oid(2612);
    pub const RULE: Oid = Oid(2618);
    pub const TRIGGER: Oid = Oid(2620);
    pub const EXTENSION: Oid = Oid(3079);
    pub const COLLATION: Oid = Oid(3456);

    pub fn of(object: &stampede_catalog::Object) -> Oid {
        use stampede_catalog::Object::*;
        match object {
            Database(_) => DATABASE,
            Role(_) => ROLE,
            Tablespace(_) => TABLESPACE,
            Schema(_) => SCHEMA,
            Function(_) => FUNCTION,
            Type(_) => TYPE,
            Collation(_) => COLLATION,
            Cast(_) => CAST,
            Extension(_) => EXTENSION,
            Grants(_) | DefaultGrants(_) | Comments(_) => DEFAULT_ACL,
            Table(_) | Index(_) | Sequence(_) | View(_) => RELATION,
        }
    }
}

/// The one extension, which is always installed.
pub(crate) const PLPGSQL_EXTENSION: Oid = Oid(13678);

/// Stands for the database of the objects that belong to none: roles, tablespaces, and databases themselves.
const SHARED: Oid = Oid(0);
