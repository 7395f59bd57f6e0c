//! INSERT, and the rows that it proposes.

use std::sync::Arc;

use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};
use stampede_catalog::{Column, Generation, TriggerEvent};
use stampede_plan::{ColumnId, ConflictAction, Expr, Insert, MergeAction, Node, Operator};
use stampede_syntax::ast::{self, Overriding, QueryBody};
use stampede_types::acl::Privileges;

use super::Versions;
use super::assignment::generated_always;
use super::written::Written;
use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::expr::Term;
use crate::query::Stack;
use crate::range::{Field, Range};

/// Where the values that an INSERT lists go.
pub(super) struct Destination<'a> {
    pub written: &'a Written,
    /// Those that were named, if any.
    pub columns: &'a [ast::ColumnTarget],
    pub overriding: Option<Overriding>,
}

impl Binder<'_> {
    pub fn insert(&mut self, insert: &ast::Insert) -> Result<Relation> {
        let written = &self.written(&insert.table, &[TriggerEvent::Insert], false)?;
        let destination = Destination { written, columns: &insert.columns, overriding: insert.overriding };
        destination.check_columns()?;
        let (input, values) = match &insert.source {
            None => self.insert_values(&destination, &[Vec::new()])?,
            Some(query @ ast::Query { body: QueryBody::Values(rows), .. }) if query.is_bare() => {
                self.insert_values(&destination, rows)?
            }
            Some(query) => {
                let Relation { node, fields } = self.query(query)?;
                let terms = fields.into_iter().map(|field| Some(Term::new(field.value, field.offset)));
                let row = self.full_row(&destination, terms.collect())?;
                self.row_over(node, row)?
            }
        };
        let target = self.new_rows(written)?;
        let on_conflict =
            insert.on_conflict.as_ref().map(|clause| self.on_conflict(clause, written, &target, &values));
        let on_conflict = on_conflict.transpose()?;
        let old = match on_conflict.as_ref().map(|conflict| &conflict.action) {
            Some(ConflictAction::Update { existing, .. }) => Some(existing.clone()),
            _ => None,
        };
        let node = if written.instead.is_some() {
            let old = Arc::new(self.bare_table(&written.table, &written.alias));
            let nulls = old.all_columns().map(|id| (id, Expr::null(self.columns[id].ty))).collect();
            let row = values.iter().map(|&id| Expr::column(id, self.columns[id].ty)).collect();
            self.instead(input.compute(nulls), [&old, &target], MergeAction::Insert(row))
        } else {
            input.then(Operator::Insert(Insert { target: target.clone(), values, on_conflict }))
        };
        let node = self.checking_options(node, written, &target)?;
        self.level().ranges = vec![Range::new(None, Vec::new())];
        self.returning(
            node,
            &insert.returning,
            written,
            Versions::Inserted { old: old.as_ref(), new: &target },
        )
    }

    /// One row of VALUES. `None` stands for DEFAULT.
    pub(super) fn listed_values(&mut self, row: &[ast::Expr]) -> Result<Vec<Option<Term>>> {
        let mut values = Vec::with_capacity(row.len());
        for value in row {
            match value.kind {
                ast::ExprKind::Star(_) | ast::ExprKind::Access { .. } => {
                    values.extend(self.expand_list(std::slice::from_ref(value))?.into_iter().map(Some))
                }
                _ => values.push(self.value_or_default(value)?),
            }
        }
        Ok(values)
    }

    fn insert_values(
        &mut self,
        destination: &Destination<'_>,
        rows: &[Vec<ast::Expr>],
    ) -> Result<(Node, Vec<ColumnId>)> {
        let clause = if rows.len() == 1 { Clause::SingleValues } else { Clause::Values };
        let rows = self.in_clause(clause, |binder| binder.value_rows(rows, Self::listed_values))?;
        let mut rows =
            rows.into_iter().map(|row| self.full_row(destination, row)).collect::<Result<Vec<_>>>()?;
        if !self.level().calls.sets.is_empty() {
            return self.row_over(Node::single_row(), rows.remove(0));
        }
        let columns: Vec<_> = rows[0].iter().map(|value| self.columns.add_computed(value.ty)).collect();
        Ok((Node::new(Operator::Values { columns: columns.clone(), rows }, []), columns))
    }

    fn row_over(&mut self, node: Node, row: Vec<Expr>) -> Result<(Node, Vec<ColumnId>)> {
        let mut fields: Vec<_> = row.into_iter().map(|value| Field::new("", value)).collect();
        let mut stack = Stack::new(node);
        self.project(&mut stack, &mut fields)?;
        Ok((stack.finish(), fields.iter().map(Field::column).collect()))
    }

    /// A value for each of the table's columns, from those listed. `None` stands for DEFAULT.
    pub(super) fn full_row(
        &mut self,
        destination: &Destination<'_>,
        listed: Vec<Option<Term>>,
    ) -> Result<Vec<Expr>> {
        let (written, columns) = (destination.written, destination.columns_for(listed.len())?);
        if let Some(extra) = listed.get(columns.len()) {
            let error = Error::new(SYNTAX_ERROR, "INSERT has more expressions than target columns");
            return Err(error.at(extra.as_ref().map_or(0, |term| term.offset)));
        } else if let Some(extra) = destination.columns.get(listed.len()) {
            return Err(Error::new(SYNTAX_ERROR, "INSERT has more target columns than expressions")
                .at(extra.name.offset));
        }
        let listed = self.joined_parts(destination.columns, &columns, listed)?;
        columns
            .iter()
            .for_each(|&(position, _)| self.need_through(written, Privileges::INSERT, Some(position)));
        let mut row = vec![None; written.table.columns.len()];
        for ((position, column), term) in
            columns.into_iter().zip(listed).filter_map(|(column, term)| Some((column, term?)))
        {
            let value = self.assign_to_column(term, column, "expression")?;
            let refusal = || {
                generated_always(
                    column,
                    format!("cannot insert a non-DEFAULT value into column \"{}\"", column.name),
                )
            };
            if row[position].is_some() {
                let message = format!("multiple assignments to same column \"{}\"", column.name);
                return Err(Error::new(SYNTAX_ERROR, message));
            }
            row[position] = match (column.identity, destination.overriding) {
                _ if column.generated.is_some() => return Err(refusal()),
                (Some(_), Some(Overriding::UserValue)) => None,
                (Some(Generation::Always), None) => {
                    return Err(refusal().hint("Use OVERRIDING SYSTEM VALUE to override."));
                }
                _ => Some(value),
            };
        }
        let values = row.into_iter().enumerate();
        values
            .map(|(position, value)| {
                value.map_or_else(|| self.default_of(written.with_default(position)), Ok)
            })
            .collect()
    }

    /// The values for the parts of a column become one value, in the place of the last of them.
    fn joined_parts(
        &mut self,
        targets: &[ast::ColumnTarget],
        columns: &[(usize, &Column)],
        mut listed: Vec<Option<Term>>,
    ) -> Result<Vec<Option<Term>>> {
        for (number, target) in targets.iter().enumerate().filter(|(_, target)| !target.path.is_empty()) {
            let earlier = targets[..number].iter().rposition(|earlier| earlier.name.name == target.name.name);
            let whole = earlier
                .and_then(|earlier| listed[earlier].take())
                .map_or_else(|| Expr::null(columns[number].1.ty), |term| term.expr);
            listed[number] =
                Some(Term::new(self.assign_part(whole, target, listed[number].take())?, target.name.offset));
        }
        Ok(listed)
    }
}

impl Destination<'_> {
    pub(super) fn check_columns(&self) -> Result<()> {
        for (number, target) in self.columns.iter().enumerate() {
            self.written.column(target, "insert into")?;
            if self.columns[..number].iter().any(|earlier| {
                earlier.name.name == target.name.name && (earlier.path.is_empty() || target.path.is_empty())
            }) {
                return Err(Column::listed_twice(&target.name.name).at(target.name.offset));
            }
        }
        Ok(())
    }

    /// The columns that were named, or else the first `count`, with their positions in the table.
    fn columns_for(&self, count: usize) -> Result<Vec<(usize, &Column)>> {
        if self.columns.is_empty() {
            let positions = self.written.positions().into_iter().take(count);
            return positions.map(|position| self.written.column_at(position, "insert into")).collect();
        }
        self.columns.iter().map(|target| self.written.column(target, "insert into")).collect()
    }
}
