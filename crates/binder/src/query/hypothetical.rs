//! Hypothetical-set aggregates. Each is arithmetic on counts of the rows that sort before the given one, so
//! nothing is sorted.

use stampede_base::sqlstate::UNDEFINED_FUNCTION;
use stampede_base::{Error, Result};
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast;
use stampede_types::{SortOrder, Type};

use super::calls::{Marks, Selection};
use super::within_group::refuse_over;
use crate::binder::Binder;
use crate::expr::Term;

pub(super) const NAMES: [&str; 4] = ["rank", "dense_rank", "percent_rank", "cume_dist"];

/// A key of WITHIN GROUP, and the hypothetical row's value for it.
struct Key {
    own: Expr,
    given: Expr,
    order: SortOrder,
}

impl Binder<'_> {
    pub(super) fn hypothetical_call(&mut self, name: &str, call: &ast::Call) -> Result<Expr> {
        let marks = self.level().calls.marks();
        let keys = self.hypothetical_keys(name, call)?;
        let (own, given): (Vec<_>, Vec<_>) =
            keys.iter().map(|key| (key.own.clone(), key.given.clone())).unzip();
        let [own, given] = [own, given].map(|fields| Expr::new(ExprOp::Row, fields, Type::RECORD));
        let (filter, precedes) = (self.call_filter(call)?, self.precedes(&keys, name == "cume_dist")?);
        let counted = Some(Expr::all_of(filter.iter().cloned().chain([precedes]).collect()));
        let before =
            self.count(&own, Selection { is_distinct: name == "dense_rank", filter: counted }, marks)?;
        let one = || Term::new(Expr::bigint(1), 0);
        let value = if matches!(name, "percent_rank" | "cume_dist") {
            let all = self.count(&own, Selection { is_distinct: false, filter }, marks)?;
            let parts = match name {
                "cume_dist" => [self.binary("+", before, one())?, self.binary("+", all, one())?],
                _ => [
                    before.expr,
                    Expr::new(ExprOp::Greatest(Default::default()), [all.expr, one().expr], Type::INT8),
                ],
            };
            let [part, whole] = parts.map(|count| self.coerce(Term::new(count, 0), Type::FLOAT8));
            self.binary("/", Term::new(part?, 0), Term::new(whole?, 0))?
        } else {
            self.binary("+", before, one())?
        };
        self.level().calls.hypothetical_rows.push(given.clone());
        // This never holds. It shows the given values outside the counts, where they must be grouped.
        let (never, ty) = (given.tested_for_null(), value.ty);
        Ok(Expr::new(ExprOp::Case, [never, Expr::null(ty), value], ty))
    }

    fn hypothetical_keys(&mut self, name: &str, call: &ast::Call) -> Result<Vec<Key>> {
        let given = self.exprs(&call.args)?;
        let own = call.order_by.iter().map(|item| self.expr(&item.expr)).collect::<Result<Vec<_>>>()?;
        refuse_over(name, call)?;
        if given.len() != own.len() {
            let types: Vec<_> = given.iter().chain(&own).map(|term| term.expr.ty.plain_name()).collect();
            let hint = format!(
                "To use the hypothetical-set aggregate {name}, the number of hypothetical direct arguments (here {}) \
                 must match the number of ordering columns (here {}).",
                given.len(),
                own.len()
            );
            return Err(Error::new(
                UNDEFINED_FUNCTION,
                format!("function {name}({}) does not exist", types.join(", ")),
            )
            .hint(hint));
        }
        let key = |((own, given), item): ((Term, Term), _)| {
            let (mut values, _) = self.unify("WITHIN GROUP", vec![own, given])?;
            let (own, order) = self.ordered(values.remove(0), item)?;
            Ok(Key { own, given: values.remove(0), order })
        };
        own.into_iter().zip(given).zip(&call.order_by).map(key).collect()
    }

    /// Whether a row sorts before the given one. `ties` is the answer for an equal row.
    fn precedes(&mut self, keys: &[Key], ties: bool) -> Result<Expr> {
        let mut branches = Vec::new();
        for Key { own, given, order } in keys {
            let sides = || vec![Term::new(own.clone(), 0), Term::new(given.clone(), 0)];
            let equals = self.operator("=", sides())?;
            let is_earlier = self.operator(if order.descending { ">" } else { "<" }, sides())?.into_expr();
            let by_nulls = if order.nulls_first { own } else { given }.clone().tested_for_null();
            branches.push(Expr::new(ExprOp::IsDistinct(equals.routine), equals.args, Type::BOOL));
            branches.push(Expr::new(ExprOp::Coalesce, [is_earlier, by_nulls], Type::BOOL));
        }
        branches.push(Expr::boolean(ties));
        Ok(Expr::new(ExprOp::Case, branches, Type::BOOL))
    }

    fn count(&mut self, row: &Expr, selection: Selection, marks: Marks) -> Result<Term> {
        let applied = self.function("count", vec![Term::new(row.clone(), 0)])?;
        Ok(Term::new(self.collect_selected(applied, Vec::new(), selection, (marks, 0))?, 0))
    }
}
