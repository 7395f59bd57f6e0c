//! Rewrites the binder's naive plan into a fast one that gives the same rows.
//!
//! `README.md` describes the passes, and what each may assume.

mod access;
mod build;
mod context;
mod estimate;
mod expr;
mod join;
mod parallel;
mod reuse;
mod rewrite;
mod statistics;
#[cfg(test)]
mod tests;

pub use context::{Context, Settings, TableSize, Tables};
pub use reuse::Reuse;
use stampede_base::Result;
use stampede_functions::Host;
use stampede_plan::{Expr, Plan};
use stampede_vector::Datum;
pub use statistics::{ColumnStatistics, Statistics};

use crate::build::Planner;
use crate::expr::Folder;
use crate::rewrite::Survey;

pub struct Optimized {
    pub plan: Plan,
    pub reuse: Reuse,
}

/// Parameters stay parameters in a plan that is cheap to run, so that it can be reused. A dearer plan is made
/// again with their values built in, as planning is then the smaller cost.
pub fn optimize(plan: Plan, context: &Context<'_>) -> Result<Optimized> {
    let survey = Survey::of(&plan.root);
    let values = context.parameters.filter(|values| !values.is_empty() && survey.may_be_costly());
    let original = values.map(|_| plan.clone());
    let generic = run_passes(plan, &survey, context, None);
    // A constant may fail to fold only because the condition that guards it has a parameter.
    let needs_values = generic
        .as_ref()
        .map_or_else(|error| error.code.is_data_exception(), |&(_, needs_values)| needs_values);
    match original {
        Some(plan) if needs_values => {
            Ok(Optimized { plan: run_passes(plan, &survey, context, values)?.0.plan, reuse: Reuse::never() })
        }
        _ => Ok(generic?.0),
    }
}

/// Whether `goal` is true of every row that passes `known`. False only means that no proof was found.
pub fn implies(known: Expr, mut goal: Expr, host: &dyn Host) -> Result<bool> {
    let folder = Folder { host, parameters: None };
    folder.expr(&mut goal)?;
    Ok(expr::implies(&folder.conditions(vec![known])?, &goal, host))
}

/// Also returns whether the plan should be made again with the values of its parameters.
fn run_passes(
    mut plan: Plan,
    survey: &Survey,
    context: &Context<'_>,
    built_in: Option<&[Datum]>,
) -> Result<(Optimized, bool)> {
    let outputs = plan.output_columns().into_iter().collect();
    Folder { host: context.host, parameters: built_in }.node(&mut plan.root)?;
    rewrite::inline_common_tables(&mut plan.root, &plan.columns, survey)?;
    rewrite::extend_guards(&mut plan.root)?;
    if survey.has_subqueries {
        rewrite::run_subqueries_once(&mut plan.root)?;
        rewrite::unnest(&mut plan.root, &mut plan.columns, context.tables)?;
    }
    let mut planner = Planner::new(*context, &mut plan.columns, survey);
    plan.root = planner.plan(plan.root, Vec::new(), &outputs)?;
    rewrite::share_twins(&mut plan.root, &outputs, context.settings)?;
    if !plan.forbids_workers {
        parallel::place_gathers(&mut plan.root, plan.command, context.settings, &planner.relations)?;
    }
    let needs_values = planner.needs_values || plan.root.estimate.total_cost > reuse::MAX_GENERIC_COST;
    let reuse = planner.into_reuse();
    Ok((Optimized { plan, reuse }, needs_values))
}
