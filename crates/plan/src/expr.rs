//! Typed expressions. Every cast is spelled out, so an operation's arguments have exactly the types it takes.

use stampede_functions::cast::Cast;
use stampede_functions::{Comparison, Function};
use stampede_syntax::ast::Quantifier;
use stampede_types::{Collation, Type};
use stampede_vector::Datum;

use crate::{ColumnId, Node, Spelling};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub op: ExprOp,
    pub args: Vec<Expr>,
    pub ty: Type,
}

/// A function, and the collation under which it is called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Routine {
    pub function: &'static Function,
    pub collation: Collation,
}

impl Routine {
    /// The comparison that it makes, unless that follows a language's order and not the order of stored values.
    pub fn comparison_of_bytes(self) -> Option<Comparison> {
        self.function.comparison.filter(|it| !it.needs_order() || self.collation.linguistic().is_none())
    }
}

/// What an expression does. Each variant's comment starts with its arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprOp {
    Constant(Datum),
    Column(ColumnId),
    /// `$1` is parameter 0.
    Parameter(usize),
    /// The arguments of a scalar function or the operands of an operator.
    Call(Routine),
    /// `[value]`
    Cast {
        cast: Cast,
        is_explicit: bool,
    },
    /// `[value]`. It has done its work once the call or key above it knows its collation.
    Collate(Collation),
    /// `[value]`. It matters only to the value's text.
    Spelled(Spelling),
    /// `[conditions…]`. Each is evaluated only for the rows that those before it left open.
    And,
    /// `[conditions…]`, likewise.
    Or,
    /// `[condition]`
    Not,
    /// `[value]`. A record whose fields are all NULL is not NULL here.
    IsNull,
    /// `[record]`: whether every field is NULL (true), or none is (false).
    FieldsAreNull(bool),
    /// `[condition]`: IS TRUE or IS FALSE.
    Is(bool),
    /// `[left, right]`, with their `=`.
    IsDistinct(Routine),
    /// `[when, then, …, else]`
    Case,
    /// `[values…]`
    Coalesce,
    /// `[left, right]`, with their `=`.
    NullIf(Routine),
    /// `[values…]`
    Greatest(Collation),
    /// `[values…]`
    Least(Collation),
    /// `[value, body]`. The value is computed once, and the body reads it as a column.
    Let(ColumnId),
    /// `[value, array]`: `value = ANY (array)` and its kin, which include IN lists.
    Quantified(Quantifier, Routine),
    /// `[elements…]`, or the arrays that make up one of more dimensions.
    Array,
    /// `[array, subscripts…]`, with one `integer` for each subscript or bound that is present.
    Subscript(Vec<Subscript>),
    /// `[array, subscripts…, value]`: the array, with the value in place of that element or slice.
    Replace(Vec<Subscript>),
    /// `[fields…]`
    Row,
    /// `[record]`
    Field(usize),
    /// `[test]` for a quantified subquery, else none.
    Subquery(Box<Subquery>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscript {
    Element,
    Slice { has_lower: bool, has_upper: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subquery {
    pub kind: SubqueryKind,
    pub root: Node,
    /// The columns of `root` that are read: one for a scalar or an array, and none for EXISTS.
    pub outputs: Vec<ColumnId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    Scalar,
    Exists,
    Array,
    /// The expression's test, which reads the subquery's outputs, is applied to each of its rows.
    Quantified(Quantifier),
}

impl Subquery {
    /// Whether the expression has one value for the whole statement.
    pub fn runs_once(&self) -> bool {
        !matches!(self.kind, SubqueryKind::Quantified(_)) && self.root.outer_columns().is_empty()
    }
}

impl Expr {
    pub fn new(op: ExprOp, args: impl Into<Vec<Self>>, ty: Type) -> Self {
        Self { op, args: args.into(), ty }
    }

    pub fn constant(value: Datum, ty: Type) -> Self {
        Self::new(ExprOp::Constant(value), [], ty)
    }

    pub fn null(ty: Type) -> Self {
        Self::constant(Datum::NULL, ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::constant(Datum::from_bool(value), Type::BOOL)
    }

    pub fn integer(value: i32) -> Self {
        Self::constant(Datum::from_fixed(value), Type::INT4)
    }

    pub fn bigint(value: i64) -> Self {
        Self::constant(Datum::from_fixed(value), Type::INT8)
    }

    pub fn column(id: ColumnId, ty: Type) -> Self {
        Self::new(ExprOp::Column(id), [], ty)
    }

    pub fn tested_for_null(self) -> Self {
        Self::new(ExprOp::IsNull, [self], Type::BOOL)
    }

    pub fn negated(self) -> Self {
        Self::new(ExprOp::Not, [self], Type::BOOL)
    }

    /// The AND of any number of conditions.
    pub fn all_of(mut conditions: Vec<Self>) -> Self {
        match conditions.len() {
            0 => Self::boolean(true),
            1 => conditions.remove(0),
            _ => Self::new(ExprOp::And, conditions, Type::BOOL),
        }
    }

    /// The conditions of which this one is the AND.
    pub fn into_conjuncts(self) -> Vec<Self> {
        match self.op {
            ExprOp::And => self.args.into_iter().flat_map(Self::into_conjuncts).collect(),
            _ => vec![self],
        }
    }

    pub fn as_constant(&self) -> Option<&Datum> {
        if let ExprOp::Constant(value) = &self.op { Some(value) } else { None }
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let ExprOp::Column(id) = self.op { Some(id) } else { None }
    }

    pub fn as_comparison(&self) -> Option<(&Self, Comparison, &Self)> {
        match (&self.op, self.args.as_slice()) {
            (ExprOp::Call(routine), [left, right]) => Some((left, routine.comparison_of_bytes()?, right)),
            _ => None,
        }
    }

    /// The expression under any casts and COLLATE clauses that leave its bytes as they are.
    pub fn without_relabels(&self) -> &Self {
        match self.op {
            ExprOp::Cast { cast: Cast::Relabel, .. } | ExprOp::Collate(_) | ExprOp::Spelled(_) => {
                self.args[0].without_relabels()
            }
            _ => self,
        }
    }

    /// The expression under the casts that were not written.
    pub fn without_implicit_casts(&self) -> &Self {
        match self.op {
            ExprOp::Cast { is_explicit: false, .. } => self.args[0].without_implicit_casts(),
            _ => self,
        }
    }

    /// Equality that overlooks relabels, and whether a cast was written.
    pub fn means_the_same(&self, other: &Self) -> bool {
        let (this, other) = (self.without_relabels(), other.without_relabels());
        let is_same_op = match (&this.op, &other.op) {
            (ExprOp::Cast { cast, .. }, ExprOp::Cast { cast: other, .. }) => cast == other,
            (op, other) => op == other,
        };
        let args = || this.args.iter().zip(&other.args).all(|(arg, other)| arg.means_the_same(other));
        is_same_op && this.ty == other.ty && this.args.len() == other.args.len() && args()
    }

    /// The function that this node itself runs, if any.
    pub fn function(&self) -> Option<&'static Function> {
        match self.op {
            ExprOp::Cast { cast: Cast::Convert(function), .. } => Some(function),
            ExprOp::Call(routine)
            | ExprOp::IsDistinct(routine)
            | ExprOp::NullIf(routine)
            | ExprOp::Quantified(_, routine) => Some(routine.function),
            _ => None,
        }
    }
}
