//! The catalog as the server keeps it and as a session sees it. See `README.md`.

mod changes;
mod definitions;
mod functions;
mod grants;
mod lookup;
mod names;
mod permission;
mod relations;
mod rows;
mod sequences;
mod session;
mod sizes;
mod statistics;
mod store;
#[cfg(test)]
mod tests;
mod types;
mod viewpoint;

pub(crate) use lookup::{TEMPORARY_ALIAS, no_such_schema, role_named};
pub(crate) use names::{Names, cannot_open, is_system_catalog, not_supported_for};
pub(crate) use session::{CatalogSavepoint, CatalogVersion, SessionCatalog};
pub(crate) use stampede_types::acl::FIRST_ROLE;
pub(crate) use store::CatalogStore;

use stampede_base::Oid;

/// The oids of PostgreSQL's catalogs, which say what kind of object a lock is on.
pub(crate) mod class {
    use super::Oid;

    pub const TYPE: Oid = Oid(1247);
    pub const DEFAULT_ACL: Oid = Oid(826);
    pub const FUNCTION: Oid = Oid(1255);
    pub const RELATION: Oid = Oid(1259);
    pub const ROLE: Oid = Oid(1260);
    pub const DATABASE: Oid = Oid(1262);
    pub const SCHEMA: Oid = Oid(2615);
}

/// Stands for the database of the objects that belong to none: roles, and databases themselves.
const SHARED: Oid = Oid(0);
