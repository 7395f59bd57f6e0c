//! FOR UPDATE and its kin.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, UNDEFINED_TABLE};
use stampede_base::{Error, Result};
use stampede_plan::{Expr, Node, Operator, RowLock, RowLockMode, WaitPolicy};
use stampede_syntax::ast::{LockStrength, LockWait, Locking};

use super::{Source, replay};
use crate::binder::{Binder, Relation};
use crate::range::Field;

pub(super) const NOT_ON_NULLABLE_SIDE: &str = "cannot be applied to the nullable side of an outer join";

/// Fails if there is a locking clause, with `reason` after its name.
pub(super) fn refuse(locking: &[Locking], reason: &str) -> Result<()> {
    locking.first().map_or(Ok(()), |clause| {
        Err(Error::new(FEATURE_NOT_SUPPORTED, format!("{} {reason}", clause.strength.clause())))
    })
}

/// The clauses that apply to the FROM item `alias`, as they apply to everything inside it.
pub(super) fn applying_to(locking: &[Locking], alias: Option<&str>) -> Vec<Locking> {
    let applies = |clause: &&Locking| {
        clause.tables.is_empty() || clause.tables.iter().any(|table| Some(&*table.name) == alias)
    };
    locking.iter().filter(applies).map(|clause| Locking { tables: Vec::new(), ..*clause }).collect()
}

impl Source {
    /// The rows of a view or a subquery. If it ends by taking the locks that it `inherited`, they are left to the
    /// statement around it, whose conditions and limit then come first.
    pub fn lifting_locks(
        Relation { mut node, fields }: Relation,
        inherited: &[Locking],
    ) -> (Self, Vec<Field>) {
        let locks = if inherited.is_empty() { Vec::new() } else { take_last_locks(&mut node) };
        (Self { locks, ..Self::of(node) }, fields)
    }
}

/// Takes out the node that locks rows, if nothing follows it but the computing of outputs.
fn take_last_locks(node: &mut Node) -> Vec<RowLock> {
    match &mut node.op {
        Operator::Compute(_) => take_last_locks(&mut node.inputs[0]),
        Operator::LockRows(lock) => {
            let locks = std::mem::take(&mut lock.locks);
            *node = node.inputs.swap_remove(0);
            locks
        }
        _ => Vec::new(),
    }
}

impl Binder<'_> {
    /// The node that locks this level's tables, and takes the locks that were left to `rows` too.
    pub(super) fn lock_rows(&mut self, locking: &[Locking], rows: &mut Source) -> Result<Option<Operator>> {
        let ranges = &self.level().ranges;
        for (clause, table) in
            locking.iter().flat_map(|clause| clause.tables.iter().map(move |table| (clause, table)))
        {
            let Some(range) = ranges.iter().find(|range| range.alias.as_ref() == Some(&table.name)) else {
                let message = format!(
                    "relation \"{}\" in {} clause not found in FROM clause",
                    table.name,
                    clause.strength.clause()
                );
                return Err(Error::new(UNDEFINED_TABLE, message).at(table.offset));
            };
            if let Some(kind) = range.unlockable {
                refuse(std::slice::from_ref(clause), &format!("cannot be applied to {kind}"))?;
            }
        }
        let mut locks = Vec::new();
        for (range, source) in ranges.iter().filter_map(|range| Some((range, range.table.clone()?))) {
            let clauses = applying_to(locking, Some(&source.alias));
            let Some(strength) = clauses.iter().map(|clause| clause.strength).max() else { continue };
            if range.is_nullable {
                refuse(&clauses, NOT_ON_NULLABLE_SIDE)?;
            } else if source.table.file.is_none() {
                refuse(&clauses, "cannot be applied to a system relation")?;
            }
            let mode = match strength {
                LockStrength::KeyShare => RowLockMode::KeyShare,
                LockStrength::Share => RowLockMode::Share,
                LockStrength::NoKeyUpdate => RowLockMode::NoKeyUpdate,
                LockStrength::Update => RowLockMode::Update,
            };
            let wait = match clauses.iter().map(|clause| clause.wait).max() {
                Some(LockWait::NoWait) => WaitPolicy::NoWait,
                Some(LockWait::SkipLocked) => WaitPolicy::SkipLocked,
                _ => WaitPolicy::Wait,
            };
            locks.push(RowLock { source, mode, wait });
        }
        locks.append(&mut rows.locks);
        if locks.is_empty() {
            return Ok(None);
        }
        Ok(Some(Operator::LockRows(replay::locking(&mut rows.node, locks, &mut self.columns)?)))
    }
}

/// The conditions whose outcome a newer version of a row of `tables` could change.
pub(crate) fn recheck(mut conditions: Vec<Expr>, tables: &[&stampede_plan::BoundTable]) -> Vec<Expr> {
    conditions.retain(|condition| {
        let read = condition.columns();
        tables.iter().flat_map(|table| &table.columns).any(|column| read.contains(column))
    });
    conditions
}
