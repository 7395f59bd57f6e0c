//! Statements about roles, privileges, ownership and the server's configuration.

use super::{DropBehavior, FunctionSignature, Ident, NamedOption, OptionValue, QualifiedName};

#[derive(Clone, Debug)]
pub enum Administration {
    /// CREATE USER adds `Login(true)` unless it says otherwise.
    CreateRole {
        name: Ident,
        options: Vec<RoleOption>,
    },
    AlterRole {
        role: Role,
        options: Vec<RoleOption>,
    },
    RenameRole {
        role: Role,
        name: Ident,
    },
    DropRoles {
        roles: Vec<Role>,
        if_exists: bool,
    },
    /// ALTER GROUP … ADD USER, or DROP USER.
    AlterGroup {
        group: Role,
        members: Vec<Role>,
        adds: bool,
    },
    GrantRoles(GrantRoles),
    Grant {
        objects: GrantedObjects,
        grant: Grant,
    },
    /// No roles means the current one, and no schemas means everywhere.
    AlterDefaultPrivileges {
        roles: Vec<Role>,
        schemas: Vec<Ident>,
        kind: GrantedKind,
        grant: Grant,
    },
    ReassignOwned {
        roles: Vec<Role>,
        heir: Role,
    },
    DropOwned {
        roles: Vec<Role>,
        behavior: DropBehavior,
    },
    AlterSchema {
        name: Ident,
        change: Handover,
    },
    AlterDatabase {
        name: Ident,
        change: Handover,
    },
    /// CONNECTION LIMIT is `connection_limit`.
    SetDatabaseOptions {
        name: Ident,
        options: Vec<NamedOption>,
    },
    AlterDatabaseSettings {
        name: Ident,
        change: SettingChange,
    },
    /// No role means ALL.
    AlterRoleSettings {
        role: Option<Role>,
        database: Option<Ident>,
        change: SettingChange,
    },
    AlterSystem(SettingChange),
    CreateExtension {
        name: Ident,
        if_not_exists: bool,
    },
    DropExtensions {
        names: Vec<Ident>,
        if_exists: bool,
    },
    Tablespace {
        name: Ident,
        action: super::TablespaceAction,
    },
}

#[derive(Clone, Debug)]
pub enum Role {
    /// PUBLIC is the name `public`.
    Named(Ident),
    /// CURRENT_USER or CURRENT_ROLE.
    CurrentUser,
    SessionUser,
}

/// The parser has refused a list that repeats one.
#[derive(Clone, Debug)]
pub enum RoleOption {
    /// Absent for PASSWORD NULL.
    Password(Option<String>),
    Superuser(bool),
    CreateDatabase(bool),
    CreateRole(bool),
    Inherit(bool),
    Login(bool),
    Replication(bool),
    BypassRowSecurity(bool),
    ConnectionLimit(i32),
    ValidUntil(String),
    InRoles(Vec<Role>),
    Members(Vec<Role>),
    Admins(Vec<Role>),
}

/// GRANT or REVOKE of memberships.
#[derive(Clone, Debug)]
pub struct GrantRoles {
    pub is_grant: bool,
    pub roles: Vec<Role>,
    pub members: Vec<Role>,
    /// `REVOKE … OPTION FOR` has that option as false.
    pub options: MembershipOptions,
    pub grantor: Option<Role>,
    pub behavior: DropBehavior,
}

/// Each is absent unless it was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MembershipOptions {
    pub admin: Option<bool>,
    pub inherit: Option<bool>,
    pub set: Option<bool>,
}

/// GRANT or REVOKE of privileges, without the objects.
#[derive(Clone, Debug)]
pub struct Grant {
    pub is_grant: bool,
    pub privileges: Vec<Privilege>,
    pub grantees: Vec<Role>,
    /// WITH GRANT OPTION, or GRANT OPTION FOR.
    pub is_of_option: bool,
    pub grantor: Option<Role>,
    pub behavior: DropBehavior,
}

#[derive(Clone, Debug)]
pub struct Privilege {
    /// Absent for ALL.
    pub name: Option<Ident>,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrantedKind {
    Table,
    Sequence,
    Function,
    Procedure,
    Routine,
    Database,
    Schema,
    Language,
    Tablespace,
    Type,
    Domain,
}

#[derive(Clone, Debug)]
pub enum GrantedObjects {
    Named(GrantedKind, Vec<QualifiedName>),
    Functions(Vec<FunctionSignature>),
    AllInSchemas(GrantedKind, Vec<Ident>),
}

#[derive(Clone, Debug)]
pub enum Handover {
    Rename(Ident),
    SetOwner(Role),
}

/// A change to a stored list of settings.
#[derive(Clone, Debug)]
pub enum SettingChange {
    Set {
        name: String,
        values: Vec<OptionValue>,
    },
    FromCurrent(String),
    /// No name means ALL.
    Reset(Option<String>),
}

#[derive(Clone, Debug)]
pub enum Messaging {
    Listen(Ident),
    /// No channel means all.
    Unlisten(Option<Ident>),
    Notify {
        channel: Ident,
        payload: String,
    },
}

impl Administration {
    pub fn tag(&self) -> &'static str {
        match self {
            Self::CreateRole { .. } => "CREATE ROLE",
            Self::AlterRole { .. }
            | Self::RenameRole { .. }
            | Self::AlterGroup { .. }
            | Self::AlterRoleSettings { .. } => "ALTER ROLE",
            Self::DropRoles { .. } => "DROP ROLE",
            Self::GrantRoles(grant) if grant.is_grant => "GRANT ROLE",
            Self::GrantRoles(_) => "REVOKE ROLE",
            Self::Grant { grant, .. } if grant.is_grant => "GRANT",
            Self::Grant { .. } => "REVOKE",
            Self::AlterDefaultPrivileges { .. } => "ALTER DEFAULT PRIVILEGES",
            Self::ReassignOwned { .. } => "REASSIGN OWNED",
            Self::DropOwned { .. } => "DROP OWNED",
            Self::AlterSchema { .. } => "ALTER SCHEMA",
            Self::AlterDatabase { .. }
            | Self::SetDatabaseOptions { .. }
            | Self::AlterDatabaseSettings { .. } => "ALTER DATABASE",
            Self::AlterSystem(_) => "ALTER SYSTEM",
            Self::CreateExtension { .. } => "CREATE EXTENSION",
            Self::DropExtensions { .. } => "DROP EXTENSION",
            Self::Tablespace { action, .. } => action.tag(),
        }
    }
}

impl Messaging {
    pub fn tag(&self) -> &'static str {
        match self {
            Self::Listen(_) => "LISTEN",
            Self::Unlisten(_) => "UNLISTEN",
            Self::Notify { .. } => "NOTIFY",
        }
    }
}
