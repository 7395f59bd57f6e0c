//! Tells the administrative statements apart, and reads those about databases, schemas and stored settings.

use super::*;

impl Parser<'_> {
    /// From the statement's first word. Takes nothing if the statement is of another kind.
    pub(in crate::parser) fn administration(&mut self) -> Result<Option<Administration>> {
        if self.at(GRANT) || self.at_words("REVOKE") {
            return self.grant().map(Some);
        } else if self.eat_words("REASSIGN") {
            return self.reassign_owned().map(Some);
        }
        let start = self.position;
        let verb = self.advance().kind;
        let rest = match (verb, self.peek()) {
            (CREATE, _) if self.at_role_keyword() => Self::create_role,
            (ALTER, _) if self.at_role_keyword() => Self::alter_role,
            (DROP, _) if self.at_role_keyword() => Self::drop_roles,
            (CREATE, TABLESPACE) => Self::create_tablespace,
            (ALTER, TABLESPACE) => Self::alter_tablespace,
            (DROP, TABLESPACE) => Self::drop_tablespace,
            (CREATE, _) if self.eat_words("EXTENSION") => Self::create_extension,
            (DROP, _) if self.eat_words("EXTENSION") => Self::drop_extensions,
            (DROP, OWNED) => Self::drop_owned,
            (ALTER, DATABASE) => Self::alter_database,
            (ALTER, SCHEMA) => Self::alter_schema,
            (ALTER, SYSTEM) => Self::alter_system,
            (ALTER, DEFAULT) if self.eat_words("DEFAULT PRIVILEGES") => Self::alter_default_privileges,
            _ => {
                self.position = start;
                return Ok(None);
            }
        };
        rest(self).map(Some)
    }

    /// LISTEN, UNLISTEN or NOTIFY, if one comes next.
    pub(in crate::parser) fn messaging(&mut self) -> Result<Option<Messaging>> {
        Ok(Some(if self.eat_words("LISTEN") {
            Messaging::Listen(self.ident()?)
        } else if self.eat_words("UNLISTEN") {
            Messaging::Unlisten((!self.eat(Star)).then(|| self.ident()).transpose()?)
        } else if self.eat_words("NOTIFY") {
            let channel = self.ident()?;
            Messaging::Notify { channel, payload: self.clause(&[Comma], Self::string)?.unwrap_or_default() }
        } else {
            return Ok(None);
        }))
    }

    /// From SET or RESET.
    pub(super) fn setting_change(&mut self) -> Result<SettingChange> {
        if self.eat(RESET) {
            return self.setting_or_all().map(SettingChange::Reset);
        }
        self.expect(SET)?;
        match self.set()? {
            Statement::Set { name, values, local: false } if values.is_empty() => {
                Ok(SettingChange::Reset(Some(name)))
            }
            Statement::Set { name, values, local: false } => Ok(SettingChange::Set { name, values }),
            Statement::SetFromCurrent { name, local: false } => Ok(SettingChange::FromCurrent(name)),
            _ => self.syntax_error(),
        }
    }

    /// Up to the end of the statement.
    pub(super) fn database_options(&mut self) -> Result<Vec<NamedOption>> {
        self.eat(WITH);
        let mut options = Vec::new();
        while !self.at_statement_end() {
            let offset = self.offset();
            let name = if self.eat_phrase(&[CONNECTION, LIMIT])? {
                "connection_limit".into()
            } else {
                self.ident()?.name
            };
            self.eat(Equals);
            let value = (!self.eat(DEFAULT)).then(|| self.option_value()).transpose()?;
            options.push(NamedOption { name, value, offset });
        }
        Ok(options)
    }

    fn alter_database(&mut self) -> Result<Administration> {
        self.advance();
        let name = self.ident()?;
        Ok(match self.peek_two() {
            (RENAME | OWNER, TO) => Administration::AlterDatabase { name, change: self.handover()? },
            (SET, TABLESPACE) => return self.unsupported("ALTER DATABASE ... SET TABLESPACE"),
            (SET | RESET, _) => {
                Administration::AlterDatabaseSettings { name, change: self.setting_change()? }
            }
            (_, COLLATION) => return self.unsupported("ALTER DATABASE ... REFRESH COLLATION VERSION"),
            _ => Administration::SetDatabaseOptions { name, options: self.database_options()? },
        })
    }

    fn alter_schema(&mut self) -> Result<Administration> {
        self.advance();
        Ok(Administration::AlterSchema { name: self.ident()?, change: self.handover()? })
    }

    /// No extension can be installed, so where and in which version is of no account.
    fn create_extension(&mut self) -> Result<Administration> {
        let (if_not_exists, name) = (self.if_not_exists()?, self.ident()?);
        self.eat(WITH);
        while !self.at_statement_end() {
            if self.eat(SCHEMA) || self.eat_words("VERSION") {
                self.word_or_string()?;
            } else {
                self.expect(CASCADE)?;
            }
        }
        Ok(Administration::CreateExtension { name, if_not_exists })
    }

    fn drop_extensions(&mut self) -> Result<Administration> {
        let (if_exists, names) = (self.if_exists(), self.list(Self::ident)?);
        self.drop_behavior();
        Ok(Administration::DropExtensions { names, if_exists })
    }

    fn alter_system(&mut self) -> Result<Administration> {
        self.advance();
        self.setting_change().map(Administration::AlterSystem)
    }

    pub(super) fn handover(&mut self) -> Result<Handover> {
        if self.eat_phrase(&[RENAME, TO])? {
            return self.ident().map(Handover::Rename);
        }
        self.expect_all(&[OWNER, TO])?;
        self.role().map(Handover::SetOwner)
    }
}
