//! The extended protocol: Parse, Bind, Describe, Execute, Close and Sync.
//!
//! After an error in one of these, the caller skips the client's messages up to the next Sync.

use std::sync::Arc;

use stampede_base::sqlstate::{INVALID_SQL_STATEMENT_NAME, PROTOCOL_VIOLATION, SYNTAX_ERROR};
use stampede_base::workers::catch_panic;
use stampede_base::{Error, Oid, Result, backend};
use stampede_syntax::ast::Statement;
use stampede_types::Type;
use stampede_vector::Datum;
use stampede_wire::{Bind, Format, Target};

use super::declare::cannot_run;
use super::dispatch::Reply;
use super::encode::read_parameters;
use super::portal::{Portal, Stage};
use super::result::{Formats, ResultSet};
use super::transaction::Block;
use super::{Session, send_notices};
use crate::context::{Arguments, Context, ListedPortal};
use crate::plans::{Body, Found, Prepared};
use crate::{Client, ResultColumn};

impl Session {
    /// An oid of zero leaves a parameter's type to be inferred. An error's offset points into `sql`.
    pub fn parse(
        &mut self,
        name: &str,
        sql: &str,
        parameter_types: &[Oid],
        client: &mut dyn Client,
    ) -> Result<()> {
        self.handle(client, |session, _| {
            session.enter_statement(sql)?;
            let declared =
                parameter_types.iter().map(|&oid| declared_type(oid)).collect::<Result<Vec<_>>>()?;
            let context = session.context();
            if name.is_empty() {
                session.unnamed = None;
                session.unnamed = Some(session.prepare_unnamed(&context, sql, declared)?);
                return Ok(());
            }
            session.state.prepared.add(name, session.prepare(&context, sql, &declared)?, false)
        })
    }

    pub fn bind(&mut self, bind: Bind<'_>, client: &mut dyn Client) -> Result<()> {
        self.handle(client, |session, _| session.bind_portal(bind)).map_err(Error::without_offset)
    }

    pub fn describe(&mut self, target: Target<'_>, client: &mut dyn Client) -> Result<()> {
        self.handle(client, |session, client| match target {
            Target::Statement(name) => {
                let prepared = session.find_prepared(name)?;
                let columns = session.columns_of(&prepared);
                session.check_describable(columns.as_deref())?;
                client.parameter_types(&prepared.parameter_types)?;
                if columns.is_some() {
                    session.check_description(&prepared)?;
                }
                let describe = |columns: &[_], client: &mut dyn Client| {
                    client.columns(columns, &Formats::from_elem(Format::Text, columns.len()))
                };
                if let Some(columns) = columns { describe(&columns, client) } else { client.no_data() }
            }
            Target::Portal(name) => {
                let portal = session.portals.get(name, "portal")?;
                session.check_describable(portal.columns.as_deref())?;
                if let Some(columns) = &portal.columns {
                    client.columns(columns, &portal.formats)
                } else {
                    client.no_data()
                }
            }
        })
    }

    pub fn execute(&mut self, portal: &str, max_rows: Option<u32>, client: &mut dyn Client) -> Result<()> {
        let timing =
            self.log_start(|| Some(&*self.portals.get(portal, "portal").ok()?.prepared.as_ref()?.sql));
        let outcome = self
            .handle(client, |session, client| session.run_portal(portal, max_rows.map(u64::from), client));
        timing.into_iter().for_each(|timing| self.log_end(timing));
        outcome.map_err(Error::without_offset)
    }

    /// Closing what doesn't exist is no error.
    pub fn close(&mut self, target: Target<'_>) {
        match target {
            Target::Statement("") => self.unnamed = None,
            Target::Statement(name) => drop(self.state.prepared.remove(name)),
            Target::Portal(name) => self.portals.close(name),
        }
    }

    /// Commits the transaction, unless it is in a block that BEGIN opened.
    pub fn sync(&mut self) -> Result<()> {
        let _installed = self.state.backend.install();
        catch_panic(|| self.commit_implicit()).map_err(|error| self.fail(error))
    }

