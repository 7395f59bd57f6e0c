//! Binds the clauses of a SELECT, and stacks up its nodes.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_COLUMN_REFERENCE};
use stampede_base::{Error, Result};
use stampede_plan::{Aggregate, ColumnSet, Expr, Operator, SortKey};
use stampede_syntax::ast::{self, ExprKind};
use stampede_types::{SortOrder, Type};

use super::calls::expand;
use super::group::Grouping;
use super::{Source, Stack, lock};
use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::expr::{Term, column_name};
use crate::range::Field;

/// A key of ORDER BY or DISTINCT ON.
struct Key {
    expr: Expr,
    order: SortOrder,
    /// The output that it is, if any. The two are then computed once, even if they are volatile.
    target: Option<usize>,
    offset: u32,
}

/// The clauses that shape the result once its rows are known.
struct Ending {
    targets: Vec<Field>,
    keys: Vec<Key>,
    /// For DISTINCT ON, how many of the leading keys are its own.
    distinct_keys: Option<usize>,
    is_distinct: bool,
    count: Option<Expr>,
    offset: Option<Expr>,
}

impl Binder<'_> {
    pub(super) fn select(
        &mut self,
        select: &ast::Select,
        query: &ast::Query,
        locking: &[ast::Locking],
    ) -> Result<Relation> {
        let source = self.from(None, &select.from, locking)?;
        self.level().subqueries =
            (!select.group_by.is_empty() || select.distinct.is_some()).then(Default::default);
        self.name_windows(&select.windows)?;
        let targets = self.in_clause(Clause::Targets, |binder| binder.targets(&select.targets))?;
        self.select_from(source, targets, select, query, locking)
    }

    /// Binds a select list or a RETURNING list.
    pub fn targets(&mut self, targets: &[ast::Target]) -> Result<Vec<Field>> {
        let mut fields = Vec::with_capacity(targets.len());
        for ast::Target { expr, alias } in targets {
            let field = match &expr.kind {
                ExprKind::Star(qualifiers) => {
                    let mut all = self.star(qualifiers, expr.offset)?;
                    all.retain(|field| {
                        field.value.as_column().is_none_or(|id| !self.unstarred.contains(&id))
                    });
                    fields.extend(all);
                    continue;
                }
                ExprKind::Access { .. } if let Some(expanded) = self.expanded(expr)? => {
                    fields.extend(expanded);
                    continue;
                }
                ExprKind::Column(names) => {
                    self.column(names, expr.offset).map_err(|error| error.at(expr.offset))?
                }
                _ => {
                    let Term { expr: value, offset } = self.expr(expr)?;
                    Field {
                        name: column_name(expr).unwrap_or_else(|| "?column?".into()),
                        value,
                        offset,
                        origin: None,
                    }
                }
            };
            fields.push(Field { name: alias.clone().unwrap_or(field.name), ..field });
        }
        Ok(fields)
    }

    /// Binds the clauses after the select list.
    pub(super) fn select_from(
        &mut self,
        mut source: Source,
        targets: Vec<Field>,
        select: &ast::Select,
        query: &ast::Query,
        locking: &[ast::Locking],
    ) -> Result<Relation> {
        source = self.filtered(source, select.filter.as_ref(), false)?;
        let having = select.having.as_ref().map(|having| self.condition_in(Clause::Having, having, "HAVING"));
        let mut having = having.transpose()?;
        let mut ending = self.ending(targets, select, query)?;
        let grouping = self.group_by(select, &mut ending.targets)?;

        let calls = &self.level().calls;
        let has_aggregates = !calls.aggregates.is_empty() || !calls.groupings.is_empty();
        let obstacles = [
            (select.distinct.is_some(), "DISTINCT clause"),
            (!select.group_by.is_empty(), "GROUP BY clause"),
            (having.is_some(), "HAVING clause"),
            (has_aggregates, "aggregate functions"),
            (!calls.windows.is_empty(), "window functions"),
            (!calls.sets.is_empty(), "set-returning functions in the target list"),
        ];
        if let Some((_, obstacle)) = obstacles.into_iter().find(|&(is_present, _)| is_present) {
            lock::refuse(locking, &format!("is not allowed with {obstacle}"))?;
        }
        let lock = self.lock_rows(locking, &mut source)?;

        self.drop_unread_presences(&mut source.node);
        if having.is_some() && !has_aggregates && select.group_by.is_empty() {
            // There is one group, whatever the rows are.
            source.node = source.node.filter(vec![Expr::boolean(false)]);
        }
        let mut stack = Stack::new(source.node);
        if has_aggregates || having.is_some() || !select.group_by.is_empty() {
            let keys = ending.keys.iter_mut().map(|key| &mut key.expr);
            let exprs =
                ending.targets.iter_mut().map(|target| &mut target.value).chain(keys).chain(&mut having);
            stack = self.grouped(stack, grouping, exprs.collect())?;
        }
        if let Some(having) = having {
            stack.push(Operator::Filter(having.into_conjuncts()));
        }
        let calls = &mut self.level().calls;
        let windows = std::mem::take(&mut calls.windows);
        expand(&mut stack, calls.take_sets_of(windows.iter().flat_map(|window| window.keys())));
        self.place_windows(&mut stack, windows)?;
        self.end(stack, ending, lock, query.with_ties)
    }

    /// Makes each field a column, after expanding the rows by the set-returning functions that were met.
    pub fn project(&mut self, stack: &mut Stack, fields: &mut [Field]) -> Result<()> {
        expand(stack, std::mem::take(&mut self.level().calls.sets));
        for field in fields.iter_mut().filter(|field| field.value.ty != Type::UNKNOWN) {
            field.value = stack.own_column(self, &field.value)?;
        }
        Ok(())
    }

    fn grouped(&mut self, mut stack: Stack, grouping: Grouping, exprs: Vec<&mut Expr>) -> Result<Stack> {
        expand(&mut stack, self.level().calls.take_sets_of(&grouping.keys));
        let input = stack.finish();
        let calls = &mut self.level().calls;
        let (mut windows, mut sets) = (std::mem::take(&mut calls.windows), std::mem::take(&mut calls.sets));
        let mut exprs: Vec<&mut Expr> = exprs.into_iter().collect();
        exprs.extend(windows.iter_mut().flat_map(|window| window.exprs_mut()));
        exprs.extend(sets.iter_mut().flat_map(|call| &mut call.args));
        let aggregate = self.aggregate(grouping, &input.offered_columns(), exprs)?;
        let calls = &mut self.level().calls;
        (calls.windows, calls.sets) = (windows, sets);
        Ok(Stack::new(input.then(Operator::Aggregate(aggregate))))
    }

    fn ending(
        &mut self,
        mut targets: Vec<Field>,
        select: &ast::Select,
        query: &ast::Query,
    ) -> Result<Ending> {
        let mut keys = Vec::new();
        for item in &query.order_by {
            let (expr, target) = self.key(Clause::OrderBy, "ORDER BY", &item.expr, &mut targets)?;
            let (expr, order) = self.ordered(expr, item)?;
            keys.push(Key { expr, order, target, offset: item.expr.offset });
        }
        let is_distinct = matches!(select.distinct, Some(ast::Distinct::Rows));
        if let Some(stray) = keys.iter().find(|key| key.target.is_none()) {
            if is_distinct {
                let message = "for SELECT DISTINCT, ORDER BY expressions must appear in select list";
                return Err(Error::new(INVALID_COLUMN_REFERENCE, message).at(stray.offset));
            } else if matches!(query.body, ast::QueryBody::SetOperation { .. }) {
                return Err(Error::new(
                    FEATURE_NOT_SUPPORTED,
                    "invalid UNION/INTERSECT/EXCEPT ORDER BY clause",
                )
                .detail("Only result column names can be used, not expressions or functions.")
                .hint("Add the expression/function to every SELECT, or move the UNION into a FROM clause.")
                .at(stray.offset));
            }
        }
        let distinct_keys = match &select.distinct {
            Some(ast::Distinct::On(exprs)) => Some(self.distinct_on(exprs, &mut keys, &mut targets)?),
            _ => None,
        };
        let offset =
            query.skip.as_ref().map(|expr| self.row_count(Clause::Offset, "OFFSET", expr)).transpose()?;
        let count =
            query.limit.as_ref().map(|expr| self.row_count(Clause::Limit, "LIMIT", expr)).transpose()?;
        if query.with_ties
            && query.limit.as_ref().is_some_and(|it| matches!(it.kind, ExprKind::Literal(ast::Literal::Null)))
        {
            let message = "row count cannot be null in FETCH FIRST ... WITH TIES clause";
            return Err(Error::new(stampede_base::sqlstate::INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, message));
        }
        Ok(Ending { targets, keys, distinct_keys, is_distinct, count, offset })
    }

    /// Makes the sort keys start with the DISTINCT ON expressions, and returns how many keys those are.
    fn distinct_on(
        &mut self,
        exprs: &[ast::Expr],
        keys: &mut Vec<Key>,
        targets: &mut [Field],
    ) -> Result<usize> {
        let mut own = Vec::new();
        for written in exprs {
            let (expr, target) = self.key(Clause::OrderBy, "DISTINCT ON", written, targets)?;
            super::group::check_equality(expr.ty)?;
            own.push(Key { expr, order: SortOrder::default(), target, offset: written.offset });
        }
        let leading = keys.iter().take_while(|key| own.iter().any(|it| it.expr == key.expr)).count();
        own.retain(|it| keys[..leading].iter().all(|key| key.expr != it.expr));
        if let Some(stray) = own.first().filter(|_| leading < keys.len()) {
            let message = "SELECT DISTINCT ON expressions must match initial ORDER BY expressions";
            return Err(Error::new(INVALID_COLUMN_REFERENCE, message).at(stray.offset));
        }
        let count = leading + own.len();
        keys.extend(own);
        Ok(count)
    }

    /// The outputs, with a column for each that must be computed before the sort, after DISTINCT if there is one.
    /// The others wait: those that are volatile, whose row may never be asked for, or whose row a lock may change.
    fn outputs_to_sort(
        &mut self,
        stack: &mut Stack,
        ending: &Ending,
        may_wait: impl Fn(&Expr) -> bool,
    ) -> Result<Vec<Field>> {
        let mut outputs = ending.targets.clone();
        for (position, output) in outputs.iter_mut().enumerate() {
            let is_key = ending.is_distinct || ending.keys.iter().any(|key| key.target == Some(position));
            let waits =
                may_wait(&output.value) || output.value.is_volatile() || output.value.ty == Type::UNKNOWN;
            if is_key || !waits {
                let value = self.resolved(Term::new(output.value.clone(), output.offset))?;
                output.value = stack.own_column(self, &value)?;
            }
        }
        if ending.is_distinct {
            let keys = self.keyed_fields(&mut outputs)?;
            stack.push(Operator::Aggregate(Aggregate::new(keys, Vec::new())));
        }
        Ok(outputs)
    }

    fn end(
        &mut self,
        mut stack: Stack,
        mut ending: Ending,
        lock: Option<Operator>,
        with_ties: bool,
    ) -> Result<Relation> {
        let is_limited = ending.count.is_some() || ending.offset.is_some();
        // Rows are expanded after the sort, unless it is by the values of a set.
        let sets: ColumnSet = self.level().calls.sets.iter().map(|call| call.output).collect();
        let reads_set = |expr: &Expr| !sets.is_empty() && !expr.columns().is_disjoint(&sets);
        if ending.is_distinct || ending.keys.iter().any(|key| reads_set(&key.expr)) {
            expand(&mut stack, std::mem::take(&mut self.level().calls.sets));
        }
        let may_wait = ending.keys.is_empty() || is_limited || lock.is_some();
        let mut outputs = self.outputs_to_sort(&mut stack, &ending, |value| may_wait || reads_set(value))?;
        let keys = ending
            .keys
            .into_iter()
            .map(|key| (key.target.map_or(key.expr, |it| outputs[it].value.clone()), key.order));
        let keys: Vec<_> = keys.collect();
        let sort_keys = stack.sort_keys(self, &keys)?;
        stack.sort(sort_keys.clone());
        if let Some(count) = ending.distinct_keys {
            let keys = stack.sort_keys(self, &keys[..count])?;
            stack.push(Operator::Unique(keys));
        }
        if let Some(lock) = lock {
            stack.push(lock);
            stack.forget_computed();
            outputs = std::mem::take(&mut ending.targets);
        }
        self.project(&mut stack, &mut outputs)?;
        if is_limited {
            let ties: Vec<SortKey> = if with_ties { sort_keys } else { Vec::new() };
            stack.push(Operator::Limit { count: ending.count, offset: ending.offset, ties });
        }
        Ok(Relation { node: stack.finish(), fields: outputs })
    }
}
