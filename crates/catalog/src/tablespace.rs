//! Tablespaces: the places where relations keep their files. They belong to the whole server.
//!
//! A location is not part of the catalog, as a restored backup or a replica may have another.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::acl::FIRST_ROLE;

use crate::{Acl, Catalog, Object, Options};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tablespace {
    pub oid: Oid,
    pub name: String,
    pub owner: Oid,
    /// `None` until the first GRANT or REVOKE.
    pub acl: Option<Acl>,
    pub options: Options,
}

impl Tablespace {
    /// The data directory itself.
    pub const DEFAULT: Oid = Oid(1663);
    /// Where clients expect the shared catalogs. It holds no files.
    pub const GLOBAL: Oid = Oid(1664);

    pub fn new(oid: Oid, name: &str, owner: Oid) -> Self {
        Self { oid, name: name.into(), owner, acl: None, options: Options::new() }
    }

    /// Those of a new server.
    pub fn initial() -> [Self; 2] {
        [Self::new(Self::DEFAULT, "pg_default", FIRST_ROLE), Self::new(Self::GLOBAL, "pg_global", FIRST_ROLE)]
    }

    /// The id by which storage knows a tablespace.
    pub fn stored_id(oid: Oid) -> Oid {
        if oid == Self::DEFAULT { Oid(0) } else { oid }
    }
}

impl Catalog {
    /// In the order of their ids.
    pub fn tablespaces(&self) -> impl Iterator<Item = &Arc<Tablespace>> {
        self.objects().filter_map(|object| if let Object::Tablespace(it) = object { Some(it) } else { None })
    }
}
