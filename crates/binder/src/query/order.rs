//! The keys of ORDER BY, GROUP BY and DISTINCT ON, and the counts of LIMIT and OFFSET.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_plan::Expr;
use stampede_syntax::ast::{self, ExprKind, Literal};
use stampede_types::{SortOrder, Type};

use crate::binder::Binder;
use crate::clause::Clause;
use crate::expr::Term;
use crate::range::Field;

impl Binder<'_> {
    /// A key is an output's name, an output's number, or else an expression over the input. Also returns the
    /// position of the output that it is, if any.
    pub(super) fn key(
        &mut self,
        clause: Clause,
        construct: &str,
        expr: &ast::Expr,
        targets: &mut [Field],
    ) -> Result<(Expr, Option<usize>)> {
        let position = named_target(construct, expr, targets).map_err(|error| error.at(expr.offset))?;
        let Some(position) = position else {
            let term = self.expr_in(clause, expr)?;
            let key = self.resolved(term)?;
            let position = targets.iter().position(|target| target.value == key);
            return Ok((key, position));
        };
        let target = &mut targets[position];
        target.value = self.resolved(Term::new(target.value.clone(), target.offset))?;
        Ok((target.value.clone(), Some(position)))
    }

    pub(super) fn ordered(&mut self, key: Expr, item: &ast::OrderItem) -> Result<(Expr, SortOrder)> {
        let descending = match item.using.as_ref().map(|operator| operator.name.as_str()) {
            None => item.descending,
            Some("<") => false,
            Some(">") => true,
            Some("~<~" | "~>~") => return Err(Error::unsupported("ORDER BY with a pattern operator")),
            Some(other) => {
                return Err(Error::new(
                    WRONG_OBJECT_TYPE,
                    format!("operator {other} is not a valid ordering operator"),
                )
                .hint("Ordering operators must be \"<\" or \">\" members of btree operator families."));
            }
        };
        if !key.ty.has_order() {
            return Err(Error::new(
                UNDEFINED_FUNCTION,
                format!("could not identify an ordering operator for type {}", key.ty),
            )
            .hint("Use an explicit ordering operator or modify the query.")
            .at(item.expr.offset));
        }
        let order = SortOrder {
            descending,
            nulls_first: item.nulls_first.unwrap_or(descending),
            collation: self.ordering_collation_of([&key])?,
        };
        Ok((key, order))
    }

    /// A `bigint` that is the same for all of this query's rows.
    pub(super) fn row_count(&mut self, clause: Clause, construct: &str, expr: &ast::Expr) -> Result<Expr> {
        let term = self.fixed_value(clause, construct, expr)?;
        self.argument_of(construct, term, Type::INT8)
    }

    pub(super) fn fixed_value(&mut self, clause: Clause, construct: &str, expr: &ast::Expr) -> Result<Term> {
        let term = self.expr_in(clause, expr)?;
        if self.innermost_level([&term.expr]) == Some(self.levels.len() - 1) {
            let message = format!("argument of {construct} must not contain variables");
            return Err(Error::new(INVALID_COLUMN_REFERENCE, message).at(term.offset));
        }
        Ok(term)
    }
}

fn named_target(construct: &str, expr: &ast::Expr, targets: &[Field]) -> Result<Option<usize>> {
    match &expr.kind {
        ExprKind::Column(names) if names.len() == 1 => {
            let mut matches = targets.iter().enumerate().filter(|(_, target)| target.name == names[0]);
            let Some((position, first)) = matches.next() else { return Ok(None) };
            if matches.any(|(_, other)| other.value != first.value) {
                return Err(Error::new(
                    AMBIGUOUS_COLUMN,
                    format!("{construct} \"{}\" is ambiguous", names[0]),
                ));
            }
            Ok(Some(position))
        }
        ExprKind::Literal(Literal::Integer(number)) if i32::try_from(*number).is_ok() => {
            match usize::try_from(*number) {
                Ok(number) if (1..=targets.len()).contains(&number) => Ok(Some(number - 1)),
                _ => Err(Error::new(
                    INVALID_COLUMN_REFERENCE,
                    format!("{construct} position {number} is not in select list"),
                )),
            }
        }
        ExprKind::Literal(_) => Err(Error::new(SYNTAX_ERROR, format!("non-integer constant in {construct}"))),
        _ => Ok(None),
    }
}
