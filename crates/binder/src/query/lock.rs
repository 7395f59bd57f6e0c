//! FOR UPDATE and its kin.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, UNDEFINED_TABLE};
use stampede_base::{Error, Result};
use stampede_plan::{ColumnId, Expr, ExprOp, LockRows, Node, Operator, RowLock, RowLockMode, WaitPolicy};
use stampede_syntax::ast::{LockStrength, LockWait, Locking};

use super::Source;
use crate::binder::{Binder, Relation};
use crate::scope::Field;

/// A chain of outer joins would otherwise double a condition at each link.
const MAX_REPEATED_CONDITION_NODES: usize = 200;

pub(super) const NOT_ON_NULLABLE_SIDE: &str = "cannot be applied to the nullable side of an outer join";

/// Fails if there is a locking clause, with `reason` after its name.
pub(super) fn refuse(locking: &[Locking], reason: &str) -> Result<()> {
    locking.first().map_or(Ok(()), |clause| {
        Err(Error::new(FEATURE_NOT_SUPPORTED, format!("{} {reason}", name_of(clause))))
    })
}

/// The clauses that apply to the FROM item `alias`, as they apply to everything inside it.
pub(super) fn applying_to(locking: &[Locking], alias: Option<&str>) -> Vec<Locking> {
    let applies = |clause: &&Locking| {
        clause.tables.is_empty() || clause.tables.iter().any(|table| Some(&*table.name) == alias)
    };
    locking.iter().filter(applies).map(|clause| Locking { tables: Vec::new(), ..*clause }).collect()
}

fn name_of(clause: &Locking) -> &'static str {
    match clause.strength {
        LockStrength::KeyShare => "FOR KEY SHARE",
        LockStrength::Share => "FOR SHARE",
        LockStrength::NoKeyUpdate => "FOR NO KEY UPDATE",
        LockStrength::Update => "FOR UPDATE",
    }
}

impl Source {
    /// The rows of a view or a subquery. If it ends by taking the locks that it `inherited`, and computing its
    /// outputs, both are left to the statement around it, whose conditions and limit then come first.
    pub fn lifting_locks(
        Relation { mut node, mut fields }: Relation,
        inherited: &[Locking],
    ) -> (Self, Vec<Field>) {
        if inherited.is_empty() || !ends_in_locks(&node) {
            return (Self::of(node), fields);
        }
        loop {
            let below = node.inputs.swap_remove(0);
            match std::mem::replace(&mut node, below).op {
                Operator::Compute(computed) => fields.iter_mut().for_each(|field| inline(field, &computed)),
                Operator::LockRows(LockRows { locks, recheck }) => {
                    return (Self { node, conditions: recheck, locks }, fields);
                }
                _ => {}
            }
        }
    }
}

/// Whether only outputs that can be copied to each of their uses are computed after the locks.
fn ends_in_locks(node: &Node) -> bool {
    match &node.op {
        Operator::Compute(computed) => {
            computed.iter().all(|(_, value)| !value.is_volatile() && !value.has_subquery())
                && ends_in_locks(&node.inputs[0])
        }
        op => matches!(op, Operator::LockRows(_)),
    }
}

fn inline(field: &mut Field, computed: &[(ColumnId, Expr)]) {
    if let Some((_, value)) = computed.iter().find(|(id, _)| field.value.as_column() == Some(*id)) {
        field.value = value.clone();
    }
}

impl Binder<'_> {
    /// The node that locks this level's tables, and takes the `lifted` locks too. `conditions` picked their rows.
    pub(super) fn lock_rows(
        &mut self,
        locking: &[Locking],
        conditions: Vec<Expr>,
        lifted: Vec<RowLock>,
    ) -> Result<Option<Operator>> {
        let ranges = &self.level().ranges;
        for (clause, table) in
            locking.iter().flat_map(|clause| clause.tables.iter().map(move |table| (clause, table)))
        {
            let Some(range) = ranges.iter().find(|range| range.alias.as_ref() == Some(&table.name)) else {
                let message = format!(
                    "relation \"{}\" in {} clause not found in FROM clause",
                    table.name,
                    name_of(clause)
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
        locks.extend(lifted);
        let recheck = recheck(conditions, &locks.iter().map(|lock| &*lock.source).collect::<Vec<_>>());
        Ok((!locks.is_empty()).then_some(Operator::LockRows(LockRows { locks, recheck })))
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

/// Makes the fields of an outer join's nullable side NULL unless the join's conditions hold. That changes nothing
/// until a lock brings in a newer version of the other side's row, which may no longer match.
pub(super) fn keep_while_matched<'f>(fields: impl Iterator<Item = &'f mut Field>, conditions: &[Expr]) {
    let matches = Expr::all_of(conditions.to_vec());
    if matches.node_count() > MAX_REPEATED_CONDITION_NODES || matches.has_subquery() || matches.is_volatile()
    {
        return;
    }
    for Field { value, .. } in fields {
        *value = Expr::new(ExprOp::Case, [matches.clone(), value.clone(), Expr::null(value.ty)], value.ty);
    }
}
