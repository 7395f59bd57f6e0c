//! Comparisons, of single values and of rows, and the tests that are built from them.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED, SYNTAX_ERROR, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result, stack};
use stampede_functions::{common_type, resolve_operator};
use stampede_plan::{Expr, ExprOp, Routine, Spelling};
use stampede_syntax::ast::{self, ExprKind, IsTest};
use stampede_types::Type;

use super::{Term, any_of, negated_if};
use crate::binder::Binder;

/// One side of a comparison. Rows that are written out are compared field by field.
#[derive(Clone)]
pub(super) enum Side {
    Value(Term),
    Row(Vec<Term>),
}

impl Binder<'_> {
    pub(super) fn side(&mut self, expr: &ast::Expr) -> Result<Side> {
        match &expr.kind {
            ExprKind::Row(fields) => self.row_fields(fields).map(Side::Row),
            _ => self.expr(expr).map(Side::Value),
        }
    }

    pub(super) fn written_operator(
        &mut self,
        name: &ast::QualifiedName,
        left: Option<&ast::Expr>,
        right: &ast::Expr,
    ) -> Result<Expr> {
        let symbol = self.builtin_name(name)?;
        let Some(left) = left else {
            let operand = self.expr(right)?;
            return Ok(self.operator(symbol, vec![operand])?.into_expr());
        };
        let left = self.side(left)?;
        match (&left, &right.kind) {
            (Side::Row(_), ExprKind::Subquery(query)) => self.compare_with_query(left, symbol, query),
            _ => {
                let right = self.side(right)?;
                self.compare(symbol, left, right)
            }
        }
    }

    pub(super) fn compare(&mut self, symbol: &str, left: Side, right: Side) -> Result<Expr> {
        let (left, right) = match (left, right) {
            (Side::Row(left), Side::Row(right)) => (left, right),
            (left, right) => {
                let (left, right) = (self.value_of(left)?, self.value_of(right)?);
                return self.binary(symbol, left, right);
            }
        };
        let mut pairs = pair_up(left, right)?;
        let mut each = |pairs: Vec<(Term, Term)>| {
            pairs
                .into_iter()
                .map(|(left, right)| self.binary(symbol, left, right))
                .collect::<Result<Vec<_>>>()
        };
        match symbol {
            _ if pairs.is_empty() => {
                Err(Error::new(FEATURE_NOT_SUPPORTED, "cannot compare rows of zero length"))
            }
            "<>" => each(pairs).map(any_of),
            _ if symbol == "=" || pairs.len() == 1 => each(pairs).map(Expr::all_of),
            "<" | "<=" | ">" | ">=" if self.is_for_storing() => {
                pairs.reverse();
                Ok(self.compare_named(symbol, pairs, Vec::new())?.spelled(Spelling::RowOrder(symbol.into())))
            }
            "<" | "<=" | ">" | ">=" => {
                pairs.reverse();
                self.compare_in_order(symbol, pairs)
            }
            _ => Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("could not determine interpretation of row comparison operator {symbol}"),
            )),
        }
    }

    /// The first pair that is not equal decides. `pairs` is last first.
    fn compare_in_order(&mut self, symbol: &str, mut pairs: Vec<(Term, Term)>) -> Result<Expr> {
        let (left, right) = pairs.pop().expect("rows of no fields were refused");
        if pairs.is_empty() {
            return self.binary(symbol, left, right);
        }
        self.sharing(left, |binder, left| {
            binder.sharing(right, |binder, right| {
                let decides = binder.binary(&symbol[..1], left.clone(), right.clone())?;
                let ties = Expr::all_of(vec![
                    binder.binary("=", left, right)?,
                    binder.compare_in_order(symbol, pairs)?,
                ]);
                Ok(any_of(vec![decides, ties]))
            })
        })
    }

    /// The same with every field named first, so that each appears once. `named` are the pairs so far.
    fn compare_named(
        &mut self,
        symbol: &str,
        mut pairs: Vec<(Term, Term)>,
        mut named: Vec<(Term, Term)>,
    ) -> Result<Expr> {
        stack::check_depth()?;
        let Some((left, right)) = pairs.pop() else {
            named.reverse();
            return self.compare_in_order(symbol, named);
        };
        let offset = left.offset;
        let mut operands = self.operator(symbol, vec![left, right])?.args;
        self.naming_value(Term::new(operands.remove(0), offset), |binder, left| {
            binder.naming_value(Term::new(operands.remove(0), offset), |binder, right| {
                named.push((left, right));
                binder.compare_named(symbol, pairs, named)
            })
        })
    }

    fn value_of(&mut self, side: Side) -> Result<Term> {
        match side {
            Side::Value(term) => Ok(term),
            Side::Row(fields) => {
                let offset = fields.first().map_or(0, |field| field.offset);
                Ok(Term::new(self.record(fields)?, offset))
            }
        }
    }

    /// Lets `body` use `side` several times, though each of its values is computed once.
    pub(super) fn sharing_side(
        &mut self,
        side: Side,
        body: &mut dyn FnMut(&mut Self, Side) -> Result<Expr>,
    ) -> Result<Expr> {
        match side {
            Side::Value(term) => self.sharing(term, |binder, term| body(binder, Side::Value(term))),
            Side::Row(mut fields) => match fields.pop() {
                None => body(self, Side::Row(fields)),
                Some(last) => self.sharing(last, |binder, last| {
                    binder.sharing_side(Side::Row(fields), &mut |binder, mut side| {
                        if let Side::Row(fields) = &mut side {
                            fields.push(last.clone());
                        }
                        body(binder, side)
                    })
                }),
            },
        }
    }

    pub(super) fn is_test(&mut self, operand: &ast::Expr, test: IsTest, negated: bool) -> Result<Expr> {
        let (op, word) = match test {
            IsTest::True => (ExprOp::Is(true), "TRUE"),
            IsTest::False => (ExprOp::Is(false), "FALSE"),
            IsTest::Unknown => (ExprOp::IsNull, "UNKNOWN"),
            IsTest::Null => {
                let term = self.expr(operand)?;
                return Ok(null_test(self.resolved(term)?, negated));
            }
        };
        let condition =
            self.condition(operand, &format!("IS {}{word}", if negated { "NOT " } else { "" }))?;
        let is_unknown = op == ExprOp::IsNull;
        let test = negated_if(negated, Expr::new(op, [condition], Type::BOOL));
        Ok(if is_unknown { self.spelled(test, || Spelling::Unknown) } else { test })
    }

    pub(super) fn is_distinct(&mut self, left: &ast::Expr, right: &ast::Expr, negated: bool) -> Result<Expr> {
        let is_null = |expr: &ast::Expr| matches!(expr.kind, ExprKind::Literal(ast::Literal::Null));
        let (left, right) = if is_null(left) { (right, left) } else { (left, right) };
        let pairs = match (self.side(left)?, self.side(right)?) {
            // This needs no equality operator. For a row, IS NULL would look at the fields.
            (Side::Value(term), _) if is_null(right) && !term.expr.ty.is_record() => {
                return Ok(null_test(self.resolved(term)?, !negated));
            }
            (Side::Row(left), Side::Row(right)) if !left.is_empty() => pair_up(left, right)?,
            (left, right) => vec![(self.value_of(left)?, self.value_of(right)?)],
        };
        let tests = pairs.into_iter().map(|(left, right)| {
            let equals = self.operator("=", vec![left, right])?;
            Ok(Expr::new(ExprOp::IsDistinct(equals.routine), equals.args, Type::BOOL))
        });
        Ok(negated_if(negated, any_of(tests.collect::<Result<_>>()?)))
    }

    pub(super) fn between(
        &mut self,
        [operand, low, high]: [&ast::Expr; 3],
        negated: bool,
        symmetric: bool,
    ) -> Result<Expr> {
        let (operand, low, high) = (self.side(operand)?, self.side(low)?, self.side(high)?);
        let within = |binder: &mut Self, operand: &Side, low: &Side, high: &Side| {
            let (above, below) = if negated { ("<", ">") } else { (">=", "<=") };
            let above = binder.compare(above, operand.clone(), low.clone())?;
            let tests = vec![above, binder.compare(below, operand.clone(), high.clone())?];
            Ok(if negated { any_of(tests) } else { Expr::all_of(tests) })
        };
        self.sharing_side(operand, &mut |binder, operand| {
            if !symmetric {
                return within(binder, &operand, &low, &high);
            }
            binder.sharing_side(low.clone(), &mut |binder, low| {
                binder.sharing_side(high.clone(), &mut |binder, high| {
                    let tests =
                        vec![within(binder, &operand, &low, &high)?, within(binder, &operand, &high, &low)?];
                    Ok(if negated { Expr::all_of(tests) } else { any_of(tests) })
                })
            })
        })
    }

    /// Items that read no column make one array, which an index or a hash table can serve.
    pub(super) fn in_list(&mut self, operand: &ast::Expr, list: &[ast::Expr], negated: bool) -> Result<Expr> {
        let (symbol, quantifier) =
            if negated { ("<>", ast::Quantifier::All) } else { ("=", ast::Quantifier::Any) };
        let operand = self.side(operand)?;
        let mut items = list.iter().map(|item| self.side(item)).collect::<Result<Vec<_>>>()?;
        let array = match &operand {
            Side::Value(operand) => self.take_fixed_items(operand.expr.ty, &mut items)?,
            Side::Row(_) => None,
        };
        let is_single_test = items.len() + usize::from(array.is_some()) == 1;
        let mut parts = Some((array, items));
        let mut test = |binder: &mut Self, operand: Side| {
            let (array, items) = parts.take().unwrap_or_default();
            let mut tests = Vec::new();
            if let Some(array) = array {
                let operand = binder.value_of(operand.clone())?;
                tests.push(binder.quantified(symbol, quantifier, operand, array)?);
            }
            for item in items {
                tests.push(binder.compare(symbol, operand.clone(), item)?);
            }
            Ok(if negated { Expr::all_of(tests) } else { any_of(tests) })
        };
        if is_single_test { test(self, operand) } else { self.sharing_side(operand, &mut test) }
    }

    fn take_fixed_items(&mut self, operand: Type, items: &mut Vec<Side>) -> Result<Option<Term>> {
        let fixed = |item: &Side| match item {
            Side::Value(term) if !term.expr.contains(&|expr| expr.as_column().is_some()) => {
                Some(term.expr.ty)
            }
            _ => None,
        };
        let types: Vec<_> = std::iter::once(operand).chain(items.iter().filter_map(fixed)).collect();
        let element =
            common_type("IN", &types).ok().filter(|ty| types.len() > 2 && !ty.is_array && !ty.is_record());
        let Some(element) = element.map(Type::without_modifier) else { return Ok(None) };
        let mut elements = Vec::with_capacity(types.len());
        for item in items.extract_if(.., |item| fixed(item).is_some()) {
            let term = self.value_of(item)?;
            elements.push(self.coerce(term, element)?);
        }
        Ok(Some(Term::new(Expr::new(ExprOp::Array, elements, element.array()), 0)))
    }

    pub fn quantified(
        &mut self,
        symbol: &str,
        quantifier: ast::Quantifier,
        left: Term,
        array: Term,
    ) -> Result<Expr> {
        if !array.expr.ty.as_array().is_array && array.expr.ty != Type::UNKNOWN {
            return Err(Error::new(WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side"));
        }
        let resolved =
            resolve_operator(symbol, &[left.expr.ty, array.expr.ty.as_array().element().without_modifier()])?;
        if resolved.result != Type::BOOL {
            return Err(Error::new(
                WRONG_OBJECT_TYPE,
                "op ANY/ALL (array) requires operator to yield boolean",
            ));
        } else if resolved.arguments[1].is_array {
            return Err(Error::new(
                DATATYPE_MISMATCH,
                format!("could not find array type for data type {}", resolved.arguments[1]),
            ));
        }
        let args = [
            self.coerce(left, resolved.arguments[0])?,
            self.coerce(array, resolved.arguments[1].without_modifier().array())?,
        ];
        let routine = Routine { function: resolved.function, collation: self.collation_of(&args)? };
        Ok(Expr::new(ExprOp::Quantified(quantifier, routine), args, Type::BOOL))
    }
}

fn pair_up(left: Vec<Term>, right: Vec<Term>) -> Result<Vec<(Term, Term)>> {
    if left.len() != right.len() {
        return Err(Error::new(SYNTAX_ERROR, "unequal number of entries in row expressions"));
    }
    Ok(left.into_iter().zip(right).collect())
}

/// A row IS NULL when all its fields are, and IS NOT NULL when none is.
fn null_test(value: Expr, negated: bool) -> Expr {
    if value.ty.is_record() {
        return Expr::new(ExprOp::FieldsAreNull(!negated), [value], Type::BOOL);
    }
    negated_if(negated, value.tested_for_null())
}
