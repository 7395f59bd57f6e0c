//! Expressions.

mod call;
mod coerce;
mod collation;
mod compare;
mod composite;
mod conditional;
mod cursor;
mod literal;
mod naming;
mod part;
mod row;
mod spelling;
mod subquery;
mod type_name;

pub(crate) use call::Applied;
pub use call::defined::{result_columns, specialized};
pub(crate) use call::inline::Arguments;
pub use call::recipe::{recipe_of, step_of};
pub(crate) use coerce::checked;
pub use naming::column_name;
use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result, stack};
use stampede_plan::{Expr, ExprOp, Spelling};
use stampede_syntax::ast::{self, ExprKind};
use stampede_types::Type;
pub use type_name::{resolve_collation, resolve_type};

use crate::binder::{Binder, id_of};

/// An expression up to this size is repeated rather than named, so that the planner can see into its uses.
const MAX_REPEATED_NODES: usize = 16;

/// A bound expression, and where it stands in the text. Its type may still be unknown.
#[derive(Clone)]
pub(crate) struct Term {
    pub expr: Expr,
    pub offset: u32,
}

impl Term {
    pub fn new(expr: Expr, offset: u32) -> Self {
        Self { expr, offset }
    }
}

impl Binder<'_> {
    pub fn expr(&mut self, expr: &ast::Expr) -> Result<Term> {
        stack::check_depth()?;
        let bound = self.expr_kind(&expr.kind, expr.offset).map_err(|error| error.at(expr.offset))?;
        Ok(Term::new(bound, start_of(expr)))
    }

    pub fn exprs(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Term>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// Binds the boolean argument of `construct`.
    pub fn condition(&mut self, expr: &ast::Expr, construct: &str) -> Result<Expr> {
        let term = self.expr(expr)?;
        self.argument_of(construct, term, Type::BOOL)
    }

    fn expr_kind(&mut self, kind: &ExprKind, offset: u32) -> Result<Expr> {
        match kind {
            ExprKind::Literal(literal) => self.literal(literal, offset),
            ExprKind::Parameter(number) => self.parameter(*number),
            ExprKind::Column(names) => match self.column(names, offset) {
                Ok(field) => Ok(field.value),
                Err(error) => Err(self.explain_missing_column(names, offset, error)),
            },
            ExprKind::Star(qualifiers) => self.whole_row(qualifiers, offset),
            ExprKind::Default => Err(Error::new(SYNTAX_ERROR, "DEFAULT is not allowed in this context")),
            ExprKind::SessionValue(value) => self.session_value(*value),
            ExprKind::Operator { name, left, right } => self.written_operator(name, left.as_deref(), right),
            ExprKind::And(conditions) => self.logic(ExprOp::And, "AND", conditions),
            ExprKind::Or(conditions) => self.logic(ExprOp::Or, "OR", conditions),
            ExprKind::Not(condition) => {
                let is_test = matches!(condition.kind, ExprKind::Is { .. });
                let condition = self.condition(condition, "NOT")?;
                Ok(if is_test { self.spelled(condition, || Spelling::AfterNot) } else { condition }.negated())
            }
            ExprKind::Is { operand, test, negated } => self.is_test(operand, *test, *negated),
            ExprKind::IsDistinct { left, right, negated } => self.is_distinct(left, right, *negated),
            ExprKind::Between { operand, low, high, negated, symmetric } => {
                self.between([operand, low, high], *negated, *symmetric)
            }
            ExprKind::InList { operand, list, negated } => self.in_list(operand, list, *negated),
            ExprKind::QuantifiedArray { left, operator, quantifier, array } => {
                let (left, array) = (self.expr(left)?, self.expr(array)?);
                self.quantified(self.builtin_name(operator)?, *quantifier, left, array)
            }
            ExprKind::QuantifiedQuery { left, operator, quantifier, query } => {
                self.quantified_query(left, self.builtin_name(operator)?, *quantifier, query)
            }
            ExprKind::CurrentOf(cursor) => self.current_of(cursor),
            ExprKind::Exists(query) => self.exists(query),
            ExprKind::Subquery(query) => self.scalar_query(query),
            ExprKind::ArrayQuery(query) => self.array_query(query),
            ExprKind::Array(elements) => self.array(elements, None),
            ExprKind::Row(fields) => self.row(fields),
            ExprKind::Cast { operand, to } => self.written_cast(operand, to),
            ExprKind::Collate { operand, collation } => self.collate(operand, collation),
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            ExprKind::Call(call) => self.call(call),
            ExprKind::Coalesce(values) => self.choice("COALESCE", values, |_| ExprOp::Coalesce),
            ExprKind::Greatest(values) => self.choice("GREATEST", values, ExprOp::Greatest),
            ExprKind::Least(values) => self.choice("LEAST", values, ExprOp::Least),
            ExprKind::NullIf(left, right) => self.null_if(left, right),
            ExprKind::Grouping(args) => self.grouping(args),
            ExprKind::Access { operand, path } => self.access(operand, path),
            ExprKind::WithPart { whole, path, value } => self.variable_with_part(whole, path, value),
        }
    }

    fn logic(&mut self, op: ExprOp, construct: &str, conditions: &[ast::Expr]) -> Result<Expr> {
        let conditions = conditions.iter().map(|condition| self.condition(condition, construct));
        Ok(Expr::new(op, conditions.collect::<Result<Vec<_>>>()?, Type::BOOL))
    }

    /// Lets `body` use `value` several times, though it is computed once.
    fn sharing(&mut self, value: Term, body: impl FnOnce(&mut Self, Term) -> Result<Expr>) -> Result<Expr> {
        // Bodies call this again for each field of a row.
        stack::check_depth()?;
        if is_repeatable(&value.expr) {
            return body(self, value);
        }
        self.naming_value(value, body)
    }

    fn naming_value(
        &mut self,
        value: Term,
        body: impl FnOnce(&mut Self, Term) -> Result<Expr>,
    ) -> Result<Expr> {
        let name = self.computed_column(value.expr.ty, [&value.expr])?;
        let (id, body) = (id_of(&name), body(self, Term::new(name, value.offset))?);
        let ty = body.ty;
        Ok(Expr::new(ExprOp::Let(id), [value.expr, body], ty))
    }
}

fn is_repeatable(expr: &Expr) -> bool {
    expr.node_count() <= MAX_REPEATED_NODES && !expr.has_subquery() && !expr.is_volatile()
}

fn negated_if(is_negated: bool, condition: Expr) -> Expr {
    if is_negated { condition.negated() } else { condition }
}

/// The OR of at least one condition.
fn any_of(mut conditions: Vec<Expr>) -> Expr {
    if conditions.len() == 1 { conditions.remove(0) } else { Expr::new(ExprOp::Or, conditions, Type::BOOL) }
}

/// Where an error about a whole operation points: at its leftmost part. Only the near part of a long chain is
/// followed, so that binding stays linear.
fn start_of(expr: &ast::Expr) -> u32 {
    let leftmost = std::iter::successors(Some(expr), |expr| match &expr.kind {
        ExprKind::Operator { left, .. } => left.as_deref(),
        ExprKind::Cast { operand, .. } | ExprKind::Collate { operand, .. } | ExprKind::Is { operand, .. } => {
            Some(operand)
        }
        _ => None,
    });
    leftmost.take(MAX_REPEATED_NODES).map(|expr| expr.offset).min().unwrap_or(expr.offset)
}
