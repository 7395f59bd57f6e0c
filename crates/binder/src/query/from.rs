//! The items of FROM, and WHERE.

use std::sync::Arc;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, SYNTAX_ERROR};
use stampede_base::{Error, Result, stack};
use stampede_plan::{BoundTable, Expand, Expr, JoinKind, Node, Operator, Scan, SetCall};
use stampede_syntax::ast::{self, ExprKind, FromItem, Locking};
use stampede_types::{Collation, Type};

use super::lock::applying_to;
use crate::Intent;
use crate::binder::{Binder, Relation, id_of};
use crate::clause::Clause;
use crate::expr::column_name;
use crate::scope::{Field, Range};

/// The rows that a statement works on.
pub(crate) struct Source {
    pub node: Node,
    /// Copies of the conditions that every row has passed, where they may have to be checked again.
    pub conditions: Vec<Expr>,
}

impl Source {
    pub fn of(node: Node) -> Self {
        Self { node, conditions: Vec::new() }
    }

    pub fn scan(table: &Arc<BoundTable>) -> Self {
        Self::of(Node::new(
            Operator::Scan(Scan { table: table.clone(), filter: Vec::new(), access: None }),
            [],
        ))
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
        let conditions =
            self.in_clause(Clause::Where, |binder| binder.condition(filter, "WHERE"))?.into_conjuncts();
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
            FromItem::Table(ast::TableRef { name, alias }) => {
                let (source, range) = self
                    .table(name, name_in(alias).unwrap_or(&name.name), locking)
                    .map_err(|error| error.at(name.offset))?;
                (source, range, alias)
            }
            FromItem::Subquery { query, lateral, alias } => {
                let first_visible =
                    if *lateral { self.level().first_visible } else { self.level().ranges.len() };
                let inherited = applying_to(locking, name_in(alias));
                let relation =
                    self.hiding_ranges(first_visible, |binder| binder.locked_query(query, &inherited))?;
                let Relation { node, fields } = self.settle(relation)?;
                (Source::of(node), Range::new(name_in(alias).map(Into::into), fields), alias)
            }
            FromItem::Functions { functions, with_ordinality, alias, .. } => {
                let (node, range) = self.functions(functions, *with_ordinality, alias)?;
                (Source::of(node), range, alias)
            }
        };
        let range = range.renamed(alias.as_ref().map_or(&[], |alias| &alias.columns))?;
        self.level().add(range)?;
        Ok(source)
    }

    fn table(
        &mut self,
        name: &ast::QualifiedName,
        alias: &str,
        locking: &[Locking],
    ) -> Result<(Source, Range)> {
        if let Some(Relation { node, fields }) = self.common_table(name, alias)? {
            return Ok((Source::of(node), Range::new(Some(alias.into()), fields)));
        }
        let intent =
            if applying_to(locking, Some(alias)).is_empty() { Intent::Read } else { Intent::LockRows };
        let table = self.source_table(&self.resolver.table(name, intent)?, alias)?;
        Ok((Source::scan(&table), Range::of_table(&table)))
    }

    fn functions(
        &mut self,
        functions: &[ast::FromFunction],
        with_ordinality: bool,
        alias: &Option<ast::Alias>,
    ) -> Result<(Node, Range)> {
        if let Some((name, _)) = functions.iter().flat_map(|function| &function.columns).next() {
            let message = "a column definition list is only allowed for functions returning \"record\"";
            return Err(Error::new(SYNTAX_ERROR, message).at(name.offset));
        }
        let written: Vec<_> = functions.iter().flat_map(|function| one_array_each(&function.call)).collect();
        let function_name = |call: &ast::Expr| column_name(call).unwrap_or_else(|| "?column?".into());
        let qualifier = name_in(alias).map_or_else(|| function_name(&written[0]), Into::into);
        let (mut calls, mut values, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        for (position, call) in written.iter().enumerate() {
            let (value, set) = self.function_item(call)?;
            let name = match alias.as_ref().and_then(|alias| alias.columns.get(position)) {
                Some(column) => column.name.clone(),
                None if written.len() == 1 => qualifier.clone(),
                None => function_name(call),
            };
            let column = self.named_column(Some(&qualifier), &name, value.ty, self.collation_of([&value])?);
            match set {
                Some(set) => calls.push(SetCall { output: id_of(&column), ..set }),
                None => values.push((id_of(&column), value)),
            }
            fields.push(Field::new(name, column));
        }
        let ordinality = with_ordinality
            .then(|| self.named_column(Some(&qualifier), "ordinality", Type::INT8, Collation::Default));
        let ordinality_id = ordinality.as_ref().map(id_of);
        fields.extend(ordinality.map(|column| Field::new("ordinality", column)));
        let node = if calls.is_empty() {
            values.extend(
                ordinality_id
                    .map(|id| (id, Expr::constant(stampede_vector::Datum::from_fixed(1_i64), Type::INT8))),
            );
            Node::single_row().compute(values)
        } else if values.is_empty() {
            Node::single_row().then(Operator::Expand(Expand {
                calls,
                ordinality: ordinality_id,
                alias: Some(qualifier.clone()),
            }))
        } else {
            return Err(Error::unsupported("ROWS FROM with both set-returning and plain functions"));
        };
        Ok((node, Range::new(Some(qualifier), fields)))
    }

    /// The function's value, and its call if it returns a set.
    fn function_item(&mut self, call: &ast::Expr) -> Result<(Expr, Option<SetCall>)> {
        let term = self.expr_in(Clause::FromFunction, call)?;
        let (value, mut sets) = (self.resolved(term)?, std::mem::take(&mut self.level().calls.sets));
        let set = sets.pop_if(|set| value.as_column() == Some(set.output));
        if !sets.is_empty() {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                "set-returning functions must appear at top level of FROM",
            ));
        } else if value.ty == Type::RECORD {
            return Err(Error::unsupported("a function in FROM that returns a row value"));
        }
        Ok((value, set))
    }
}

fn name_in(alias: &Option<ast::Alias>) -> Option<&str> {
    alias.as_ref().map(|alias| alias.name.name.as_str())
}

/// In FROM, `unnest(a, b)` means `ROWS FROM (unnest(a), unnest(b))`.
fn one_array_each(function: &ast::Expr) -> Vec<ast::Expr> {
    match &function.kind {
        ExprKind::Call(call) if call.name.name == "unnest" && call.args.len() > 1 => {
            let unnest = |array: &ast::Expr| {
                ExprKind::Call(Box::new(ast::Call::plain(call.name.clone(), vec![array.clone()])))
            };
            call.args.iter().map(|array| ast::Expr { kind: unnest(array), offset: function.offset }).collect()
        }
        _ => vec![function.clone()],
    }
}
