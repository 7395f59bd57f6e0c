//! Answers what functions and operators ask of their session.

use std::sync::Arc;

use stampede_base::backend::Backend;
use stampede_base::definition::{Definition, Style};
use stampede_base::{Lsn, Oid, Pid, Result, TxnId};
use stampede_catalog::{Object, Table};
use stampede_executor::{Events, Spool, TriggerCall};
use stampede_functions::{
    AdvisoryKey, AdvisoryLock, Call, DatabaseRef, Host, LockScope, LogPosition, Random, Transactions,
};
use stampede_locks::{Mode, Scope, Tag};
use stampede_storage::Snapshot;
use stampede_types::{Formats, Type};
use stampede_vector::{Batch, Datum, Vector};

use super::Context;
use crate::describe::Describer;
use crate::{reactions, system};

impl Host for Context {
    fn formats(&self) -> &Formats {
        &self.formats
    }

    fn call_function(&self, function: Oid, call: &Call) -> Result<Vector> {
        crate::routines::call(self, function, call)
    }

    fn call_set_function(
        &self,
        function: Oid,
        call: &Call,
    ) -> Result<Box<dyn stampede_functions::RowStream>> {
        crate::routines::call_set(self, function, call)
    }

    fn check_domain(&self, domain: Type, values: &Vector) -> Result<()> {
        self.enforce_domain(domain, values)
    }

    fn statement_time(&self) -> Result<i64> {
        Ok(self.statement_time)
    }

    fn server_start_time(&self) -> Result<i64> {
        Ok(self.session.engine.started_at)
    }

    fn random(&self) -> Result<&Random> {
        Ok(&self.session.random)
    }

    fn setting(&self, name: &str) -> Result<Option<String>> {
        self.session.show(name)
    }

    fn set_setting(&self, name: &str, value: Option<&str>, is_local: bool) -> Result<String> {
        self.nesting.check_serial("SET")?;
        self.session.set(name, value, is_local)?;
        Ok(self.session.scope().show(name).unwrap_or_default())
    }

    fn next_value(&self, sequence: Oid) -> Result<i64> {
        self.check_sequence_writable(sequence, "nextval()")?;
        self.session.catalog.next_value(sequence)
    }

    fn next_identity(&self, sequence: Oid) -> Result<i64> {
        self.check_sequence_writable(sequence, "nextval()")?;
        self.session.catalog.next_identity(sequence)
    }

    fn current_value(&self, sequence: Oid) -> Result<i64> {
        self.session.catalog.current_value(sequence)
    }

    fn set_value(&self, sequence: Oid, value: i64, is_called: bool) -> Result<()> {
        self.check_sequence_writable(sequence, "setval()")?;
        self.session.catalog.set_value(sequence, value, is_called)
    }

    fn last_value(&self) -> Result<i64> {
        self.session.catalog.last_value()
    }

    fn serial_sequence(&self, table: Oid, column: &str) -> Result<Option<String>> {
        self.session.catalog.serial_sequence(table, column)
    }

    fn trigger_depth(&self) -> Result<i32> {
        Ok(self.nesting.trigger_depth)
    }

    fn reset_statistics(&self, relation: Option<Oid>) -> Result<()> {
        system::reset_statistics(self, relation)
    }

    fn access(&self) -> Result<&dyn stampede_functions::Access> {
        Ok(self)
    }

    fn user(&self) -> Result<String> {
        Ok(self.session.catalog.role().name.clone())
    }

    fn database(&self) -> Result<String> {
        Ok(self.session.catalog.database().name.clone())
    }

    fn schemas(&self, with_implicit: bool) -> Result<Vec<String>> {
        self.session.catalog.schemas(with_implicit)
    }

    fn role_name(&self, role: Oid) -> Result<Option<String>> {
        let shared = self.session.catalog.shared();
        Ok(shared.get(role).filter(|it| matches!(it, Object::Role(_))).map(|role| role.name().into()))
    }

    fn is_visible(&self, object: Oid) -> Result<Option<bool>> {
        Ok(self.session.catalog.is_oid_visible(object))
    }

    fn definition(&self, what: Definition, object: Oid, style: Style) -> Result<Option<String>> {
        Describer::new(self, self.catalog_holding(object), style).definition(what, object)
    }

    fn expression_text(&self, stored: &str, style: Style) -> Result<String> {
        Describer::new(self, self.session.catalog.current(), style).expression(stored)
    }

    fn comment(&self, object: Oid, catalog: Option<&str>, column: i32) -> Result<Option<String>> {
        Ok(self.find_comment(object, catalog, column))
    }

    fn sequence_state(&self, sequence: Oid) -> Result<Option<(i64, bool)>> {
        Ok(self.session.catalog.sequence_state(sequence))
    }

    fn writes_taken_by(&self, relation: Oid, column: Option<usize>, counts_triggers: bool) -> Result<i32> {
        self.writes_taken(relation, column, counts_triggers)
    }

