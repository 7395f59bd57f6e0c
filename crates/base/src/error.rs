//! Errors and notices, with the fields that PostgreSQL sends to clients.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::{fmt, io};

use crate::sqlstate::*;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Boxed, so that `Result` stays small on the paths where nothing fails.
#[derive(Clone, Debug)]
pub struct Error(Box<ErrorFields>);

/// A message that does not end the statement. Its severity is below [`Severity::Error`].
pub type Notice = Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Debug,
    Log,
    Notice,
    Warning,
    /// Sent whatever `client_min_messages` says.
    Info,
    Error,
    /// Ends the session.
    Fatal,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Debug => "DEBUG",
            Self::Log => "LOG",
            Self::Notice => "NOTICE",
            Self::Warning => "WARNING",
            Self::Info => "INFO",
            Self::Error => "ERROR",
            Self::Fatal => "FATAL",
        }
    }
}

#[derive(Clone, Debug)]
pub struct ErrorFields {
    pub severity: Severity,
    pub code: SqlState,
    pub message: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
    /// What was being done, innermost first, one line each.
    pub context: Option<String>,
    /// A byte offset into the statement's text. The protocol counts characters from one.
    pub offset: Option<u32>,
    pub schema: Option<String>,
    pub table: Option<String>,
    pub column: Option<String>,
    pub data_type: Option<String>,
    pub constraint: Option<String>,
}

impl Error {
    #[cold]
    pub fn new(code: SqlState, message: impl Into<String>) -> Self {
        Self(Box::new(ErrorFields {
            severity: Severity::Error,
            code,
            message: message.into(),
            detail: None,
            hint: None,
            context: None,
            offset: None,
            schema: None,
            table: None,
            column: None,
            data_type: None,
            constraint: None,
        }))
    }

    /// Refuses a feature that isn't built: "`feature` is not supported".
    pub fn unsupported(feature: impl fmt::Display) -> Self {
        Self::new(FEATURE_NOT_SUPPORTED, format!("{feature} is not supported"))
    }

    /// A broken invariant: a bug in the server, whatever the input was.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(INTERNAL_ERROR, message)
    }

    /// A failed system call. `action` reads like `could not write to file "x"`.
    pub fn io(action: impl fmt::Display, cause: &io::Error) -> Self {
        let code = match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => DISK_FULL,
            io::ErrorKind::NotFound => UNDEFINED_FILE,
            io::ErrorKind::AlreadyExists => DUPLICATE_FILE,
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => INSUFFICIENT_PRIVILEGE,
            io::ErrorKind::IsADirectory | io::ErrorKind::NotADirectory => WRONG_OBJECT_TYPE,
            io::ErrorKind::OutOfMemory => OUT_OF_MEMORY,
            _ if Self::is_out_of_descriptors(cause) => INSUFFICIENT_RESOURCES,
            _ => IO_ERROR,
        };
        // Rust adds the error's number to the system's words, and PostgreSQL does not.
        let cause = cause.to_string();
        let cause = cause.rsplit_once(" (os error ").map_or(&*cause, |(words, _)| words);
        Self::new(code, format!("{action}: {cause}"))
    }

    pub fn is_out_of_descriptors(cause: &io::Error) -> bool {
        matches!(cause.raw_os_error(), Some(libc::ENFILE | libc::EMFILE))
    }

    /// Turns what `catch_unwind` caught into an internal error, unless it is an error already.
    pub fn from_panic(payload: &(dyn Any + Send)) -> Self {
        if let Some(error) = payload.downcast_ref::<Self>() {
            return error.clone();
        }
        let text = payload.downcast_ref::<&str>().copied();
        let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Self::internal(format!("internal error: {}", text.unwrap_or("panic")))
    }

    pub fn notice(message: impl Into<String>) -> Notice {
        Self::new(SUCCESSFUL_COMPLETION, message).severity(Severity::Notice)
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.0.detail = Some(detail.into());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds a line of context, outside those already there.
    pub fn context(mut self, line: impl fmt::Display) -> Self {
        self.0.context = Some(match self.0.context.take() {
            Some(inner) => inner + "\n" + &line.to_string(),
            None => line.to_string(),
        });
        self
    }

    /// Points at a byte of the statement, unless the error already points somewhere more exact.
    pub fn at(mut self, offset: u32) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// For an error in some text other than the client's statement.
    pub fn without_offset(mut self) -> Self {
        self.0.offset = None;
        self
    }

    pub fn in_table(mut self, schema: &str, table: &str) -> Self {
        self.0.schema = Some(schema.into());
        self.0.table = Some(table.into());
        self
    }

    pub fn in_column(mut self, column: &str) -> Self {
        self.0.column = Some(column.into());
        self
    }

    pub fn in_constraint(mut self, constraint: &str) -> Self {
        self.0.constraint = Some(constraint.into());
        self
    }
}

impl Deref for Error {
    type Target = ErrorFields;

    fn deref(&self) -> &ErrorFields {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorFields {
        &mut self.0
    }
}

/// Prints as psql does.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:  {}", self.0.severity.name(), self.message)?;
        for (label, text) in
            [("DETAIL", &self.0.detail), ("HINT", &self.0.hint), ("CONTEXT", &self.0.context)]
        {
            if let Some(text) = text {
                write!(f, "\n{label}:  {text}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
