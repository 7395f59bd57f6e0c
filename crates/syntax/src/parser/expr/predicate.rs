//! IS, BETWEEN, IN, pattern matching, ANY and ALL: the predicates that follow their first operand.

use super::*;

impl Parser<'_> {
    pub(super) fn is_test(&mut self, left: Expr, context: Context) -> Result<Expr> {
        let Token { kind: keyword, start: offset, .. } = self.advance();
        let negated = keyword == NOTNULL || keyword == IS && self.eat(NOT);
        let test = match self.peek() {
            _ if keyword != IS => IsTest::Null,
            DISTINCT => {
                self.expect_all(&[DISTINCT, FROM])?;
                let right = Box::new(self.right_operand(Precedence::Is, context)?);
                return Ok(Expr {
                    kind: ExprKind::IsDistinct { left: Box::new(left), right, negated },
                    offset,
                });
            }
            DOCUMENT => return self.unsupported("IS DOCUMENT"),
            _ if context == Context::BeforeKeyword => return self.syntax_error(),
            JSON => return Ok(negated_if(negated, self.is_json(left, offset)?)),
            NORMALIZED | NFC | NFD | NFKC | NFKD => {
                let mut args = vec![left];
                if !self.eat(NORMALIZED) {
                    args.push(self.followed_by(Self::normal_form, NORMALIZED)?);
                }
                return Ok(negated_if(negated, builtin_call("is_normalized", args, offset)));
            }
            _ => self.expect_choice(&[
                (NULL, IsTest::Null),
                (TRUE, IsTest::True),
                (FALSE, IsTest::False),
                (UNKNOWN, IsTest::Unknown),
            ])?,
        };
        Ok(Expr { kind: ExprKind::Is { operand: Box::new(left), test, negated }, offset })
    }

    pub(super) fn membership(&mut self, left: Expr) -> Result<Expr> {
        let offset = self.offset();
        let negated = self.eat(NOT);
        let keyword = self.advance().kind;
        let operator = match (keyword, negated) {
            (BETWEEN, _) => return Ok(Expr { kind: self.between(left, negated)?, offset }),
            (IN, _) => return self.in_set(left, negated, offset),
            (LIKE, false) => "~~",
            (LIKE, true) => "!~~",
            (ILIKE, false) => "~~*",
            (ILIKE, true) => "!~~*",
            (_, false) => "~",
            (_, true) => "!~",
        };
        let operator = Box::new(QualifiedName::bare(operator, offset));
        if keyword == SIMILAR {
            self.expect(TO)?;
        } else if self.at_quantifier() {
            return self.quantified(left, operator);
        }
        let mut pattern = self.membership_operand()?;
        let escape = self.clause(&[ESCAPE], Self::membership_operand)?;
        if keyword == SIMILAR || escape.is_some() {
            self.deepen()?;
            let function = if keyword == SIMILAR { "similar_to_escape" } else { "like_escape" };
            pattern = builtin_call(function, [pattern].into_iter().chain(escape).collect(), offset);
        }
        Ok(operation(operator, Some(left), pattern))
    }

    fn membership_operand(&mut self) -> Result<Expr> {
        self.right_operand(Precedence::Membership, Context::Anywhere)
    }

    fn between(&mut self, operand: Expr, negated: bool) -> Result<ExprKind> {
        let symmetric = !self.eat(ASYMMETRIC) && self.eat(SYMMETRIC);
        let low = Box::new(self.followed_by(Self::expr_before_keyword, AND)?);
        let high = Box::new(self.membership_operand()?);
        Ok(ExprKind::Between { operand: Box::new(operand), low, high, negated, symmetric })
    }

    fn in_set(&mut self, left: Expr, negated: bool, offset: u32) -> Result<Expr> {
        let left = Box::new(left);
        self.expect(LeftParen)?;
        let expr = match self.query_or_expr()? {
            QueryOrExpr::Query(query) => {
                let operator = Box::new(QualifiedName::bare("=", offset));
                let kind = ExprKind::QuantifiedQuery { left, operator, quantifier: Quantifier::Any, query };
                negated_if(negated, Expr { kind, offset })
            }
            QueryOrExpr::Expr(first) => {
                let list = self.list_after(first, Self::expr)?;
                Expr { kind: ExprKind::InList { operand: left, list, negated }, offset }
            }
        };
        self.expect(RightParen)?;
        Ok(expr)
    }

    pub(super) fn at_quantifier(&self) -> bool {
        matches!(self.peek(), ANY | SOME | ALL)
    }

    pub(super) fn quantified(&mut self, left: Expr, operator: Box<QualifiedName>) -> Result<Expr> {
        let (left, offset) = (Box::new(left), operator.offset);
        let quantifier = if self.advance().kind == ALL { Quantifier::All } else { Quantifier::Any };
        let kind = match self.parenthesized(Self::query_or_expr)? {
            QueryOrExpr::Query(query) => ExprKind::QuantifiedQuery { left, operator, quantifier, query },
            QueryOrExpr::Expr(array) => {
                ExprKind::QuantifiedArray { left, operator, quantifier, array: Box::new(array) }
            }
        };
        Ok(Expr { kind, offset })
    }
}
