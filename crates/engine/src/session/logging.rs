//! `log_statement`, `log_min_duration_statement` and `debug_profile_workers`.
//!
//! A statement that may hold a password is logged without its text.

use std::sync::Arc;
use std::time::Instant;

use stampede_base::workers::profile::{Profile, Profiler};
use stampede_syntax::ast::Statement;

use super::Session;
use crate::settings::{Logged, Settings};

/// A statement that is being timed.
pub(super) struct Timing {
    text: String,
    started: Instant,
    settings: Arc<Settings>,
    profiler: Option<Profiler>,
}

impl Session {
    /// Goes by the settings at the last ReadyForQuery, which take no lock to read.
    #[inline]
    pub(super) fn log_start<'a>(&'a self, sql: impl FnOnce() -> Option<&'a str>) -> Option<Timing> {
        let logs = |it: &&Arc<Settings>| {
            it.log_statement != Logged::None || it.log_min_duration_statement >= 0 || it.debug_profile_workers
        };
        let settings = self.reported.as_ref().filter(logs)?.clone();
        let (sql, activity) = (sql()?, self.state.activity());
        let (user, dbname) = (&activity.role.name, &activity.database.name);
        if settings.log_statement != Logged::None && least_level_for(sql) <= settings.log_statement {
            tracing::info!(user, dbname, "statement: {}", without_passwords(sql));
        }
        (settings.log_min_duration_statement >= 0 || settings.debug_profile_workers).then(|| Timing {
            profiler: settings.debug_profile_workers.then(Profiler::start),
            text: sql.into(),
            started: Instant::now(),
            settings,
        })
    }

    pub(super) fn log_end(&self, Timing { text, started, settings, profiler }: Timing) {
        if let Some(Profile { cpu, serial, largest_task, locked }) = profiler.map(Profiler::finish) {
            let [cpu, serial, largest, locked] = [cpu, serial, largest_task, locked].map(|it| it.as_micros());
            tracing::info!(
                "profile in microseconds: CPU {cpu}, serial {serial}, largest task {largest}, locked {locked}"
            );
        }
        let (duration_ms, activity) = (started.elapsed().as_micros() as f64 / 1000.0, self.state.activity());
        if (0.0..=duration_ms).contains(&settings.log_min_duration_statement.into()) {
            let (user, dbname, text) =
                (&activity.role.name, &activity.database.name, without_passwords(&text));
            tracing::info!(user, dbname, duration_ms, "duration: {duration_ms:.3} ms  statement: {text}");
        }
    }
}

fn statements_in(sql: &str) -> impl Iterator<Item = Statement> {
    stampede_syntax::parse(sql)
        .into_iter()
        .flat_map(|parsed| parsed.statements)
        .map(|parsed| parsed.statement)
}

fn least_level_for(sql: &str) -> Logged {
    statements_in(sql).map(|statement| level_of(&statement)).min().unwrap_or(Logged::All)
}

fn level_of(statement: &Statement) -> Logged {
    match statement {
        Statement::Query(_) | Statement::Vacuum { .. } | Statement::Analyze { .. } => Logged::All,
        Statement::Truncate { .. } => Logged::Changes,
        Statement::Copy(copy) if copy.is_from => Logged::Changes,
        Statement::Prepare { statement, .. } => level_of(&statement.statement),
        Statement::Explain { statement, .. } => level_of(statement),
        Statement::Insert(_) | Statement::Update(_) | Statement::Delete(_) | Statement::Merge(_) => {
            Logged::Changes
        }
        _ if crate::ddl::tag_of(statement).is_ok() => Logged::Definitions,
        _ => Logged::All,
    }
}

/// Goes by words, since the statement may be inside a string or a body, or may not parse.
fn without_passwords(sql: &str) -> &str {
    let mut words =
        sql.split(|next: char| !next.is_alphanumeric() && next != '_').filter(|word| !word.is_empty());
    let is_one_of = |word: &str, all: &[&str]| all.iter().any(|it| it.eq_ignore_ascii_case(word));
    let mut follows_verb = false;
    let names_role = words.any(|word| {
        std::mem::replace(&mut follows_verb, is_one_of(word, &["create", "alter"]))
            && is_one_of(word, &["role", "user", "group"])
    });
    if names_role && words.any(|word| is_one_of(word, &["password"])) {
        "<a statement that sets a password>"
    } else {
        sql
    }
}
