//! Prepared statements and cursors, each after its first word.

use stampede_base::sqlstate::INVALID_CURSOR_DEFINITION;

use super::*;

impl Parser<'_> {
    pub(super) fn prepare(&mut self) -> Result<Statement> {
        if self.at_all(&[TRANSACTION, StringLiteral]) {
            return self.unsupported("PREPARE TRANSACTION");
        }
        let name = self.ident()?;
        let parameter_types = self.optional_parenthesized_list(Self::type_name)?;
        self.expect(AS)?;
        let statement = Box::new(self.spanned(Self::outermost_data_statement)?);
        Ok(Statement::Prepare { name, parameter_types, statement })
    }

    pub(super) fn execute(&mut self) -> Result<Statement> {
        Ok(Statement::Execute { name: self.ident()?, args: self.optional_parenthesized_list(Self::expr)? })
    }

    pub(super) fn deallocate(&mut self) -> Result<Statement> {
        if self.peek_at(1).is_label() {
            self.eat(PREPARE);
        }
        self.name_or_all().map(Statement::Deallocate)
    }

    pub(super) fn name_or_all(&mut self) -> Result<Option<Ident>> {
        (!self.eat(ALL)).then(|| self.ident()).transpose()
    }

    pub(super) fn declare_cursor(&mut self) -> Result<Statement> {
        let name = self.ident()?;
        let mut options = Vec::new();
        while let BINARY | SCROLL | NO | INSENSITIVE | ASENSITIVE = self.peek() {
            options.push(self.peek());
            if !self.eat_phrase(&[NO, SCROLL])? {
                self.advance();
            }
        }
        self.expect(CURSOR)?;
        let hold = !self.eat_phrase(&[WITHOUT, HOLD])? && self.eat_phrase(&[WITH, HOLD])?;
        self.expect(FOR)?;
        let query = *self.query()?;
        let has = |option| options.contains(&option);
        for (one, other, both) in
            [(SCROLL, NO, "SCROLL and NO SCROLL"), (ASENSITIVE, INSENSITIVE, "ASENSITIVE and INSENSITIVE")]
        {
            if has(one) && has(other) {
                return self
                    .refuse(Error::new(INVALID_CURSOR_DEFINITION, format!("cannot specify both {both}")));
            }
        }
        let scroll = (has(SCROLL) || has(NO)).then_some(has(SCROLL));
        Ok(Statement::DeclareCursor(Box::new(DeclareCursor {
            name,
            binary: has(BINARY),
            scroll,
            hold,
            query,
        })))
    }

    pub(super) fn fetch(&mut self, is_move: bool) -> Result<Statement> {
        // A last word is the cursor's name, even if it could be a direction.
        let is_last = matches!(self.peek_at(1), Semicolon | End);
        let direction = if is_last { FetchDirection::Forward(1) } else { self.fetch_direction()? };
        self.eat_choice(&[(FROM, ()), (IN, ())]);
        Ok(Statement::Fetch { cursor: self.ident()?, direction, is_move })
    }

    fn fetch_direction(&mut self) -> Result<FetchDirection> {
        use FetchDirection::*;
        let single_rows =
            [(NEXT, Forward(1)), (PRIOR, Backward(1)), (FIRST, Absolute(1)), (LAST, Absolute(-1))];
        if let Some(direction) = self.eat_choice(&single_rows) {
            return Ok(direction);
        }
        if let Some(is_absolute) = self.eat_choice(&[(ABSOLUTE, true), (RELATIVE, false)]) {
            let count = self.signed_int4()?.into();
            return Ok(if is_absolute { Absolute(count) } else { Relative(count) });
        }
        let is_backward = !self.eat(FORWARD) && self.eat(BACKWARD);
        let count = if self.eat(ALL) {
            i64::MAX
        } else if self.at_signed_number() {
            self.signed_int4()?.into()
        } else {
            1
        };
        Ok(if is_backward { Backward(count) } else { Forward(count) })
    }
}
