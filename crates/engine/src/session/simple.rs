//! The simple query: a text of any number of statements, which share one implicit transaction.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_syntax::ast::Statement;

use super::dispatch::Reply;
use super::result::{Formats, ResultSet};
use super::transaction::Block;
use super::{Session, send_notices};
use crate::Client;
use crate::client::Completion;
use crate::context::Context;
use crate::plans::Found;

impl Session {
    /// An error's offset points into `sql`.
    pub fn query(&mut self, sql: &str, client: &mut dyn Client) -> Result<()> {
        let timing = self.log_start(|| Some(sql));
        let outcome = self.handle(client, |session, client| {
            (session.is_in_statement, session.unnamed) = (false, None);
            session.portals.close("");
            session.enter_statement(sql)?;
            let context = Arc::new(session.context());
            match session.run_by_shape(&context, sql)? {
                Some(reply) => session.answer(reply, true, client),
                None => session.parse_and_run(sql, client),
            }
        });
        timing.into_iter().for_each(|timing| self.log_end(timing));
        outcome
    }

    /// The short way, with no parsing or planning.
    fn run_by_shape(&mut self, context: &Arc<Context>, sql: &str) -> Result<Option<Reply>> {
        if self.block == Block::Failed {
            return Ok(None);
        }
        Ok(match self.shapes.find(context, sql)? {
            Some(Found::Plan(runnable)) => Some(Reply::Rows(ResultSet::planned(context, runnable)?)),
            Some(Found::Control(control)) => Some(Reply::Done(self.control_transaction(&control)?)),
            None => None,
        })
    }

    fn parse_and_run(&mut self, sql: &str, client: &mut dyn Client) -> Result<()> {
        let parsed = stampede_syntax::parse(sql)?;
        let count = parsed.statements.len();
        // The cache would not repeat the notices.
        let may_cache = count == 1 && parsed.notices.is_empty();
        parsed.notices.into_iter().for_each(backend::raise);
        if count == 0 {
            return self.commit_implicit().and_then(|()| client.empty_query());
        }
        for (position, parsed) in parsed.statements.iter().enumerate() {
            if count > 1 {
                self.enter_one_of_several(sql)?;
            }
            let (statement, context) = (&parsed.statement, Arc::new(self.context()));
            self.check_accepts(Some(statement))?;
            if let (true, Statement::Transaction(control)) = (may_cache, statement) {
                self.shapes.remember(sql, control);
            }
            let reply = if may_cache && statement.is_planned() {
                Reply::Rows(ResultSet::planned(&context, self.shapes.plan(&context, sql, statement)?)?)
            } else {
                self.dispatch(&context, statement, sql, client)?
            };
            self.answer(reply, position + 1 == count, client)?;
        }
        Ok(())
    }

    /// Each has its own time limit, and all have one statement time.
    fn enter_one_of_several(&mut self, sql: &str) -> Result<()> {
        backend::check_interrupts()?;
        self.state.backend.reset_interrupts(self.state.scope().settings().statement_timeout);
        self.enter_statement(sql)?;
        if self.block == Block::Single {
            self.block = Block::Implicit;
        }
        Ok(())
    }

    /// The last statement is not reported complete until its transaction has committed.
    fn answer(&mut self, reply: Reply, is_last: bool, client: &mut dyn Client) -> Result<()> {
        let completion = match reply {
            Reply::Done(completion) => completion,
            Reply::Rows(rows) => self.send_all(rows, client)?,
        };
        if is_last {
            self.commit_implicit()?;
        }
        send_notices(&self.state, client)?;
        client.complete(completion.tag, completion.rows)
    }

    fn send_all(&mut self, mut rows: ResultSet, client: &mut dyn Client) -> Result<Completion> {
        let formats =
            Formats::from_elem(rows.format, rows.columns.as_ref().map_or(0, |columns| columns.len()));
        if let Some(columns) = &rows.columns {
            send_notices(&self.state, client)?;
            client.columns(columns, &formats)?;
        }
        let count = rows.send(&formats, None, client)?;
        Ok(rows.completion(count))
    }
}
