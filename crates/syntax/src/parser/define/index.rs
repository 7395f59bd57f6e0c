//! CREATE INDEX.

use super::*;

impl Parser<'_> {
    pub(super) fn create_index(&mut self) -> Result<Statement> {
        let unique = self.eat(UNIQUE);
        self.expect(INDEX)?;
        let concurrently = self.eat(CONCURRENTLY);
        let if_not_exists = self.if_not_exists()?;
        let name = if if_not_exists { Some(self.ident()?) } else { self.optional_ident()? };
        self.expect(ON)?;
        Ok(Statement::CreateIndex(Box::new(CreateIndex {
            name,
            unique,
            concurrently,
            if_not_exists,
            table: self.relation()?,
            access_method: self.clause(&[USING], Self::ident)?,
            keys: self.parenthesized_list(Self::index_key)?,
            include: self
                .clause(&[INCLUDE], |parser| parser.parenthesized_list(Self::index_key))?
                .unwrap_or_default(),
            nulls_not_distinct: self.nulls_not_distinct()?,
            options: self.with_storage_options()?,
            tablespace: self.clause(&[TABLESPACE], Self::ident)?,
            predicate: self.clause(&[WHERE], Self::expr)?,
        })))
    }

    pub(in crate::parser) fn index_key(&mut self) -> Result<IndexKey> {
        let expr = if self.at(LeftParen) {
            self.parenthesized(Self::expr)?
        } else if let Some(call) = self.plain_call()? {
            call
        } else {
            let Ident { name, offset } = self.ident()?;
            Expr { kind: ExprKind::Column(vec![name]), offset }
        };
        let collation = self.clause(&[COLLATE], Self::qualified_name)?;
        let has_class = self.peek().is_column_name() && !matches!(self.peek_two(), (NULLS, FIRST | LAST));
        Ok(IndexKey {
            expr,
            collation,
            operator_class: has_class.then(|| self.qualified_name()).transpose()?,
            operator_class_options: if has_class && self.at(LeftParen) {
                self.storage_options()?
            } else {
                Vec::new()
            },
            descending: self.descending(),
            nulls_first: self.nulls_first(),
        })
    }

    pub(super) fn nulls_not_distinct(&mut self) -> Result<bool> {
        let negated =
            self.clause(&[NULLS], |parser| parser.followed_by(|parser| Ok(parser.eat(NOT)), DISTINCT))?;
        Ok(negated == Some(true))
    }
}
