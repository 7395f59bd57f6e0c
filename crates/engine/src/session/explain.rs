//! EXPLAIN: its options, and the measured run of ANALYZE.

use std::sync::Arc;
use std::time::{Duration, Instant};

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_binder::Parameters;
use stampede_executor::Executable;
use stampede_plan::explain::{self, Format, Measured};
use stampede_plan::{Actuals, Plan};
use stampede_syntax::ast::{NamedOption, Statement};
use stampede_vector::Datum;

use super::result::ResultSet;
use crate::ResultColumn;
use crate::context::Context;

#[derive(Default)]
struct Options {
    printing: explain::Options,
    analyze: bool,
    is_generic: bool,
    timing: Option<bool>,
    summary: Option<bool>,
}

pub(super) fn columns() -> Arc<[ResultColumn]> {
    [ResultColumn::text("QUERY PLAN")].into()
}

pub(super) fn run(
    context: &Arc<Context>,
    options: &[NamedOption],
    statement: &Statement,
) -> Result<ResultSet> {
    Ok(ResultSet::texts(context, "EXPLAIN", columns(), &lines(context, options, statement)?))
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
    let (actuals, execution_time) =
        options.analyze.then(|| measure(context, &plan, &values)).transpose()?.unzip();
    let actuals = actuals.flatten();
    let measured = Measured {
        actuals: actuals.as_ref(),
        planning_time,
        execution_time: execution_time.filter(|_| has_summary),
    };
    explain::explain(&plan, options.printing, &measured, &context.formats)
}

fn plan(context: &Context, statement: &Statement, options: &Options) -> Result<(Plan, Vec<Datum>)> {
    match statement {
        Statement::DeclareCursor(cursor) => {
            plan(context, &Statement::Query(Box::new(cursor.query.clone())), options)
        }
        Statement::CreateTableAs(_) if options.analyze => {
            Err(Error::unsupported("EXPLAIN ANALYZE of CREATE TABLE AS"))
        }
        Statement::CreateTableAs(create) => plan(context, &create.source, options),
        Statement::Refused(error) => Err(error.clone()),
        _ if options.is_generic && crate::plans::is_plannable(statement) => {
            let analyzed = context.analyze(statement, Parameters::Declared(&[]))?;
            Ok((context.optimize(analyzed.bound.plan)?, Vec::new()))
        }
        _ => {
            let (analyzed, values) = context.analyze_inner(statement)?;
            Ok((context.optimize_for(analyzed.bound.plan, Some(&values))?.plan, values))
        }
    }
}

fn measure(context: &Arc<Context>, plan: &Plan, values: &[Datum]) -> Result<(Option<Actuals>, Duration)> {
    let began = Instant::now();
    let executable = Executable::compile_measured(plan, &context.session.engine.storage)?;
    executable.run(context.start(plan, values)?, &|_| Ok(((), 0)), &mut Ok)?;
    Ok((executable.actuals(), began.elapsed()))
}

impl Options {
    fn parse(given: &[NamedOption]) -> Result<Self> {
        let mut options = Self::default();
        for option in given {
            match option.name.as_str() {
                "analyze" => options.analyze = switch(option)?,
                "verbose" => options.printing.verbose = switch(option)?,
                "costs" => options.printing.costs = switch(option)?,
                "timing" => options.timing = Some(switch(option)?),
                "summary" => options.summary = Some(switch(option)?),
                "generic_plan" => options.is_generic = switch(option)?,
                "format" => options.printing.format = format(option)?,
                // They would add counters that are not kept, and the plan is the same without them.
                "buffers" | "wal" | "settings" | "memory" => drop(switch(option)?),
                "serialize" => return Err(Error::unsupported("EXPLAIN option SERIALIZE").at(option.offset)),
                name => {
                    return Err(Error::new(SYNTAX_ERROR, format!("unrecognized EXPLAIN option \"{name}\""))
                        .at(option.offset));
                }
            }
        }
        options.printing.timing = options.timing.unwrap_or(options.analyze);
        match (options.analyze, options.printing.timing, options.is_generic) {
            (false, true, _) => Err(invalid("EXPLAIN option TIMING requires ANALYZE")),
            (true, _, true) => {
                Err(invalid("EXPLAIN options ANALYZE and GENERIC_PLAN cannot be used together"))
            }
            _ => Ok(options),
        }
    }
}

fn switch(option: &NamedOption) -> Result<bool> {
    match option.value.as_ref().map(|value| value.to_string().to_ascii_lowercase()).as_deref() {
        None | Some("true" | "on" | "1") => Ok(true),
        Some("false" | "off" | "0") => Ok(false),
        _ => Err(Error::new(SYNTAX_ERROR, format!("{} requires a Boolean value", option.name))),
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
