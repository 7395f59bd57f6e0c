//! Roles and databases: the objects that belong to the whole server.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::Collation;
use stampede_types::acl::FIRST_ROLE;

use crate::{Acl, Catalog, Namespace, Object};

/// Names and values that sessions start with, in the order in which they were first set.
pub type SettingList = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Database {
    pub oid: Oid,
    pub name: String,
    pub owner: Oid,
    /// What the collation `default` stands for.
    pub collation: Collation,
    /// Where its relations go unless they ask for another place.
    pub tablespace: Oid,
    /// `None` until the first GRANT or REVOKE.
    pub acl: Option<Acl>,
    pub allows_connections: bool,
    pub is_template: bool,
    /// -1 for no limit.
    pub connection_limit: i32,
    pub settings: SettingList,
}

impl Database {
    pub fn new(oid: Oid, name: &str, owner: Oid) -> Self {
        Self {
            oid,
            name: name.into(),
            owner,
            collation: Collation::default(),
            tablespace: crate::Tablespace::DEFAULT,
            acl: None,
            allows_connections: true,
            is_template: false,
            connection_limit: -1,
            settings: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Role {
    pub oid: Oid,
    pub name: String,
    /// A SCRAM-SHA-256 verifier or an MD5 hash, never the password itself.
    pub verifier: Option<String>,
    /// When the password expires, as a `timestamptz`.
    pub valid_until: Option<i64>,
    pub is_superuser: bool,
    /// Whether its new memberships inherit, unless GRANT says otherwise.
    pub inherits: bool,
    pub can_create_roles: bool,
    pub can_create_databases: bool,
    pub can_log_in: bool,
    pub can_replicate: bool,
    pub bypasses_row_security: bool,
    /// -1 for no limit.
    pub connection_limit: i32,
    /// The roles that this one is a member of.
    pub memberships: Vec<Membership>,
    /// By database. Those under 0 are for every database.
    pub settings: BTreeMap<Oid, SettingList>,
}

/// One grantor's grant of a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub oid: Oid,
    pub role: Oid,
    pub grantor: Oid,
    /// The member may grant the role to others.
    pub admin: bool,
    /// The member has the role's privileges.
    pub inherit: bool,
    /// The member may become the role.
    pub set: bool,
}

macro_rules! predefined {
    ($($constant:ident $oid:literal $name:literal,)*) => {
        impl Role {
            $(pub const $constant: Oid = Oid($oid);)*
            const PREDEFINED: &[(Oid, &str)] = &[$((Self::$constant, $name),)*];
        }
    };
}

predefined! {
    DATABASE_OWNER 6171 "pg_database_owner",
    READ_ALL_DATA 6181 "pg_read_all_data",
    WRITE_ALL_DATA 6182 "pg_write_all_data",
    MONITOR 3373 "pg_monitor",
    READ_ALL_SETTINGS 3374 "pg_read_all_settings",
    READ_ALL_STATS 3375 "pg_read_all_stats",
    STAT_SCAN_TABLES 3377 "pg_stat_scan_tables",
    READ_SERVER_FILES 4569 "pg_read_server_files",
    WRITE_SERVER_FILES 4570 "pg_write_server_files",
    EXECUTE_SERVER_PROGRAM 4571 "pg_execute_server_program",
    SIGNAL_BACKEND 4200 "pg_signal_backend",
    CHECKPOINT 4544 "pg_checkpoint",
    MAINTAIN 6337 "pg_maintain",
    USE_RESERVED_CONNECTIONS 4550 "pg_use_reserved_connections",
    CREATE_SUBSCRIPTION 6304 "pg_create_subscription",
    SIGNAL_AUTOVACUUM_WORKER 6392 "pg_signal_autovacuum_worker",
}

/// The oid of the first of `pg_monitor`'s memberships.
const FIRST_MEMBERSHIP: u32 = 10308;

impl Role {
    /// A role as CREATE ROLE makes it, with no options.
    pub fn new(oid: Oid, name: &str) -> Self {
        Self { oid, name: name.into(), inherits: true, connection_limit: -1, ..Self::default() }
    }

    /// The roles of a new server: its superuser, and the predefined ones.
    pub fn initial(superuser: &str) -> impl Iterator<Item = Self> {
        let first = Self {
            is_superuser: true,
            can_create_roles: true,
            can_create_databases: true,
            can_log_in: true,
            can_replicate: true,
            bypasses_row_security: true,
            ..Self::new(FIRST_ROLE, superuser)
        };
        let predefined = Self::PREDEFINED.iter().map(|&(oid, name)| {
            let monitored = [Self::READ_ALL_SETTINGS, Self::READ_ALL_STATS, Self::STAT_SCAN_TABLES];
            let groups = monitored.into_iter().filter(|_| oid == Self::MONITOR).zip(FIRST_MEMBERSHIP..);
            let memberships = groups.map(|(role, id)| Membership {
                oid: Oid(id),
                role,
                grantor: FIRST_ROLE,
                admin: false,
                inherit: true,
                set: true,
            });
            Self { memberships: memberships.collect(), ..Self::new(oid, name) }
        });
        [first].into_iter().chain(predefined)
    }
}

/// These are for the catalog that all databases share.
impl Catalog {
    pub fn role(&self, oid: Oid) -> Option<&Arc<Role>> {
        if let Object::Role(role) = self.get(oid)? { Some(role) } else { None }
    }

    pub fn role_named(&self, name: &str) -> Option<&Arc<Role>> {
        self.role(self.find(Namespace::Roles, name)?.oid())
    }

    /// In the order of their ids.
    pub fn roles(&self) -> impl Iterator<Item = &Arc<Role>> {
        self.objects().filter_map(|object| if let Object::Role(role) = object { Some(role) } else { None })
    }

    pub fn database(&self, oid: Oid) -> Option<&Arc<Database>> {
        if let Object::Database(database) = self.get(oid)? { Some(database) } else { None }
    }

    pub fn database_named(&self, name: &str) -> Option<&Arc<Database>> {
        self.database(self.find(Namespace::Databases, name)?.oid())
    }

    /// In the order of their ids.
    pub fn databases(&self) -> impl Iterator<Item = &Arc<Database>> {
        self.objects().filter_map(|object| if let Object::Database(it) = object { Some(it) } else { None })
    }

    /// `member`, and the roles that it reaches in `database` by memberships that pass `follows`, nearest first.
    pub fn roles_of(&self, member: Oid, database: Oid, follows: fn(&Membership) -> bool) -> Vec<Oid> {
        let database_owner = self.database(database).map(|database| database.owner);
        let (mut reached, mut seen, mut next) = (vec![member], BTreeSet::from([member]), 0);
        while let Some(&role) = reached.get(next) {
            let memberships = self.role(role).into_iter().flat_map(|role| &role.memberships);
            let groups = memberships.filter(|it| follows(it)).map(|it| it.role);
            let implied = (database_owner == Some(role)).then_some(Role::DATABASE_OWNER);
            reached.extend(groups.chain(implied).filter(|&group| seen.insert(group)));
            next += 1;
        }
        reached
    }
}
