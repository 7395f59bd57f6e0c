//! INSERT, and the rows that it proposes.

use stampede_base::sqlstate::{DUPLICATE_COLUMN, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_catalog::{Generation, Table};
use stampede_plan::{ColumnId, ConflictAction, Expr, Insert, Node, Operator};
use stampede_syntax::ast::{self, Overriding, QueryBody};

use super::Versions;
use super::assignment::{generated_always, target_column};
use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::expr::Term;
use crate::query::{Stack, is_bare};
use crate::scope::{Field, Range};

/// Where the values that an INSERT lists go.
struct Destination<'a> {
    insert: &'a ast::Insert,
    table: &'a Table,
    /// Of the columns that were named, or else of all.
    positions: Vec<usize>,
}

impl Binder<'_> {
    pub fn insert(&mut self, insert: &ast::Insert) -> Result<Relation> {
        let (table, alias) = self.table_to_write(&insert.table)?;
        let destination =
            Destination { insert, table: &table, positions: listed_positions(&table, &insert.columns)? };
        let (input, values) = match &insert.source {
            None => self.insert_values(&destination, &[Vec::new()])?,
            Some(query @ ast::Query { body: QueryBody::Values(rows), .. }) if is_bare(query) => {
                self.insert_values(&destination, rows)?
            }
            Some(query) => {
                let Relation { node, fields } = self.query(query)?;
                let terms = fields.into_iter().map(|field| Some(Term::new(field.value, field.offset)));
                let row = self.full_row(&destination, terms.collect())?;
                self.row_over(node, row)?
            }
        };
        let target = self.target_table(&table, alias, self.resolver.indexes(table.oid))?;
        let on_conflict = insert
            .on_conflict
            .as_ref()
            .map(|clause| self.on_conflict(clause, &target, &values))
            .transpose()?;
        let old = match on_conflict.as_ref().map(|conflict| &conflict.action) {
            Some(ConflictAction::Update { existing, .. }) => Some(existing.clone()),
            _ => None,
        };
        self.level().ranges = vec![Range::of_table(&target)];
        let node = input.then(Operator::Insert(Insert { target: target.clone(), values, on_conflict }));
        self.returning(node, &insert.returning, Versions { old: old.as_ref(), new: Some(&target) })
    }

    fn insert_values(
        &mut self,
        destination: &Destination<'_>,
        rows: &[Vec<ast::Expr>],
    ) -> Result<(Node, Vec<ColumnId>)> {
        let clause = if rows.len() == 1 { Clause::SingleValues } else { Clause::Values };
        let bind_row = |binder: &mut Self, row: &[ast::Expr]| {
            let mut values = Vec::with_capacity(row.len());
            for value in row {
                match value.kind {
                    ast::ExprKind::Star(_) => {
                        values.extend(binder.expand_list(std::slice::from_ref(value))?.into_iter().map(Some))
                    }
                    _ => values.push(binder.value_or_default(value)?),
                }
            }
            Ok(values)
        };
        let rows = self.in_clause(clause, |binder| binder.value_rows(rows, bind_row))?;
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
    fn full_row(&mut self, destination: &Destination<'_>, listed: Vec<Option<Term>>) -> Result<Vec<Expr>> {
        let Destination { insert, table, positions } = destination;
        if let Some(extra) = listed.get(positions.len()) {
            let error = Error::new(SYNTAX_ERROR, "INSERT has more expressions than target columns");
            return Err(error.at(extra.as_ref().map_or(0, |term| term.offset)));
        } else if let Some(extra) = insert.columns.get(listed.len()) {
            return Err(Error::new(SYNTAX_ERROR, "INSERT has more target columns than expressions")
                .at(extra.name.offset));
        }
        let mut row = vec![None; table.columns.len()];
        for (&position, term) in
            positions.iter().zip(listed).filter_map(|(position, term)| Some((position, term?)))
        {
            let column = &table.columns[position];
            let value = self.assign_to_column(term, column, "expression")?;
            row[position] = match (column.identity, insert.overriding) {
                (Some(_), Some(Overriding::UserValue)) => None,
                (Some(Generation::Always), None) => {
                    let message =
                        format!("cannot insert a non-DEFAULT value into column \"{}\"", column.name);
                    return Err(
                        generated_always(column, message).hint("Use OVERRIDING SYSTEM VALUE to override.")
                    );
                }
                _ => Some(value),
            };
        }
        row.into_iter()
            .zip(&table.columns)
            .map(|(value, column)| value.map_or_else(|| self.default_of(column), Ok))
            .collect()
    }
}

fn listed_positions(table: &Table, columns: &[ast::ColumnTarget]) -> Result<Vec<usize>> {
    if columns.is_empty() {
        return Ok(table.live_columns().map(|(position, _)| position).collect());
    }
    let mut positions = Vec::new();
    for target in columns {
        let (position, column) = target_column(table, target)?;
        if positions.contains(&position) {
            let message = format!("column \"{}\" specified more than once", column.name);
            return Err(Error::new(DUPLICATE_COLUMN, message).at(target.name.offset));
        }
        positions.push(position);
    }
    Ok(positions)
}
