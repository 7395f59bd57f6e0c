//! Queries and their clauses, but for FROM.

use stampede_base::{Result, stack};

use super::{STEP, Writer};
use crate::ast::*;

impl Writer<'_> {
    pub(super) fn query(&mut self, query: &Query) -> Result<()> {
        stack::check_depth()?;
        let outer = self.indent;
        query.with.iter().try_for_each(|with| self.with(with))?;
        self.body(&query.body)?;
        if !query.order_by.is_empty() {
            self.clause(1, " ORDER BY ");
            self.order(&query.order_by)?;
        }
        if let Some(skip) = &query.skip {
            self.clause(0, " OFFSET ");
            self.expr(skip)?;
        }
        match &query.limit {
            Some(Expr { kind: ExprKind::Literal(Literal::Null), .. }) => self.clause(0, " LIMIT ALL"),
            Some(_) if query.with_ties => {
                self.clause(0, " FETCH FIRST ");
                self.list("(", query.limit.as_slice(), ") ROWS WITH TIES")?;
            }
            Some(limit) => {
                self.clause(0, " LIMIT ");
                self.expr(limit)?;
            }
            None => {}
        }
        query.locking.iter().for_each(|locking| self.locking(locking));
        self.indent = outer;
        Ok(())
    }

    pub(super) fn with(&mut self, with: &With) -> Result<()> {
        self.indent += STEP;
        self.opening(if with.recursive { " WITH RECURSIVE " } else { " WITH " });
        self.each(&with.tables, ", ", |writer, table| {
            writer.name(&table.name.name);
            writer.column_names(&table.columns);
            writer.push(
                table
                    .materialized
                    .map_or(" AS (", |it| if it { " AS MATERIALIZED (" } else { " AS NOT MATERIALIZED (" }),
            );
            writer.line(0, "");
            writer.statement(&table.statement)?;
            writer.line(0, ")");
            writer.search_and_cycle(table)
        })?;
        self.indent -= STEP;
        self.line(0, "");
        Ok(())
    }

    fn search_and_cycle(&mut self, table: &CommonTable) -> Result<()> {
        let name = |name: &Ident| crate::quote_identifier(&name.name).into_owned();
        let names = |names: &[Ident]| names.iter().map(name).collect::<Vec<_>>().join(", ");
        if let Some(search) = &table.search {
            let order = if search.is_breadth_first { "BREADTH" } else { "DEPTH" };
            self.push(&format!(
                " SEARCH {order} FIRST BY {} SET {}",
                names(&search.columns),
                name(&search.sequence)
            ));
        }
        let Some(cycle) = &table.cycle else { return Ok(()) };
        self.push(&format!(" CYCLE {} SET {}", names(&cycle.columns), name(&cycle.mark)));
        for (word, value) in [" TO ", " DEFAULT "].into_iter().zip(cycle.values.iter().flatten()) {
            self.list(word, std::slice::from_ref(value), "")?;
        }
        self.push(&format!(" USING {}", name(&cycle.path)));
        Ok(())
    }

    fn body(&mut self, body: &QueryBody) -> Result<()> {
        match body {
            QueryBody::Select(select) => self.select(select),
            QueryBody::Values(rows) => {
                self.indent += STEP;
                self.opening(" VALUES ");
                self.rows(rows)
            }
            QueryBody::SetOperation { operator, all, left, right } => {
                match operation_of(left) {
                    Some(inner) if inner != (*operator, *all) => self.nested_operation(left, ") ")?,
                    _ => {
                        self.branch(left)?;
                        self.line(0, "");
                    }
                }
                self.push(match operator {
                    SetOperator::Union => "UNION ",
                    SetOperator::Intersect => "INTERSECT ",
                    SetOperator::Except => "EXCEPT ",
                });
                self.push_if(*all, "ALL ");
                if operation_of(right).is_some() {
                    return self.nested_operation(right, ")");
                }
                self.line(0, "");
                self.branch(right)
            }
        }
    }

    fn branch(&mut self, branch: &Query) -> Result<()> {
        self.enclosed(!branch.is_bare(), |writer| writer.query(branch))
    }

    fn nested_operation(&mut self, operation: &Query, close: &str) -> Result<()> {
        self.push("(");
        self.indent += STEP;
        self.line(0, "");
        self.query(operation)?;
        self.indent -= STEP;
        self.line(0, close);
        Ok(())
    }

    fn select(&mut self, select: &Select) -> Result<()> {
        self.indent += STEP;
        self.opening(if select.distinct.is_some() { " SELECT DISTINCT" } else { " SELECT" });
        if let Some(Distinct::On(keys)) = &select.distinct {
            self.push(" ON ");
            self.enclosed(true, |writer| writer.each(keys, ", ", Self::key))?;
        }
        self.targets(&select.targets)?;
        self.items(" FROM ", &select.from)?;
        self.filter(&select.filter)?;
        if !select.group_by.is_empty() {
            self.clause(1, if select.group_distinct { " GROUP BY DISTINCT " } else { " GROUP BY " });
            self.each(&select.group_by, ", ", |writer, item| writer.group_item(item, false))?;
        }
        if let Some(having) = &select.having {
            self.clause(0, " HAVING ");
            self.expr(having)?;
        }
        if !select.windows.is_empty() {
            self.clause(1, " WINDOW ");
        }
        self.each(&select.windows, ", ", |writer, (name, window)| {
            writer.name(&name.name);
            writer.push(" AS ");
            writer.window(window)
        })
    }

    pub(super) fn rows(&mut self, rows: &[Vec<Expr>]) -> Result<()> {
        self.each(rows, ", ", |writer, row| writer.enclosed(true, |writer| writer.each(row, ",", Self::expr)))
    }

    pub(super) fn filter(&mut self, filter: &Option<Expr>) -> Result<()> {
        let Some(filter) = filter else { return Ok(()) };
        self.clause(1, " WHERE ");
        self.expr(filter)
    }

    pub(super) fn targets(&mut self, targets: &[Target]) -> Result<()> {
        let mut follows_lines = false;
        for (position, target) in targets.iter().enumerate() {
            let mut text = self.text_of(|writer| writer.expr(&target.expr))?;
            text.extend(target.alias.iter().map(|alias| format!(" AS {}", crate::quote_identifier(alias))));
            self.push(if position == 0 { " " } else { ", " });
            self.wrapped(&text, position > 0, follows_lines);
            follows_lines = text.trim_start_matches('\n').contains('\n');
        }
        Ok(())
    }

    fn group_item(&mut self, item: &GroupItem, is_in_sets: bool) -> Result<()> {
        let set = |writer: &mut Self, keys: &[Expr], is_enclosed: bool| {
            writer.enclosed(is_enclosed || keys.len() != 1, |writer| writer.each(keys, ", ", Self::key))
        };
        match item {
            GroupItem::Expr(key) => set(self, std::slice::from_ref(key), is_in_sets),
            GroupItem::Set(keys) => set(self, keys, is_in_sets),
            GroupItem::Rollup(sets) | GroupItem::Cube(sets) => {
                self.push(if matches!(item, GroupItem::Cube(_)) { "CUBE" } else { "ROLLUP" });
                self.enclosed(true, |writer| writer.each(sets, ", ", |writer, keys| set(writer, keys, false)))
            }
            GroupItem::GroupingSets(items) => {
                self.push("GROUPING SETS ");
                self.enclosed(true, |writer| {
                    writer.each(items, ", ", |writer, item| writer.group_item(item, true))
                })
            }
        }
    }

    fn locking(&mut self, locking: &Locking) {
        for table in &locking.tables {
            self.clause(0, &format!(" {} OF ", locking.strength.clause()));
            self.name(&table.name);
            self.push_if(locking.wait == LockWait::NoWait, " NOWAIT");
            self.push_if(locking.wait == LockWait::SkipLocked, " SKIP LOCKED");
        }
    }
}

/// The operator of a set operation that has no clauses of its own, and whether it keeps duplicates.
fn operation_of(query: &Query) -> Option<(SetOperator, bool)> {
    match query.body {
        QueryBody::SetOperation { operator, all, .. } if query.is_bare() => Some((operator, all)),
        _ => None,
    }
}
