//! Queries: WITH, set operations, and the clauses that apply to their result.

mod from;
mod limit;
mod select;
mod with;

pub(super) use select::ends_target;

use super::*;

/// Each enclosing subquery spells an inner one again, so without a limit nesting would take quadratic time.
const MAX_SPELLED_BYTES: u32 = 8 << 10;

pub(super) fn bare_query(body: QueryBody) -> Box<Query> {
    Box::new(Query {
        spelling: None,
        with: None,
        body,
        order_by: Vec::new(),
        limit: None,
        with_ties: false,
        skip: None,
        locking: Vec::new(),
    })
}

fn repeated_clause(clause: &str, offset: u32) -> Error {
    malformed(format!("multiple {clause} clauses not allowed"), offset)
}

impl Parser<'_> {
    /// Whether a query starts here, other than with a parenthesis.
    pub(super) fn at_query(&self) -> bool {
        matches!(self.peek_two(), (SELECT | WITH | TABLE, _) | (VALUES, LeftParen))
    }

    pub(super) fn subquery(&mut self) -> Result<Box<Query>> {
        self.parenthesized(|parser| parser.spelled(parser.position, Self::query))
    }

    /// Parses the rest of a subquery that began with the token at `start`, and notes its spelling.
    pub(super) fn spelled(
        &mut self,
        start: usize,
        parse: impl FnOnce(&mut Self) -> Result<Box<Query>>,
    ) -> Result<Box<Query>> {
        let mut query = parse(self)?;
        let tokens = &self.tokens[start..self.position];
        let length = tokens.first().zip(tokens.last()).map_or(0, |(first, last)| last.end - first.start);
        query.spelling = (length <= MAX_SPELLED_BYTES).then(|| {
            let mut spelling = String::with_capacity(length as usize + tokens.len());
            for token in tokens {
                let (text, at) = (&self.sql[token.start as usize..token.end as usize], spelling.len());
                spelling.extend([text, " "]);
                if !text.contains(['\'', '"', '$']) {
                    spelling[at..].make_ascii_lowercase();
                }
            }
            spelling
        });
        Ok(query)
    }

    pub(super) fn query(&mut self) -> Result<Box<Query>> {
        let with = self.with_clause()?;
        self.query_with(with)
    }

    pub(super) fn query_with(&mut self, with: Option<With>) -> Result<Box<Query>> {
        let scope = self.enter_with(with.as_ref());
        let mut query = self.nested(|parser| {
            let first = parser.query_operand()?;
            parser.query_after(first)
        })?;
        self.leave_with(scope);
        if let Some(with) = with {
            if query.with.is_some() {
                return Err(repeated_clause("WITH", with.offset));
            }
            query.with = Some(with);
        }
        Ok(query)
    }

    /// The rest of a query whose first operand has been parsed.
    pub(super) fn query_after(&mut self, first: Box<Query>) -> Result<Box<Query>> {
        let mut query = self.set_operations(first, false)?;
        let order_by = self.order_by()?;
        if let Some(item) = order_by.first() {
            if !query.order_by.is_empty() {
                return Err(repeated_clause("ORDER BY", item.expr.offset));
            }
            query.order_by = order_by;
        }
        self.limits_and_locking(&mut query)?;
        Ok(query)
    }

    /// INTERSECT binds more tightly than UNION and EXCEPT.
    fn set_operations(&mut self, mut left: Box<Query>, only_intersect: bool) -> Result<Box<Query>> {
        loop {
            let operator = match self.peek() {
                INTERSECT => SetOperator::Intersect,
                UNION if !only_intersect => SetOperator::Union,
                EXCEPT if !only_intersect => SetOperator::Except,
                _ => return Ok(left),
            };
            self.advance();
            self.deepen()?;
            let all = !self.eat(DISTINCT) && self.eat(ALL);
            let right = self.nested(|parser| {
                let first = parser.query_operand()?;
                if operator == SetOperator::Intersect {
                    Ok(first)
                } else {
                    parser.set_operations(first, true)
                }
            })?;
            left = bare_query(QueryBody::SetOperation { operator, all, left, right });
        }
    }

    fn query_operand(&mut self) -> Result<Box<Query>> {
        if self.at(LeftParen) {
            return self.subquery();
        }
        let allows_into = std::mem::take(&mut self.allows_into);
        let keyword = self.expect_any(|kind| matches!(kind, SELECT | VALUES | TABLE))?;
        Ok(bare_query(match keyword.kind {
            SELECT => QueryBody::Select(self.select(allows_into)?),
            VALUES => QueryBody::Values(self.list(|parser| parser.parenthesized_list(Self::expr))?),
            _ => select_all(self.read_relation()?),
        }))
    }

    pub(super) fn order_by(&mut self) -> Result<Vec<OrderItem>> {
        self.list_clause(&[ORDER, BY], Self::order_item)
    }

    pub(super) fn order_item(&mut self) -> Result<OrderItem> {
        let expr = self.expr()?;
        let using = self.clause(&[USING], Self::operator_name)?;
        let descending = using.is_none() && self.descending() == Some(true);
        Ok(OrderItem { expr, descending, using, nulls_first: self.nulls_first() })
    }

    pub(super) fn descending(&mut self) -> Option<bool> {
        self.eat_choice(&[(ASC, false), (DESC, true)])
    }

    pub(super) fn nulls_first(&mut self) -> Option<bool> {
        if self.eat_all(&[NULLS, FIRST]) { Some(true) } else { self.eat_all(&[NULLS, LAST]).then_some(false) }
    }
}

/// `SELECT * FROM name`.
pub(super) fn select_all(name: QualifiedName) -> QueryBody {
    let star = Expr { kind: ExprKind::Star(Vec::new()), offset: name.offset };
    QueryBody::Select(Box::new(Select {
        targets: vec![Target { expr: star, alias: None }],
        from: vec![FromItem::Table(TableRef { name, alias: None })],
        ..Select::default()
    }))
}
