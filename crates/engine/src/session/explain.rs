//! EXPLAIN: its options, and the measured run of ANALYZE.

use std::sync::Arc;
use std::time::Instant;

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_binder::Parameters;
use stampede_executor::Executable;
use stampede_plan::explain::{self, Format, Measured};
use stampede_plan::{Actuals, Plan};
use stampede_syntax::ast::{NamedOption, Statement};
use stampede_types::Type;
use stampede_vector::Datum;

use super::result::ResultSet;
use crate::ResultColumn;
use crate::context::Context;
use crate::ddl::options::{boolean, unrecognized};

#[derive(Default)]
struct Options {
    printing: explain::Options,
    analyze: bool,
    is_generic: bool,
    lists_settings: bool,
    counts_log: bool,
    timing: Option<bool>,
    summary: Option<bool>,
}

/// Drivers decode a plan in JSON only if its column says so. Bad options are reported when the statement runs.
pub(crate) fn columns(options: &[NamedOption]) -> Arc<[ResultColumn]> {
    let is_json = Options::parse(options).is_ok_and(|options| options.printing.format == Format::Json);
    [ResultColumn::new("QUERY PLAN", if is_json { Type::JSON } else { Type::TEXT })].into()
}

pub(super) fn run(
    context: &Arc<Context>,
    options: &[NamedOption],
    statement: &Statement,
) -> Result<ResultSet> {
    Ok(ResultSet::texts(context, "EXPLAIN", columns(options), &lines(context, options, statement)?))
}

pub(crate) fn lines(
    context: &Arc<Context>,
    options: &[NamedOption],
    statement: &Statement,
) -> Result<Vec<String>> {
    let options = Options::parse(options)?;
    let began = Instant::now();
    let (plan, values) = plan(context, statement, &options)?;
    let has_summary = options.summary.unwrap_or(options.analyze);
    let planning_time = has_summary.then(|| began.elapsed());
    let began = Instant::now();
    let actuals = if options.analyze { measure(context, statement, &plan, &values)? } else { None };
    let execution_time = (options.analyze && has_summary).then(|| began.elapsed());
    let settings = options.lists_settings.then(|| context.settings.changed_for_plans());
    let disabled = &crate::context::planner_settings(&context.settings).disabled_methods();
    let measured = Measured {
        disabled,
        actuals: actuals.as_ref(),
        settings: settings.as_deref(),
        planning_time,
        execution_time,
    };
    explain::explain(&plan, options.printing, &measured, &context.formats)
}

fn plan(context: &Context, statement: &Statement, options: &Options) -> Result<(Plan, Vec<Datum>)> {
    match statement {
        Statement::DeclareCursor(cursor) => {
            plan(context, &Statement::Query(Box::new(cursor.query.clone())), options)
        }
        Statement::CreateTableAs(create) => plan(context, &create.source, options),
        Statement::Refused(error) => Err(error.clone()),
        _ if options.is_generic && statement.is_planned() => {
            let analyzed = context.analyze(statement, Parameters::Declared(&[]))?;
            Ok((context.optimize(analyzed.bound.plan)?, Vec::new()))
        }
        _ => {
            let (analyzed, values) = context.analyze_inner(statement)?;
            Ok((context.optimize_for(analyzed.bound.plan, Some(&values))?.plan, values))
        }
    }
}

fn measure(
    context: &Arc<Context>,
    statement: &Statement,
    plan: &Plan,
    values: &[Datum],
) -> Result<Option<Actuals>> {
    let executable = Executable::compile_measured(plan, &context.session.engine.storage)?;
    let execution = context.start(plan, values)?;
    if let Statement::CreateTableAs(create) = statement {
        if let Some(loader) = crate::ddl::create_table_for(context, create, plan)? {
            executable.load_into(execution, &loader)?;
        }
    } else {
        executable.run(execution, &|_| Ok(((), 0)), &mut Ok)?;
    }
    Ok(executable.actuals())
}

impl Options {
    fn parse(given: &[NamedOption]) -> Result<Self> {
        let mut options = Self::default();
        for option in given {
            match option.name.as_str() {
                "analyze" => options.analyze = boolean(option)?,
                "verbose" => options.printing.verbose = boolean(option)?,
                "costs" => options.printing.costs = boolean(option)?,
                "timing" => options.timing = Some(boolean(option)?),
                "summary" => options.summary = Some(boolean(option)?),
                "generic_plan" => options.is_generic = boolean(option)?,
                "format" => options.printing.format = format(option)?,
                "settings" => options.lists_settings = boolean(option)?,
                "wal" => options.counts_log = boolean(option)?,
                // They would add counters that are not kept, and the plan is the same without them.
                "buffers" | "memory" => drop(boolean(option)?),
                "serialize" => return Err(Error::unsupported("EXPLAIN option SERIALIZE").at(option.offset)),
                _ => return Err(unrecognized("EXPLAIN", option)),
            }
        }
        options.printing.timing = options.timing.unwrap_or(options.analyze);
        match (options.analyze, options.printing.timing, options.is_generic) {
            (false, ..) if options.counts_log => Err(invalid("EXPLAIN option WAL requires ANALYZE")),
            (false, true, _) => Err(invalid("EXPLAIN option TIMING requires ANALYZE")),
            (true, _, true) => {
                Err(invalid("EXPLAIN options ANALYZE and GENERIC_PLAN cannot be used together"))
            }
            _ => Ok(options),
        }
    }
}

fn format(option: &NamedOption) -> Result<Format> {
    match option.value.as_ref().map(ToString::to_string).as_deref() {
        Some("text") => Ok(Format::Text),
        Some("json") => Ok(Format::Json),
        Some(name @ ("xml" | "yaml")) => Err(Error::unsupported(format_args!("EXPLAIN format {name}"))),
        Some(name) => Err(invalid(format!("unrecognized value for EXPLAIN option \"format\": \"{name}\""))
            .at(option.offset)),
        None => Err(Error::new(SYNTAX_ERROR, "format requires a parameter")),
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, message)
}
