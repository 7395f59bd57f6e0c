//! The changes to a table that must read or rewrite its rows. They run as ordinary plans.

use std::sync::Arc;

use stampede_base::Result;
use stampede_binder::TableScope;
use stampede_catalog::{Column, Persistence};
use stampede_executor::Loader;
use stampede_plan::{ColumnId, Columns, Command, Expr, Node, Operator, Output, Plan};

use super::Editor;
use crate::ddl::index::persistence_of;

/// A plan that reads the whole table, and gives `values` for each row.
pub(crate) fn scan_plan(scope: TableScope, values: Vec<Expr>) -> Plan {
    let scan = Node::scan(scope.table().clone());
    let mut columns = scope.into_columns();
    let mut computed = Vec::new();
    let outputs = values.into_iter().map(|value| {
        value.as_column().unwrap_or_else(|| {
            let column = columns.add_computed(value.ty);
            computed.push((column, value));
            column
        })
    });
    let outputs = outputs.collect();
    select(scan.compute(computed), outputs, columns)
}

fn select(root: Node, outputs: Vec<ColumnId>, columns: Columns) -> Plan {
    let output = |column| Output {
        name: String::new(),
        column,
        ty: columns[column].ty,
        collation: Default::default(),
        origin: None,
    };
    let outputs = Some(outputs.into_iter().map(output).collect());
    Plan {
        command: Command::Select,
        root,
        outputs,
        columns,
        parameters: Vec::new(),
        forbids_workers: false,
        needs: Default::default(),
    }
}

impl Editor<'_> {
    pub(super) fn has_row_where(
        &self,
        condition: impl FnOnce(&mut TableScope) -> Result<Expr>,
    ) -> Result<bool> {
        if self.ddl.catalog.is_untouched(&self.table)? {
            return Ok(false);
        }
        let _in_use = self.mark_in_use();
        let mut scope = self.ddl.scope(&self.table)?;
        let condition = condition(&mut scope)?;
        let count = Some(Expr::bigint(1));
        let root = Node::scan(scope.table().clone()).filter(vec![condition]).then(Operator::Limit {
            count,
            offset: None,
            ties: Vec::new(),
        });
        let executable = self.ddl.context.compile(&select(root, Vec::new(), scope.into_columns()))?;
        Ok(executable.open(self.ddl.execution()?)?.fetch(1)?.is_some())
    }

    /// Copies the rows that `old` describes to a new file, with new values for the columns whose positions
    /// are in `changes`. The caller then rebuilds the indexes, and checks the new values.
    pub(super) fn rewrite(
        &mut self,
        old: TableScope,
        changes: Vec<(usize, Expr)>,
        persistence: Option<Persistence>,
    ) -> Result<()> {
        let _in_use = self.mark_in_use();
        let (ddl, persistence) = (self.ddl, persistence.unwrap_or(persistence_of(&self.table)));
        let kept = |(position, column): (usize, &Column)| {
            if column.is_dropped { Expr::null(column.ty) } else { old.table().column_expr(position) }
        };
        let mut values: Vec<_> = self.table.columns.iter().enumerate().map(kept).collect();
        for (position, value) in changes {
            values[position] = value;
        }
        let executable = ddl.context.compile(&ddl.context.optimize(scan_plan(old, values))?)?;

        self.table.file =
            self.table.file.map(|file| ddl.catalog.replace_file(file, persistence)).transpose()?;
        self.table.columns.iter_mut().for_each(|column| column.missing = None);
        let mut unchecked = self.table.clone();
        unchecked.columns.iter_mut().for_each(|column| column.not_null = false);
        let loader = Loader::new(ddl.scope(&unchecked)?.table(), ddl.execution()?)?;
        executable.load_into(ddl.execution()?, &loader).map(drop)
    }

    pub(super) fn rebuild_indexes(&self) -> Result<()> {
        self.indexes()
            .into_iter()
            .try_for_each(|index| self.ddl.rebuild(&self.table, Arc::unwrap_or_clone(index)))
    }
}
