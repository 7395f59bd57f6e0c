//! Tells the kinds of statement apart.

use super::*;

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<Statement> {
        if matches!(self.peek(), CREATE | ALTER | DROP | GRANT | Word) {
            if let Some(statement) = self.administration()? {
                return Ok(Statement::Administration(Box::new(statement)));
            } else if let Some(statement) = self.messaging()? {
                return Ok(Statement::Messaging(statement));
            }
        }
        let rest: fn(&mut Self) -> Result<Statement> = match self.peek() {
            SELECT | VALUES | TABLE | WITH | LeftParen | INSERT | UPDATE | DELETE | MERGE => {
                return self.outermost_data_statement();
            }
            BEGIN | START | COMMIT | END | ROLLBACK | ABORT | SAVEPOINT | RELEASE => {
                return self.transaction_control().map(Statement::Transaction);
            }
            ALTER => Self::alter,
            ANALYZE | ANALYSE => Self::analyze,
            CHECKPOINT => |_| Ok(Statement::Checkpoint),
            CLOSE => |parser| parser.name_or_all().map(Statement::Close),
            CLUSTER => Self::cluster,
            COPY => Self::copy,
            CREATE => Self::create,
            DEALLOCATE => Self::deallocate,
            DECLARE => Self::declare_cursor,
            DISCARD => Self::discard,
            DO => Self::do_block,
            DROP => Self::drop_statement,
            EXECUTE => Self::execute,
            EXPLAIN => Self::explain,
            FETCH => |parser| parser.fetch(false),
            LOCK => Self::lock,
            MOVE => |parser| parser.fetch(true),
            PREPARE => Self::prepare,
            REINDEX => Self::reindex,
            RESET => |parser| parser.setting_or_all().map(Statement::Reset),
            SET => Self::set,
            SHOW => |parser| parser.setting_or_all().map(Statement::Show),
            TRUNCATE => Self::truncate,
            VACUUM => Self::vacuum,
            _ if self.at_words("COMMENT") => Self::comment,
            _ if self.at_words("CALL") => Self::call_statement,
            _ if self.at_words("REFRESH") => Self::refresh,
            _ => return self.unbuilt("", unbuilt::STATEMENTS),
        };
        self.advance();
        rest(self)
    }

    /// A query, INSERT, UPDATE, DELETE or MERGE.
    pub(super) fn data_statement(&mut self) -> Result<Statement> {
        let with = self.with_clause()?;
        if !matches!(self.peek(), INSERT | UPDATE | DELETE | MERGE) {
            return self.query_with(with).map(Statement::Query);
        }
        self.allows_into = false;
        let scope = self.enter_with(with.as_ref());
        let statement = match self.peek() {
            INSERT => self.insert(with),
            UPDATE => self.update(with),
            DELETE => self.delete(with),
            _ => self.merge(with),
        };
        self.leave_with(scope);
        statement
    }

    /// The same, or SELECT INTO.
    pub(super) fn outermost_data_statement(&mut self) -> Result<Statement> {
        self.allows_into = true;
        let source = self.data_statement()?;
        let Some(table) = self.into.take() else { return Ok(source) };
        let create =
            CreateTableAs { table: *table, columns: Vec::new(), source, with_data: true, view_sql: None };
        Ok(Statement::CreateTableAs(Box::new(create)))
    }

    fn explain(&mut self) -> Result<Statement> {
        let options = if self.at(LeftParen) && self.peek_at(1) != LeftParen && !self.at_parenthesized_query()
        {
            self.utility_options()?
        } else {
            self.keyword_options(&[ANALYZE, VERBOSE])
        };
        let start = self.position;
        let statement = match self.peek() {
            CREATE | DECLARE | EXECUTE => self.statement()?,
            Word if self.at_words("REFRESH") => return self.unsupported("EXPLAIN REFRESH"),
            _ => self.outermost_data_statement()?,
        };
        if self.tokens[start].kind == CREATE && !matches!(statement, Statement::CreateTableAs(_)) {
            self.position = start + 1;
            return self.syntax_error();
        }
        Ok(Statement::Explain { options, statement: Box::new(statement) })
    }
}
