//! The body of a function: PL/pgSQL, or SQL statements in the same form.
//!
//! Variables and labels are resolved. The SQL inside is kept apart as [`Fragment`]s, in which a name may still
//! turn out to be a column or a variable.

use std::ops::Range;

use stampede_base::Severity;
use stampede_base::sqlstate::SqlState;

use super::{DeclaredType, FetchDirection, Statement};

/// A position in [`Program::variables`]. The function's parameters come first, and then FOUND.
pub type VariableId = usize;

/// A position in [`Program::fragments`].
pub type FragmentId = usize;

/// Identifies a block or a loop among those around a step: the outermost is 0.
pub type Depth = usize;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub variables: Vec<Variable>,
    pub fragments: Vec<Fragment>,
    pub steps: Vec<Step>,
    pub conflict: Conflict,
}

/// What a name means that is both a variable's and a column's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conflict {
    #[default]
    Error,
    UseVariable,
    UseColumn,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// The label of its block or loop, or for a parameter the function's name.
    pub label: Option<String>,
    /// The last variable that was in scope before this one.
    pub outer: Option<VariableId>,
    pub ty: VariableType,
    pub is_constant: bool,
    pub is_not_null: bool,
    pub default: Option<FragmentId>,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum VariableType {
    /// A parameter, or a variable that a step brings with it. Its value comes with a type.
    Implied,
    Declared(DeclaredType),
    /// `variable%TYPE`.
    Like {
        variable: VariableId,
        is_array: bool,
    },
    /// ALIAS FOR.
    Alias(VariableId),
    /// A `refcursor` that is declared with its query.
    Cursor(BoundCursor),
}

#[derive(Clone, Debug)]
pub struct BoundCursor {
    pub arguments: Vec<VariableId>,
    pub query: FragmentId,
    pub scroll: Option<bool>,
}

/// What it takes to open a cursor.
#[derive(Clone, Debug)]
pub struct Opening {
    pub cursor: VariableId,
    /// The variables that a bound cursor's query reads, and their values.
    pub arguments: Vec<(VariableId, FragmentId)>,
    pub source: Source,
    pub scroll: Option<bool>,
}

/// A statement, or an expression as a query.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub statement: Statement,
    pub kind: FragmentKind,
    /// As an error's context quotes it.
    pub text: String,
    /// The last variable in scope.
    pub scope: Option<VariableId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FragmentKind {
    Statement,
    Expression,
    Assignment,
}

