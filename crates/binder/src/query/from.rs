//! The items of FROM, and WHERE.

use std::sync::Arc;

use stampede_base::{Error, Result, stack};
use stampede_plan::{BoundTable, ColumnId, ColumnSet, Expr, JoinKind, Node, RowLock};
use stampede_syntax::ast::{self, FromItem, Locking};

use super::lock::applying_to;
use crate::binder::{Binder, Relation, id_of};
use crate::clause::Clause;
use crate::range::{Field, Range};

/// The rows that a statement works on.
pub(crate) struct Source {
    pub node: Node,
    /// Copies of the conditions that every row has passed, where they may have to be checked again.
    pub conditions: Vec<Expr>,
    /// Those that views and subqueries leave to the statement, so that it locks only the rows that it keeps.
    pub locks: Vec<RowLock>,
}

impl Source {
    pub fn of(node: Node) -> Self {
        Self { node, conditions: Vec::new(), locks: Vec::new() }
    }

    pub fn scan(table: &Arc<BoundTable>) -> Self {
        Self::of(Node::scan(table.clone()))
    }
}

impl Binder<'_> {
    /// Joins `items` to `first`, and adds their ranges to the current level.
    pub fn from(
        &mut self,
        mut first: Option<Source>,
        items: &[FromItem],
        locking: &[Locking],
    ) -> Result<Source> {
        for item in items {
            let next = self.item(item, locking)?;
            first = Some(match first {
                Some(earlier) => earlier.join(JoinKind::Inner, next, Vec::new()),
                None => next,
            });
        }
        Ok(first.unwrap_or_else(|| Source::of(Node::single_row())))
    }

    pub fn filtered(
        &mut self,
        mut source: Source,
        filter: Option<&ast::Expr>,
        is_rechecked: bool,
    ) -> Result<Source> {
        let Some(filter) = filter else { return Ok(source) };
        let conditions = self.condition_in(Clause::Where, filter, "WHERE")?.into_conjuncts();
        if is_rechecked {
            source.conditions.extend_from_slice(&conditions);
        }
        Ok(Source { node: source.node.filter(conditions), ..source })
    }

    pub(super) fn item(&mut self, item: &FromItem, locking: &[Locking]) -> Result<Source> {
        stack::check_depth()?;
        self.count_relation()?;
        let (source, range, alias) = match item {
            FromItem::Join(join) => return self.join(join, locking),
            FromItem::Table(table) => {
                let (source, range) = self.table(table, locking)?;
                (source, range, &table.alias)
            }
            FromItem::Sample(sample) => {
                let (source, range) = self.table(&sample.table, locking)?;
                let node = source.node.filter(vec![self.sample(sample, &range)?]);
                (Source { node, ..source }, range, &sample.table.alias)
            }
            FromItem::Subquery { query, lateral, alias } => {
                let first_visible =
                    if *lateral { self.level().first_visible } else { self.level().ranges.len() };
                let inherited = applying_to(locking, name_in(alias));
                let relation =
                    self.hiding_ranges(first_visible, |binder| binder.locked_query(query, &inherited))?;
                let (source, fields) = Source::lifting_locks(self.settle(relation)?, &inherited);
                (source, Range::new(name_in(alias).map(Into::into), fields), alias)
            }
            FromItem::Functions { functions, with_ordinality, alias, .. } => {
                let (node, range) = self.functions(functions, *with_ordinality, alias)?;
                (Source::of(node), Range { unlockable: Some("a function"), ..range }, alias)
            }
        };
        let mut range = range.renamed(alias.as_ref().map_or(&[], |alias| &alias.columns))?;
        let copies = if range.table.is_none() { self.separate_twins(&mut range.fields)? } else { Vec::new() };
        self.level().add(range)?;
        Ok(Source { node: source.node.compute(copies), ..source })
    }

    /// Gives each field that repeats another a column of its own, since a grouping set may hold just one of them.
    fn separate_twins(&mut self, fields: &mut [Field]) -> Result<Vec<(ColumnId, Expr)>> {
        let (mut seen, mut copies) = (ColumnSet::new(), Vec::new());
        for field in fields.iter_mut().filter(|it| it.value.as_column().is_some_and(|id| !seen.insert(id))) {
            let copy = self.computed_column(field.value.ty, [&field.value])?;
            copies.push((id_of(&copy), std::mem::replace(&mut field.value, copy)));
        }
        Ok(copies)
    }

    fn table(&mut self, table: &ast::TableRef, locking: &[Locking]) -> Result<(Source, Range)> {
        let (name, alias) = (&table.name, table.visible_name());
        let at_name = |error: Error| error.at(name.offset);
        if let Some(Relation { node, fields }) = self.common_table(name, alias).map_err(at_name)? {
            let range = Range { unlockable: Some("a WITH query"), ..Range::new(Some(alias.into()), fields) };
            return Ok((Source::of(node), range));
        }
        self.relation(name, alias, &applying_to(locking, Some(alias))).map_err(at_name)
    }
}

fn name_in(alias: &Option<ast::Alias>) -> Option<&str> {
    alias.as_ref().map(|alias| alias.name.name.as_str())
}
