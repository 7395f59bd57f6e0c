//! Where the shell's output goes, and how it looks.

use std::io::{self, Write};

use stampede_base::printable::escape_text;
use stampede_base::{Error, Result, Severity};

use super::progress::ProgressBar;
use super::report::{Verbosity, describe};

#[derive(Clone, Copy)]
pub struct Options {
    pub aligned: bool,
    /// Leaves out a table's header and row count.
    pub tuples_only: bool,
    /// Leaves out command tags.
    pub quiet: bool,
    /// Prints each line of a script as it is read.
    pub echo: bool,
    pub timing: bool,
    pub stop_on_error: bool,
    pub verbosity: Verbosity,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            aligned: true,
            tuples_only: false,
            quiet: false,
            echo: false,
            timing: false,
            stop_on_error: true,
            verbosity: Verbosity::Default,
        }
    }
}

pub struct Screen<'a> {
    out: Box<dyn Write + 'a>,
    errors: Option<Box<dyn Write + 'a>>,
    pub(super) options: Options,
    pub(super) progress: ProgressBar,
}

impl<'a> Screen<'a> {
    /// With no stream for `errors`, errors and notices go to `out` too.
    pub fn new(out: impl Write + 'a, errors: Option<Box<dyn Write + 'a>>, options: Options) -> Self {
        Self { out: Box::new(out), errors, options, progress: ProgressBar::new(false) }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.progress.dismiss();
        self.out.write_all(bytes).map_err(output_error)
    }

    pub(super) fn line(&mut self, text: &str) -> Result<()> {
        self.write(format!("{}\n", escape_text(text)).as_bytes())
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(output_error)
    }

    /// Shows an error or a notice, whose offset points into `sql`.
    pub(super) fn report(&mut self, report: &Error, sql: &str, place: &str) -> Result<()> {
        self.flush()?;
        let text = format!("{place}{}\n", describe(report, sql, self.options.verbosity));
        let stream = self.errors.as_mut().unwrap_or(&mut self.out);
        self.progress.make_room(|| stream.write_all(escape_text(&text).as_bytes())).map_err(output_error)
    }
}

fn output_error(cause: io::Error) -> Error {
    Error::io("could not write the output", &cause).severity(Severity::Fatal)
}
