//! The statements without a plan that a function may run.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_plan::Plan;
use stampede_plpgsql::Rows;
use stampede_syntax::ast::Statement;
use stampede_syntax::ast::TransactionControl::{Commit, Rollback};
use stampede_types::Type;
use stampede_vector::{Batch, Datum, Vector};

use super::caller::Caller;
use super::procedure::end_transaction;
use crate::session::{explain, set};
use crate::{ResultColumn, settings};

pub(super) fn run(caller: &Caller, statement: &Statement, inner: Option<(Plan, Vec<Datum>)>) -> Result<Rows> {
    let command = command_of(statement)?;
    caller.check_may_write(command)?;
    let body = caller.next_statement()?;
    let context = &Arc::new(body.nested(body.nesting.around(inner)));
    let session = &context.session;
    let mut rows = 0;
    match statement {
        Statement::Explain { options, statement } => {
            return Ok(texts(&explain::columns(options), &explain::lines(context, options, statement)?));
        }
        Statement::Show(Some(name)) => {
            return Ok(texts(&set::columns(Some(name)), &[session.show_known(name)?]));
        }
        Statement::Set { name, values, local } => {
            let text = settings::text_of(name, values)?;
            session.set(name, (!values.is_empty()).then_some(&*text), *local)?;
        }
        Statement::Reset(Some(name)) => session.set(name, None, false)?,
        Statement::Messaging(statement) => drop(session.run_messaging(statement)?),
        Statement::SetConstraints { names, deferred } => {
            crate::reactions::set_constraints(context, names, *deferred)?
        }
        Statement::Lock { tables, mode, nowait } => session.catalog.lock_tables(tables, *mode, *nowait)?,
        Statement::Call(_) => {
            if let Some((columns, row)) = super::call_procedure(context, statement)? {
                return Ok(described(&columns, row));
            }
        }
        Statement::Transaction(Commit { chain }) => end_transaction(context, true, *chain)?,
        Statement::Transaction(Rollback { chain }) => end_transaction(context, false, *chain)?,
        Statement::SetTransaction(modes) => session.scope().set_modes(*modes)?,
        Statement::Do { language, source } => super::run_block(context, language.as_deref(), source)?,
        _ => rows = crate::ddl::run(context, statement)?.rows.unwrap_or(0),
    }
    session.transaction.next_command()?;
    Ok(Rows::of(None, Batch::without_columns(rows as usize)))
}

/// Fails for a statement that no function can run.
fn command_of(statement: &Statement) -> Result<&'static str> {
    Ok(match statement {
        Statement::Explain { .. } => "EXPLAIN",
        Statement::Show(Some(_)) => "SHOW",
        Statement::Set { .. } => "SET",
        Statement::Reset(Some(_)) => "RESET",
        Statement::SetConstraints { .. } => "SET CONSTRAINTS",
        Statement::Lock { .. } => "LOCK TABLE",
        Statement::Do { .. } => "DO",
        Statement::Call(_) => "CALL",
        Statement::Transaction(Commit { .. }) => "COMMIT",
        Statement::Transaction(Rollback { .. }) => "ROLLBACK",
        Statement::SetTransaction(_) => "SET",
        Statement::Messaging(statement) => statement.tag(),
        Statement::Refused(error) => return Err(error.clone()),
        Statement::Transaction(_) => {
            return Err(Error::unsupported("this transaction command in a function or DO"));
        }
        _ => crate::ddl::tag_of(statement)
            .map_err(|_| Error::unsupported("this statement in a function or DO"))?,
    })
}

fn described(columns: &[ResultColumn], rows: Batch) -> Rows {
    Rows::of(Some(columns.iter().map(|column| (column.name.clone(), column.ty)).collect()), rows)
}

/// There is one column.
fn texts(columns: &[ResultColumn], lines: &[String]) -> Rows {
    let mut column = Vector::new(Type::TEXT.layout());
    lines.iter().for_each(|line| column.push(Some(line.as_bytes())));
    described(columns, Batch::new([column], lines.len()))
}
