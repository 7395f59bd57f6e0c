//! The backslash commands.

use std::path::PathBuf;

use stampede_base::sqlstate::{PROGRAM_LIMIT_EXCEEDED, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_syntax::quote_literal;

use super::{Input, Next, Shell, Verbosity, copy};

const MAX_SCRIPT_DEPTH: usize = 64;

const HELP: &str = r"SQL statements end with a semicolon. Ctrl-C cancels one.

  \copy TABLE FROM 'FILE' [(OPTIONS)]   load a file, with options such as (FORMAT csv, HEADER)
  \copy TABLE TO 'FILE' [(OPTIONS)]     save a table, or a (QUERY), to a file
  \d                                    list tables, views and sequences
  \d NAME                               list the columns of a table
  \dt, \di                              list tables, or indexes, with their sizes
  \i FILE                               run a script
  \echo TEXT                            print a line
  \timing [on|off]                      show how long each statement takes
  \a                                    switch between aligned and unaligned tables
  \t [on|off]                           show only rows
  \set ON_ERROR_STOP on|off             whether a script stops at its first error
  \set VERBOSITY default|terse|sqlstate how much of an error to show
  \?                                    show this help
  \q                                    quit";

impl Shell<'_> {
    pub(super) fn run_command(&mut self, line: &str, input: &mut Input<'_>) -> Result<Next> {
        let (name, rest) = split_word(line);
        let argument = rest.trim_end_matches(';').trim_end();
        let options = &mut self.screen.options;
        match name.trim_end_matches(';') {
            r"\q" | r"\quit" => return Ok(Next::Quit),
            r"\i" | r"\include" => return self.include(argument),
            r"\copy" => {
                let (sql, transfer) = copy::parse(argument)?;
                return self.run_sql(&sql, input, transfer);
            }
            r"\d" if !argument.is_empty() => return self.run_sql(&list_columns(argument), input, None),
            r"\d" => return self.run_sql(&list_relations("'r', 'v', 'S'"), input, None),
            r"\dt" if argument.is_empty() => return self.run_sql(&list_relations("'r'"), input, None),
            r"\di" if argument.is_empty() => return self.run_sql(&list_relations("'i'"), input, None),
            r"\?" => self.screen.line(HELP)?,
            r"\echo" => self.screen.line(&unquote(rest))?,
            r"\a" => options.aligned = !options.aligned,
            r"\t" => options.tuples_only = switch(argument, options.tuples_only)?,
            r"\timing" => {
                options.timing = switch(argument, options.timing)?;
                if argument.is_empty() && !options.quiet {
                    let message = if options.timing { "Timing is on." } else { "Timing is off." };
                    self.screen.line(message)?;
                }
            }
            r"\set" => match split_word(argument) {
                ("ON_ERROR_STOP", value) => options.stop_on_error = switch(value, false)?,
                ("VERBOSITY", "default") => options.verbosity = Verbosity::Default,
                ("VERBOSITY", "terse") => options.verbosity = Verbosity::Terse,
                ("VERBOSITY", "sqlstate") => options.verbosity = Verbosity::SqlState,
                _ => return Err(invalid(line)),
            },
            _ => return Err(invalid(line)),
        }
        self.screen.flush().map(|()| Next::Continue)
    }

    fn include(&mut self, file: &str) -> Result<Next> {
        if self.depth == MAX_SCRIPT_DEPTH {
            let message = format!("scripts include each other more than {MAX_SCRIPT_DEPTH} deep");
            return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
        }
        let mut script = Input::file(&path(file))?;
        self.depth += 1;
        let next = self.run_script(&mut script);
        self.depth -= 1;
        next
    }
}

pub fn invalid(line: &str) -> Error {
    Error::new(SYNTAX_ERROR, format!("invalid command {}", line.trim())).hint(r"Try \? for help.")
}

/// A file's name as typed: perhaps in single quotes, perhaps starting at `~/`.
pub fn path(argument: &str) -> PathBuf {
    let name = unquote(argument);
    match (name.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => name.into(),
    }
}

fn unquote(text: &str) -> String {
    let quoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
    quoted.map_or_else(|| text.to_owned(), |inner| inner.replace("''", "'"))
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// With no argument, the opposite of `current`.
fn switch(argument: &str, current: bool) -> Result<bool> {
    match argument.to_ascii_lowercase().as_str() {
        "" => Ok(!current),
        "on" | "true" | "1" => Ok(true),
        "off" | "false" | "0" => Ok(false),
        _ => Err(Error::new(SYNTAX_ERROR, format!("unrecognized value \"{argument}\": on or off expected"))),
    }
}

/// Objects that users make have ids from 16384 up.
fn list_relations(kinds: &str) -> String {
    format!(
        r#"SELECT oid::regclass::text AS "Name",
            CASE relkind WHEN 'r' THEN 'table' WHEN 'i' THEN 'index' WHEN 'v' THEN 'view' ELSE 'sequence' END
                AS "Type",
            pg_size_pretty(pg_relation_size(oid)) AS "Size"
        FROM pg_catalog.pg_class WHERE relkind IN ({kinds}) AND oid >= 16384 ORDER BY 1"#
    )
}

fn list_columns(relation: &str) -> String {
    format!(
        r#"SELECT attname AS "Column", format_type(atttypid, atttypmod) AS "Type",
            CASE WHEN attnotnull THEN 'not null' END AS "Nullable"
        FROM pg_catalog.pg_attribute WHERE attrelid = {}::regclass AND attnum > 0 AND NOT attisdropped
        ORDER BY attnum"#,
        quote_literal(relation)
    )
}
