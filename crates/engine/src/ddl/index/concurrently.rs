//! Building and dropping indexes while the table's writers go on.
//!
//! Each is one transaction, so a failure or a crash leaves nothing behind. Writers learn of the change when it
//! commits, and are held back only for that moment. `docs/indexes.md` has the steps.

use std::sync::Arc;
use std::time::{Duration, Instant};

use stampede_base::progress::{self, Count};
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Index, Object, Table};
use stampede_executor::{CatchUp, open_table};
use stampede_locks::{Mode, Scope};
use stampede_syntax::ast::{DropBehavior, DropObjects};

use crate::ddl::Ddl;

/// How long writers may queue behind a request to hold them back, before it gives way.
const PATIENCE: Duration = Duration::from_millis(40);
/// Long writers that always overlap would keep the statement from ending. So after this many requests, each waits
/// twice as long as the last.
const COURTEOUS_REQUESTS: u32 = 16;
/// What the last round may take while writers wait, in time and in rows.
const BRIEF_ROUND: Duration = Duration::from_millis(10);
const BRIEF_ROUND_ROWS: u64 = 2000;

impl Ddl<'_> {
    /// Fills the index's new file, and puts the index in the catalog. Writers are then held back until the commit.
    pub(super) fn build_concurrently(&self, table: &Table, mut index: Index) -> Result<()> {
        let transaction = &self.context.session.transaction;
        let log = open_table(transaction.storage(), table)?.open_side_log()?;
        self.outlast_holders(table.oid, Mode::Share, progress::AWAITING_EARLIER_WRITERS)?;
        super::adopt_present_collators(&mut index);
        index.built_by = transaction.assign_id()?;
        let _acting = self.catalog.maintain_as(table.owner);
        let scope = self.scope_with(table, &index)?;
        let mut built = CatchUp::build(self.execution()?, scope.table(), &scope.table().indexes[0], &log)?;
        self.hold_writers_back(
            table.oid,
            || draw_near(&mut built),
            || log.backlog_rows() <= BRIEF_ROUND_ROWS,
        )?;
        built.round()?;
        self.catalog.put(Object::Index(Arc::new(index)));
        Ok(())
    }

    pub(in crate::ddl) fn check_concurrent_drop(&self, drop: &DropObjects) -> Result<()> {
        self.context.check_outside_block("DROP INDEX CONCURRENTLY")?;
        let refused = match drop.behavior {
            _ if drop.names.len() > 1 => "dropping multiple objects",
            DropBehavior::Cascade => "CASCADE",
            DropBehavior::Restrict => return Ok(()),
        };
        Err(Error::new(FEATURE_NOT_SUPPORTED, format!("DROP INDEX CONCURRENTLY does not support {refused}")))
    }

    /// Readies an index to be dropped with no stronger lock. Writers are then held back until the commit.
    pub(in crate::ddl) fn withdraw_index(&self, index: &Index) -> Result<()> {
        // Twice, as in PostgreSQL.
        self.outlast_readers(index.table)?;
        self.outlast_readers(index.table)?;
        self.hold_writers_back(index.table, || Ok(()), || true)?;
        self.retire(index)
    }

    /// Waits for every transaction that has the table locked now.
    pub(super) fn outlast_readers(&self, table: Oid) -> Result<()> {
        self.outlast_holders(table, Mode::AccessExclusive, progress::AWAITING_READERS)
    }

    /// Waits for the transactions whose locks conflict with `mode`. Later ones are not held up.
    fn outlast_holders(&self, table: Oid, mode: Mode, phase: &'static str) -> Result<()> {
        let transaction = &self.context.session.transaction;
        let mut holders = transaction.storage().locks().holders(self.catalog.lock_tag(table), mode);
        holders.retain(|holder| holder.pid() != self.context.session.backend.pid);
        let _shown = progress::begin(phase, "transactions", Some(holders.len() as u64));
        for holder in holders {
            progress::set(Count::AwaitedSession, holder.pid().0 as u64);
            transaction.locks().wait_for_holder(&holder)?;
            progress::advance(1);
        }
        Ok(())
    }

    /// Takes SHARE on the table without holding writers up for long. `prepare` runs before each request, and the
    /// lock is given back unless what is left to do `is_brief`.
    fn hold_writers_back(
        &self,
        table: Oid,
        mut prepare: impl FnMut() -> Result<()>,
        is_brief: impl Fn() -> bool,
    ) -> Result<()> {
        let (locks, tag) = (self.context.session.transaction.locks(), self.catalog.lock_tag(table));
        let (mut requests, mut patience) = (0, PATIENCE);
        loop {
            prepare()?;
            requests += 1;
            let insists = requests > COURTEOUS_REQUESTS;
            if !locks.acquire_within(tag, Mode::Share, patience)? {
                self.outlast_holders(table, Mode::Share, progress::AWAITING_LAST_WRITERS)?;
            } else if insists || is_brief() {
                return Ok(());
            } else {
                locks.release(tag, Mode::Share, Scope::Transaction);
            }
            if insists {
                patience = (patience * 2).min(Duration::from_secs(3600));
            }
        }
    }
}

/// Runs rounds until one is brief, or they stop getting shorter.
fn draw_near(built: &mut CatchUp) -> Result<()> {
    let mut previous = Duration::MAX;
    loop {
        let began = Instant::now();
        built.round()?;
        let took = began.elapsed();
        if took <= BRIEF_ROUND || took >= std::mem::replace(&mut previous, took) {
            return Ok(());
        }
    }
}
