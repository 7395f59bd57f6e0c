//! Calls of functions and aggregates by name.

use super::*;

pub(super) fn call_expr(call: Box<Call>) -> Expr {
    Expr { offset: call.name.offset, kind: ExprKind::Call(call) }
}

impl Parser<'_> {
    /// If what comes next could be a function's name, the token after it.
    pub(super) fn after_function_name(&self) -> Option<Kind> {
        let mut length = 1;
        while self.peek_at(length) == Dot && self.peek_at(length + 1).is_label() {
            length += 2;
        }
        let is_name = if length == 1 { self.peek().is_function_name() } else { self.peek().is_column_name() };
        is_name.then(|| self.peek_at(length))
    }

    fn function_name(&mut self) -> Result<QualifiedName> {
        if self.peek().is_only_function_name() {
            return self.word(Kind::is_label).map(|word| QualifiedName::bare(word.name, word.offset));
        }
        let first = self.ident()?;
        self.qualified_name_after(first)
    }

    /// A call with nothing after its arguments, as in FROM or an index, if that is what comes next.
    pub(in crate::parser) fn plain_call(&mut self) -> Result<Option<Expr>> {
        if let Some(expr) = self.special_function()? {
            return Ok(Some(expr));
        }
        if self.after_function_name() != Some(LeftParen) && !self.peek().is_only_function_name() {
            return Ok(None);
        }
        let name = self.function_name()?;
        Ok(Some(call_expr(self.arguments(name)?)))
    }

    pub(super) fn call_or_typed_literal(&mut self) -> Result<Expr> {
        let name = self.function_name()?;
        if self.at(StringLiteral) {
            return self.typed_literal(name, &[]);
        }
        let mut call = self.arguments(name)?;
        let has_only_modifiers =
            !call.args.is_empty() && call.arg_names.is_empty() && call.order_by.is_empty();
        if self.at(StringLiteral) && has_only_modifiers && !call.distinct && !call.variadic {
            return self.typed_literal(call.name, &call.args);
        }
        self.within_group(&mut call)?;
        self.filter_and_window(call)
    }

    pub(super) fn filter_and_window(&mut self, mut call: Box<Call>) -> Result<Expr> {
        call.filter =
            self.clause(&[FILTER, LeftParen, WHERE], |parser| parser.followed_by(Self::expr, RightParen))?;
        call.over = self.clause(&[OVER], Self::over)?;
        Ok(call_expr(call))
    }

    fn typed_literal(&mut self, name: QualifiedName, modifiers: &[Expr]) -> Result<Expr> {
        let offset = name.offset;
        let to = TypeName { name, modifiers: self.modifiers(modifiers)?, is_array: false };
        Ok(cast(self.string_literal()?, to, offset))
    }

    fn arguments(&mut self, name: QualifiedName) -> Result<Box<Call>> {
        let mut call = Box::new(Call::plain(name, Vec::new()));
        self.expect(LeftParen)?;
        call.star = self.eat(Star);
        if !call.star && !self.at(RightParen) {
            call.distinct = !self.eat(ALL) && self.eat(DISTINCT);
            loop {
                call.variadic = !call.distinct && self.eat(VARIADIC);
                self.argument(&mut call)?;
                if call.variadic || !self.eat(Comma) {
                    break;
                }
            }
            call.order_by = self.order_by()?;
        }
        self.expect(RightParen)?;
        Ok(call)
    }

    /// A call of a function that has special syntax too, from its first argument to its last.
    pub(super) fn ordinary_call(&mut self, name: QualifiedName, first: Option<Expr>) -> Result<Expr> {
        let mut call = Box::new(Call::plain(name, first.into_iter().collect()));
        if call.args.is_empty() && !self.at(RightParen) {
            self.argument(&mut call)?;
        }
        while self.eat(Comma) {
            self.argument(&mut call)?;
        }
        Ok(call_expr(call))
    }

    fn argument(&mut self, call: &mut Call) -> Result<()> {
        if self.peek_at(1) == NamedArrow && self.peek().is_function_name() {
            call.arg_names.push(self.followed_by(|parser| parser.word(Kind::is_function_name), NamedArrow)?);
        } else if !call.arg_names.is_empty() {
            let offset = self.offset();
            self.expr()?;
            return self.refuse(malformed("positional argument cannot follow named argument", offset));
        }
        call.args.push(self.expr()?);
        Ok(())
    }

    fn within_group(&mut self, call: &mut Call) -> Result<()> {
        let offset = self.offset();
        if !self.eat_phrase(&[WITHIN, GROUP, LeftParen, ORDER, BY])? {
            return Ok(());
        }
        let order_by = self.followed_by(|parser| parser.list(Self::order_item), RightParen)?;
        let conflicts = [
            (!call.order_by.is_empty(), "multiple ORDER BY clauses"),
            (call.distinct, "DISTINCT"),
            (call.variadic, "VARIADIC"),
        ];
        if let Some((_, conflict)) = conflicts.iter().find(|conflict| conflict.0) {
            return Err(malformed(format!("cannot use {conflict} with WITHIN GROUP"), offset));
        }
        (call.order_by, call.within_group) = (order_by, true);
        Ok(())
    }
}
