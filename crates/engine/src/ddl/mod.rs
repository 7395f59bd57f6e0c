//! The statements that create, change, maintain and drop objects.
//!
//! Each locks what it touches, does its work on files, and puts the new definitions in the session's catalog.
//! None cleans up after a failure: rolling back undoes the catalog, the files and the locks together.

mod access;
mod cluster;
mod comment;
mod database;
mod drop;
mod extension;
mod function;
mod index;
pub(crate) mod options;
mod place;
mod rename;
mod schema;
mod sequence;
mod table;
mod tablespace;
mod trigger;
mod truncate;
mod types;
mod vacuum;
mod view;

use std::sync::Arc;

use stampede_base::sqlstate::WRONG_OBJECT_TYPE;
use stampede_base::{Error, Result, Severity, SqlState, backend};
use stampede_binder::TableScope;
use stampede_catalog::{Object, Table};
use stampede_executor::{Execution, Loader};
use stampede_locks::Mode;
use stampede_plan::{Expr, Plan};
use stampede_syntax::ast::{
    Administration, CreateTableAs, ObjectKind, QualifiedName, Statement, TriggerAction,
};
pub(crate) use table::scan_plan;

use crate::client::Completion;
use crate::context::Context;
use crate::schema::{Names, SessionCatalog, is_system_catalog};

/// One running statement.
struct Ddl<'a> {
    context: &'a Arc<Context>,
    catalog: &'a SessionCatalog,
    names: Names<'a>,
}

impl<'a> Ddl<'a> {
    fn new(context: &'a Arc<Context>) -> Self {
        Self { context, catalog: &context.session.catalog, names: context.names() }
    }
}

/// CREATE TABLE AS, for a caller that runs the plan itself. `None` if there is nothing to load.
pub(crate) fn create_table_for(
    context: &Arc<Context>,
    create: &CreateTableAs,
    plan: &Plan,
) -> Result<Option<Loader>> {
    context.check_writable("CREATE TABLE AS")?;
    Ddl::new(context).create_table_for(create, plan)
}

pub(crate) fn run(context: &Arc<Context>, statement: &Statement) -> Result<Completion> {
    context.begin_query()?;
    let ddl = Ddl::new(context);
    let tag = tag_of(statement)?;
    match statement {
        Statement::Vacuum { .. } | Statement::Reindex(_) | Statement::Cluster { .. } => {
            context.session.check_not_in_recovery(tag)?
        }
        Statement::Analyze { .. } => {}
        Statement::Administration(it) if matches!(**it, Administration::AlterSystem(_)) => {}
        _ => context.check_writable(tag)?,
    }
    ddl.admit(statement, tag)?;
    let (start, mut completion) = (ddl.catalog.savepoint(), Completion::new(tag));
    match statement {
        Statement::CreateTable(create) => ddl.create_table(create),
        Statement::CreateTableAs(create) => ddl.create_table_as(create).map(|rows| {
            completion = rows.map_or(completion, |rows| Completion::counted("SELECT", rows));
        }),
        Statement::AlterTable(alter) => ddl.alter(alter),
        Statement::Truncate { tables, restart_identity, behavior } => {
            ddl.truncate(tables, *restart_identity, *behavior)
        }
        Statement::Trigger(trigger) => ddl.trigger_statement(trigger),
        Statement::Refresh { name, concurrently, with_data } => ddl.refresh(name, *concurrently, *with_data),
        Statement::CreateIndex(create) => ddl.create_index(create),
        Statement::Reindex(reindex) => ddl.reindex(reindex),
        Statement::Cluster { options, table, index } => ddl.cluster(options, table.as_ref(), index.as_ref()),
        Statement::CreateSequence(create) => ddl.create_sequence(create),
        Statement::AlterSequence(alter) => ddl.alter_sequence(alter),
        Statement::CreateView(create) => ddl.create_view(create),
        Statement::CreateFunction(create) => ddl.create_function(create),
        Statement::CreateAggregate(create) => ddl.create_aggregate(create),
        Statement::AlterFunction(alter) => ddl.alter_function(alter),
        Statement::DropFunctions(drop) => ddl.drop_functions(drop),
        Statement::Type(statement) => ddl.type_statement(statement),
        Statement::CreateSchema(create) => ddl.create_schema(create),
        Statement::CreateDatabase { name, options } => ddl.create_database(&name.name, options),
        Statement::DropDatabase { name, if_exists, force } => {
            ddl.drop_database(&name.name, *if_exists, *force)
        }
        Statement::Administration(statement) => ddl.administer(statement),
        Statement::Comment(comment) => ddl.comment(comment),
        Statement::Drop(drop) => ddl.drop_objects(drop),
        Statement::Vacuum { options, tables } => ddl.vacuum(options, tables),
        Statement::Analyze { options, tables } => ddl.analyze(options, tables),
        _ => Err(Error::unsupported(tag)),
    }?;
    ddl.check_mentions_since(start).map(|()| completion)
}

