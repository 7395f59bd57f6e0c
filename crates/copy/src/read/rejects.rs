//! Keeps count of the rows that `ON_ERROR ignore` skips, and tells the user.

use stampede_base::sqlstate::INVALID_TEXT_REPRESENTATION;
use stampede_base::{Error, Notice, Result};

use crate::Options;
use crate::options::Verbosity;

const CAUSE: &str = "due to data type incompatibility";

/// A row with a value that its column's type refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub line: u64,
    pub column: String,
    /// Shortened, if it was long.
    pub value: String,
}

pub struct Rejects {
    table: String,
    limit: Option<u64>,
    verbosity: Verbosity,
    count: u64,
}

impl Rejects {
    pub(super) fn new(options: &Options, table: &str) -> Self {
        Self { table: table.into(), limit: options.reject_limit, verbosity: options.verbosity, count: 0 }
    }

    /// Takes each chunk's skipped rows, in the chunks' order, and fails at the one past `REJECT_LIMIT`.
    pub fn record(&mut self, skipped: Vec<Skipped>, notify: &mut dyn FnMut(Notice)) -> Result<()> {
        for Skipped { line, column, value } in skipped {
            self.count += 1;
            if self.verbosity == Verbosity::Verbose {
                notify(Error::notice(format!(
                    "skipping row {CAUSE} at line {line} for column \"{column}\": \"{value}\""
                )));
            }
            if let Some(limit) = self.limit.filter(|&limit| self.count > limit) {
                let message = format!("skipped more than REJECT_LIMIT ({limit}) rows {CAUSE}");
                let place = super::Place { table: &self.table, line, column: Some(&column), text: None };
                return Err(
                    Error::new(INVALID_TEXT_REPRESENTATION, message).context(format!("{place}: \"{value}\""))
                );
            }
        }
        Ok(())
    }

    /// The notice that ends the COPY, if one is due.
    pub fn summary(&self) -> Option<Notice> {
        let rows = if self.count == 1 { "row was" } else { "rows were" };
        (self.count > 0 && self.verbosity != Verbosity::Silent)
            .then(|| Error::notice(format!("{} {rows} skipped {CAUSE}", self.count)))
    }
}
