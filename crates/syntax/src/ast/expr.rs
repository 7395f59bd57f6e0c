//! Expressions. Parentheses leave no node.

use super::{Ident, OrderItem, QualifiedName, Query, TypeName};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Where PostgreSQL points: at the operator or keyword of an infix or postfix form, else at the start.
    pub offset: u32,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    /// `$n`, as written: `$1` is 1.
    Parameter(u32),
    /// `a`, `t.a`, `s.t.a`.
    Column(Vec<String>),
    /// `*`, `t.*`, `s.t.*`, with the names before the star.
    Star(Vec<String>),
    /// `DEFAULT`, which only INSERT and UPDATE may accept.
    Default,
    /// `CURRENT_DATE` and its kin.
    SessionValue(SessionValue),
    /// `left` is absent for a prefix operator. `!=` is `<>`; LIKE is `~~`, `!~~`, `~~*` or `!~~*`, with
    /// `like_escape(pattern, escape)` for ESCAPE; SIMILAR TO is `~` or `!~` over `similar_to_escape`.
    Operator {
        name: Box<QualifiedName>,
        left: Option<Box<Expr>>,
        right: Box<Expr>,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    /// `IS [NOT] NULL | TRUE | FALSE | UNKNOWN`.
    Is {
        operand: Box<Expr>,
        test: IsTest,
        negated: bool,
    },
    /// `IS [NOT] DISTINCT FROM`.
    IsDistinct {
        left: Box<Expr>,
        right: Box<Expr>,
        negated: bool,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        negated: bool,
        symmetric: bool,
    },
    InList {
        operand: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
    },
    /// `left op ANY | ALL (array)`.
    QuantifiedArray {
        left: Box<Expr>,
        operator: Box<QualifiedName>,
        quantifier: Quantifier,
        array: Box<Expr>,
    },
    /// `left op ANY | ALL (query)`. `IN (query)` is `= ANY`, and `NOT IN (query)` is `Not` of that.
    QuantifiedQuery {
        left: Box<Expr>,
        operator: Box<QualifiedName>,
        quantifier: Quantifier,
        query: Box<Query>,
    },
    Exists(Box<Query>),
    /// The whole WHERE clause of an UPDATE or a DELETE, with the name of a cursor.
    CurrentOf(String),
    /// A query that gives one value.
    Subquery(Box<Query>),
    /// `ARRAY(query)`.
    ArrayQuery(Box<Query>),
    /// `ARRAY[...]`. Inner brackets are `Array`s too.
    Array(Vec<Expr>),
    /// `ROW(...)` or `(a, b)`.
    Row(Vec<Expr>),
    /// `CAST(x AS type)`, `x::type` or `type 'literal'`.
    Cast {
        operand: Box<Expr>,
        to: Box<TypeName>,
    },
    Collate {
        operand: Box<Expr>,
        collation: Box<QualifiedName>,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<CaseBranch>,
        otherwise: Option<Box<Expr>>,
    },
    Call(Box<Call>),
    Coalesce(Vec<Expr>),
    Greatest(Vec<Expr>),
    Least(Vec<Expr>),
    NullIf(Box<Expr>, Box<Expr>),
    Grouping(Vec<Expr>),
    /// What PL/pgSQL's `x[1].field := value` gives to `x`. No SQL spells it.
    WithPart {
        whole: Box<Expr>,
        path: Vec<Accessor>,
        value: Box<Expr>,
    },
    /// `x[1][2:3]`, `(x).field`, `(x).*`. The path is never empty.
    Access {
        operand: Box<Expr>,
        path: Vec<Accessor>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    Null,
    Bool(bool),
    /// An `int4` if it fits, else an `int8`.
    Integer(i64),
    /// Any other number, as `numeric`'s input function reads it.
    Numeric(String),
    String(String),
    /// `B'01'` is `b01` and `X'1F'` is `x1F`, as `bit`'s input function reads them.
    Bits(String),
}

/// Each time carries the precision that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionValue {
    CurrentDate,
    CurrentTime(Option<i32>),
    CurrentTimestamp(Option<i32>),
    LocalTime(Option<i32>),
    LocalTimestamp(Option<i32>),
    CurrentRole,
    CurrentUser,
    SessionUser,
    User,
    CurrentCatalog,
    CurrentSchema,
}

impl SessionValue {
    /// Also the name of its column, and of the function that computes it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::CurrentDate => "current_date",
            Self::CurrentTime(_) => "current_time",
            Self::CurrentTimestamp(_) => "current_timestamp",
            Self::LocalTime(_) => "localtime",
            Self::LocalTimestamp(_) => "localtimestamp",
            Self::CurrentRole => "current_role",
            Self::CurrentUser => "current_user",
            Self::SessionUser => "session_user",
            Self::User => "user",
            Self::CurrentCatalog => "current_catalog",
            Self::CurrentSchema => "current_schema",
        }
    }

    pub fn precision(self) -> Option<i32> {
        match self {
            Self::CurrentTime(digits)
            | Self::CurrentTimestamp(digits)
            | Self::LocalTime(digits)
            | Self::LocalTimestamp(digits) => digits,
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsTest {
    Null,
    True,
    False,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    Any,
    All,
}

#[derive(Clone, Debug)]
pub struct CaseBranch {
    pub when: Expr,
    pub then: Expr,
}

#[derive(Clone, Debug)]
pub enum Accessor {
    Index(Expr),
    Slice(Option<Expr>, Option<Expr>),
    Field(String),
    Star,
}

/// A call of a function, an aggregate or a window function.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: QualifiedName,
    pub args: Vec<Expr>,
    /// The names in `name => value`. They belong to the last arguments, which is where named ones must be.
    pub arg_names: Vec<Ident>,
    /// `count(*)`.
    pub star: bool,
    pub distinct: bool,
    /// The last argument is marked VARIADIC.
    pub variadic: bool,
    pub order_by: Vec<OrderItem>,
    /// `order_by` was written in WITHIN GROUP.
    pub within_group: bool,
    pub filter: Option<Expr>,
    pub over: Option<Over>,
    /// Set where the call stands for a constructor of SQL/JSON.
    pub json_form: Option<JsonForm>,
}

#[derive(Clone, Copy, Debug)]
pub struct JsonForm {
    /// The keyword, which names the column.
    pub keyword: &'static str,
    /// RETURNING has chosen between `json` and `jsonb`.
    pub is_typed: bool,
}

impl Call {
    pub fn plain(name: QualifiedName, args: Vec<Expr>) -> Self {
        Self {
            name,
            args,
            arg_names: Vec::new(),
            star: false,
            distinct: false,
            variadic: false,
            order_by: Vec::new(),
            within_group: false,
            filter: None,
            over: None,
            json_form: None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Over {
    /// `OVER name`.
    Named(Ident),
    Window(Box<Window>),
}

#[derive(Clone, Debug)]
pub struct Window {
    /// The named window that this one extends.
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Option<Frame>,
    pub offset: u32,
}

/// The parser has refused bounds that are out of order.
#[derive(Clone, Debug)]
pub struct Frame {
    pub unit: FrameUnit,
    /// Whether the end was written too.
    pub is_between: bool,
    pub start: FrameBound,
    pub end: FrameBound,
    pub exclusion: FrameExclusion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameUnit {
    Range,
    Rows,
    Groups,
}

#[derive(Clone, Debug)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameExclusion {
    NoOthers,
    CurrentRow,
    Group,
    Ties,
}
