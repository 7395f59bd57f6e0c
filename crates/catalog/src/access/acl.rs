//! Who has been granted what.
//!
//! An object's privileges are an object of their own. So what is built in can have them too, and no copy of a
//! definition takes them along.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::acl::{AclItem, PUBLIC, Privileges};

use crate::{Catalog, Object};

/// At most one item for a grantee and a grantor, and none that is empty.
pub type Acl = Vec<AclItem>;

/// The kinds of object that differ in the privileges that they have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AclClass {
    Table,
    Column,
    Sequence,
    Database,
    Function,
    Language,
    Schema,
    Tablespace,
    Type,
}

impl AclClass {
    pub fn all_privileges(self) -> Privileges {
        use Privileges as P;
        match self {
            Self::Table => Self::Column.all_privileges() | P::DELETE | P::TRUNCATE | P::TRIGGER | P::MAINTAIN,
            Self::Column => P::INSERT | P::SELECT | P::UPDATE | P::REFERENCES,
            Self::Sequence => P::SELECT | P::UPDATE | P::USAGE,
            Self::Database => P::CREATE | P::TEMPORARY | P::CONNECT,
            Self::Function => P::EXECUTE,
            Self::Language | Self::Type => P::USAGE,
            Self::Schema => P::USAGE | P::CREATE,
            Self::Tablespace => P::CREATE,
        }
    }

    /// What holds for an object that has never had a GRANT or a REVOKE.
    pub fn default_acl(self, owner: Oid) -> Acl {
        let all = self.all_privileges();
        let (of_public, of_owner) = match self {
            Self::Column => (Privileges::NONE, Privileges::NONE),
            Self::Table | Self::Sequence | Self::Schema | Self::Tablespace => (Privileges::NONE, all),
            Self::Database => (all - Privileges::CREATE, all),
            Self::Function | Self::Language | Self::Type => (all, all),
        };
        let item = |(grantee, privileges)| AclItem {
            grantee,
            grantor: owner,
            privileges,
            grantable: Privileges::NONE,
        };
        [(PUBLIC, of_public), (owner, of_owner)].into_iter().filter(|it| !it.1.is_empty()).map(item).collect()
    }

    /// As messages name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Column => "column",
            Self::Sequence => "sequence",
            Self::Database => "database",
            Self::Function => "function",
            Self::Language => "language",
            Self::Schema => "schema",
            Self::Tablespace => "tablespace",
            Self::Type => "type",
        }
    }
}

/// The privileges on one object of a database, and on its columns. They go when it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grants {
    pub object: Oid,
    pub is_temporary: bool,
    /// `None` stands for [`AclClass::default_acl`].
    pub acl: Option<Acl>,
    /// By position. None is empty.
    pub columns: BTreeMap<usize, Acl>,
}

impl Grants {
    /// The ids from this one up are those of grants. Each is its object's id with this bit set.
    pub const FIRST_OID: Oid = Oid(1 << 31);

    pub fn oid_for(object: Oid) -> Oid {
        Oid(object.0 | Self::FIRST_OID.0)
    }
}

/// The privileges that one role's new objects of one class start with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DefaultGrants {
    pub oid: Oid,
    pub role: Oid,
    /// With a schema, `acl` adds to what holds everywhere. Without, it replaces the class's default.
    pub schema: Option<Oid>,
    pub class: AclClass,
    pub acl: Acl,
}

/// A shared object is in no database, so it keeps its privileges itself.
impl Object {
    pub fn own_acl(&self) -> Option<&Acl> {
        match self {
            Self::Database(it) => it.acl.as_ref(),
            Self::Tablespace(it) => it.acl.as_ref(),
            _ => None,
        }
    }

    pub fn own_acl_mut(&mut self) -> Option<&mut Option<Acl>> {
        match self {
            Self::Database(it) => Some(&mut Arc::make_mut(it).acl),
            Self::Tablespace(it) => Some(&mut Arc::make_mut(it).acl),
            _ => None,
        }
    }
}

impl Catalog {
    pub fn grants(&self, object: Oid) -> Option<&Arc<Grants>> {
        match self.get(Grants::oid_for(object))? {
            Object::Grants(grants) if grants.object == object => Some(grants),
            _ => None,
        }
    }

    /// The ACL of a relation, schema, function, type or language, as `relacl` and its kin show it.
    pub fn acl(&self, object: Oid) -> Option<&Acl> {
        self.grants(object)?.acl.as_ref()
    }

    pub fn column_acl(&self, relation: Oid, position: usize) -> Option<&Acl> {
        self.grants(relation)?.columns.get(&position)
    }
}
