//! Expressions, by precedence climbing.

mod call;
mod json;
mod json_query;
mod json_table;
mod predicate;
mod primary;
mod special;
mod window;

pub(super) use primary::QueryOrExpr;

use super::*;
use crate::lexer::number::integer_value;

/// Loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    Is,
    Comparison,
    /// BETWEEN, IN, LIKE, ILIKE and SIMILAR.
    Membership,
    Other,
    Sum,
    Product,
    Power,
    AtTimeZone,
    Collate,
    Sign,
    Cast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Anywhere,
    /// A keyword may follow, as after a column's DEFAULT, so most keywords are not operators.
    BeforeKeyword,
    /// The top of an output column, where a last word is its name even if it could be an operator.
    Target,
}

pub(super) fn literal(value: Literal, offset: u32) -> Expr {
    Expr { kind: ExprKind::Literal(value), offset }
}

pub(super) fn cast(operand: Expr, to: TypeName, offset: u32) -> Expr {
    Expr { kind: ExprKind::Cast { operand: Box::new(operand), to: Box::new(to) }, offset }
}

fn builtin_call(name: &str, args: Vec<Expr>, offset: u32) -> Expr {
    Expr { kind: ExprKind::Call(Box::new(Call::plain(QualifiedName::builtin(name, offset), args))), offset }
}

fn operation(name: Box<QualifiedName>, left: Option<Expr>, right: Expr) -> Expr {
    let offset = name.offset;
    Expr { kind: ExprKind::Operator { name, left: left.map(Box::new), right: Box::new(right) }, offset }
}

fn negated_if(negated: bool, expr: Expr) -> Expr {
    if negated { Expr { offset: expr.offset, kind: ExprKind::Not(Box::new(expr)) } } else { expr }
}

fn number(text: &str) -> Literal {
    integer_value(text).map_or_else(|| Literal::Numeric(text.into()), Literal::Integer)
}