pub(crate) fn tag_of(statement: &Statement) -> Result<&'static str> {
    Ok(match statement {
        Statement::CreateTable(_) => "CREATE TABLE",
        Statement::CreateTableAs(create) if create.view_sql.is_some() => "CREATE MATERIALIZED VIEW",
        Statement::CreateTableAs(_) => "CREATE TABLE AS",
        Statement::Refresh { .. } => "REFRESH MATERIALIZED VIEW",

        Statement::Trigger(trigger) => match trigger.action {
            TriggerAction::Create(_) => "CREATE TRIGGER",
            TriggerAction::Rename(_) => "ALTER TRIGGER",
            TriggerAction::Drop { .. } => "DROP TRIGGER",
        },
        Statement::AlterTable(alter) => match alter.kind {
            ObjectKind::Table => "ALTER TABLE",
            ObjectKind::Index => "ALTER INDEX",
            ObjectKind::View => "ALTER VIEW",
            ObjectKind::MaterializedView => "ALTER MATERIALIZED VIEW",
            ObjectKind::Sequence => "ALTER SEQUENCE",
            ObjectKind::Schema => "ALTER SCHEMA",
        },
        Statement::Comment(_) => "COMMENT",
        Statement::Truncate { .. } => "TRUNCATE TABLE",
        Statement::CreateIndex(_) => "CREATE INDEX",
        Statement::Reindex(_) => "REINDEX",
        Statement::CreateSequence(_) => "CREATE SEQUENCE",
        Statement::AlterSequence(_) => "ALTER SEQUENCE",
        Statement::CreateView(_) => "CREATE VIEW",
        Statement::CreateFunction(create) if create.is_procedure => "CREATE PROCEDURE",
        Statement::CreateFunction(_) => "CREATE FUNCTION",
        Statement::AlterFunction(alter) => {
            ["ALTER FUNCTION", "ALTER AGGREGATE", "ALTER PROCEDURE", "ALTER ROUTINE"][alter.kind as usize]
        }
        Statement::CreateAggregate(_) => "CREATE AGGREGATE",
        Statement::DropFunctions(drop) => {
            ["DROP FUNCTION", "DROP AGGREGATE", "DROP PROCEDURE", "DROP ROUTINE"][drop.kind as usize]
        }
        Statement::CreateSchema(_) => "CREATE SCHEMA",
        Statement::Type(statement) => statement.tag(),
        Statement::CreateDatabase { .. } => "CREATE DATABASE",
        Statement::DropDatabase { .. } => "DROP DATABASE",
        Statement::Administration(statement) => statement.tag(),
        Statement::Drop(drop) => match drop.kind {
            ObjectKind::Table => "DROP TABLE",
            ObjectKind::Index => "DROP INDEX",
            ObjectKind::View => "DROP VIEW",
            ObjectKind::MaterializedView => "DROP MATERIALIZED VIEW",
            ObjectKind::Sequence => "DROP SEQUENCE",
            ObjectKind::Schema => "DROP SCHEMA",
        },
        Statement::Vacuum { .. } => "VACUUM",
        Statement::Analyze { .. } => "ANALYZE",
        Statement::Cluster { .. } => "CLUSTER",
        _ => return Err(Error::internal("the statement does not define or maintain an object")),
    })
}

