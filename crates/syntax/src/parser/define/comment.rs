//! COMMENT ON.

use super::*;

impl Parser<'_> {
    pub(in crate::parser) fn comment(&mut self) -> Result<Statement> {
        self.expect(ON)?;
        let on = self.followed_by(Self::commented, IS)?;
        let text = (!self.eat(NULL)).then(|| self.string()).transpose()?;
        Ok(Statement::Comment(Box::new(Comment { on, text })))
    }

    fn commented(&mut self) -> Result<Commented> {
        if let Some(kind) = self.object_kind() {
            return Ok(Commented::Object(kind, self.qualified_name()?));
        } else if let Some(is_domain) = self.eat_words_choice(&[("TYPE", false), ("DOMAIN", true)]) {
            return Ok(Commented::Type { name: self.type_name()?, is_domain });
        } else if self.routine_kind().is_some() {
            return self.function_signature().map(Commented::Function);
        }
        Ok(match () {
            () if self.eat(COLUMN) => self.commented_column()?,
            () if self.eat(CONSTRAINT) => match self.followed_by(Self::ident, ON)? {
                name if self.peek_at(1) != IS && self.eat_words("DOMAIN") => {
                    Commented::DomainConstraint(self.type_name()?, name)
                }
                name => Commented::Constraint(self.qualified_name()?, name),
            },
            () if self.eat_words("TRIGGER") => {
                let name = self.followed_by(Self::ident, ON)?;
                Commented::Trigger(self.qualified_name()?, name)
            }
            () if self.eat(CAST) => {
                self.cast_types().map(|(source, target)| Commented::Cast(source, target))?
            }
            () if self.eat(COLLATION) => Commented::Collation(self.qualified_name()?),
            () if self.eat(TABLESPACE) => Commented::Tablespace(self.ident()?),
            () if self.eat(DATABASE) => Commented::Database(self.ident()?),
            () if self.eat_words("EXTENSION") => Commented::Extension(self.ident()?),
            () if self.eat_words("ROLE") => Commented::Role(self.ident()?),
            () => return self.unbuilt("COMMENT ON ", unbuilt::OBJECTS),
        })
    }

    fn commented_column(&mut self) -> Result<Commented> {
        let QualifiedName { mut qualifiers, name: column, offset } = self.dotted_name()?;
        let name =
            qualifiers.pop().ok_or_else(|| Error::new(SYNTAX_ERROR, "column name must be qualified"))?;
        Ok(Commented::Column(QualifiedName { qualifiers, name, offset }, column))
    }
}
