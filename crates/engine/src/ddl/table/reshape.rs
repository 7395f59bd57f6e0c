//! Rewrites the stored values of a row type that has gained or lost a field.

use std::sync::Arc;

use stampede_base::{Oid, Result};
use stampede_catalog::{Column, Object, Table, name_of_definition};
use stampede_functions::cast::reshaping;
use stampede_locks::Mode;
use stampede_plan::{Expr, ExprOp, Routine};
use stampede_types::Type;
use stampede_vector::Datum;

use super::Editor;
use crate::ddl::Ddl;

impl Ddl<'_> {
    /// The catalog has the type with its new `columns`, of which the one at `position` is new or newly dropped.
    pub(in crate::ddl) fn reshape_values(&self, ty: Oid, columns: &[Column], position: usize) -> Result<()> {
        self.check_no_constants_of(ty)?;
        let field = columns[..position].iter().filter(|column| !column.is_dropped).count() as i32;
        let added = if columns[position].is_dropped { Oid(0) } else { columns[position].ty.oid() };
        let change = [
            (Datum::from_fixed(ty.0), Type::OID),
            (Datum::from_fixed(field), Type::INT4),
            (Datum::from_fixed(added.0), Type::OID),
        ]
        .map(|(value, ty)| Expr::constant(value, ty));
        for holders in self.columns_holding(ty)?.chunk_by(|a, b| a.0.oid == b.0.oid) {
            let locked = self.catalog.lock(&Object::Table(holders[0].0.clone()), Mode::AccessExclusive)?;
            let Some(Object::Table(table)) = locked else { continue };
            self.context.check_not_in_use(table.oid, &table.name, "ALTER TABLE")?;
            let mut editor = Editor::of(self, &table);
            // A materialised view that is not populated may be rewritten, though not read.
            let scope = self.scope(&Table { materialized: None, ..(*table).clone() })?;
            let reshaped = holders.iter().map(|&(_, position)| {
                let (old, ty) = (scope.table().column_expr(position), table.columns[position].ty);
                let call = ExprOp::Call(Routine { function: reshaping(), collation: Default::default() });
                (position, Expr::new(call, [&[old], &change[..]].concat(), ty))
            });
            let reshaped = reshaped.collect();
            editor.rewrite(scope, reshaped, None)?;
            editor.rebuild_indexes()?;
            editor.save();
        }
        Ok(())
    }
}

impl Editor<'_> {
    /// For a table whose column at `position` is new or newly dropped.
    pub(super) fn reshape_row_values(&mut self, position: usize) -> Result<()> {
        let (oid, columns) = (self.table.oid, self.table.columns.clone());
        self.through_catalog(|ddl| ddl.reshape_values(oid, &columns, position))?;
        let whole_row = format!("\"{}\".*", name_of_definition(oid));
        let over_rows =
            self.indexes().into_iter().filter(|it| it.expressions().any(|sql| sql.contains(&whole_row)));
        over_rows.map(Arc::unwrap_or_clone).try_for_each(|index| self.ddl.rebuild(&self.table, index))
    }
}
