//! The items of FROM, and joins between them.

use super::*;

type ColumnDefinitions = Vec<(Ident, TypeName)>;

impl Parser<'_> {
    /// An item of FROM, with all that is joined to it.
    pub(in crate::parser) fn source(&mut self) -> Result<FromItem> {
        self.nested(|parser| {
            let mut left = parser.single_source()?;
            while matches!(parser.peek(), JOIN | INNER | LEFT | RIGHT | FULL | CROSS | NATURAL) {
                parser.deepen()?;
                left = FromItem::Join(parser.join(left)?);
            }
            Ok(left)
        })
    }

    fn join(&mut self, left: FromItem) -> Result<Box<Join>> {
        let (kind, implied) = if self.eat(CROSS) {
            (JoinKind::Inner, Some(JoinCondition::Cross))
        } else {
            let implied = self.eat(NATURAL).then_some(JoinCondition::Natural);
            let outer =
                self.eat_choice(&[(LEFT, JoinKind::Left), (RIGHT, JoinKind::Right), (FULL, JoinKind::Full)]);
            self.eat(if outer.is_some() { OUTER } else { INNER });
            (outer.unwrap_or(JoinKind::Inner), implied)
        };
        self.expect(JOIN)?;
        let (right, condition) = match implied {
            Some(condition) => (self.nested(Self::single_source)?, condition),
            // Until its own condition comes, a join takes later joins into its right side.
            None => (self.source()?, self.join_condition()?),
        };
        Ok(Box::new(Join { kind, left, right, condition, alias: None }))
    }

    fn join_condition(&mut self) -> Result<JoinCondition> {
        if self.eat(ON) {
            return self.expr().map(JoinCondition::On);
        }
        self.expect(USING)?;
        let columns = self.parenthesized_list(Self::ident)?;
        Ok(JoinCondition::Using { columns, alias: self.clause(&[AS], Self::ident)? })
    }

    fn single_source(&mut self) -> Result<FromItem> {
        let lateral = self.eat(LATERAL);
        if self.at(LeftParen) {
            if lateral || self.at_parenthesized_query() {
                return Ok(FromItem::Subquery { query: self.subquery()?, lateral, alias: self.alias()? });
            }
            return self.parenthesized_source();
        }
        if self.at_all(&[JSON_TABLE, LeftParen]) {
            let name = Ident { name: "json_table".into(), offset: self.advance().start };
            let query = self.parenthesized(Self::json_table)?;
            let alias = self.alias()?.unwrap_or(Alias { name, columns: Vec::new() });
            return Ok(FromItem::Subquery { query, lateral: true, alias: Some(alias) });
        }
        if self.eat_all(&[ROWS, FROM]) {
            let functions = self.parenthesized_list(Self::listed_function)?;
            return self.function_source(functions, lateral);
        }
        if let Some(call) = self.plain_call()? {
            return self.function_source(vec![FromFunction { call, columns: Vec::new() }], lateral);
        }
        let name = self.read_relation()?;
        if lateral {
            return self.syntax_error();
        }
        let table = TableRef { name, alias: self.alias()? };
        if !self.eat(TABLESAMPLE) {
            return Ok(FromItem::Table(table));
        }
        let (method, args) = (self.qualified_name()?, self.parenthesized_list(Self::expr)?);
        let seed = self.clause(&[REPEATABLE], |parser| parser.parenthesized(Self::expr))?;
        Ok(FromItem::Sample(Box::new(Sample { table, method, args, seed })))
    }

    pub(in crate::parser) fn at_parenthesized_query(&self) -> bool {
        self.at(LeftParen)
            && matches!((self.peek_at(1), self.peek_at(2)), (SELECT | WITH | TABLE, _) | (VALUES, LeftParen))
    }

    /// A join in parentheses, or a query that starts with another parenthesis.
    fn parenthesized_source(&mut self) -> Result<FromItem> {
        self.expect(LeftParen)?;
        match self.source()? {
            FromItem::Subquery { query, lateral: false, alias: None } => {
                let query = self.followed_by(|parser| parser.query_after(query), RightParen)?;
                Ok(FromItem::Subquery { query, lateral: false, alias: self.alias()? })
            }
            FromItem::Join(mut join) if join.alias.is_none() => {
                self.expect(RightParen)?;
                join.alias = self.alias()?;
                Ok(FromItem::Join(join))
            }
            _ => self.syntax_error(),
        }
    }

    fn alias_name(&mut self) -> Result<Option<Ident>> {
        if self.eat(AS) { self.ident().map(Some) } else { self.optional_ident() }
    }

    fn alias(&mut self) -> Result<Option<Alias>> {
        let Some(name) = self.alias_name()? else { return Ok(None) };
        Ok(Some(Alias { name, columns: self.optional_column_list()? }))
    }

    fn listed_function(&mut self) -> Result<FromFunction> {
        let Some(call) = self.plain_call()? else { return self.syntax_error() };
        Ok(FromFunction { call, columns: self.clause(&[AS], Self::column_definitions)?.unwrap_or_default() })
    }

    fn column_definitions(&mut self) -> Result<ColumnDefinitions> {
        self.parenthesized_list(|parser| {
            let column = (parser.ident()?, parser.type_name()?);
            if parser.at(COLLATE) {
                parser.unsupported("COLLATE in a column definition list")
            } else {
                Ok(column)
            }
        })
    }

    fn function_source(&mut self, mut functions: Vec<FromFunction>, lateral: bool) -> Result<FromItem> {
        let with_ordinality = self.eat_all(&[WITH, ORDINALITY]);
        let (alias, columns) = self.function_alias()?;
        if let Some((first, _)) = columns.first() {
            let problem = match functions.as_slice() {
                [_, _, ..] => {
                    Some("ROWS FROM() with multiple functions cannot have a column definition list")
                }
                [only] if !only.columns.is_empty() => {
                    Some("multiple column definition lists are not allowed for the same function")
                }
                _ => {
                    with_ordinality.then_some("WITH ORDINALITY cannot be used with a column definition list")
                }
            };
            if let Some(problem) = problem {
                return self.refuse(malformed(problem, first.offset));
            }
            functions[0].columns = columns;
        }
        Ok(FromItem::Functions { functions, lateral, with_ordinality, alias })
    }

    fn function_alias(&mut self) -> Result<(Option<Alias>, ColumnDefinitions)> {
        if self.at_all(&[AS, LeftParen]) {
            self.advance();
            return Ok((None, self.column_definitions()?));
        }
        let Some(name) = self.alias_name()? else { return Ok((None, Vec::new())) };
        if self.at(LeftParen) && !matches!(self.peek_at(2), Comma | RightParen) {
            return Ok((Some(Alias { name, columns: Vec::new() }), self.column_definitions()?));
        }
        Ok((Some(Alias { name, columns: self.optional_column_list()? }), Vec::new()))
    }
}
