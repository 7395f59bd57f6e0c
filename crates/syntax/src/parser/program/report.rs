//! RAISE, ASSERT and GET DIAGNOSTICS.

use stampede_base::Severity;
use stampede_base::sqlstate::{SYNTAX_ERROR, SqlState};

use super::*;

const SEVERITIES: [(&str, Severity); 6] = [
    ("DEBUG", Severity::Debug),
    ("LOG", Severity::Log),
    ("INFO", Severity::Info),
    ("NOTICE", Severity::Notice),
    ("WARNING", Severity::Warning),
    ("EXCEPTION", Severity::Error),
];

const RAISE_OPTIONS: [(&str, Diagnostic); 9] = [
    ("ERRCODE", Diagnostic::Code),
    ("MESSAGE", Diagnostic::Message),
    ("DETAIL", Diagnostic::Detail),
    ("HINT", Diagnostic::Hint),
    ("SCHEMA", Diagnostic::Schema),
    ("TABLE", Diagnostic::Table),
    ("COLUMN", Diagnostic::Column),
    ("DATATYPE", Diagnostic::DataType),
    ("CONSTRAINT", Diagnostic::Constraint),
];

const DIAGNOSTICS: [(&str, Diagnostic); 11] = [
    ("ROW_COUNT", Diagnostic::RowCount),
    ("RETURNED_SQLSTATE", Diagnostic::Code),
    ("MESSAGE_TEXT", Diagnostic::Message),
    ("PG_EXCEPTION_DETAIL", Diagnostic::Detail),
    ("PG_EXCEPTION_HINT", Diagnostic::Hint),
    ("PG_EXCEPTION_CONTEXT", Diagnostic::Context),
    ("SCHEMA_NAME", Diagnostic::Schema),
    ("TABLE_NAME", Diagnostic::Table),
    ("COLUMN_NAME", Diagnostic::Column),
    ("PG_DATATYPE_NAME", Diagnostic::DataType),
    ("CONSTRAINT_NAME", Diagnostic::Constraint),
];

impl BodyParser<'_> {
    pub(super) fn raise(&mut self) -> Result<Action> {
        if self.at(Semicolon) {
            return Ok(Action::RaiseAgain);
        }
        let severity = self.eat_words_choice(&SEVERITIES).unwrap_or(Severity::Error);
        let (mut condition, mut format, mut arguments) = (None, None, Vec::new());
        if self.at(StringLiteral) {
            let text = self.string()?;
            while self.eat(Comma) {
                arguments.push(self.expression(&[";", ",", "USING"])?);
            }
            let wanted = text.replace("%%", "").matches('%').count();
            if wanted != arguments.len() {
                let amount = if wanted > arguments.len() { "few" } else { "many" };
                return Err(Error::new(SYNTAX_ERROR, format!("too {amount} parameters specified for RAISE")));
            }
            format = Some(text);
        } else if !self.at(USING) {
            condition = Some(self.condition()?);
        }
        let options = if self.eat(USING) { self.items(Self::raise_option)? } else { Vec::new() };
        Ok(Action::Raise(Raise { severity, condition, format, arguments, options }))
    }

    pub(super) fn assert(&mut self) -> Result<Action> {
        let condition = self.expression(&[";", ","])?;
        Ok(Action::Assert { condition, message: self.expression_after(Comma, &[";"])? })
    }

    pub(super) fn get_diagnostics(&mut self) -> Result<Action> {
        let offset = self.tokens[self.position - 1].start;
        let is_stacked = !self.eat(CURRENT) && self.eat_words("STACKED");
        self.expect_words("DIAGNOSTICS")?;
        let items = self.items(|body| {
            let target = body.target()?;
            if !body.eat_assignment_sign() {
                return body.syntax_error();
            }
            let name = body.text(body.token()).to_ascii_uppercase();
            match body.eat_words_choice(&DIAGNOSTICS) {
                Some(item) if is_stacked == (item != Diagnostic::RowCount) => Ok((target, item)),
                Some(_) => {
                    let area = if is_stacked { "STACKED" } else { "CURRENT" };
                    let message = format!("diagnostics item {name} is not allowed in GET {area} DIAGNOSTICS");
                    Err(malformed(message, offset))
                }
                None if ["PG_CONTEXT", "PG_ROUTINE_OID"].contains(&&*name) => {
                    body.unsupported(format!("diagnostics item {name}"))
                }
                None => Err(body.error_here("unrecognized GET DIAGNOSTICS item")),
            }
        })?;
        Ok(Action::GetDiagnostics { is_stacked, items })
    }

    /// A condition's name, or `SQLSTATE 'code'`.
    pub(super) fn condition(&mut self) -> Result<(SqlState, String)> {
        if !self.eat_words("SQLSTATE") {
            let name = self.label()?;
            return Ok((condition_named(&name)?, name));
        }
        let invalid = self.error_here("invalid SQLSTATE code");
        let text = self.string()?;
        Ok((SqlState::parse(&text).ok_or(invalid)?, text))
    }

    fn raise_option(&mut self) -> Result<(Diagnostic, FragmentId)> {
        let option = self.eat_words_choice(&RAISE_OPTIONS);
        let option = option.ok_or_else(|| self.error_here("unrecognized RAISE statement option"))?;
        if !self.eat_assignment_sign() {
            return self.syntax_error();
        }
        Ok((option, self.expression(&[";", ","])?))
    }
}