    fn prepare(&self, context: &Context, sql: &str, declared: &[Type]) -> Result<Prepared> {
        let mut parsed = stampede_syntax::parse(sql)?;
        parsed.notices.into_iter().for_each(backend::raise);
        if parsed.statements.len() > 1 {
            return Err(Error::new(
                SYNTAX_ERROR,
                "cannot insert multiple commands into a prepared statement",
            ));
        }
        let statement = parsed.statements.pop().map(|parsed| parsed.statement);
        if statement.is_some() {
            self.check_accepts(statement.as_ref())?;
        }
        Prepared::new(context, sql, statement, declared)
    }

    /// Many drivers parse every statement anew, so this looks for an earlier one with the same text or shape.
    fn prepare_unnamed(
        &mut self,
        context: &Context,
        sql: &str,
        declared: Vec<Type>,
    ) -> Result<Arc<Prepared>> {
        if self.block != Block::Failed {
            if let Some((types, prepared)) = self.unnamed_before.get(sql.as_bytes())
                && *types == declared
                && prepared.is_current(context)
            {
                return Ok(prepared.clone());
            }
            if declared.is_empty()
                && let Some(Found::Plan(runnable)) = self.shapes.find(context, sql)?
            {
                return Ok(Arc::new(Prepared::shaped(sql, &runnable.compiled)));
            }
        }
        let mut prepared = self.prepare(context, sql, &declared)?;
        if matches!(prepared.body, Body::Planned(_))
            && prepared.parameter_types.is_empty()
            && self.shapes.scan(sql)
        {
            prepared.body = Body::Shaped;
            return Ok(Arc::new(prepared));
        }
        let prepared = Arc::new(prepared);
        self.unnamed_before.insert(sql.as_bytes(), (declared, prepared.clone()));
        Ok(prepared)
    }

    fn find_prepared(&self, name: &str) -> Result<Arc<Prepared>> {
        if !name.is_empty() {
            return self.state.prepared.get(name);
        }
        let missing = || Error::new(INVALID_SQL_STATEMENT_NAME, "unnamed prepared statement does not exist");
        self.unnamed.clone().ok_or_else(missing)
    }

    fn check_describable(&self, columns: Option<&[ResultColumn]>) -> Result<()> {
        if columns.is_some() { self.check_accepts(None) } else { Ok(()) }
    }

    /// Fails if a change to the schema has made the statement's columns other than those that Parse found.
    fn check_description(&mut self, prepared: &Prepared) -> Result<()> {
        if !matches!(prepared.body, Body::Planned(_)) {
            return Ok(());
        }
        self.enter_statement(&prepared.sql)?;
        let context = self.context();
        if prepared.is_current(&context) { Ok(()) } else { prepared.analyze(&context).map(drop) }
    }

    fn bind_portal(&mut self, bind: Bind<'_>) -> Result<()> {
        let prepared = self.find_prepared(bind.statement)?;
        self.enter_statement(&prepared.sql)?;
        check_parameter_count(&bind, &prepared)?;
        self.check_accepts(utility_of(&prepared))?;
        self.portals.make_room(bind.portal)?;

        let context = Arc::new(self.context());
        let values = read_parameters(&context, &bind, &prepared.parameter_types)?;
        let columns = self.columns_of(&prepared);
        let formats = match &columns {
            Some(columns) => bind.result_formats.for_columns(columns.len())?.collect(),
            None => Formats::new(),
        };
        // A query sees the database as it is at Bind. A write sees it as it is at Execute.
        let stage = if prepared.only_reads {
            Stage::Open(self.start_planned(&context, &prepared, values)?)
        } else {
            Stage::Bound(prepared.clone(), values)
        };
        let listing = (!bind.portal.is_empty()).then(|| {
            let (name, sql) = (bind.portal.into(), prepared.sql.clone());
            let rows = if let Stage::Open(rows) = &stage { Some(rows) } else { None };
            self.list_portal(ListedPortal { name, sql, ..Default::default() }, rows)
        });
        self.portals.add(Portal::new(Some(prepared), columns, formats, stage, listing));
        Ok(())
    }

