//! The places where an expression can stand, and what each allows.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Clause {
    #[default]
    From,
    FromFunction,
    JoinCondition,
    Where,
    GroupBy,
    Having,
    Targets,
    OrderBy,
    WindowDefinition,
    WindowFrame,
    Filter,
    Limit,
    Offset,
    Values,
    /// The one row of an INSERT, where PostgreSQL takes a set-returning function as it does in a select list.
    SingleValues,
    Update,
    Returning,
    MergeCondition,
    Check,
    Generation,
    CallArgument,
    TriggerCondition,
    Default,
    IndexKey,
    IndexPredicate,
    Transform,
    CopyFilter,
    ExecuteParameter,
}

impl Clause {
    /// Completes "… are not allowed in".
    pub fn name(self) -> &'static str {
        match self {
            Self::From => "FROM clause of their own query level",
            Self::FromFunction => "functions in FROM",
            Self::JoinCondition => "JOIN conditions",
            Self::Where => "WHERE",
            Self::GroupBy => "GROUP BY",
            Self::Having => "HAVING",
            Self::Targets => "SELECT",
            Self::OrderBy => "ORDER BY",
            Self::WindowDefinition => "window definitions",
            Self::WindowFrame => "window frames",
            Self::Filter => "FILTER",
            Self::Limit => "LIMIT",
            Self::Offset => "OFFSET",
            Self::Values | Self::SingleValues => "VALUES",
            Self::Update => "UPDATE",
            Self::Returning => "RETURNING",
            Self::MergeCondition => "MERGE WHEN conditions",
            Self::CallArgument => "CALL arguments",
            Self::Generation => "column generation expressions",
            Self::TriggerCondition => "trigger WHEN conditions",
            Self::Check => "check constraints",
            Self::Default => "DEFAULT expressions",
            Self::IndexKey => "index expressions",
            Self::IndexPredicate => "index predicates",
            Self::Transform => "transform expressions",
            Self::CopyFilter => "COPY FROM WHERE conditions",
            Self::ExecuteParameter => "EXECUTE parameters",
        }
    }

    pub fn allows_aggregates(self) -> bool {
        matches!(self, Self::Targets | Self::Having | Self::OrderBy | Self::WindowDefinition)
    }

    pub fn allows_windows(self) -> bool {
        matches!(self, Self::Targets | Self::OrderBy)
    }

    pub fn allows_sets(self) -> bool {
        use Clause::*;
        matches!(self, Targets | OrderBy | GroupBy | WindowDefinition | SingleValues)
    }

    pub fn allows_subqueries(self) -> bool {
        use Clause::*;
        !matches!(
            self,
            Check
                | Default
                | Generation
                | CallArgument
                | TriggerCondition
                | IndexKey
                | IndexPredicate
                | Transform
                | CopyFilter
                | ExecuteParameter
        )
    }

    /// Whether a literal here may become a parameter. Elsewhere expressions are matched with each other, as a
    /// select list is with GROUP BY, and equal literals must stay recognisably equal.
    pub fn lifts_literals(self) -> bool {
        matches!(self, Self::JoinCondition | Self::Where | Self::Values | Self::SingleValues | Self::Update)
    }
}
