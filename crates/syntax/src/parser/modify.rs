//! INSERT, UPDATE and DELETE.

use super::*;

impl Parser<'_> {
    pub(super) fn insert(&mut self, with: Option<With>) -> Result<Statement> {
        self.expect_all(&[INSERT, INTO])?;
        let name = self.qualified_name()?;
        let table = table_ref(name, self.clause(&[AS], Self::ident)?);
        let has_columns =
            self.at(LeftParen) && self.peek_at(1) != LeftParen && !self.at_parenthesized_query();
        let columns = if has_columns { self.parenthesized_list(Self::column_target)? } else { Vec::new() };
        let overriding = self.overriding()?;
        let is_default = !has_columns && overriding.is_none() && self.eat_phrase(&[DEFAULT, VALUES])?;
        let source = if is_default { None } else { Some(*self.query()?) };
        let (on_conflict, returning) = (self.on_conflict()?, self.returning()?);
        Ok(Statement::Insert(Box::new(Insert {
            with,
            table,
            columns,
            overriding,
            source,
            on_conflict,
            returning,
        })))
    }

    pub(super) fn overriding(&mut self) -> Result<Option<Overriding>> {
        let choices = [(SYSTEM, Overriding::SystemValue), (USER, Overriding::UserValue)];
        self.clause(&[OVERRIDING], |parser| {
            parser.followed_by(|parser| parser.expect_choice(&choices), VALUE)
        })
    }

    fn on_conflict(&mut self) -> Result<Option<OnConflict>> {
        let offset = self.offset();
        if !self.eat_phrase(&[ON, CONFLICT])? {
            return Ok(None);
        }
        let target = if self.at(LeftParen) {
            let keys = self.parenthesized_list(Self::index_key)?;
            Some(ConflictTarget::Index { keys, predicate: self.clause(&[WHERE], Self::expr)? })
        } else {
            self.clause(&[ON, CONSTRAINT], Self::ident)?.map(ConflictTarget::Constraint)
        };
        self.expect(DO)?;
        let action = if self.eat(NOTHING) {
            ConflictAction::Nothing
        } else {
            self.expect(UPDATE)?;
            ConflictAction::Update {
                assignments: self.assignments()?,
                filter: self.clause(&[WHERE], Self::expr)?,
            }
        };
        Ok(Some(OnConflict { target, action, offset }))
    }

    pub(super) fn update(&mut self, with: Option<With>) -> Result<Statement> {
        self.expect(UPDATE)?;
        Ok(Statement::Update(Box::new(Update {
            with,
            table: self.modified_table()?,
            assignments: self.assignments()?,
            from: self.list_clause(&[FROM], Self::source)?,
            filter: self.modified_rows()?,
            returning: self.returning()?,
        })))
    }

    pub(super) fn delete(&mut self, with: Option<With>) -> Result<Statement> {
        self.expect_all(&[DELETE, FROM])?;
        Ok(Statement::Delete(Box::new(Delete {
            with,
            table: self.modified_table()?,
            using: self.list_clause(&[USING], Self::source)?,
            filter: self.modified_rows()?,
            returning: self.returning()?,
        })))
    }

    pub(super) fn modified_table(&mut self) -> Result<TableRef> {
        let name = self.relation()?;
        let has_alias = self.eat(AS) || !self.at(SET) && self.peek().is_column_name();
        Ok(table_ref(name, has_alias.then(|| self.ident()).transpose()?))
    }

    fn modified_rows(&mut self) -> Result<Option<Expr>> {
        if self.eat_all(&[WHERE, CURRENT, OF]) {
            let Ident { name, offset } = self.ident()?;
            return Ok(Some(Expr { kind: ExprKind::CurrentOf(name), offset }));
        }
        self.clause(&[WHERE], Self::expr)
    }

    pub(super) fn column_target(&mut self) -> Result<ColumnTarget> {
        Ok(ColumnTarget { name: self.ident()?, path: self.nested(Self::access_path)? })
    }

    pub(super) fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect(SET)?;
        let mut assignments = Vec::new();
        loop {
            if self.at(LeftParen) {
                self.multiple_assignment(&mut assignments)?;
            } else {
                let target = self.followed_by(Self::column_target, Equals)?;
                assignments.push(Assignment::Column { target, value: self.expr()? });
            }
            if !self.eat(Comma) {
                return Ok(assignments);
            }
        }
    }

    fn multiple_assignment(&mut self, assignments: &mut Vec<Assignment>) -> Result<()> {
        let targets = self.parenthesized_list(Self::column_target)?;
        self.expect(Equals)?;
        let Expr { kind, offset } = self.expr()?;
        match kind {
            ExprKind::Subquery(query) => assignments.push(Assignment::Subquery { targets, query }),
            ExprKind::Row(values) if values.iter().any(|value| matches!(value.kind, ExprKind::Star(_))) => {
                return Err(Error::unsupported("\"*\" in a multiple-column UPDATE item").at(offset));
            }
            ExprKind::Row(values) if values.len() == targets.len() => {
                let pairs = targets.into_iter().zip(values);
                assignments.extend(pairs.map(|(target, value)| Assignment::Column { target, value }));
            }
            ExprKind::Row(_) => {
                return self.refuse(malformed("number of columns does not match number of values", offset));
            }
            _ => {
                let message =
                    "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression";
                return Err(Error::new(FEATURE_NOT_SUPPORTED, message).at(offset));
            }
        }
        Ok(())
    }

    pub(super) fn returning(&mut self) -> Result<Returning> {
        let mut returning = Returning::default();
        if !self.eat(RETURNING) {
            return Ok(returning);
        }
        let alias = |parser: &mut Self| {
            let version = parser.expect_any(|kind| matches!(kind, OLD | NEW))?;
            parser.expect(AS)?;
            Ok((version, parser.ident()?))
        };
        for (version, name) in
            self.clause(&[WITH], |parser| parser.parenthesized_list(alias))?.unwrap_or_default()
        {
            let slot = if version.kind == OLD { &mut returning.old_alias } else { &mut returning.new_alias };
            if slot.replace(name).is_some() {
                let message = format!("{:?} cannot be specified multiple times", version.kind);
                return self.refuse(malformed(message, version.start));
            }
        }
        returning.targets = self.list(Self::target)?;
        Ok(returning)
    }
}

fn table_ref(name: QualifiedName, alias: Option<Ident>) -> TableRef {
    TableRef { name, alias: alias.map(|name| Alias { name, columns: Vec::new() }) }
}
