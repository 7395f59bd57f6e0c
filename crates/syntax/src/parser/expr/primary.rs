//! Operands: literals, columns, and whatever is closed by brackets or keywords.

use super::*;
use crate::lexer::decode;

/// What an opening parenthesis turned out to hold.
pub(in crate::parser) enum QueryOrExpr {
    Query(Box<Query>),
    Expr(Expr),
}

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let token = self.token();
        let value = match token.kind {
            IntegerLiteral | DecimalLiteral => number(self.text(token)),
            BitString => {
                let (prefix, digits) = self.text(token).split_at(1);
                Literal::Bits(prefix.to_ascii_lowercase() + &decode::plain_string(digits))
            }
            NULL => Literal::Null,
            TRUE | FALSE => Literal::Bool(token.kind == TRUE),
            StringLiteral => return self.string_literal(),
            Parameter => return self.parameter(),
            LeftParen => return self.in_parentheses(),
            Word | QuotedName => return self.named_operand(),
            _ => return self.keyword_operand(),
        };
        self.advance();
        Ok(literal(value, token.start))
    }

    pub(in crate::parser) fn string_literal(&mut self) -> Result<Expr> {
        let offset = self.offset();
        Ok(literal(Literal::String(self.string()?), offset))
    }

    fn parameter(&mut self) -> Result<Expr> {
        let Ok(number) = self.text(self.token())[1..].parse::<i32>() else {
            return Err(self.error_here("parameter number too large"));
        };
        let offset = self.advance().start;
        self.accessed(Expr { kind: ExprKind::Parameter(number.unsigned_abs()), offset })
    }

    fn keyword_operand(&mut self) -> Result<Expr> {
        let offset = self.offset();
        let kind = match self.peek_two() {
            (CASE, _) => self.case()?,
            (ARRAY, next) => {
                self.advance();
                if next == LeftParen { ExprKind::ArrayQuery(self.subquery()?) } else { self.array()?.kind }
            }
            (EXISTS, LeftParen) => {
                self.advance();
                ExprKind::Exists(self.subquery()?)
            }
            (GROUPING, LeftParen) => {
                self.advance();
                ExprKind::Grouping(self.parenthesized_list(Self::expr)?)
            }
            (ROW, LeftParen) => {
                let fields = self.row_fields()?;
                return self.row_or_overlap(fields, offset);
            }
            (UNIQUE, LeftParen | NULLS) => return self.unsupported("the UNIQUE predicate"),
            _ => {
                if let Some(expr) = self.special_function()? {
                    return Ok(expr);
                }
                return self.keyword_typed_literal()?.map_or_else(|| self.named_operand(), Ok);
            }
        };
        Ok(Expr { kind, offset })
    }

    /// A column, a call or a typed literal.
    fn named_operand(&mut self) -> Result<Expr> {
        if matches!(self.after_function_name(), Some(LeftParen | StringLiteral))
            || self.peek().is_only_function_name()
        {
            return self.call_or_typed_literal();
        }
        let Ident { name, offset } = self.ident()?;
        let mut names = vec![name];
        while self.eat(Dot) {
            if self.eat(Star) {
                self.refuse_access_to_star()?;
                return Ok(Expr { kind: ExprKind::Star(names), offset });
            }
            names.push(self.label()?);
        }
        self.accessed(Expr { kind: ExprKind::Column(names), offset })
    }

    /// Applies any subscripts and field selections that follow.
    fn accessed(&mut self, operand: Expr) -> Result<Expr> {
        if !matches!(self.peek(), Dot | LeftBracket) {
            return Ok(operand);
        }
        self.deepen()?;
        let (offset, path) = (operand.offset, self.access_path()?);
        Ok(Expr { kind: ExprKind::Access { operand: Box::new(operand), path }, offset })
    }

    pub(in crate::parser) fn access_path(&mut self) -> Result<Vec<Accessor>> {
        let mut path = Vec::new();
        loop {
            let accessor = if self.eat_all(&[Dot, Star]) {
                self.refuse_access_to_star()?;
                Accessor::Star
            } else if self.eat(Dot) {
                Accessor::Field(self.label()?)
            } else if self.eat(LeftBracket) {
                self.followed_by(Self::subscript, RightBracket)?
            } else {
                return Ok(path);
            };
            // Each step is a level of the expression that the path will become.
            self.deepen()?;
            path.push(accessor);
        }
    }

    fn refuse_access_to_star(&self) -> Result<()> {
        if matches!(self.peek(), Dot | LeftBracket) {
            Err(self.error_here("improper use of \"*\""))
        } else {
            Ok(())
        }
    }

    fn subscript(&mut self) -> Result<Accessor> {
        let lower = (!self.at(Colon)).then(|| self.expr()).transpose()?;
        match (self.eat(Colon), lower) {
            (false, Some(index)) => Ok(Accessor::Index(index)),
            (_, lower) => {
                Ok(Accessor::Slice(lower, (!self.at(RightBracket)).then(|| self.expr()).transpose()?))
            }
        }
    }

    fn in_parentheses(&mut self) -> Result<Expr> {
        let offset = self.advance().start;
        let inner = match self.query_or_expr()? {
            QueryOrExpr::Query(query) => Expr { kind: ExprKind::Subquery(query), offset },
            QueryOrExpr::Expr(first) if self.at(Comma) => {
                let fields = self.followed_by(|parser| parser.list_after(first, Self::expr), RightParen)?;
                return self.row_or_overlap(fields, offset);
            }
            QueryOrExpr::Expr(expr) => expr,
        };
        self.expect(RightParen)?;
        self.accessed(inner)
    }

    /// In `((SELECT 1) + 1)` and `((SELECT 1) UNION ...)`, only what follows the inner query tells which it is.
    pub(super) fn query_or_expr(&mut self) -> Result<QueryOrExpr> {
        let start = self.position;
        if self.at_query() {
            return self.spelled(start, Self::query).map(QueryOrExpr::Query);
        }
        match self.expr()? {
            Expr { kind: ExprKind::Subquery(first), .. } if !self.at(Comma) => {
                self.spelled(start, |parser| parser.query_after(first)).map(QueryOrExpr::Query)
            }
            expr => Ok(QueryOrExpr::Expr(expr)),
        }
    }

    fn row_fields(&mut self) -> Result<Vec<Expr>> {
        self.eat(ROW);
        self.expect(LeftParen)?;
        self.list_until(RightParen, Self::expr)
    }

    fn row_or_overlap(&mut self, mut fields: Vec<Expr>, offset: u32) -> Result<Expr> {
        if !self.at(OVERLAPS) {
            return Ok(Expr { kind: ExprKind::Row(fields), offset });
        }
        let keyword_offset = self.advance().start;
        let (right_offset, right) = (self.offset(), self.row_fields()?);
        for (side, count, offset) in [("left", fields.len(), offset), ("right", right.len(), right_offset)] {
            if count != 2 {
                let message = format!("wrong number of parameters on {side} side of OVERLAPS expression");
                return Err(malformed(message, offset));
            }
        }
        fields.extend(right);
        Ok(builtin_call("overlaps", fields, keyword_offset))
    }

    fn array(&mut self) -> Result<Expr> {
        let offset = self.offset();
        self.expect(LeftBracket)?;
        let element = if self.at(LeftBracket) { Self::array } else { Self::expr };
        let elements = self.nested(|parser| parser.list_until(RightBracket, element))?;
        Ok(Expr { kind: ExprKind::Array(elements), offset })
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.expect(CASE)?;
        let operand = (!self.at(WHEN)).then(|| self.expr()).transpose()?.map(Box::new);
        let mut branches = Vec::new();
        while branches.is_empty() || self.at(WHEN) {
            self.expect(WHEN)?;
            branches.push(CaseBranch { when: self.followed_by(Self::expr, THEN)?, then: self.expr()? });
        }
        let otherwise = self.clause(&[ELSE], Self::expr)?.map(Box::new);
        self.expect(END)?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }
}