    fn relation_size_bytes(&self, relation: Oid) -> Result<Option<u64>> {
        self.session.catalog.relation_size_bytes(relation)
    }

    fn indexes_size_bytes(&self, table: Oid) -> Result<Option<u64>> {
        self.session.catalog.indexes_size_bytes(table)
    }

    fn database_size_bytes(&self, database: DatabaseRef) -> Result<u64> {
        self.session.catalog.database_size_bytes(database)
    }

    fn tablespace_size_bytes(&self, tablespace: stampede_functions::Given) -> Result<u64> {
        self.session.catalog.tablespace_size_bytes(tablespace)
    }

    fn tablespace_location(&self, tablespace: Oid) -> Result<String> {
        self.session.catalog.tablespace_location(tablespace)
    }

    fn current_row(&self, cursor: &str, table: Oid) -> Result<stampede_base::RowId> {
        crate::session::current_row(self, cursor, table)
    }

    fn backend_pid(&self) -> Result<Pid> {
        Ok(self.session.backend.pid)
    }

    fn client_address(&self) -> Result<Option<std::net::SocketAddr>> {
        Ok(self.session.engine.sessions.find(self.session.backend.pid).and_then(|own| own.address))
    }

    fn find_backend(&self, pid: Pid) -> Result<Option<Arc<Backend>>> {
        Ok(self.session.engine.sessions.find(pid).map(|session| session.backend.clone()))
    }

    fn blocking_pids(&self, pid: Pid) -> Result<Vec<Pid>> {
        Ok(self.session.engine.storage.locks().blocking_pids(pid))
    }

    fn advisory_lock(&self, lock: AdvisoryLock, scope: LockScope, wait: bool) -> Result<bool> {
        let (locks, (tag, mode)) = (self.session.transaction.locks(), self.advisory(lock));
        let scope = if scope == LockScope::Session { Scope::Session } else { Scope::Transaction };
        if wait {
            locks.acquire(tag, mode, scope).map(|_| true)
        } else {
            Ok(locks.try_acquire(tag, mode, scope))
        }
    }

    fn advisory_unlock(&self, lock: AdvisoryLock) -> Result<bool> {
        let (tag, mode) = self.advisory(lock);
        Ok(self.session.transaction.locks().release(tag, mode, Scope::Session))
    }

    fn advisory_unlock_all(&self) -> Result<()> {
        self.session.transaction.locks().release_session_advisory();
        Ok(())
    }

    fn transaction_id(&self, assign: bool) -> Result<Option<TxnId>> {
        let transaction = &self.session.transaction;
        if assign { transaction.assign_id().map(Some) } else { Ok(transaction.id()) }
    }

    fn transactions(&self) -> Result<&dyn Transactions> {
        Ok(self)
    }

    fn recovery(&self) -> Result<&dyn stampede_functions::Recovery> {
        Ok(self)
    }

    fn log_position(&self, position: LogPosition) -> Result<Lsn> {
        self.check_is_primary()?;
        let pager = self.session.engine.storage.pager();
        Ok(if position == LogPosition::Inserted { pager.log_end() } else { pager.flushed() })
    }
}

impl stampede_executor::Session for Context {
    fn for_calls(
        &self,
        snapshot: &Snapshot,
        has_workers: bool,
        tables: &Arc<[Oid]>,
    ) -> Option<Arc<dyn stampede_executor::Session>> {
        let nesting = self.nesting.running(snapshot, has_workers, self.session.tables_in_use.add(tables));
        Some(Arc::new(self.nested(nesting)))
    }

    fn transient_rows(&self, table: &Table) -> Option<Arc<Spool>> {
        self.nesting.rows_of(table).cloned()
    }

    fn current_role(&self) -> Oid {
        self.session.catalog.role().oid
    }

    fn call_trigger(&self, call: &TriggerCall) -> Result<Option<Batch>> {
        reactions::call_trigger(self, call)
    }

    fn react(&self, events: &Arc<Events>) -> Result<()> {
        reactions::react(self, events)
    }

    fn system_rows(&self, table: &Table, columns: &[usize], equal: &[(usize, Datum)]) -> Result<Batch> {
        system::read(self, table.oid, columns, equal)
    }
}

impl Context {
    fn check_sequence_writable(&self, sequence: Oid, command: &str) -> Result<()> {
        self.nesting.check_serial(command)?;
        self.check_writable(command)
            .or_else(|error| if self.session.catalog.is_temporary(sequence) { Ok(()) } else { Err(error) })
    }

    fn advisory(&self, lock: AdvisoryLock) -> (Tag, Mode) {
        let (key, is_pair) = match lock.key {
            AdvisoryKey::One(key) => (key as u64, false),
            AdvisoryKey::Two(high, low) => (u64::from(high as u32) << 32 | u64::from(low as u32), true),
        };
        let tag = Tag::Advisory { database: self.session.catalog.database().oid, key, is_pair };
        (tag, if lock.is_shared { Mode::Share } else { Mode::Exclusive })
    }
}
