//! Hands each kind of statement to the code that runs it.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::Role;
use stampede_syntax::ast::{Discard, Ident, ParsedStatement, Statement, TypeName};

use super::result::ResultSet;
use super::{Session, explain, set};
use crate::client::Completion;
use crate::context::Context;
use crate::plans::{Body, Prepared, Recent, Runnable, Shapes};
use crate::{Client, ResultColumn};

pub(super) enum Reply {
    Done(Completion),
    /// The statement goes on as its rows are sent.
    Rows(ResultSet),
}

impl Session {
    /// `sql` is the whole text that `statement` came from.
    pub(super) fn dispatch(
        &mut self,
        context: &Arc<Context>,
        statement: &Statement,
        sql: &str,
        client: &mut dyn Client,
    ) -> Result<Reply> {
        self.state.transaction.next_command()?;
        match statement {
            _ if statement.is_planned() => {
                ResultSet::planned(context, Runnable::once(context, statement)?).map(Reply::Rows)
            }
            Statement::Execute { name, args } => {
                let prepared = self.state.prepared.get(&name.name)?;
                let values = prepared.evaluate_arguments(context, &name.name, args)?;
                self.start_planned(context, &prepared, values).map(Reply::Rows)
            }
            Statement::Explain { options, statement } => {
                explain::run(context, options, statement).map(Reply::Rows)
            }
            Statement::Call(_) => Ok(match crate::routines::call_procedure(context, statement)? {
                Some((columns, row)) => Reply::Rows(ResultSet::made(context, "CALL", columns, row)),
                None => Reply::Done(Completion::new("CALL")),
            }),
            Statement::Show(name) => set::show(context, name.as_deref()).map(Reply::Rows),
            Statement::Fetch { cursor, direction, is_move } => {
                self.fetch(context, &cursor.name, *direction, *is_move)
            }
            Statement::Transaction(control) => self.control_transaction(control).map(Reply::Done),
            Statement::Copy(copy) => {
                context.begin_query()?;
                Ok(Reply::Done(Completion::counted(
                    "COPY",
                    crate::copy::run(
                        context,
                        copy,
                        self.savepoints.last().map(|it| it.state.catalog).unwrap_or_default(),
                        client,
                    )?,
                )))
            }
            _ => self.run_command(context, statement, sql).map(Reply::Done),
        }
    }

    /// The columns of the rows that running `prepared` would give now.
    pub(super) fn columns_of(&self, prepared: &Prepared) -> Option<Arc<[ResultColumn]>> {
        let Body::Utility(statement) = &prepared.body else { return prepared.columns.clone() };
        match statement {
            Statement::Execute { name, .. } => self.state.prepared.get(&name.name).ok()?.columns.clone(),
            Statement::Explain { options, .. } => Some(explain::columns(options)),
            Statement::Call(_) => prepared.columns.clone(),
            Statement::Show(name) => Some(set::columns(name.as_deref())),
            Statement::Fetch { cursor, is_move: false, .. } => {
                let opened = || self.state.scope().cursors.columns(&cursor.name);
                self.portals
                    .get(&cursor.name, "cursor")
                    .map_or_else(|_| opened(), |portal| portal.columns.clone())
            }
            _ => None,
        }
    }

    /// Runs a statement that has no rows.
    fn run_command(
        &mut self,
        context: &Arc<Context>,
        statement: &Statement,
        sql: &str,
    ) -> Result<Completion> {
        let tag = match statement {
            Statement::Set { name, values, local } => self.set(name, values, *local).map(|()| "SET"),
            Statement::SetFromCurrent { name, local } => self.set_from_current(name, *local).map(|()| "SET"),
            Statement::SetTransaction(modes) => self.set_transaction(*modes).map(|()| "SET"),
            Statement::SetTransactionSnapshot(name) => {
                self.warn_outside_block("SET TRANSACTION");
                context.import_snapshot(name).map(|()| "SET")
            }
            Statement::SetSessionCharacteristics(modes) => self.set_default_modes(*modes).map(|()| "SET"),
            Statement::SetConstraints { names, deferred } => {
                self.warn_outside_block("SET CONSTRAINTS");
                crate::reactions::set_constraints(context, names, *deferred).map(|()| "SET CONSTRAINTS")
            }
            Statement::Reset(name) => self.reset(name.as_deref()).map(|()| "RESET"),
            Statement::Discard(what) => self.discard(context, *what),
            Statement::Lock { tables, mode, nowait } => {
                self.require_block("LOCK TABLE")?;
                self.state.catalog.lock_tables(tables, *mode, *nowait).map(|()| "LOCK TABLE")
            }
            Statement::Checkpoint => {
                self.state.catalog.require_role(
                    Role::CHECKPOINT,
                    "execute CHECKPOINT command",
                    "execute this command",
                )?;
                self.state.engine.storage.checkpoint().map(|()| "CHECKPOINT")
            }
            Statement::Messaging(statement) => self.state.run_messaging(statement),
            Statement::Prepare { name, parameter_types, statement } => {
                prepare(context, name, parameter_types, statement, sql).map(|()| "PREPARE")
            }
            Statement::Deallocate(Some(name)) => {
                self.state.prepared.remove(&name.name).map(|()| "DEALLOCATE")
            }
            Statement::Deallocate(None) => {
                self.state.prepared.clear();
                Ok("DEALLOCATE ALL")
            }
            Statement::DeclareCursor(declare) => {
                self.declare(context, declare, sql).map(|()| "DECLARE CURSOR")
            }
            Statement::Close(name) => self.close_cursor(name.as_ref()),
            Statement::Do { language, source } => {
                context.begin_query()?;
                crate::routines::run_block(context, language.as_deref(), source).map(|()| "DO")
            }
            Statement::Refused(error) => Err(error.clone()),
            _ => return crate::ddl::run(context, statement),
        };
        tag.map(Completion::new)
    }

    /// Returns the command's tag.
    fn discard(&mut self, context: &Context, what: Discard) -> Result<&'static str> {
        match what {
            Discard::Plans => {
                (self.shapes, self.unnamed_before) = (Shapes::default(), Recent::default());
                self.state.prepared.all().iter().for_each(|(_, named)| named.prepared.discard_plan());
                Ok("DISCARD PLANS")
            }
            Discard::Sequences => {
                self.state.catalog.discard_sequences();
                Ok("DISCARD SEQUENCES")
            }
            Discard::Temporary => self.state.catalog.drop_temporary().map(|()| "DISCARD TEMP"),
            // Cached plans stay: no client can tell, and a pooler sends this between every two borrowers.
            Discard::All => {
                context.check_outside_block("DISCARD ALL")?;
                self.portals.close_named();
                self.reset(Some("session_authorization"))?;
                self.reset(Some("role"))?;
                self.reset(None)?;
                self.state.unlisten(None);
                self.state.prepared.clear();
                self.state.transaction.locks().release_session_advisory();
                self.state.catalog.discard_sequences();
                self.state.catalog.drop_temporary().map(|()| "DISCARD ALL")
            }
        }
    }
}

fn prepare(
    context: &Context,
    name: &Ident,
    types: &[TypeName],
    parsed: &ParsedStatement,
    sql: &str,
) -> Result<()> {
    let resolve = |name| stampede_binder::resolve_type(name).map(|ty| ty.without_modifier());
    let declared = types.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let prepared = Prepared::new(context, sql, Some(parsed.statement.clone()), &declared)?;
    context.session.prepared.add(&name.name, prepared, true)
}
