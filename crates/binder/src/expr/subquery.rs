//! Queries inside expressions.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_plan::{
    Aggregate, AggregateCall, Expr, ExprOp, Node, Operator, Subquery, SubqueryKind, substitute,
};
use stampede_syntax::ast;
use stampede_types::Type;

use super::Term;
use super::compare::Side;
use crate::binder::{Binder, Relation, id_of};
use crate::clause::Clause;
use crate::range::Field;

impl Binder<'_> {
    pub(super) fn exists(&mut self, query: &ast::Query) -> Result<Expr> {
        let mut node = self.inner_query(query)?.node;
        // The select list is never computed, so its errors are never raised.
        while matches!(node.op, Operator::Compute(_)) {
            node = node.inputs.remove(0);
        }
        Ok(subquery(SubqueryKind::Exists, node, &[], Vec::new(), Type::BOOL))
    }

    pub(super) fn scalar_query(&mut self, query: &ast::Query) -> Result<Expr> {
        let (node, value) = self.single_column(query)?;
        Ok(subquery(SubqueryKind::Scalar, node, std::slice::from_ref(&value), Vec::new(), value.ty))
    }

    pub(super) fn array_query(&mut self, query: &ast::Query) -> Result<Expr> {
        let (node, value) = self.single_column(query)?;
        if value.ty.is_array_type() {
            return self.stacked(node, value);
        }
        Ok(subquery(SubqueryKind::Array, node, std::slice::from_ref(&value), Vec::new(), value.ty.array()))
    }

    /// The arrays that `node` gives, as one of a further dimension.
    fn stacked(&mut self, node: Node, array: Expr) -> Result<Expr> {
        let applied = self.function("array_agg", vec![Term::new(array, 0)])?;
        let all = self.computed_column(applied.result, &applied.args)?;
        let call = AggregateCall::plain(id_of(&all), applied.routine, applied.args);
        let node = node.then(Operator::Aggregate(Aggregate::new(Vec::new(), vec![call])));
        let (ty, none) = (all.ty, Expr::new(ExprOp::Array, [], all.ty));
        self.value_over(node, Expr::new(ExprOp::Coalesce, [all, none], ty))
    }

    pub(super) fn quantified_query(
        &mut self,
        left: &ast::Expr,
        symbol: &str,
        quantifier: ast::Quantifier,
        query: &ast::Query,
    ) -> Result<Expr> {
        let mut relation = Some(self.inner_query(query)?);
        let left = self.side(left)?;
        self.sharing_side(left, &mut |binder, left| {
            let Relation { node, fields } = relation.take().expect("a body is built once");
            let test = binder.compare_with_fields(left, symbol, &fields)?;
            let test = binder.argument_of("ANY/ALL", Term::new(test, 0), Type::BOOL)?;
            let outputs: Vec<_> = fields.into_iter().map(|field| field.value).collect();
            Ok(subquery(SubqueryKind::Quantified(quantifier), node, &outputs, vec![test], Type::BOOL))
        })
    }

    /// `(a, b) < (SELECT x, y …)`. The comparison stays outside, so that the query need not run for each left row.
    pub(super) fn compare_with_query(
        &mut self,
        left: Side,
        symbol: &str,
        query: &ast::Query,
    ) -> Result<Expr> {
        let Relation { node, mut fields } = self.inner_query(query)?;
        let record = self.record_over(node, &fields)?;
        self.naming_value(Term::new(record, 0), |binder, record| {
            // A field of an anonymous record has no collation, so columns stand for them while the test is bound.
            let mut parts = Vec::new();
            for (position, Field { value, .. }) in fields.iter_mut().enumerate() {
                *value = binder.computed_column(value.ty, [&*value])?;
                parts.push((
                    id_of(value),
                    Expr::new(ExprOp::Field(position), [record.expr.clone()], value.ty),
                ));
            }
            let mut test = binder.compare_with_fields(left, symbol, &fields)?;
            test.rewrite(&mut substitute(&parts));
            Ok(test)
        })
    }

    /// A query that gives one record, for `SET (a, b) = (SELECT …)`, and the types of the record's fields.
    pub fn row_query(&mut self, query: &ast::Query) -> Result<(Expr, Vec<Type>)> {
        let Relation { node, fields } = self.inner_query(query)?;
        Ok((self.record_over(node, &fields)?, fields.iter().map(|field| field.value.ty).collect()))
    }

    fn record_over(&mut self, node: Node, fields: &[Field]) -> Result<Expr> {
        let values: Vec<_> = fields.iter().map(|field| field.value.clone()).collect();
        self.value_over(node, Expr::new(ExprOp::Row, values, Type::RECORD))
    }

    pub fn value_over(&mut self, node: Node, value: Expr) -> Result<Expr> {
        let column = self.computed_column(value.ty, [])?;
        let node = node.compute(vec![(id_of(&column), value)]);
        Ok(subquery(SubqueryKind::Scalar, node, std::slice::from_ref(&column), Vec::new(), column.ty))
    }

    fn compare_with_fields(&mut self, left: Side, symbol: &str, fields: &[Field]) -> Result<Expr> {
        let left = match left {
            Side::Value(term) => vec![term],
            Side::Row(terms) => terms,
        };
        if left.len() != fields.len() {
            let amount = if left.len() < fields.len() { "many" } else { "few" };
            return Err(Error::new(SYNTAX_ERROR, format!("subquery has too {amount} columns")));
        }
        let right = fields.iter().map(|field| Term::new(field.value.clone(), field.offset));
        self.compare(symbol, Side::Row(left), Side::Row(right.collect()))
    }

    fn single_column(&mut self, query: &ast::Query) -> Result<(Node, Expr)> {
        let Relation { node, fields } = self.inner_query(query)?;
        match <[Field; 1]>::try_from(fields) {
            Ok([field]) => Ok((node, field.value)),
            Err(_) => Err(Error::new(SYNTAX_ERROR, "subquery must return only one column")),
        }
    }

    fn inner_query(&mut self, query: &ast::Query) -> Result<Relation> {
        let clause = self.level().clause;
        if !clause.allows_subqueries() {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("cannot use subquery in {}", clause.name().trim_end_matches('s')),
            ));
        }
        self.count_relation()?;
        // Bound afresh, a subquery would have other columns and so never equal its twin.
        let spelling = query.spelling.as_ref().filter(|_| clause != Clause::Where);
        if let Some(twin) = self.level().subqueries.as_ref().and_then(|known| known.get(spelling?)) {
            return Ok(twin.clone());
        }
        let lifted = self.parameters.literal_offsets.len();
        let relation = self.query(query).and_then(|relation| self.settle(relation))?;
        if self.parameters.literal_offsets.len() == lifted
            && let Some((known, spelling)) = self.level().subqueries.as_mut().zip(spelling)
            && !relation.node.is_volatile()
        {
            known.insert(spelling.clone(), relation.clone());
        }
        Ok(relation)
    }
}

fn subquery(kind: SubqueryKind, root: Node, outputs: &[Expr], args: Vec<Expr>, ty: Type) -> Expr {
    Expr::new(
        ExprOp::Subquery(Box::new(Subquery { kind, root, outputs: outputs.iter().map(id_of).collect() })),
        args,
        ty,
    )
}
