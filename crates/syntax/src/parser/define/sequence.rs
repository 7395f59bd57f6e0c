//! CREATE SEQUENCE, and the options that it shares with ALTER SEQUENCE and identity columns.

use super::*;

impl Parser<'_> {
    pub(super) fn create_sequence(&mut self, persistence: Persistence) -> Result<Statement> {
        self.expect(SEQUENCE)?;
        Ok(Statement::CreateSequence(Box::new(CreateSequence {
            persistence,
            if_not_exists: self.if_not_exists()?,
            name: self.qualified_name()?,
            options: self.distinct_options(Self::sequence_option)?,
        })))
    }

    /// At least one.
    pub(super) fn some_sequence_options(&mut self) -> Result<Vec<SequenceOption>> {
        let options = self.distinct_options(Self::sequence_option)?;
        if options.is_empty() { self.syntax_error() } else { Ok(options) }
    }

    pub(super) fn sequence_option(&mut self) -> Result<Option<SequenceOption>> {
        use SequenceOption::*;
        Ok(Some(if self.eat(AS) {
            As(self.element_type_name()?)
        } else if self.eat(INCREMENT) {
            self.eat(BY);
            Increment(self.signed_int8()?)
        } else if self.eat(MINVALUE) {
            MinValue(Some(self.signed_int8()?))
        } else if self.eat(MAXVALUE) {
            MaxValue(Some(self.signed_int8()?))
        } else if self.eat(START) {
            self.eat(WITH);
            Start(self.signed_int8()?)
        } else if self.eat(RESTART) {
            Restart((self.eat(WITH) || self.at_signed_number()).then(|| self.signed_int8()).transpose()?)
        } else if self.eat(CACHE) {
            Cache(self.signed_int8()?)
        } else if self.eat(CYCLE) {
            Cycle(true)
        } else if self.eat(NO) {
            match self.expect_any(|kind| matches!(kind, MINVALUE | MAXVALUE | CYCLE))?.kind {
                MINVALUE => MinValue(None),
                MAXVALUE => MaxValue(None),
                _ => Cycle(false),
            }
        } else if self.eat_phrase(&[OWNED, BY])? {
            OwnedBy(self.owning_column()?)
        } else if self.eat_phrase(&[SEQUENCE, NAME])? {
            Name(self.qualified_name()?)
        } else if let Some(is_logged) = self.eat_choice(&[(LOGGED, true), (UNLOGGED, false)]) {
            Logged(is_logged)
        } else {
            return Ok(None);
        }))
    }

    fn owning_column(&mut self) -> Result<Option<(QualifiedName, String)>> {
        let QualifiedName { mut qualifiers, name: column, offset } = self.dotted_name()?;
        match qualifiers.pop() {
            Some(name) if qualifiers.len() <= 2 => {
                Ok(Some((QualifiedName { qualifiers, name, offset }, column)))
            }
            None if column == "none" => Ok(None),
            _ => {
                let error = Error::new(SYNTAX_ERROR, "invalid OWNED BY option");
                self.refuse(error.hint("Specify OWNED BY table.column or OWNED BY NONE."))
            }
        }
    }
}
