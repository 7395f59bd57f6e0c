//! `stampede sql`: a shell in psql's manner, on an engine in the same process.
//!
//! [`input`] supplies lines, [`statements`] cuts them into statements and backslash [`commands`], and
//! [`results`] receives the session's answers and shows them on the [`screen`].

mod commands;
mod copy;
mod input;
mod progress;
mod report;
mod results;
mod screen;
mod statements;
mod table;
mod terminal;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use stampede_base::{Error, Result, Severity};
use stampede_engine::Session;
use stampede_wire::backend::TransactionStatus;

use self::copy::Transfer;
pub use self::input::Input;
use self::input::Line;
pub use self::report::Verbosity;
use self::results::Results;
pub use self::screen::{Options, Screen};
use self::statements::{Item, Statements};
pub use self::terminal::{Work, run};

pub struct Shell<'a> {
    session: Session,
    screen: Screen<'a>,
    status: TransactionStatus,
    /// Set by Ctrl-C, which ends a script even if it came between two statements.
    interrupted: Arc<AtomicBool>,
    has_failed: bool,
    /// How many `\i` are open.
    depth: usize,
}

/// What to do after a statement or command.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Continue,
    /// Leave every script, and go back to the prompt if there is one.
    Stop,
    Quit,
}

impl<'a> Shell<'a> {
    pub fn new(session: Session, screen: Screen<'a>) -> Self {
        let status = TransactionStatus::Idle;
        Self { session, screen, status, interrupted: Arc::default(), has_failed: false, depth: 0 }
    }

    /// Runs `input` to its end, and returns whether all of it succeeded. Errors go to the screen, and only
    /// one that ends the session is returned.
    pub fn run(&mut self, input: &mut Input<'_>) -> Result<bool> {
        self.run_script(input).map(|_| !self.has_failed)
    }

    fn run_script(&mut self, input: &mut Input<'_>) -> Result<Next> {
        let mut statements = Statements::default();
        let mut is_at_end = false;
        loop {
            let next = match statements.next_item(is_at_end) {
                Some(item) => self.run_item(&item, input)?,
                None if is_at_end => return Ok(Next::Continue),
                None => match input.read_line(|| self.prompt(&statements)) {
                    Ok(Line::Text(line)) => {
                        if self.screen.options.echo && (!line.is_empty() || statements.is_in_quotes()) {
                            self.screen.line(&line)?;
                        }
                        statements.push_line(&line);
                        continue;
                    }
                    Ok(Line::End) if input.is_interactive() => Next::Quit,
                    Ok(Line::End) => {
                        is_at_end = true;
                        continue;
                    }
                    Ok(Line::Interrupted) => Next::Stop,
                    Err(error) => self.fail(error, "", input).map(|_| Next::Stop)?,
                },
            };
            match next {
                Next::Continue => {}
                Next::Stop if input.is_interactive() => {
                    self.interrupted.store(false, Relaxed);
                    input.discard_entered_lines();
                    statements = Statements::default();
                }
                Next::Stop | Next::Quit => return Ok(next),
            }
        }
    }

    fn run_item(&mut self, item: &Item, input: &mut Input<'_>) -> Result<Next> {
        let (Item::Sql(text) | Item::Command(text)) = item;
        input.remember(text);
        let next = match item {
            Item::Sql(sql) => self.run_sql(sql, input, None)?,
            Item::Command(line) => {
                self.run_command(line, input).or_else(|error| self.fail(error, "", input))?
            }
        };
        if next == Next::Continue && self.interrupted.load(Relaxed) {
            self.has_failed = true;
            return Ok(Next::Stop);
        }
        Ok(next)
    }

    /// COPY's data comes from `input` and goes to the screen, unless `\copy` has named a `transfer`.
    fn run_sql(&mut self, sql: &str, input: &mut Input<'_>, transfer: Option<Transfer>) -> Result<Next> {
        let started = Instant::now();
        let watch = self.screen.progress.watch(self.session.backend());
        let mut results = Results::new(&mut self.screen, input, transfer, sql);
        let outcome = self.session.query(sql, &mut results);
        let elapsed = started.elapsed();
        drop(watch);
        results.skip_unread_copy_data()?;
        if outcome.as_ref().err().is_none_or(|error| error.severity != Severity::Fatal) {
            self.status = self.session.ready(&mut results)?;
        }
        let next = outcome.map(|()| Next::Continue).or_else(|error| self.fail(error, sql, input))?;
        if self.screen.options.timing {
            self.screen.line(&format!("Time: {:.3} ms", elapsed.as_secs_f64() * 1e3))?;
        }
        self.screen.flush()?;
        Ok(next)
    }

    fn fail(&mut self, error: Error, sql: &str, input: &Input<'_>) -> Result<Next> {
        if error.severity == Severity::Fatal {
            return Err(error);
        }
        self.has_failed = true;
        self.screen.report(&error, sql, &input.place())?;
        Ok(if self.screen.options.stop_on_error { Next::Stop } else { Next::Continue })
    }

    fn prompt(&self, statements: &Statements) -> String {
        let transaction = match self.status {
            TransactionStatus::Idle => "",
            TransactionStatus::InTransaction => "*",
            TransactionStatus::Failed => "!",
        };
        format!("stampede{}{transaction}# ", statements.prompt_mark())
    }
}
