//! The row that a cursor is on, for WHERE CURRENT OF.
//!
//! A cursor's plan ends in hidden columns, one with the row id of each table that can be updated through it.

use parking_lot::Mutex;
use stampede_base::sqlstate::INVALID_CURSOR_STATE;
use stampede_base::{Error, Oid, Result, RowId};
use stampede_plan::{BoundTable, Node, Operator, Output, Plan};
use stampede_types::Type;
use stampede_vector::Batch;

use super::portal::missing;
use crate::context::Context;

#[derive(Default)]
pub(crate) struct CurrentRow {
    /// Those of the hidden columns.
    tables: Vec<Oid>,
    /// One for each table, or none while the cursor is on no row.
    ids: Mutex<Vec<RowId>>,
}

impl CurrentRow {
    /// Adds the hidden columns to `plan`.
    pub(super) fn follow(plan: &mut Plan) -> Self {
        let tables = updatable(&plan.root);
        let hidden = tables.iter().map(|table| Output {
            name: "ctid".into(),
            column: table.row_id,
            ty: Type::TID,
            collation: Default::default(),
            origin: None,
        });
        plan.outputs.get_or_insert_default().extend(hidden);
        Self { tables: tables.iter().map(|table| table.table.oid).collect(), ids: Mutex::default() }
    }

    pub(super) fn hidden_columns(&self) -> usize {
        self.tables.len()
    }

    /// Moves to the last row of `batch`, and takes the hidden columns off it.
    pub(super) fn pass(&self, batch: &mut Batch) {
        let (last, hidden) = (batch.rows - 1, batch.columns.drain(batch.columns.len() - self.tables.len()..));
        let mut ids = self.ids.lock();
        ids.clear();
        ids.extend(hidden.map(|column| RowId::from_i64(column.fixed::<i64>()[last])));
    }

    pub(super) fn leave(&self) {
        self.ids.lock().clear();
    }
}

/// The tables that a query locks, or else the one that it simply scans.
fn updatable(node: &Node) -> Vec<&BoundTable> {
    match &node.op {
        Operator::LockRows(rows) => rows.locks.iter().map(|lock| &*lock.source).collect(),
        Operator::Scan(scan) if scan.table.table.file.is_some() => vec![&scan.table],
        Operator::Compute(_) | Operator::Filter(_) | Operator::Limit { .. } | Operator::Sort { .. } => {
            updatable(&node.inputs[0])
        }
        _ => Vec::new(),
    }
}

pub(crate) fn current_row(context: &Context, cursor: &str, table: Oid) -> Result<RowId> {
    let portal = context.session.listed_portals().into_iter().find(|portal| portal.name == cursor);
    let portal = portal.ok_or_else(|| missing(cursor, "cursor"))?;
    let refusal = |problem: &str| Error::new(INVALID_CURSOR_STATE, format!("cursor \"{cursor}\" {problem}"));
    if portal.is_holdable && portal.relations.lock().is_empty() {
        return Err(refusal("is held from a previous transaction"));
    }
    let CurrentRow { tables, ids } = &*portal.current;
    let name = context.session.catalog.get(table).map(|table| table.name().to_owned()).unwrap_or_default();
    match (0..tables.len()).filter(|&position| tables[position] == table).collect::<Vec<_>>()[..] {
        [] => Err(refusal(&format!("is not a simply updatable scan of table \"{name}\""))),
        [position] => ids.lock().get(position).copied().ok_or_else(|| refusal("is not positioned on a row")),
        _ => Err(refusal(&format!("has multiple FOR UPDATE/SHARE references to table \"{name}\""))),
    }
}
