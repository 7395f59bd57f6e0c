//! EXPLAIN, in PostgreSQL's shape and wording.
//!
//! A plan is first described as a tree of [`step::Step`]s, which are PostgreSQL's nodes: a `Compute` or a
//! `Filter` is part of the step below it. The steps are then written as text or as JSON.

mod describe;
mod implied;
mod json;
mod names;
mod operators;
mod scan;
mod step;
mod text;

use std::time::Duration;

use stampede_base::Result;
use stampede_types::Formats;

use self::describe::Describer;
use crate::{Actuals, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub format: Format,
    pub verbose: bool,
    pub costs: bool,
    pub timing: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { format: Format::Text, verbose: false, costs: true, timing: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// What ANALYZE, SETTINGS and SUMMARY add.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measured<'a> {
    pub actuals: Option<&'a Actuals>,
    /// Names and values.
    pub settings: Option<&'a [(&'static str, String)]>,
    /// The methods whose `enable_*` setting is off, by the type or the title of their steps.
    pub disabled: &'a [&'static str],
    pub planning_time: Option<Duration>,
    pub execution_time: Option<Duration>,
}

impl Measured<'_> {
    fn summary(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let times = [("Planning Time", self.planning_time), ("Execution Time", self.execution_time)];
        times.into_iter().filter_map(|(label, time)| Some((label, time?)))
    }
}

/// The rows of "QUERY PLAN": one for each line of text, or one of JSON.
pub fn explain(
    plan: &Plan,
    options: Options,
    measured: &Measured<'_>,
    formats: &Formats,
) -> Result<Vec<String>> {
    let mut root = Describer::new(plan, options, measured.actuals, formats).root()?;
    root.mark_disabled(measured.disabled);
    Ok(match options.format {
        Format::Text => text::lines(&root, options, measured),
        Format::Json => vec![json::document(&root, options, measured)],
    })
}
