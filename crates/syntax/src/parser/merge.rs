//! MERGE.

use super::*;

impl Parser<'_> {
    pub(super) fn merge(&mut self, with: Option<With>) -> Result<Statement> {
        self.expect_all(&[MERGE, INTO])?;
        let table = self.followed_by(Self::modified_table, USING)?;
        let (source, condition) = (self.followed_by(Self::source, ON)?, self.followed_by(Self::expr, WHEN)?);
        let mut clauses = vec![self.merge_clause()?];
        while self.eat(WHEN) {
            clauses.push(self.merge_clause()?);
        }
        let returning = self.returning()?;
        Ok(Statement::Merge(Box::new(Merge { with, table, source, condition, clauses, returning })))
    }

    fn merge_clause(&mut self) -> Result<MergeClause> {
        let is_matched = !self.eat(NOT);
        self.expect_words("MATCHED")?;
        let case = if is_matched {
            MergeCase::Matched
        } else if self.eat_words("BY SOURCE") {
            MergeCase::NotMatchedBySource
        } else {
            self.eat_words("BY TARGET");
            MergeCase::NotMatchedByTarget
        };
        let condition = self.clause(&[AND], Self::expr)?;
        self.expect(THEN)?;
        let action = if self.eat_phrase(&[DO, NOTHING])? {
            MergeAction::Nothing
        } else if case == MergeCase::NotMatchedByTarget {
            self.merge_insert()?
        } else if self.eat(DELETE) {
            MergeAction::Delete
        } else {
            self.expect(UPDATE)?;
            MergeAction::Update(self.assignments()?)
        };
        Ok(MergeClause { case, condition, action })
    }

    fn merge_insert(&mut self) -> Result<MergeAction> {
        self.expect(INSERT)?;
        if self.eat_phrase(&[DEFAULT, VALUES])? {
            return Ok(MergeAction::Insert { columns: Vec::new(), overriding: None, values: Vec::new() });
        }
        let columns = self.optional_parenthesized_list(Self::column_target)?;
        let overriding = self.followed_by(Self::overriding, VALUES)?;
        Ok(MergeAction::Insert { columns, overriding, values: self.parenthesized_list(Self::expr)? })
    }
}
