//! Raising errors and notices, and handling errors.

use std::fmt;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result, Severity, backend};
use stampede_syntax::ast::program::{Block, Diagnostic, FragmentId, Raise, Target};
use stampede_syntax::condition_named;
use stampede_types::Type;

use crate::frame::{Flow, Frame};
use crate::slot::Slot;
use crate::value::Value;

impl Frame<'_> {
    /// Adds this function's line of context, unless the error has it.
    #[cold]
    pub fn place(&mut self, error: Error, place: fmt::Arguments<'_>) -> Error {
        if std::mem::replace(&mut self.is_error_placed, true) {
            return error;
        }
        error.context(format_args!("PL/pgSQL function {}{place}", self.definition.described()))
    }

    /// Runs a block that has handlers.
    pub fn guarded(&mut self, block: &Block) -> Result<Flow> {
        let (engine, mut flow) = (self.engine, Flow::Next);
        let Err(error) = engine.attempt(&mut || self.steps(&block.body).map(|ending| flow = ending))? else {
            return Ok(flow);
        };
        let mut handlers = block.handlers.iter().filter(|_| error.severity == Severity::Error);
        let Some(handler) = handlers.find(|it| it.conditions.iter().any(|&it| matches(it, error.code)))
        else {
            return Err(error);
        };
        self.is_error_placed = false;
        self.renew_host();
        self.slots[block.error_variables] = Slot::Scalar(Value::text(error.code.as_str()));
        self.slots[block.error_variables + 1] = Slot::Scalar(Value::text(&error.message));
        let outer = self.handled.replace(error);
        let flow = self.steps(&handler.body);
        self.handled = outer;
        flow
    }

    pub fn raise(&mut self, raise: &Raise) -> Result<()> {
        let mut condition = raise.condition.clone();
        let mut message =
            raise.format.as_ref().map(|format| self.format(format, &raise.arguments)).transpose()?;
        let mut error = Error::new(SUCCESSFUL_COMPLETION, "").severity(raise.severity);
        for &(option, value) in &raise.options {
            let null = || Error::new(NULL_VALUE_NOT_ALLOWED, "RAISE statement option cannot be null");
            let text = self.evaluate(value)?.to_text(&*self.host)?.ok_or_else(null)?;
            let is_repeated = match option {
                Diagnostic::Code => {
                    let code = SqlState::parse(&text).map_or_else(|| condition_named(&text), Ok)?;
                    condition.replace((code, text)).is_some()
                }
                _ => field_of(&mut error, option).unwrap_or(&mut message).replace(text).is_some(),
            };
            if is_repeated {
                let name = if option == Diagnostic::Code { "ERRCODE".into() } else { format!("{option:?}") };
                let message = format!("RAISE option already specified: {}", name.to_uppercase());
                return Err(Error::new(SYNTAX_ERROR, message));
            }
        }
        let (code, name) = condition.unzip();
        error.code = code.unwrap_or(match raise.severity {
            Severity::Error => RAISE_EXCEPTION,
            Severity::Warning => WARNING,
            _ => SUCCESSFUL_COMPLETION,
        });
        error.message = message.or(name).unwrap_or_else(|| error.code.as_str().into());
        if raise.severity == Severity::Error {
            return Err(error);
        }
        backend::raise_at_once(error)
    }

    pub fn raise_again(&mut self) -> Error {
        self.is_error_placed = self.handled.is_some();
        self.handled.clone().unwrap_or_else(|| outside_handler("RAISE without parameters"))
    }

    pub fn assert(&mut self, condition: FragmentId, message: Option<FragmentId>) -> Result<()> {
        if self.holds(condition)? {
            return Ok(());
        }
        let message = message.map(|id| self.evaluate(id)?.to_text(&*self.host)).transpose()?.flatten();
        Err(Error::new(ASSERT_FAILURE, message.unwrap_or_else(|| "assertion failed".into())))
    }

    pub fn get_diagnostics(&mut self, is_stacked: bool, items: &[(Target, Diagnostic)]) -> Result<()> {
        let missing = || outside_handler("GET STACKED DIAGNOSTICS");
        let mut error = is_stacked.then(|| self.handled.clone().ok_or_else(missing)).transpose()?;
        for (target, item) in items {
            let value = match (&mut error, item) {
                (None, _) => Value::new(Type::INT8, Some(&self.row_count.to_le_bytes())),
                (Some(error), Diagnostic::Code) => Value::text(error.code.as_str()),
                (Some(error), Diagnostic::Message) => Value::text(&error.message),
                (Some(error), _) => {
                    Value::text(field_of(error, *item).and_then(|it| it.as_deref()).unwrap_or(""))
                }
            };
            self.assign(target.variable, target.field.as_deref(), value)?;
        }
        Ok(())
    }

    fn format(&mut self, format: &str, arguments: &[FragmentId]) -> Result<String> {
        let (mut message, mut arguments, mut rest) = (String::new(), arguments.iter(), format);
        while let Some((before, after)) = rest.split_once('%') {
            message += before;
            rest = after.strip_prefix('%').unwrap_or(after);
            if rest.len() < after.len() {
                message.push('%');
            } else if let Some(&argument) = arguments.next() {
                message += self.evaluate(argument)?.to_text(&*self.host)?.as_deref().unwrap_or("<NULL>");
            }
        }
        Ok(message + rest)
    }
}

/// The parts that an error need not have.
fn field_of(error: &mut Error, part: Diagnostic) -> Option<&mut Option<String>> {
    Some(match part {
        Diagnostic::Detail => &mut error.detail,
        Diagnostic::Hint => &mut error.hint,
        Diagnostic::Context => &mut error.context,
        Diagnostic::Schema => &mut error.schema,
        Diagnostic::Table => &mut error.table,
        Diagnostic::Column => &mut error.column,
        Diagnostic::DataType => &mut error.data_type,
        Diagnostic::Constraint => &mut error.constraint,
        Diagnostic::RowCount | Diagnostic::Code | Diagnostic::Message => return None,
    })
}

fn matches(condition: Option<SqlState>, code: SqlState) -> bool {
    let Some(condition) = condition else { return code != QUERY_CANCELED && code != ASSERT_FAILURE };
    condition == code
        || condition.as_str().strip_suffix("000").is_some_and(|class| code.as_str().starts_with(class))
}

fn outside_handler(what: &str) -> Error {
    let message = format!("{what} cannot be used outside an exception handler");
    Error::new(STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER, message)
}
