//! Whole statements, and those that act on the session.

use std::ops::Range;

use stampede_base::Error;

use super::*;

/// One statement of a text.
#[derive(Clone, Debug)]
pub struct ParsedStatement {
    pub statement: Statement,
    /// From its first token to the end of its last, without the semicolon.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Query(Box<Query>),
    Insert(Box<Insert>),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Merge(Box<Merge>),
    Copy(Box<CopyStatement>),

    CreateTable(Box<CreateTable>),
    CreateTableAs(Box<CreateTableAs>),
    AlterTable(Box<AlterTable>),
    CreateIndex(Box<CreateIndex>),
    Reindex(Box<Reindex>),
    CreateSequence(Box<CreateSequence>),
    AlterSequence(Box<AlterSequence>),
    CreateView(Box<CreateView>),
    /// REFRESH MATERIALIZED VIEW.
    Refresh {
        name: QualifiedName,
        concurrently: bool,
        with_data: bool,
    },
    Trigger(Box<TriggerStatement>),
    CreateFunction(Box<CreateFunction>),
    CreateAggregate(Box<CreateAggregate>),
    AlterFunction(Box<AlterFunction>),
    DropFunctions(DropFunctions),
    Call(Box<Call>),
    Do {
        language: Option<String>,
        source: String,
    },
    Type(Box<TypeStatement>),
    CreateSchema(Box<CreateSchema>),
    /// An option whose value is DEFAULT has none. CONNECTION LIMIT is `connection_limit`.
    CreateDatabase {
        name: Ident,
        options: Vec<NamedOption>,
    },
    DropDatabase {
        name: Ident,
        if_exists: bool,
        force: bool,
    },
    Administration(Box<Administration>),
    Messaging(Messaging),
    Comment(Box<Comment>),
    Drop(DropObjects),
    Truncate {
        tables: Vec<QualifiedName>,
        restart_identity: bool,
        behavior: DropBehavior,
    },

    /// No tables means all of them.
    Vacuum {
        options: Vec<NamedOption>,
        tables: Vec<VacuumTable>,
    },
    Analyze {
        options: Vec<NamedOption>,
        tables: Vec<VacuumTable>,
    },
    Cluster {
        options: Vec<NamedOption>,
        table: Option<QualifiedName>,
        index: Option<Ident>,
    },
    Checkpoint,
    Explain {
        options: Vec<NamedOption>,
        statement: Box<Statement>,
    },

    /// No values means DEFAULT. Special forms arrive under their setting's name: `timezone`, `search_path`,
    /// `client_encoding`, `role`, `session_authorization`, `xmloption`.
    Set {
        name: String,
        values: Vec<OptionValue>,
        local: bool,
    },
    /// `SET name FROM CURRENT`.
    SetFromCurrent {
        name: String,
        local: bool,
    },
    /// SET TRANSACTION.
    SetTransaction(TransactionModes),
    SetTransactionSnapshot(String),
    /// SET SESSION CHARACTERISTICS AS TRANSACTION.
    SetSessionCharacteristics(TransactionModes),
    /// No names means ALL.
    SetConstraints {
        names: Vec<QualifiedName>,
        deferred: bool,
    },
    /// No name means ALL.
    Reset(Option<String>),
    Show(Option<String>),
    Discard(Discard),

    Transaction(TransactionControl),
    Lock {
        tables: Vec<QualifiedName>,
        mode: TableLockMode,
        nowait: bool,
    },

    Prepare {
        name: Ident,
        parameter_types: Vec<TypeName>,
        statement: Box<ParsedStatement>,
    },
    Execute {
        name: Ident,
        args: Vec<Expr>,
    },
    /// No name means ALL.
    Deallocate(Option<Ident>),
    DeclareCursor(Box<DeclareCursor>),
    /// FETCH, or MOVE.
    Fetch {
        cursor: Ident,
        direction: FetchDirection,
        is_move: bool,
    },
    /// No name means ALL.
    Close(Option<Ident>),

    /// A statement that PostgreSQL parses but that must fail, with this error, when its turn comes. Mostly
    /// `0A000`, naming the statement or clause that isn't built.
    Refused(Error),
}

impl Statement {
    /// Whether the binder makes a plan of it.
    pub fn is_planned(&self) -> bool {
        matches!(self, Self::Query(_) | Self::Insert(_) | Self::Update(_) | Self::Delete(_) | Self::Merge(_))
    }
}

#[derive(Clone, Debug)]
pub struct VacuumTable {
    pub name: QualifiedName,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discard {
    All,
    Plans,
    Sequences,
    Temporary,
}

#[derive(Clone, Debug)]
pub enum TransactionControl {
    Begin(TransactionModes),
    /// START TRANSACTION, which differs from BEGIN only in its command tag.
    Start(TransactionModes),
    Commit {
        chain: bool,
    },
    Rollback {
        chain: bool,
    },
    Savepoint(Ident),
    Release(Ident),
    RollbackTo(Ident),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TransactionModes {
    pub isolation: Option<IsolationLevel>,
    pub read_only: Option<bool>,
    pub deferrable: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsolationLevel {
    ReadUncommitted,
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableLockMode {
    AccessShare,
    RowShare,
    RowExclusive,
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

#[derive(Clone, Debug)]
pub struct DeclareCursor {
    pub name: Ident,
    pub binary: bool,
    /// Absent when neither SCROLL nor NO SCROLL was written.
    pub scroll: Option<bool>,
    pub hold: bool,
    pub query: Query,
}

/// A count may be negative. ALL is `i64::MAX`, FIRST is `Absolute(1)` and LAST is `Absolute(-1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FetchDirection {
    Forward(i64),
    Backward(i64),
    Absolute(i64),
    Relative(i64),
}
