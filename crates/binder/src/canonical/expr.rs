//! Expressions. Names, calls and subqueries become parts, and what is left around them is bound and printed.

use stampede_base::{Error, Result, stack};
use stampede_plan::{Expr, sql};
use stampede_syntax::ast::{self, ExprKind, FrameBound};
use stampede_types::{Category, Collation, Type};

use super::call::Called;
use super::query::Labels;
use super::{Item, Output, Rewriter, Slot, node};
use crate::expr::Term;
use crate::range::Field;

impl Rewriter<'_> {
    /// A literal of unknown type stays so.
    pub(super) fn open_expr(&mut self, expr: &mut ast::Expr) -> Result<Type> {
        let mark = self.binder.level().ranges[0].fields.len();
        let bound = self.term(expr)?.expr;
        *expr = self.written(&bound)?;
        self.binder.level().ranges[0].fields.truncate(mark);
        Ok(bound.ty)
    }

    pub(super) fn expr(&mut self, expr: &mut ast::Expr) -> Result<Type> {
        self.expr_as(expr, Type::TEXT)
    }

    /// `ty` is what a literal of unknown type becomes.
    pub(super) fn expr_as(&mut self, expr: &mut ast::Expr, ty: Type) -> Result<Type> {
        match self.open_expr(expr)? {
            Type::UNKNOWN => self.settle(expr, ty).map(|()| ty),
            known => Ok(known),
        }
    }

    /// Gives an expression that has been rewritten the type `ty`, if it is a literal that has none.
    pub(super) fn settle(&mut self, expr: &mut ast::Expr, ty: Type) -> Result<()> {
        if matches!(expr.kind, ExprKind::Literal(ast::Literal::String(_) | ast::Literal::Null)) {
            let term = self.binder.expr(expr)?;
            let typed = self.binder.coerce(term, ty.without_modifier())?;
            *expr = self.written(&typed)?;
        }
        Ok(())
    }

    pub(super) fn term(&mut self, expr: &mut ast::Expr) -> Result<Term> {
        self.take_parts(expr)?;
        self.binder.expr(expr)
    }

    pub(super) fn written(&self, bound: &Expr) -> Result<ast::Expr> {
        stampede_syntax::parse_expression(&sql::stored_in_full(bound, &self.binder.columns)?)
    }

    /// Puts a column of the binder's in place of each piece that it must not see.
    fn take_parts(&mut self, expr: &mut ast::Expr) -> Result<()> {
        stack::check_depth()?;
        let ty = match &mut expr.kind {
            ExprKind::Column(names) => {
                let (kind, ty) = self.reference(names)?;
                expr.kind = kind;
                ty
            }
            ExprKind::Star(names) => {
                let (kind, ty) = self.item_named(names)?.whole_row();
                expr.kind = kind;
                ty
            }
            ExprKind::Parameter(number) => {
                let (kind, ty) = self.input((*number as usize).wrapping_sub(1))?;
                expr.kind = kind;
                ty
            }
            ExprKind::Call(call) => match self.call(call)? {
                Called::Scalar(bound) => {
                    *expr = self.written(&bound)?;
                    bound.ty
                }
                Called::Rewritten(ty) => ty,
                Called::NoFunction => return Ok(()),
            },
            ExprKind::Grouping(keys) => {
                keys.iter_mut().try_for_each(|key| self.expr(key).map(drop)).map(|()| Type::INT4)?
            }
            ExprKind::Exists(query) => self.inner_query(query).map(|_| Type::BOOL)?,
            ExprKind::Subquery(query) => self.inner_value(query)?,
            ExprKind::ArrayQuery(query) => self.inner_value(query)?.array(),
            ExprKind::QuantifiedQuery { left, operator, query, .. } => {
                self.compared(left, &operator.name, query)?
            }
            ExprKind::Operator { name, left: Some(left), right }
                if matches!((&left.kind, &right.kind), (ExprKind::Row(_), ExprKind::Subquery(_))) =>
            {
                let ExprKind::Subquery(query) = &mut right.kind else { return Ok(()) };
                self.compared(left, &name.name, query)?
            }
            kind => {
                if let ExprKind::Row(fields) = kind {
                    *fields = self.without_stars(std::mem::take(fields))?;
                }
                return kind.operands_mut().into_iter().try_for_each(|operand| self.take_parts(operand));
            }
        };
        let part = std::mem::replace(expr, node(ExprKind::Default));
        *expr = self.stand_in(part, ty);
        Ok(())
    }

    pub(super) fn stand_in(&mut self, part: ast::Expr, ty: Type) -> ast::Expr {
        let name = self.parts.add(part);
        let column = self.binder.named_column(None, &name, ty, Collation::Default);
        self.binder.level().ranges[0].fields.push(Field::new(&name, column));
        node(ExprKind::Column(vec![name]))
    }

    /// Casts a whole row to its type, as `t.*` alone among the outputs would be read back as its columns.
    pub(super) fn keep_whole(&self, output: &mut ast::Expr, ty: Type) -> Result<()> {
        if matches!(self.parts.resolve(output).kind, ExprKind::Star(_))
            && let ExprKind::Cast { to, .. } = self.written(&Expr::null(ty))?.kind
        {
            *output = node(ExprKind::Cast { operand: Box::new(output.clone()), to });
        }
        Ok(())
    }

    pub(super) fn without_stars(&mut self, exprs: Vec<ast::Expr>) -> Result<Vec<ast::Expr>> {
        let mut expanded = Vec::new();
        for expr in exprs {
            let ExprKind::Star(names) = &expr.kind else {
                expanded.push(expr);
                continue;
            };
            let column = |slot: &Slot| {
                node(ExprKind::Column([&names[..], std::slice::from_ref(&slot.written)].concat()))
            };
            expanded.extend(self.item_named(names)?.columns.iter().map(column));
        }
        Ok(expanded)
    }

    pub(super) fn inner_query(&mut self, query: &mut ast::Query) -> Result<Vec<Output>> {
        self.settled_query(query, Labels { names: &[], are_visible: false })
    }

    /// Returns the type of its one output.
    fn inner_value(&mut self, query: &mut ast::Query) -> Result<Type> {
        Ok(self.inner_query(query)?.first().map_or(Type::BOOL, |output| output.1))
    }

    /// A comparison of a value or a row with a subquery.
    fn compared(&mut self, left: &mut ast::Expr, symbol: &str, query: &mut ast::Query) -> Result<Type> {
        let outputs = self.inner_query(query)?;
        let values = match left {
            ast::Expr { kind: ExprKind::Row(fields), .. } => {
                *fields = self.without_stars(std::mem::take(fields))?;
                fields
            }
            value => std::slice::from_mut(value),
        };
        for (value, (_, ty)) in values.iter_mut().zip(outputs) {
            let operands = vec![self.term(value)?, Term::new(Expr::null(ty), 0)];
            let applied = self.binder.operator(symbol, operands)?;
            *value = self.written(&applied.args[0])?;
        }
        Ok(Type::BOOL)
    }

    pub(super) fn window(&mut self, window: &mut ast::Window) -> Result<()> {
        let keys =
            window.partition_by.iter_mut().chain(window.order_by.iter_mut().map(|item| &mut item.expr));
        let types = keys.map(|key| self.expr(key)).collect::<Result<Vec<_>>>()?;
        if let Some(frame) = &mut window.frame {
            let ty = match types.last().map(|key| key.base()) {
                _ if frame.unit != ast::FrameUnit::Range => Type::INT8,
                Some(Type::FLOAT4) => Type::FLOAT8,
                Some(key) if key.category() == Category::Numeric => key,
                _ => Type::INTERVAL,
            };
            for bound in [&mut frame.start, &mut frame.end] {
                if let FrameBound::Preceding(distance) | FrameBound::Following(distance) = bound {
                    self.expr_as(distance, ty)?;
                }
            }
        }
        Ok(())
    }

    /// A column, a whole row, or a function's parameter.
    fn reference(&self, names: &[String]) -> Result<(ExprKind, Type)> {
        let [qualifiers @ .., name] = names else { return Err(lost(names)) };
        let slot = match qualifiers {
            [] => self.visible_items().filter(|item| item.offers_columns).find_map(|item| item.column(name)),
            _ => self.item_named(qualifiers).ok().and_then(|item| item.column(name)),
        };
        if let Some(slot) = slot {
            let mut siblings = self.scopes.last().into_iter().flat_map(|scope| &scope.items);
            let is_sibling = siblings.any(|item| item.column(name).is_some_and(|it| std::ptr::eq(it, slot)));
            self.sibling_reads.update(|reads| reads + usize::from(is_sibling));
            return Ok((self.shown(slot), slot.ty));
        }
        match self.inputs.parameters.iter().position(|input| input.0 == *name) {
            Some(position) => self.input(position),
            None => Ok(self.item_named(names)?.whole_row()),
        }
    }

    /// Where a column could have its name, a parameter has its function's before it.
    fn input(&self, position: usize) -> Result<(ExprKind, Type)> {
        let (name, ty) = self.inputs.parameters.get(position).ok_or_else(|| lost(&[]))?;
        let qualifier =
            self.scopes.iter().any(|scope| !scope.taken.is_empty()).then(|| self.inputs.function.into());
        Ok(match name.as_str() {
            "" => (ExprKind::Parameter(position as u32 + 1), *ty),
            _ => (ExprKind::Column(qualifier.into_iter().chain([name.clone()]).collect()), *ty),
        })
    }

    pub(super) fn item_named(&self, names: &[String]) -> Result<&Item> {
        self.visible_items().find(|item| item.written.as_ref() == names.last()).ok_or_else(|| lost(names))
    }

    fn visible_items(&self) -> impl Iterator<Item = &Item> {
        self.scopes.iter().rev().flat_map(|scope| &scope.items[scope.first_visible..])
    }
}

impl Item {
    fn whole_row(&self) -> (ExprKind, Type) {
        if let ([value], true) = (&self.columns[..], self.is_scalar) {
            return (ExprKind::Column(value.shown.clone()), value.ty);
        }
        let columns: Vec<_> = self.columns.iter().map(|slot| (slot.written.clone(), slot.ty)).collect();
        (
            ExprKind::Star(vec![self.shown.clone()]),
            self.row_type.unwrap_or_else(|| Type::row_of_columns(&columns)),
        )
    }

    pub(super) fn column(&self, name: &str) -> Option<&Slot> {
        self.columns.iter().chain(&self.system_columns).find(|slot| slot.written == name)
    }
}

fn lost(names: &[String]) -> Error {
    Error::internal(format!("a stored query has lost the meaning of \"{}\"", names.join(".")))
}
