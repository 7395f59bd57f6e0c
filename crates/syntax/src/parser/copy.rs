//! COPY. The options of its old syntax become those of the new.

use super::options::{option, text_option};
use super::*;

impl Parser<'_> {
    pub(super) fn copy(&mut self) -> Result<Statement> {
        let mut options = Vec::new();
        if self.at(BINARY) {
            options.push(text_option("format", "binary", self.advance().start));
        }
        let (subject, is_from) = if options.is_empty() && self.at(LeftParen) {
            let query =
                self.followed_by(|parser| parser.parenthesized(Self::outermost_data_statement), TO)?;
            if let Statement::CreateTableAs(_) = query {
                return Err(Error::unsupported("COPY (SELECT INTO)"));
            }
            (CopySubject::Query(query), false)
        } else {
            let table =
                CopySubject::Table { name: self.qualified_name()?, columns: self.optional_column_list()? };
            (table, self.expect_choice(&[(FROM, true), (TO, false)])?)
        };
        let endpoint = self.copy_endpoint()?;
        let offset = self.offset();
        if self.eat_phrase(&[USING, DELIMITERS])? || self.eat(DELIMITERS) {
            options.push(text_option("delimiter", self.string()?, offset));
        }
        self.eat(WITH);
        if self.at(LeftParen) {
            options.extend(self.parenthesized_list(Self::copy_option)?);
        } else {
            while let Some(option) = self.old_copy_option()? {
                options.push(option);
            }
        }
        if self.at(WHERE) && !is_from {
            return Err(malformed("WHERE clause not allowed with COPY TO", self.offset()));
        }
        let filter = self.clause(&[WHERE], Self::expr)?;
        Ok(Statement::Copy(Box::new(CopyStatement { subject, is_from, endpoint, options, filter })))
    }

    fn copy_endpoint(&mut self) -> Result<CopyEndpoint> {
        let is_program = self.eat(PROGRAM);
        match self.peek() {
            STDIN | STDOUT if is_program => {
                Err(malformed("STDIN/STDOUT not allowed with PROGRAM", self.offset()))
            }
            STDIN | STDOUT => {
                self.advance();
                Ok(CopyEndpoint::Client)
            }
            _ => self.string().map(if is_program { CopyEndpoint::Program } else { CopyEndpoint::File }),
        }
    }

    fn copy_option(&mut self) -> Result<NamedOption> {
        let Ident { name, offset } = self.word(Kind::is_label)?;
        let value = match self.peek() {
            Comma | RightParen => None,
            Star => Some(self.copy_columns()?),
            DEFAULT => Some(OptionValue::Text(self.label()?)),
            LeftParen => Some(OptionValue::List(self.parenthesized_list(Self::word_or_string)?)),
            _ => Some(self.option_value()?),
        };
        Ok(NamedOption { name, value, offset })
    }

    fn old_copy_option(&mut self) -> Result<Option<NamedOption>> {
        let offset = self.offset();
        Ok(Some(match self.peek() {
            BINARY | CSV => text_option("format", self.label()?, offset),
            FREEZE | HEADER => option(&self.label()?, None, offset),
            DELIMITER | NULL | QUOTE | ESCAPE | ENCODING => {
                let name = self.label()?;
                self.eat(AS);
                text_option(&name, self.string()?, offset)
            }
            FORCE => {
                self.advance();
                let name = if self.eat_phrase(&[NOT, NULL])? {
                    "force_not_null"
                } else {
                    self.expect_choice(&[(QUOTE, "force_quote"), (NULL, "force_null")])?
                };
                option(name, Some(self.copy_columns()?), offset)
            }
            _ => return Ok(None),
        }))
    }

    fn copy_columns(&mut self) -> Result<OptionValue> {
        if self.eat(Star) {
            return Ok(OptionValue::Star);
        }
        self.list(|parser| Ok(parser.ident()?.name)).map(OptionValue::List)
    }
}
