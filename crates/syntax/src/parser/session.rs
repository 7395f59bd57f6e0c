//! Settings and transaction control.

use super::*;

/// Settings that SQL names with keywords.
const SPELLED_OUT_SETTINGS: [(&[Kind], &str); 3] = [
    (&[TIME, ZONE], "timezone"),
    (&[SESSION, AUTHORIZATION], "session_authorization"),
    (&[TRANSACTION, ISOLATION, LEVEL], "transaction_isolation"),
];

impl Parser<'_> {
    /// After SET.
    pub(super) fn set(&mut self) -> Result<Statement> {
        let is_scope = !self.at_assignment() && !matches!(self.peek_at(1), AUTHORIZATION | CHARACTERISTICS);
        let local = is_scope && !self.eat(SESSION) && self.eat(LOCAL);
        if !self.at_assignment() {
            if let Some(statement) = self.set_transaction_property()? {
                return Ok(statement);
            }
            if let Some((name, value)) = self.spelled_out_setting()? {
                return Ok(Statement::Set { name: name.into(), values: value.into_iter().collect(), local });
            }
        }
        let name = self.dotted_name()?.to_string();
        if self.eat_phrase(&[FROM, CURRENT])? {
            return Ok(Statement::SetFromCurrent { name, local });
        }
        self.expect_any(|kind| matches!(kind, TO | Equals))?;
        let values = if self.eat(DEFAULT) { Vec::new() } else { self.list(Self::option_value)? };
        Ok(Statement::Set { name, values, local })
    }

    /// Whether the next word is a setting's name, whatever else it could be.
    fn at_assignment(&self) -> bool {
        matches!(self.peek_at(1), TO | Equals | Dot | FROM)
    }

    fn set_transaction_property(&mut self) -> Result<Option<Statement>> {
        let statement = match self.peek_two() {
            (TRANSACTION, SNAPSHOT) => {
                self.expect_all(&[TRANSACTION, SNAPSHOT])?;
                return Ok(Some(Statement::SetTransactionSnapshot(self.string()?)));
            }
            (TRANSACTION, _) => Statement::SetTransaction,
            (SESSION, CHARACTERISTICS) => {
                self.expect_all(&[SESSION, CHARACTERISTICS, AS])?;
                Statement::SetSessionCharacteristics
            }
            (CONSTRAINTS, _) => {
                self.advance();
                let names = if self.eat(ALL) { Vec::new() } else { self.list(Self::qualified_name)? };
                let deferred = self.expect_choice(&[(DEFERRED, true), (IMMEDIATE, false)])?;
                return Ok(Some(Statement::SetConstraints { names, deferred }));
            }
            _ => return Ok(None),
        };
        self.expect(TRANSACTION)?;
        if self.at_statement_end() {
            return self.syntax_error();
        }
        Ok(Some(statement(self.transaction_modes()?)))
    }

    /// The setting and its value, in forms such as `SET TIME ZONE 'UTC'`.
    fn spelled_out_setting(&mut self) -> Result<Option<(&'static str, Option<OptionValue>)>> {
        let (name, text) = if self.eat_phrase(&[TIME, ZONE])? {
            return Ok(Some(("timezone", self.time_zone()?)));
        } else if self.eat_phrase(&[SESSION, AUTHORIZATION])? {
            ("session_authorization", (!self.eat(DEFAULT)).then(|| self.word_or_string()))
        } else if self.eat(ROLE) {
            ("role", Some(self.word_or_string()))
        } else if self.eat(SCHEMA) {
            ("search_path", Some(self.string()))
        } else if self.eat(NAMES) {
            ("client_encoding", (!self.eat(DEFAULT) && !self.at_statement_end()).then(|| self.string()))
        } else if self.eat_phrase(&[XML, OPTION])? {
            ("xmloption", Some(self.word(|kind| matches!(kind, DOCUMENT | CONTENT)).map(|word| word.name)))
        } else if self.at_all(&[CATALOG, StringLiteral]) {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "current database cannot be changed"));
        } else {
            return Ok(None);
        };
        Ok(Some((name, text.transpose()?.map(OptionValue::Text))))
    }

    fn time_zone(&mut self) -> Result<Option<OptionValue>> {
        if self.eat(DEFAULT) || self.eat(LOCAL) {
            return Ok(None);
        }
        if !self.eat(INTERVAL) {
            return self.option_value().map(Some);
        }
        self.precision()?;
        let (text, offset) = (self.string()?, self.offset());
        let unit = match self.interval_fields()?.first() {
            Some(&interval_fields::HOUR) if text.trim().parse::<i32>().is_ok() => " hours",
            Some(mask) if mask & !(interval_fields::HOUR | interval_fields::MINUTE) != 0 => {
                return Err(malformed("time zone interval must be HOUR or HOUR TO MINUTE", offset));
            }
            _ => "",
        };
        Ok(Some(OptionValue::Text(format!("INTERVAL '{text}{unit}'"))))
    }

    /// After SHOW or RESET.
    pub(super) fn setting_or_all(&mut self) -> Result<Option<String>> {
        if let Some((_, name)) = SPELLED_OUT_SETTINGS.into_iter().find(|setting| self.eat_all(setting.0)) {
            return Ok(Some(name.into()));
        }
        (!self.eat(ALL)).then(|| Ok(self.dotted_name()?.to_string())).transpose()
    }

    pub(super) fn discard(&mut self) -> Result<Statement> {
        let choices = [
            (ALL, Discard::All),
            (PLANS, Discard::Plans),
            (SEQUENCES, Discard::Sequences),
            (TEMP, Discard::Temporary),
            (TEMPORARY, Discard::Temporary),
        ];
        self.expect_choice(&choices).map(Statement::Discard)
    }

    pub(super) fn transaction_control(&mut self) -> Result<TransactionControl> {
        let verb = self.advance().kind;
        match verb {
            SAVEPOINT => return self.ident().map(TransactionControl::Savepoint),
            RELEASE => return self.savepoint_name().map(TransactionControl::Release),
            START => {
                self.expect(TRANSACTION)?;
                return self.transaction_modes().map(TransactionControl::Start);
            }
            COMMIT | ROLLBACK if self.at(PREPARED) => return self.unsupported(format!("{verb:?} PREPARED")),
            _ => self.eat_choice(&[(WORK, ()), (TRANSACTION, ())]),
        };
        match verb {
            BEGIN => self.transaction_modes().map(TransactionControl::Begin),
            ROLLBACK if self.eat(TO) => self.savepoint_name().map(TransactionControl::RollbackTo),
            ROLLBACK | ABORT => Ok(TransactionControl::Rollback { chain: self.and_chain()? }),
            _ => Ok(TransactionControl::Commit { chain: self.and_chain()? }),
        }
    }

    fn savepoint_name(&mut self) -> Result<Ident> {
        if self.peek_at(1).is_label() {
            self.eat(SAVEPOINT);
        }
        self.ident()
    }

    fn and_chain(&mut self) -> Result<bool> {
        let chain = self.clause(&[AND], |parser| parser.followed_by(|parser| Ok(!parser.eat(NO)), CHAIN))?;
        Ok(chain == Some(true))
    }

    /// Up to the end of the statement. The commas between modes are optional.
    fn transaction_modes(&mut self) -> Result<TransactionModes> {
        let mut modes = TransactionModes::default();
        let mut has_more = !self.at_statement_end();
        while has_more {
            if self.eat_phrase(&[ISOLATION, LEVEL])? {
                modes.isolation = Some(self.isolation_level()?);
            } else if self.eat(READ) {
                modes.read_only = Some(self.expect_choice(&[(ONLY, true), (WRITE, false)])?);
            } else {
                modes.deferrable = Some(!self.eat(NOT));
                self.expect(DEFERRABLE)?;
            }
            has_more = self.eat(Comma) || !self.at_statement_end();
        }
        Ok(modes)
    }

    fn isolation_level(&mut self) -> Result<IsolationLevel> {
        use IsolationLevel::*;
        if self.eat_phrase(&[REPEATABLE, READ])? {
            Ok(RepeatableRead)
        } else if self.eat(READ) {
            self.expect_choice(&[(COMMITTED, ReadCommitted), (UNCOMMITTED, ReadUncommitted)])
        } else {
            self.expect(SERIALIZABLE).map(|()| Serializable)
        }
    }
}
