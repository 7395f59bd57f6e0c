//! LIMIT, OFFSET, FETCH FIRST and the locking clauses, which may come before them or after.

use super::*;
use crate::parser::expr::literal;

impl Parser<'_> {
    pub(super) fn limits_and_locking(&mut self, query: &mut Query) -> Result<()> {
        let locks_first = self.at(FOR);
        self.locking_clauses(query)?;
        let (mut has_limit, mut has_offset) = (false, false);
        loop {
            let (clause, slot, count) = match self.peek() {
                LIMIT | FETCH if !has_limit => {
                    has_limit = true;
                    let count;
                    (count, query.with_ties) =
                        if self.at(LIMIT) { (self.limit()?, false) } else { self.fetch_first()? };
                    ("LIMIT", &mut query.limit, count)
                }
                OFFSET if !has_offset => {
                    has_offset = true;
                    self.advance();
                    let count = self.expr()?;
                    self.eat_choice(&[(ROW, ()), (ROWS, ())]);
                    ("OFFSET", &mut query.skip, count)
                }
                _ => break,
            };
            if slot.is_some() {
                return Err(repeated_clause(clause, count.offset));
            }
            *slot = Some(count);
        }
        if !locks_first {
            self.locking_clauses(query)?;
        }
        if query.with_ties && query.locking.iter().any(|locking| locking.wait == LockWait::SkipLocked) {
            return Err(Error::new(
                SYNTAX_ERROR,
                "SKIP LOCKED and WITH TIES options cannot be used together",
            ));
        }
        if query.with_ties && query.order_by.is_empty() {
            return Err(Error::new(SYNTAX_ERROR, "WITH TIES cannot be specified without ORDER BY clause"));
        }
        Ok(())
    }

    fn limit(&mut self) -> Result<Expr> {
        let offset = self.advance().start;
        let count = if self.at(ALL) { literal(Literal::Null, self.advance().start) } else { self.expr()? };
        if self.at(Comma) {
            let error = malformed("LIMIT #,# syntax is not supported", offset);
            return Err(error.hint("Use separate LIMIT and OFFSET clauses."));
        }
        Ok(count)
    }

    /// The count, and whether it is WITH TIES.
    fn fetch_first(&mut self) -> Result<(Expr, bool)> {
        let offset = self.advance().start;
        self.expect_any(|kind| matches!(kind, FIRST | NEXT))?;
        let count = match self.peek_two() {
            (ROW | ROWS, ONLY | WITH) => literal(Literal::Integer(1), offset),
            _ => self.nested(Self::signed_primary)?,
        };
        self.expect_any(|kind| matches!(kind, ROW | ROWS))?;
        let with_ties = !self.eat(ONLY);
        if with_ties {
            self.expect_all(&[WITH, TIES])?;
        }
        Ok((count, with_ties))
    }

    fn locking_clauses(&mut self, query: &mut Query) -> Result<()> {
        if self.eat_all(&[FOR, READ]) {
            return self.expect(ONLY);
        }
        while self.eat(FOR) {
            let strength = if self.eat_phrase(&[NO, KEY, UPDATE])? {
                LockStrength::NoKeyUpdate
            } else if self.eat_phrase(&[KEY, SHARE])? {
                LockStrength::KeyShare
            } else {
                self.expect_choice(&[(UPDATE, LockStrength::Update), (SHARE, LockStrength::Share)])?
            };
            let tables = self.list_clause(&[OF], Self::qualified_name)?;
            let wait = if self.eat_phrase(&[SKIP, LOCKED])? {
                LockWait::SkipLocked
            } else if self.eat(NOWAIT) {
                LockWait::NoWait
            } else {
                LockWait::Block
            };
            query.locking.push(Locking { strength, tables, wait });
        }
        Ok(())
    }
}