impl Ddl<'_> {
    /// Locks a table that the user made.
    fn lock_table(&self, name: &QualifiedName, mode: Mode) -> Result<Arc<Table>> {
        stored_table(self.catalog.lock_relation(name, mode)?)
    }

    /// Locks a relation for ALTER, which skips a missing one if told to.
    fn lock_to_alter(&self, name: &QualifiedName, mode: Mode, if_exists: bool) -> Result<Option<Object>> {
        let relation = self.catalog.lock_if_exists(name, mode)?;
        match &relation {
            Some(Object::Table(table)) if table.file.is_none() => return Err(is_system_catalog(&table.name)),
            Some(_) => {}
            None if if_exists => notify(format!("relation \"{}\" does not exist, skipping", name.name)),
            None => return Err(self.catalog.missing_relation(name)),
        }
        Ok(relation)
    }

    /// For binding expressions over a table's columns. Its checks, indexes, triggers and foreign keys are left out.
    fn scope(&self, table: &Table) -> Result<TableScope<'_>> {
        let (checks, triggers, foreign_keys) = Default::default();
        TableScope::new(
            &self.names,
            Arc::new(Table { checks, triggers, foreign_keys, ..table.clone() }),
            Vec::new(),
        )
    }

    /// For work that must see every committed row and all of the transaction's own, whatever its snapshot.
    fn execution(&self) -> Result<Execution> {
        let transaction = &self.context.session.transaction;
        transaction.next_command()?;
        Ok(Execution { snapshot: transaction.snapshot(), ..self.context.execution(Vec::new()) })
    }
}

/// A table that the user made.
fn stored_table(relation: Object) -> Result<Arc<Table>> {
    match relation {
        Object::Table(table) if table.file.is_none() => Err(is_system_catalog(&table.name)),
        Object::Table(table) => Ok(table),
        other => Err(is_not_a(ObjectKind::Table, &other)),
    }
}

/// The text that the catalog keeps for an expression that `scope` bound.
fn stored_text(expr: &Expr, scope: &TableScope) -> Result<String> {
    stampede_plan::sql::stored(expr, scope.columns(), None)
}

fn notify(message: String) {
    backend::raise(Error::notice(message));
}

fn warn(code: SqlState, message: impl Into<String>) {
    backend::raise(Error::new(code, message).severity(Severity::Warning));
}

/// For VERBOSE.
fn inform(message: String) {
    backend::raise(Error::notice(message).severity(Severity::Info));
}

/// Reports the error that IF EXISTS or IF NOT EXISTS has turned into a notice.
fn skip(mut error: Error) {
    error.message.push_str(", skipping");
    backend::raise(error.severity(Severity::Notice));
}

fn kind_name(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Table => "table",
        ObjectKind::Index => "index",
        ObjectKind::View => "view",
        ObjectKind::MaterializedView => "materialized view",
        ObjectKind::Sequence => "sequence",
        ObjectKind::Schema => "schema",
    }
}

fn with_article(kind: &str) -> String {
    format!("{} {kind}", if kind == "index" { "an" } else { "a" })
}

fn is_not_a(kind: ObjectKind, object: &Object) -> Error {
    Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is not {}", object.name(), with_article(kind_name(kind))))
}

/// Fails with `error`, or only reports it if the statement said IF EXISTS.
fn missing(mut error: Error, if_exists: bool) -> Result<()> {
    if !if_exists {
        return Err(error);
    }
    error.code = stampede_base::sqlstate::SUCCESSFUL_COMPLETION;
    skip(error);
    Ok(())
}
