//! TRUNCATE, VACUUM, ANALYZE, CLUSTER, REINDEX and LOCK, each after its first word.

use super::*;

impl Parser<'_> {
    pub(super) fn truncate(&mut self) -> Result<Statement> {
        self.eat(TABLE);
        let tables = self.list(Self::relation)?;
        let restart_identity =
            !self.eat_phrase(&[CONTINUE, IDENTITY])? && self.eat_phrase(&[RESTART, IDENTITY])?;
        Ok(Statement::Truncate { tables, restart_identity, behavior: self.drop_behavior() })
    }

    pub(super) fn vacuum(&mut self) -> Result<Statement> {
        let options = self.options_in_either_form(&[FULL, FREEZE, VERBOSE, ANALYZE])?;
        Ok(Statement::Vacuum { options, tables: self.vacuum_tables()? })
    }

    pub(super) fn analyze(&mut self) -> Result<Statement> {
        let options = self.options_in_either_form(&[VERBOSE])?;
        Ok(Statement::Analyze { options, tables: self.vacuum_tables()? })
    }

    fn options_in_either_form(&mut self, keywords: &[Kind]) -> Result<Vec<NamedOption>> {
        if self.at(LeftParen) { self.utility_options() } else { Ok(self.keyword_options(keywords)) }
    }

    fn vacuum_tables(&mut self) -> Result<Vec<VacuumTable>> {
        if self.at_statement_end() {
            return Ok(Vec::new());
        }
        self.list(|parser| {
            Ok(VacuumTable { name: parser.relation()?, columns: parser.optional_column_list()? })
        })
    }

    pub(super) fn cluster(&mut self) -> Result<Statement> {
        let options = self.options_in_either_form(&[VERBOSE])?;
        let (table, index) = if self.at_statement_end() {
            (None, None)
        } else if self.peek_at(1) == ON {
            let index = self.followed_by(Self::ident, ON)?;
            (Some(self.qualified_name()?), Some(index))
        } else {
            (Some(self.qualified_name()?), self.clause(&[USING], Self::ident)?)
        };
        Ok(Statement::Cluster { options, table, index })
    }

    pub(super) fn reindex(&mut self) -> Result<Statement> {
        let mut options = self.utility_options()?;
        let scope = self.expect_any(|kind| matches!(kind, INDEX | TABLE | SCHEMA | DATABASE | SYSTEM))?;
        options.extend(self.keyword_options(&[CONCURRENTLY]));
        let target = match scope.kind {
            INDEX => ReindexTarget::Index(self.qualified_name()?),
            TABLE => ReindexTarget::Table(self.qualified_name()?),
            SCHEMA => ReindexTarget::Schema(self.ident()?),
            DATABASE => ReindexTarget::Database(self.optional_ident()?),
            _ => ReindexTarget::System(self.optional_ident()?),
        };
        Ok(Statement::Reindex(Box::new(Reindex { target, options })))
    }

    pub(super) fn lock(&mut self) -> Result<Statement> {
        self.eat(TABLE);
        let tables = self.list(Self::relation)?;
        let mode = self.clause(&[IN], |parser| parser.followed_by(Self::lock_mode, MODE))?;
        Ok(Statement::Lock {
            tables,
            mode: mode.unwrap_or(TableLockMode::AccessExclusive),
            nowait: self.eat(NOWAIT),
        })
    }

    fn lock_mode(&mut self) -> Result<TableLockMode> {
        use TableLockMode::*;
        match self.expect_any(|kind| matches!(kind, ACCESS | ROW | SHARE | EXCLUSIVE))?.kind {
            ACCESS => self.expect_choice(&[(SHARE, AccessShare), (EXCLUSIVE, AccessExclusive)]),
            ROW => self.expect_choice(&[(SHARE, RowShare), (EXCLUSIVE, RowExclusive)]),
            EXCLUSIVE => Ok(Exclusive),
            _ => match self.eat_choice(&[(UPDATE, ShareUpdateExclusive), (ROW, ShareRowExclusive)]) {
                Some(mode) => self.expect(EXCLUSIVE).map(|()| mode),
                None => Ok(Share),
            },
        }
    }
}
