//! Queries: their outputs, and the clauses that refer to those.

use stampede_base::{Result, stack};
use stampede_functions::common_type;
use stampede_syntax::ast::{self, ExprKind, GroupItem, Literal, QualifiedName, QueryBody, Target};
use stampede_types::Type;

use super::from::slots;
use super::{Item, Output, Rewriter, Scope, node};
use crate::expr::column_name;
use crate::query::in_order_of_need;

const NO_NAME: &str = "?column?";

/// The name and the listed columns of a recursive query, under which its second term reads its first.
type Itself<'a> = Option<(&'a String, &'a [ast::Ident])>;

/// How a query's outputs are named.
#[derive(Clone, Copy)]
pub(super) struct Labels<'a> {
    /// In place of their own names.
    pub names: &'a [String],
    /// Whether anything reads the outputs by name.
    pub are_visible: bool,
}

impl Labels<'_> {
    pub const OWN: Self = Self { names: &[], are_visible: true };
}

impl Rewriter<'_> {
    pub(super) fn settled_query(&mut self, query: &mut ast::Query, labels: Labels) -> Result<Vec<Output>> {
        let mut outputs = self.query(query, labels)?;
        outputs
            .iter_mut()
            .filter(|output| output.1 == Type::UNKNOWN)
            .for_each(|output| output.1 = Type::TEXT);
        self.settle_outputs(query, &outputs)?;
        Ok(outputs)
    }

    fn settle_outputs(&mut self, query: &mut ast::Query, outputs: &[Output]) -> Result<()> {
        let QueryBody::Select(select) = &mut query.body else { return Ok(()) };
        select
            .targets
            .iter_mut()
            .zip(outputs)
            .try_for_each(|(target, output)| self.settle(&mut target.expr, output.1))
    }

    /// An output that is a literal may be left with no type.
    pub(super) fn query(&mut self, query: &mut ast::Query, labels: Labels) -> Result<Vec<Output>> {
        self.query_reading(query, labels, None)
    }

    fn query_reading(
        &mut self,
        query: &mut ast::Query,
        labels: Labels,
        itself: Itself,
    ) -> Result<Vec<Output>> {
        stack::check_depth()?;
        self.scopes.push(Scope::default());
        if let QueryBody::Select(select) = &query.body {
            self.plan_names(&select.from, query.with.as_ref())?;
        }
        self.with(&mut query.with)?;
        let outputs = match &mut query.body {
            QueryBody::Select(select) => self.select(select, &mut query.order_by, labels)?,
            body => {
                let outputs = self.combination(body, labels, itself)?;
                self.combination_order(&mut query.order_by, &outputs)?;
                outputs
            }
        };
        for count in query.skip.iter_mut().chain(&mut query.limit) {
            if !matches!(count.kind, ExprKind::Literal(Literal::Null)) {
                self.expr_as(count, Type::INT8)?;
            }
        }
        for locking in &mut query.locking {
            let is_named =
                |name| locking.tables.is_empty() || locking.tables.iter().any(|it| it.name == name);
            let items = self.scope().items.iter().filter(|item| item.written.clone().is_some_and(is_named));
            locking.tables = items.map(|item| QualifiedName::bare(&item.shown, 0)).collect();
        }
        self.scopes.pop();
        Ok(outputs)
    }

    pub(super) fn with(&mut self, with: &mut Option<ast::With>) -> Result<()> {
        let Some(with) = with else { return Ok(()) };
        in_order_of_need(with)?
            .into_iter()
            .try_for_each(|at| self.common_table(&mut with.tables[at], with.recursive))
    }

    fn common_table(&mut self, table: &mut ast::CommonTable, may_recurse: bool) -> Result<()> {
        let (name, names) = (&table.name.name, &table.columns);
        let outputs = match &mut table.statement {
            ast::Statement::Query(query)
                if may_recurse && matches!(query.body, QueryBody::SetOperation { .. }) =>
            {
                self.query_reading(query, Labels::OWN, Some((name, names)))?
            }
            statement => self.statement(statement)?,
        };
        let mut outputs = renamed(outputs, names);
        let path = Type::RECORD.array();
        outputs.extend(
            table
                .search
                .iter()
                .map(|it| (it.sequence.name.clone(), if it.is_breadth_first { Type::RECORD } else { path })),
        );
        if let Some(cycle) = &mut table.cycle {
            let mark = cycle.values.iter_mut().flatten().try_fold(Type::BOOL, |_, value| self.expr(value))?;
            outputs.extend([(cycle.mark.name.clone(), mark), (cycle.path.name.clone(), path)]);
        }
        self.scope().common_tables.push((name.clone(), outputs));
        Ok(())
    }

    /// VALUES or a set operation.
    fn combination(&mut self, body: &mut QueryBody, labels: Labels, itself: Itself) -> Result<Vec<Output>> {
        let (left, right) = match body {
            QueryBody::SetOperation { left, right, .. } => (left, right),
            QueryBody::Values(rows) => return self.values(rows),
            QueryBody::Select(select) => return self.select(select, &mut [], labels),
        };
        let mut outputs = self.query(left, labels)?;
        if let Some((name, columns)) = itself {
            let known =
                |(name, ty): &Output| (name.clone(), if *ty == Type::UNKNOWN { Type::TEXT } else { *ty });
            let outputs = renamed(outputs.iter().map(known).collect(), columns);
            // It goes first, as the query's own WITH may hide it.
            self.scope().common_tables.insert(0, (name.clone(), outputs));
        }
        for (output, other) in
            outputs.iter_mut().zip(self.query(right, Labels { are_visible: false, ..labels })?)
        {
            output.1 = common_type("UNION", &[output.1, other.1])?;
        }
        self.settle_outputs(left, &outputs).and(self.settle_outputs(right, &outputs))?;
        Ok(outputs)
    }

    /// A key that names an output becomes its number. After VALUES, a key may be an expression over the outputs too.
    fn combination_order(&mut self, order: &mut [ast::OrderItem], outputs: &[Output]) -> Result<()> {
        if !order.is_empty() {
            self.scope().items.push(Item::new(None, String::new(), slots(outputs.to_vec())));
        }
        for ast::OrderItem { expr: key, .. } in order {
            match output_named_by(key, outputs) {
                Some(position) => key.kind = ExprKind::Literal(Literal::Integer(position as i64 + 1)),
                None => _ = self.expr(key)?,
            }
        }
        Ok(())
    }

    fn values(&mut self, rows: &mut [Vec<ast::Expr>]) -> Result<Vec<Output>> {
        for row in &mut *rows {
            *row = self.without_stars(std::mem::take(row))?;
        }
        let width = rows.first().map_or(0, Vec::len);
        let column = |position: usize| {
            let values = rows.iter_mut().filter_map(|row| row.get_mut(position));
            let ty = common_type(
                "VALUES",
                &values.map(|value| self.open_expr(value)).collect::<Result<Vec<_>>>()?,
            )?;
            rows.iter_mut()
                .filter_map(|row| row.get_mut(position))
                .try_for_each(|value| self.settle(value, ty))?;
            Ok((format!("column{}", position + 1), ty))
        };
        (0..width).map(column).collect()
    }

    fn select(
        &mut self,
        select: &mut ast::Select,
        order: &mut [ast::OrderItem],
        labels: Labels,
    ) -> Result<Vec<Output>> {
        select.from.iter_mut().try_for_each(|item| self.item(item))?;
        let outputs = self.targets(&mut select.targets, labels)?;
        for condition in select.filter.iter_mut().chain(&mut select.having) {
            self.expr_as(condition, Type::BOOL)?;
        }
        let distinct_keys =
            if let Some(ast::Distinct::On(keys)) = &mut select.distinct { &mut keys[..] } else { &mut [] };
        for key in order.iter_mut().map(|item| &mut item.expr).chain(distinct_keys) {
            self.key(key, &select.targets, &outputs)?;
            self.tell_from_outputs(key, &select.targets);
        }
        for key in select.group_by.iter_mut().flat_map(keys_in) {
            let mut items = self.scope().items.iter().filter(|item| item.offers_columns);
            if bare_name(key).is_some_and(|name| items.any(|item| item.column(name).is_some())) {
                self.expr(key)?;
            } else {
                self.key(key, &select.targets, &outputs)?;
            }
        }
        select.windows.iter_mut().try_for_each(|(_, window)| self.window(window))?;
        Ok(outputs)
    }

    pub(super) fn targets(&mut self, targets: &mut Vec<Target>, labels: Labels) -> Result<Vec<Output>> {
        let (mut exprs, mut outputs) = (Vec::new(), Vec::new());
        for Target { mut expr, alias } in std::mem::take(targets) {
            let slots = match &expr.kind {
                ExprKind::Star(names) if names.is_empty() => {
                    let items = self.scope().items.iter().filter(|item| item.offers_columns);
                    items.flat_map(|item| item.columns.clone()).collect()
                }
                ExprKind::Star(names) => self.item_named(names)?.columns.clone(),
                ExprKind::Access { path, .. } if matches!(path.last(), Some(ast::Accessor::Star)) => {
                    for (field, output) in self.spread(expr)? {
                        exprs.push(field);
                        outputs.push(output);
                    }
                    continue;
                }
                _ => {
                    let name = alias.or_else(|| column_name(&expr)).unwrap_or_else(|| NO_NAME.into());
                    let ty = self.open_expr(&mut expr)?;
                    self.keep_whole(&mut expr, ty)?;
                    outputs.push((name, ty));
                    exprs.push(expr);
                    continue;
                }
            };
            for slot in slots {
                let column = node(self.shown(&slot));
                exprs.push(node(ExprKind::Column(vec![self.parts.add(column)])));
                outputs.push((slot.written, slot.ty));
            }
        }
        for (position, (expr, (own_name, _))) in exprs.into_iter().zip(&outputs).enumerate() {
            let name = labels.names.get(position).unwrap_or(own_name);
            let implied =
                self.shown_column(&expr).map(String::as_str).or((!labels.are_visible).then_some(NO_NAME));
            targets.push(Target { alias: (implied != Some(name)).then(|| name.clone()), expr });
        }
        Ok(outputs)
    }

    /// The fields that `(row).*` stands for.
    fn spread(&mut self, mut row: ast::Expr) -> Result<Vec<(ast::Expr, Output)>> {
        if let ExprKind::Access { operand, path } = &mut row.kind {
            path.pop();
            if path.is_empty() {
                row = (**operand).clone();
            }
        }
        let ty = self.open_expr(&mut row)?;
        let spread = self.known_fields(ty).into_iter().map(|field| {
            let path = vec![ast::Accessor::Field(self.binder.present_field_name(ty, &field.0))];
            (node(ExprKind::Access { operand: Box::new(row.clone()), path }), field)
        });
        Ok(spread.collect())
    }

    /// The fields that a row type had when the query was written.
    pub(super) fn known_fields(&self, ty: Type) -> Vec<Output> {
        let fields = ty.fields().unwrap_or_default();
        fields
            .iter()
            .filter_map(|field| Some((self.binder.written_field_name(ty, &field.name)?, field.ty)))
            .collect()
    }

    fn shown_column<'e>(&'e self, expr: &'e ast::Expr) -> Option<&'e String> {
        if let ExprKind::Column(names) = &self.parts.resolve(expr).kind { names.last() } else { None }
    }

    /// A key that names an output becomes that output's expression.
    fn key(&mut self, key: &mut ast::Expr, targets: &[Target], outputs: &[Output]) -> Result<()> {
        let Some(position) = output_named_by(key, outputs) else { return self.expr(key).map(drop) };
        *key = targets[position].expr.clone();
        self.settle(key, Type::TEXT)?;
        if let ExprKind::Literal(literal) = &key.kind {
            let ty = match literal {
                Literal::Integer(_) => "int4",
                Literal::Bool(_) => "bool",
                _ => "numeric",
            };
            let to = Box::new(stampede_syntax::parse_type_name(ty)?);
            *key = node(ExprKind::Cast { operand: Box::new(key.clone()), to });
        }
        Ok(())
    }

    /// Qualifies a column in ORDER BY if another output has its name.
    fn tell_from_outputs(&mut self, key: &mut ast::Expr, targets: &[Target]) {
        let Some(name) = bare_name(self.parts.resolve(key)).cloned() else { return };
        let is_rival = |target: &Target| target.alias.as_ref() == Some(&name);
        if let ([item], true) = (&self.scope().items[..], targets.iter().any(is_rival)) {
            *key = node(ExprKind::Column(vec![item.shown.clone(), name]));
        }
    }
}

fn renamed(mut outputs: Vec<Output>, names: &[ast::Ident]) -> Vec<Output> {
    outputs.iter_mut().zip(names).for_each(|(output, name)| output.0.clone_from(&name.name));
    outputs
}

fn bare_name(expr: &ast::Expr) -> Option<&String> {
    if let ExprKind::Column(names) = &expr.kind { names.first().filter(|_| names.len() == 1) } else { None }
}

fn output_named_by(key: &ast::Expr, outputs: &[Output]) -> Option<usize> {
    match key.kind {
        ExprKind::Literal(Literal::Integer(number)) => {
            usize::try_from(number - 1).ok().filter(|&at| at < outputs.len())
        }
        _ => outputs.iter().position(|output| Some(&output.0) == bare_name(key)),
    }
}

fn keys_in(item: &mut GroupItem) -> Vec<&mut ast::Expr> {
    match item {
        GroupItem::Expr(key) => vec![key],
        GroupItem::Set(keys) => keys.iter_mut().collect(),
        GroupItem::Rollup(sets) | GroupItem::Cube(sets) => sets.iter_mut().flatten().collect(),
        GroupItem::GroupingSets(items) => items.iter_mut().flat_map(keys_in).collect(),
    }
}