#[derive(Clone, Debug)]
pub struct Element {
    pub subscripts: Vec<FragmentId>,
    pub value: FragmentId,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// Counted from one. In an SQL function, the statement's number.
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum Action {
    Block(Block),
    Assign {
        target: Target,
        /// A quicker way to the same end, if the target turns out to be an array.
        element: Option<Element>,
        /// The whole new value, even if only a part is assigned.
        value: FragmentId,
    },
    If {
        branches: Vec<Branch>,
        otherwise: Vec<Step>,
    },
    /// The subject is put in a variable, which the branches' conditions read.
    Case {
        subject: Option<(VariableId, FragmentId)>,
        branches: Vec<Branch>,
        otherwise: Option<Vec<Step>>,
    },
    Loop {
        depth: Depth,
        rounds: Rounds,
        body: Vec<Step>,
    },
    /// EXIT or CONTINUE.
    Jump {
        to: Depth,
        continues: bool,
        condition: Option<FragmentId>,
    },
    Return(Option<FragmentId>),
    ReturnNext(Option<FragmentId>),
    ReturnQuery(Source),
    /// The last statement of an SQL function.
    Yield(FragmentId),
    Raise(Raise),
    /// RAISE alone, in a handler.
    RaiseAgain,
    Assert {
        condition: FragmentId,
        message: Option<FragmentId>,
    },
    /// Runs a statement and discards its rows.
    Perform(FragmentId),
    Run {
        source: Source,
        into: Vec<Target>,
        is_strict: bool,
    },
    Call(FragmentId),
    Open(Opening),
    /// With no targets, MOVE. `count` replaces that of `direction`.
    Fetch {
        cursor: VariableId,
        direction: FetchDirection,
        count: Option<FragmentId>,
        into: Vec<Target>,
    },
    Close(VariableId),
    GetDiagnostics {
        is_stacked: bool,
        items: Vec<(Target, Diagnostic)>,
    },
}

#[derive(Clone, Debug)]
pub struct Block {
    pub depth: Depth,
    pub variables: Range<VariableId>,
    pub body: Vec<Step>,
    pub handlers: Vec<Handler>,
    /// SQLSTATE, with SQLERRM after it. Only a block with handlers has them.
    pub error_variables: VariableId,
}

#[derive(Clone, Debug)]
pub struct Handler {
    /// `None` is OTHERS. A code that ends in `000` stands for its whole class.
    pub conditions: Vec<Option<SqlState>>,
    pub body: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub condition: FragmentId,
    pub body: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Rounds {
    Forever,
    While(FragmentId),
    Integers {
        variable: VariableId,
        from: FragmentId,
        to: FragmentId,
        by: Option<FragmentId>,
        is_reverse: bool,
    },
    Rows {
        targets: Vec<Target>,
        source: Source,
    },
    Cursor {
        record: VariableId,
        opening: Opening,
    },
    Elements {
        targets: Vec<Target>,
        array: FragmentId,
        /// The dimensions of each part that the loop takes. Zero takes single elements.
        slice: usize,
    },
}

/// A variable, or one field of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub variable: VariableId,
    pub field: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Source {
    Written(FragmentId),
    /// EXECUTE.
    Computed {
        text: FragmentId,
        using: Vec<FragmentId>,
    },
}

#[derive(Clone, Debug)]
pub struct Raise {
    pub severity: Severity,
    /// The code, and its name as written.
    pub condition: Option<(SqlState, String)>,
    /// Each `%` takes one of `arguments`.
    pub format: Option<String>,
    pub arguments: Vec<FragmentId>,
    pub options: Vec<(Diagnostic, FragmentId)>,
}

/// What GET DIAGNOSTICS can read. All but the first are parts of an error, and RAISE can set most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagnostic {
    RowCount,
    Code,
    Message,
    Detail,
    Hint,
    Context,
    Schema,
    Table,
    Column,
    DataType,
    Constraint,
}

impl Program {
    /// The variable that `name` or `label.name` means where `scope` is the last one declared.
    pub fn find(&self, scope: Option<VariableId>, label: Option<&str>, name: &str) -> Option<VariableId> {
        let found = std::iter::successors(scope, |&id| self.variables[id].outer).find(|&id| {
            let variable = &self.variables[id];
            variable.name == name && (label.is_none() || variable.label.as_deref() == label)
        })?;
        Some(if let VariableType::Alias(original) = self.variables[found].ty { original } else { found })
    }

    /// Reads `[label.]variable[.field]`.
    pub fn find_target(&self, scope: Option<VariableId>, names: &[String]) -> Option<Target> {
        let target = |label: Option<&String>, name: &str, field: Option<&String>| {
            let variable = self.find(scope, label.map(String::as_str), name)?;
            Some(Target { variable, field: field.cloned() })
        };
        match names {
            [name] => target(None, name, None),
            [first, second] => {
                target(Some(first), second, None).or_else(|| target(None, first, Some(second)))
            }
            [label, name, field] => target(Some(label), name, Some(field)),
            _ => None,
        }
    }
}

impl Action {
    /// As an error's context names it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Block(_) => "statement block",
            Self::Assign { .. } => "assignment",
            Self::If { .. } => "IF",
            Self::Case { .. } => "CASE",
            Self::Loop { rounds, .. } => match rounds {
                Rounds::Forever => "LOOP",
                Rounds::While(_) => "WHILE",
                Rounds::Integers { .. } => "FOR with integer loop variable",
                Rounds::Rows { source: Source::Written(_), .. } => "FOR over SELECT rows",
                Rounds::Rows { .. } => "FOR over EXECUTE statement",
                Rounds::Cursor { .. } => "FOR over cursor",
                Rounds::Elements { .. } => "FOREACH over array",
            },
            Self::Jump { continues: true, .. } => "CONTINUE",
            Self::Jump { .. } => "EXIT",
            Self::Return(_) | Self::Yield(_) => "RETURN",
            Self::ReturnNext(_) => "RETURN NEXT",
            Self::ReturnQuery(_) => "RETURN QUERY",
            Self::Raise(_) | Self::RaiseAgain => "RAISE",
            Self::Assert { .. } => "ASSERT",
            Self::Call(_) => "CALL",
            Self::Open(_) => "OPEN",
            Self::Fetch { into, .. } if into.is_empty() => "MOVE",
            Self::Fetch { .. } => "FETCH",
            Self::Close(_) => "CLOSE",
            Self::Perform(_) => "PERFORM",
            Self::Run { source: Source::Written(_), .. } => "SQL statement",
            Self::Run { .. } => "EXECUTE",
            Self::GetDiagnostics { is_stacked: true, .. } => "GET STACKED DIAGNOSTICS",
            Self::GetDiagnostics { .. } => "GET DIAGNOSTICS",
        }
    }
}
