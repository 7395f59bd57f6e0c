//! One SELECT, from its output columns to its WINDOW clause.

use super::*;

/// Whether a token can follow an output column.
pub(in crate::parser) fn ends_target(kind: Kind) -> bool {
    matches!(kind, Comma | RightParen | Semicolon | End | INTO | FROM | WHERE | GROUP | HAVING | WINDOW)
        || matches!(
            kind,
            UNION | INTERSECT | EXCEPT | ORDER | LIMIT | OFFSET | FETCH | FOR | ON | RETURNING | WITH
        )
}

/// The fields of a row, or else the one expression.
fn grouped_exprs(expr: Expr) -> Vec<Expr> {
    match expr.kind {
        ExprKind::Row(fields) => fields.into_iter().flat_map(grouped_exprs).collect(),
        _ => vec![expr],
    }
}

impl Parser<'_> {
    pub(super) fn select(&mut self, allows_into: bool) -> Result<Box<Select>> {
        let mut select = Box::<Select>::default();
        if !self.eat(ALL) && self.eat(DISTINCT) {
            let on = self.clause(&[ON], |parser| parser.parenthesized_list(Self::expr))?;
            select.distinct = Some(on.map_or(Distinct::Rows, Distinct::On));
        }
        if select.distinct.is_some() || !ends_target(self.peek()) {
            select.targets = self.list(Self::target)?;
        }
        if self.eat(INTO) {
            self.select_into(allows_into)?;
        }
        select.from = self.list_clause(&[FROM], Self::source)?;
        select.filter = self.clause(&[WHERE], Self::expr)?;
        if self.eat_phrase(&[GROUP, BY])? {
            select.group_distinct = !self.eat(ALL) && self.eat(DISTINCT);
            for item in self.list(Self::group_item)? {
                match item {
                    GroupItem::Set(exprs) if !exprs.is_empty() => {
                        select.group_by.extend(exprs.into_iter().map(GroupItem::Expr));
                    }
                    item => select.group_by.push(item),
                }
            }
        }
        select.having = self.clause(&[HAVING], Self::expr)?;
        select.windows = self
            .list_clause(&[WINDOW], |parser| Ok((parser.followed_by(Self::ident, AS)?, parser.window()?)))?;
        Ok(select)
    }

    pub(in crate::parser) fn target(&mut self) -> Result<Target> {
        if self.at(Star) {
            let expr = Expr { kind: ExprKind::Star(Vec::new()), offset: self.advance().start };
            return Ok(Target { expr, alias: None });
        }
        let expr = self.target_expr()?;
        let has_alias = self.eat(AS) || !self.at(Comma) && self.peek().is_bare_label();
        Ok(Target { expr, alias: has_alias.then(|| self.label()).transpose()? })
    }

    fn select_into(&mut self, is_allowed: bool) -> Result<()> {
        let next = self.peek_at(1);
        let persistence =
            if next == TABLE || next.is_column_name() { self.persistence()? } else { Persistence::Permanent };
        self.eat(TABLE);
        let name = self.qualified_name()?;
        if !is_allowed {
            return self.refuse(malformed("SELECT ... INTO is not allowed here", name.offset));
        }
        self.into = Some(Box::new(define::plain_table(name, persistence)));
        Ok(())
    }

    fn group_item(&mut self) -> Result<GroupItem> {
        let (first, second) = self.peek_two();
        Ok(match (first, second) {
            (LeftParen, RightParen) => {
                self.skip(2);
                GroupItem::Set(Vec::new())
            }
            (ROLLUP | CUBE, LeftParen) => {
                self.advance();
                let elements = self.parenthesized_list(Self::group_element)?;
                if first == ROLLUP { GroupItem::Rollup(elements) } else { GroupItem::Cube(elements) }
            }
            (GROUPING, SETS) => {
                self.skip(2);
                GroupItem::GroupingSets(self.nested(|parser| parser.parenthesized_list(Self::group_item))?)
            }
            _ => match <[Expr; 1]>::try_from(self.group_element()?) {
                Ok([expr]) => GroupItem::Expr(expr),
                Err(exprs) => GroupItem::Set(exprs),
            },
        })
    }

    /// `(a, b)` groups by two expressions, and `ROW(a, b)` by one.
    fn group_element(&mut self) -> Result<Vec<Expr>> {
        let is_parenthesized = self.at(LeftParen);
        let expr = self.expr()?;
        Ok(if is_parenthesized { grouped_exprs(expr) } else { vec![expr] })
    }
}