/// A number takes the sign in, so that the least value of a type is a literal of that type.
fn minus(operand: Expr, offset: u32) -> Expr {
    let value = match &operand.kind {
        ExprKind::Literal(Literal::Integer(value)) => value
            .checked_neg()
            .map_or_else(|| Literal::Numeric(value.unsigned_abs().to_string()), Literal::Integer),
        ExprKind::Literal(Literal::Numeric(text)) => match text.strip_prefix('-') {
            Some(positive) => number(positive),
            None => number(&format!("-{text}")),
        },
        _ => return operation(Box::new(QualifiedName::bare("-", offset)), None, operand),
    };
    literal(value, offset)
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Lowest, Context::Anywhere)
    }

    pub(super) fn expr_before_keyword(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Lowest, Context::BeforeKeyword)
    }

    pub(super) fn target_expr(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Lowest, Context::Target)
    }

    /// An operand, with a sign if it is a number.
    pub(super) fn signed_primary(&mut self) -> Result<Expr> {
        if let (Plus | Minus, IntegerLiteral | DecimalLiteral) = self.peek_two() {
            let (sign, number) = (self.advance(), self.primary()?);
            return Ok(if sign.kind == Minus { minus(number, sign.start) } else { number });
        }
        self.primary()
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn expr_above(&mut self, floor: Precedence, context: Context) -> Result<Expr> {
        self.nested(|parser| {
            let inner = if context == Context::Target { Context::Anywhere } else { context };
            let mut left = parser.prefixed(inner)?;
            while let Some(precedence) = parser.next_precedence(context).filter(|&next| next > floor) {
                left = parser.extend(left, precedence, inner)?;
            }
            Ok(left)
        })
    }

    /// The right side of an operator. Comparisons and their kin don't chain: `a < b < c` is an error.
    fn right_operand(&mut self, precedence: Precedence, context: Context) -> Result<Expr> {
        let operand = self.expr_above(precedence, context)?;
        let chains = !matches!(precedence, Precedence::Is | Precedence::Comparison | Precedence::Membership);
        if !chains && self.next_precedence(context) == Some(precedence) {
            return self.syntax_error();
        }
        Ok(operand)
    }

    fn prefixed(&mut self, context: Context) -> Result<Expr> {
        let offset = self.offset();
        let precedence = match self.peek() {
            NOT | DEFAULT if context == Context::BeforeKeyword => return self.syntax_error(),
            DEFAULT => return Ok(Expr { kind: ExprKind::Default, offset: self.advance().start }),
            NOT => {
                self.advance();
                let operand = self.expr_above(Precedence::Not, context)?;
                return Ok(Expr { kind: ExprKind::Not(Box::new(operand)), offset });
            }
            Minus => {
                self.advance();
                return Ok(minus(self.expr_above(Precedence::Sign, context)?, offset));
            }
            Plus => Precedence::Sign,
            OtherOperator => Precedence::Other,
            OPERATOR if self.peek_at(1) == LeftParen => Precedence::Other,
            _ => return self.primary(),
        };
        let name = self.operator_name()?;
        Ok(operation(name, None, self.expr_above(precedence, context)?))
    }

    /// The precedence of the infix or postfix operator that comes next, if one does.
    fn next_precedence(&self, context: Context) -> Option<Precedence> {
        Some(match self.peek() {
            Comma | RightParen => return None,
            DoubleColon => Precedence::Cast,
            Caret => Precedence::Power,
            Star | Slash | Percent => Precedence::Product,
            Plus | Minus => Precedence::Sum,
            OtherOperator => Precedence::Other,
            Equals | Comparison => Precedence::Comparison,
            ISNULL | NOTNULL if context != Context::BeforeKeyword => Precedence::Is,
            _ if context == Context::Target && query::ends_target(self.peek_at(1)) => return None,
            OPERATOR => Precedence::Other,
            IS => Precedence::Is,
            _ if context == Context::BeforeKeyword => return None,
            OR => Precedence::Or,
            AND => Precedence::And,
            BETWEEN | IN | LIKE | ILIKE => Precedence::Membership,
            SIMILAR if self.peek_at(1) == TO => Precedence::Membership,
            NOT if matches!(self.peek_at(1), BETWEEN | IN | LIKE | ILIKE | SIMILAR) => Precedence::Membership,
            AT => Precedence::AtTimeZone,
            COLLATE => Precedence::Collate,
            _ => return None,
        })
    }

    /// Applies the next operator to `left`.
    fn extend(&mut self, left: Expr, precedence: Precedence, context: Context) -> Result<Expr> {
        if let Precedence::And | Precedence::Or = precedence {
            return self.connective(left, precedence);
        }
        self.deepen()?;
        let offset = self.offset();
        match precedence {
            Precedence::Is => self.is_test(left, context),
            Precedence::Membership => self.membership(left),
            Precedence::Cast => {
                self.advance();
                Ok(cast(left, self.type_name()?, offset))
            }
            Precedence::Collate => {
                self.advance();
                let collation = Box::new(self.qualified_name()?);
                Ok(Expr { kind: ExprKind::Collate { operand: Box::new(left), collation }, offset })
            }
            Precedence::AtTimeZone => {
                if self.eat_all(&[AT, LOCAL]) {
                    return Ok(builtin_call("timezone", vec![left], offset));
                }
                self.expect_all(&[AT, TIME, ZONE])?;
                Ok(builtin_call("timezone", vec![self.expr_above(precedence, context)?, left], offset))
            }
            _ => {
                let name = self.operator_name()?;
                if context != Context::BeforeKeyword && self.at_quantifier() {
                    return self.quantified(left, name);
                }
                Ok(operation(name, Some(left), self.right_operand(precedence, context)?))
            }
        }
    }

    /// AND or OR. A chain of either is one node.
    fn connective(&mut self, left: Expr, precedence: Precedence) -> Result<Expr> {
        let keyword = self.advance();
        let (mut operands, offset) = match (keyword.kind, left.kind) {
            (AND, ExprKind::And(operands)) | (OR, ExprKind::Or(operands)) => (operands, left.offset),
            (_, kind) => {
                self.deepen()?;
                (vec![Expr { kind, offset: left.offset }], keyword.start)
            }
        };
        operands.push(self.expr_above(precedence, Context::Anywhere)?);
        Ok(Expr {
            kind: if keyword.kind == AND { ExprKind::And(operands) } else { ExprKind::Or(operands) },
            offset,
        })
    }
}
