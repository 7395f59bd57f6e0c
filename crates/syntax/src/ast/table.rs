//! CREATE TABLE and ALTER TABLE.

use super::{DropBehavior, Expr, Ident, NamedOption, QualifiedName, SequenceOption, Statement, TypeName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    Permanent,
    Unlogged,
    Temporary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCommit {
    PreserveRows,
    DeleteRows,
    Drop,
}

/// What CREATE TABLE and CREATE TABLE AS have in common.
#[derive(Clone, Debug)]
pub struct NewTable {
    pub name: QualifiedName,
    pub persistence: Persistence,
    pub if_not_exists: bool,
    pub access_method: Option<Ident>,
    pub options: Vec<NamedOption>,
    pub on_commit: Option<OnCommit>,
    pub tablespace: Option<Ident>,
}

#[derive(Clone, Debug)]
pub struct CreateTable {
    pub table: NewTable,
    pub elements: Vec<TableElement>,
}

/// Also `SELECT ... INTO`.
#[derive(Clone, Debug)]
pub struct CreateTableAs {
    pub table: NewTable,
    pub columns: Vec<Ident>,
    /// A query or EXECUTE.
    pub source: Statement,
    pub with_data: bool,
    /// For CREATE MATERIALIZED VIEW, text that parses to `source`.
    pub view_sql: Option<String>,
}

#[derive(Clone, Debug)]
pub enum TableElement {
    Column(ColumnDefinition),
    Constraint(Constraint),
    Like { table: QualifiedName, including: Vec<LikeOption> },
}

/// What LIKE copies. ALL and EXCLUDING have been worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LikeOption {
    Comments,
    Compression,
    Constraints,
    Defaults,
    Generated,
    Identity,
    Indexes,
    Statistics,
    Storage,
}

#[derive(Clone, Debug)]
pub struct ColumnDefinition {
    pub name: Ident,
    /// May be `serial` or one of its kin, which are not types.
    pub type_name: TypeName,
    pub collation: Option<QualifiedName>,
    pub storage: Option<Ident>,
    pub compression: Option<Ident>,
    /// In the order written, and not yet checked against each other.
    pub constraints: Vec<Constraint>,
}

/// A constraint that was written on a column names that column, just as one written on the table does.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub name: Option<Ident>,
    pub kind: ConstraintKind,
    pub deferrable: bool,
    pub initially_deferred: bool,
    pub not_valid: bool,
    pub not_enforced: bool,
    pub offset: u32,
}

/// `Null`, `Default`, `Identity` and `Generated` occur only on columns.
#[derive(Clone, Debug)]
pub enum ConstraintKind {
    Null,
    NotNull(Ident),
    Default(Expr),
    Identity(Identity),
    Generated {
        expr: Expr,
        stored: bool,
    },
    Check(Expr),
    /// PRIMARY KEY or UNIQUE.
    Key(Box<KeyConstraint>),
    /// `PRIMARY KEY | UNIQUE USING INDEX name`.
    KeyUsingIndex {
        primary: bool,
        index: Ident,
    },
    ForeignKey(Box<ForeignKey>),
}

#[derive(Clone, Debug)]
pub struct Identity {
    /// ALWAYS, or else BY DEFAULT.
    pub always: bool,
    pub options: Vec<SequenceOption>,
}

#[derive(Clone, Debug)]
pub struct KeyConstraint {
    pub primary: bool,
    pub columns: Vec<Ident>,
    pub include: Vec<Ident>,
    pub nulls_not_distinct: bool,
    pub options: Vec<NamedOption>,
    pub tablespace: Option<Ident>,
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub columns: Vec<Ident>,
    pub referenced_table: QualifiedName,
    /// Empty for the primary key.
    pub referenced_columns: Vec<Ident>,
    pub match_full: bool,
    pub on_update: ReferentialAction,
    pub on_delete: ReferentialAction,
}

/// An empty list of columns means all of the key's.
#[derive(Clone, Debug)]
pub enum ReferentialAction {
    NoAction,
    Restrict,
    Cascade,
    SetNull(Vec<Ident>),
    SetDefault(Vec<Ident>),
}

/// ALTER TABLE, and the same actions on an index, a view or a sequence.
#[derive(Clone, Debug)]
pub struct AlterTable {
    pub kind: super::ObjectKind,
    pub name: QualifiedName,
    pub if_exists: bool,
    pub actions: Vec<AlterAction>,
}

#[derive(Clone, Debug)]
pub enum AlterAction {
    AddColumn {
        column: Box<ColumnDefinition>,
        if_not_exists: bool,
    },
    DropColumn {
        name: Ident,
        if_exists: bool,
        behavior: DropBehavior,
    },
    AlterColumn {
        name: Ident,
        change: ColumnChange,
    },
    AddConstraint(Constraint),
    DropConstraint {
        name: Ident,
        if_exists: bool,
        behavior: DropBehavior,
    },
    ValidateConstraint(Ident),
    /// Each part is absent unless it was written. `deferral` is DEFERRABLE, and then INITIALLY DEFERRED.
    AlterConstraint {
        name: Ident,
        deferral: Option<(bool, bool)>,
        enforced: Option<bool>,
    },
    SetFiring {
        triggers: super::TriggerChoice,
        firing: super::Firing,
    },
    SetReplicaIdentity(ReplicaIdentity),
    SetAccessMethod(Ident),
    SetOptions(Vec<NamedOption>),
    ResetOptions(Vec<NamedOption>),
    /// SET LOGGED or SET UNLOGGED.
    SetPersistence(Persistence),
    SetTablespace(Ident),
    /// For a column of an index, counted from 1.
    SetKeyStatistics {
        number: usize,
        target: i32,
    },
    /// CLUSTER ON, or SET WITHOUT CLUSTER.
    ClusterOn(Option<Ident>),
    SetOwner(super::Role),
    /// This and those below are always a statement's only action.
    SetSchema(Ident),
    Rename(Ident),
    RenameColumn {
        from: Ident,
        to: Ident,
    },
    RenameConstraint {
        from: Ident,
        to: Ident,
    },
}

#[derive(Clone, Debug)]
pub enum ColumnChange {
    SetType {
        type_name: Box<TypeName>,
        collation: Option<QualifiedName>,
        using: Option<Expr>,
    },
    SetDefault(Expr),
    DropDefault,
    SetNotNull,
    DropNotNull,
    AddIdentity(Identity),
    /// SET GENERATED, RESTART and SET with a sequence option.
    AlterIdentity {
        always: Option<bool>,
        options: Vec<SequenceOption>,
    },
    DropIdentity {
        if_exists: bool,
    },
    /// DEFAULT is -1.
    SetStatistics(i32),
    SetStorage(Ident),
    SetCompression(Ident),
    SetOptions(Vec<NamedOption>),
    ResetOptions(Vec<NamedOption>),
    SetExpression(Expr),
    DropExpression {
        if_exists: bool,
    },
}

#[derive(Clone, Debug)]
pub enum ReplicaIdentity {
    Default,
    Nothing,
    Full,
    Index(Ident),
}
