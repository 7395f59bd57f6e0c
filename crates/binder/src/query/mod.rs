//! Queries.
//!
//! A SELECT becomes this chain of nodes, of which most are usually absent: FROM, WHERE, grouping, HAVING,
//! windows, set-returning functions, DISTINCT, ORDER BY, row locks, the select list, LIMIT.

mod calls;
mod common_table;
mod from;
mod function;
mod group;
mod hypothetical;
mod join;
mod lock;
mod order;
mod replay;
mod sample;
mod select;
mod set_operation;
mod stack;
mod traversal;
mod window;
mod within_group;

pub(crate) use calls::Calls;
pub(crate) use common_table::{CommonTable, in_order_of_need};
pub(crate) use from::Source;
pub(crate) use lock::recheck;
pub(crate) use stack::Stack;
use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};
use stampede_plan::{Expr, Node, Operator};
use stampede_syntax::ast;
use stampede_types::Type;

use crate::binder::{Binder, Relation, id_of};
use crate::clause::Clause;
use crate::expr::Term;
use crate::range::{Field, Range};

impl Binder<'_> {
    pub fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        self.locked_query(query, &[])
    }

    /// Binds a query in FROM, which inherits the locking clauses that name it.
    pub fn locked_query(&mut self, query: &ast::Query, inherited: &[ast::Locking]) -> Result<Relation> {
        let locking = [&query.locking, inherited].concat();
        self.with(&query.with, |binder| {
            let relation = match &query.body {
                ast::QueryBody::Select(select) => return binder.select(select, query, &locking),
                ast::QueryBody::Values(rows) => {
                    lock::refuse(&query.locking, "cannot be applied to VALUES")?;
                    binder.values(rows)?
                }
                ast::QueryBody::SetOperation { .. } => {
                    lock::refuse(&locking, "is not allowed with UNION/INTERSECT/EXCEPT")?;
                    binder.set_operation(query)?
                }
            };
            if query.order_by.is_empty() && query.limit.is_none() && query.skip.is_none() {
                return Ok(relation);
            }
            binder.level().ranges.push(Range::new(None, relation.fields.clone()));
            binder.select_from(
                Source::of(relation.node),
                relation.fields,
                &ast::Select::default(),
                query,
                &[],
            )
        })
    }

    /// Makes each field of a relation a column, of type text where it was unknown.
    pub fn settle(&mut self, Relation { node, mut fields }: Relation) -> Result<Relation> {
        let mut computed = Vec::new();
        for field in fields.iter_mut().filter(|field| field.value.as_column().is_none()) {
            let value = self.resolved(Term::new(field.value.clone(), field.offset))?;
            field.value = self.computed_column(value.ty, [&value])?;
            computed.push((field.column(), value));
        }
        Ok(Relation { node: node.compute(computed), fields })
    }

    /// Binds the rows of VALUES, which all have one length.
    pub fn value_rows<T>(
        &mut self,
        rows: &[Vec<ast::Expr>],
        bind: impl Fn(&mut Self, &[ast::Expr]) -> Result<Vec<T>>,
    ) -> Result<Vec<Vec<T>>> {
        let mut bound: Vec<Vec<T>> = Vec::with_capacity(rows.len());
        for row in rows {
            let values = bind(self, row)?;
            if bound.first().is_some_and(|first| first.len() != values.len()) {
                let error = Error::new(SYNTAX_ERROR, "VALUES lists must all be the same length");
                return Err(error.at(row.first().map_or(0, |expr| expr.offset)));
            }
            bound.push(values);
        }
        Ok(bound)
    }

    fn values(&mut self, rows: &[Vec<ast::Expr>]) -> Result<Relation> {
        let terms = self.in_clause(Clause::Values, |binder| binder.value_rows(rows, Self::expand_list))?;
        let width = terms.first().map_or(0, Vec::len);
        let mut terms: Vec<_> = terms.into_iter().map(Vec::into_iter).collect();
        let mut rows: Vec<Vec<Expr>> = vec![Vec::with_capacity(width); terms.len()];
        let mut fields = Vec::new();
        for number in 1..=width {
            let (values, ty): (_, Type) =
                self.unify("VALUES", terms.iter_mut().filter_map(Iterator::next).collect())?;
            let name = format!("column{number}");
            let column = self.named_column(Some("*VALUES*"), &name, ty, self.collation_of(&values)?);
            fields.push(Field::new(name, column));
            rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
        }
        let columns = fields.iter().map(|field| id_of(&field.value)).collect();
        Ok(Relation { node: Node::new(Operator::Values { columns, rows }, []), fields })
    }
}