    pub(super) fn start_planned(
        &mut self,
        context: &Arc<Context>,
        prepared: &Prepared,
        values: Vec<Datum>,
    ) -> Result<ResultSet> {
        if !matches!(prepared.body, Body::Shaped) {
            return ResultSet::planned(context, prepared.plan(context, values)?);
        }
        let runnable = match self.shapes.find(context, &prepared.sql)? {
            Some(Found::Plan(runnable)) => runnable,
            _ => self.shapes.plan(
                context,
                &prepared.sql,
                &stampede_syntax::parse(&prepared.sql)?.statements[0].statement,
            )?,
        };
        prepared.check_columns(runnable.compiled.columns.as_deref())?;
        ResultSet::planned(context, runnable)
    }

    fn run_portal(&mut self, name: &str, max_rows: Option<u64>, client: &mut dyn Client) -> Result<()> {
        // A failed transaction has closed its portals, and that is what the client needs to hear.
        let portal =
            self.portals.get(name, "portal").or_else(|missing| self.check_accepts(None).and(Err(missing)))?;
        let (prepared, listing) = (portal.prepared.clone(), portal.listing.clone());
        let sql = prepared.as_ref().map(|it| &it.sql).or(listing.as_ref().map(|it| &it.sql));
        self.enter_statement(sql.map_or("", String::as_str))?;
        if prepared.as_ref().is_some_and(|prepared| matches!(prepared.body, Body::Empty)) {
            return client.empty_query();
        }
        self.check_accepts(prepared.as_deref().and_then(utility_of))?;

        if let Some((prepared, values)) = self.portals.get_mut(name, "portal")?.take_bound() {
            match self.start_bound(&prepared, values, client)? {
                Reply::Rows(rows) => self.portals.get_mut(name, "portal")?.stage = Stage::Open(rows),
                Reply::Done(completion) => {
                    self.leave_statement(client)?;
                    return client.complete(completion.tag, completion.rows);
                }
            }
        }
        let portal = self.portals.get_mut(name, "portal")?;
        let Stage::Open(rows) = &mut portal.stage else { return Err(cannot_run(name)) };
        let max_rows = max_rows.filter(|_| rows.columns.is_some());
        let count = rows.send(&portal.formats, max_rows, client)?;
        let completion = rows.completion(count);
        if rows.columns.is_none() {
            portal.stage = Stage::Spent;
        }
        self.leave_statement(client)?;
        if max_rows == Some(count) {
            client.suspended()
        } else {
            client.complete(completion.tag, completion.rows)
        }
    }

    fn start_bound(
        &mut self,
        prepared: &Prepared,
        values: Vec<Datum>,
        client: &mut dyn Client,
    ) -> Result<Reply> {
        let mut context = self.context();
        let Body::Utility(statement) = &prepared.body else {
            return self.start_planned(&Arc::new(context), prepared, values).map(Reply::Rows);
        };
        context.arguments = Some(Arguments { types: prepared.parameter_types.clone(), values });
        let context = Arc::new(context);
        let reply = self.dispatch(&context, statement, &prepared.sql, client)?;
        if context.must_commit() {
            self.commit_implicit()?;
        }
        Ok(reply)
    }

    /// A statement that follows before Sync shares this one's transaction.
    fn leave_statement(&mut self, client: &mut dyn Client) -> Result<()> {
        self.is_in_statement = false;
        if self.block == Block::Single {
            self.block = Block::Implicit;
        }
        send_notices(&self.state, client)
    }
}

fn utility_of(prepared: &Prepared) -> Option<&Statement> {
    if let Body::Utility(statement) = &prepared.body { Some(statement) } else { None }
}

fn declared_type(oid: Oid) -> Result<Type> {
    match oid {
        Oid(0) => Ok(Type::UNKNOWN),
        _ => Type::from_oid(oid).ok_or_else(|| Error::unsupported(format_args!("the type with OID {oid}"))),
    }
}

fn check_parameter_count(bind: &Bind<'_>, prepared: &Prepared) -> Result<()> {
    let (name, given, required) = (bind.statement, bind.parameters.len(), prepared.parameter_types.len());
    if given != required {
        let message = format!(
            "bind message supplies {given} parameters, but prepared statement \"{name}\" requires {required}"
        );
        return Err(Error::new(PROTOCOL_VIOLATION, message));
    }
    Ok(())
}
