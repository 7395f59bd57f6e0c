//! Takes a statement through the binder and the planner, with its session's catalog and settings.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::Result;
use stampede_binder::{Bound, Parameters};
use stampede_catalog::{Index, Table};
use stampede_executor::{Executable, Execution};
use stampede_locks::{Mode, Tag};
use stampede_plan::Plan;
use stampede_planner::{Optimized, Statistics, TableSize, Tables};
use stampede_syntax::ast::Statement;
use stampede_types::Type;
use stampede_vector::Datum;

use super::Context;
use crate::plans::{to_vectors, write_command};
use crate::schema::{CatalogVersion, Names};
use crate::settings::Settings;

#[derive(Clone, Default)]
pub(crate) struct Arguments {
    pub types: Vec<Type>,
    pub values: Vec<Datum>,
}

/// A statement whose names have been looked up, and whose tables are locked.
pub(crate) struct Analyzed {
    pub bound: Bound,
    pub locks: Vec<(Tag, Mode)>,
    pub stamp: Stamp,
}

/// The catalog and the settings under which a statement was bound.
#[derive(Clone)]
pub(crate) struct Stamp {
    catalog: CatalogVersion,
    settings: Arc<Settings>,
}

impl Stamp {
    /// Whether the statement would be bound and planned in the same way now.
    pub fn is_current(&self, context: &Context) -> bool {
        self.catalog == context.session.catalog.version() && self.settings.plans_like(&context.settings)
    }
}

impl Context {
    pub fn names(&self) -> Names<'_> {
        Names::new(&self.session.catalog, self).with_transient(self.nesting.transient())
    }

    /// For a plan whose locks a function sees to.
    pub fn analyzed(&self, plan: Plan) -> Analyzed {
        let bound = Bound { plan, literal_offsets: Vec::new(), depends_on_time: false };
        Analyzed { bound, locks: Vec::new(), stamp: self.stamp() }
    }

    fn stamp(&self) -> Stamp {
        Stamp { catalog: self.session.catalog.version(), settings: self.settings.clone() }
    }

    pub fn analyze(&self, statement: &Statement, parameters: Parameters<'_>) -> Result<Analyzed> {
        self.begin_query()?;
        // Read first, so that a change made while this binds leaves the stamp out of date.
        let stamp = self.stamp();
        let names = self.names();
        let bound = stampede_binder::bind(statement, &names, parameters)?;
        Ok(Analyzed { bound, locks: names.into_locks(), stamp })
    }

    /// Analyzes the query inside another statement, which may be an EXECUTE. Also gives its parameters' values.
    pub fn analyze_inner(&self, statement: &Statement) -> Result<(Analyzed, Vec<Datum>)> {
        match (statement, &self.arguments) {
            _ if let Some((plan, values)) = &self.nesting.inner => {
                Ok((self.analyzed(plan.clone()), values.clone()))
            }
            (Statement::Execute { name, args }, _) => {
                let prepared = self.session.prepared.get(&name.name)?;
                let values = prepared.evaluate_arguments(self, &name.name, args)?;
                Ok((prepared.analyze(self)?, values))
            }
            (_, Some(given)) => {
                Ok((self.analyze(statement, Parameters::Declared(&given.types))?, given.values.clone()))
            }
            (_, None) => Ok((self.analyze(statement, Parameters::None)?, Vec::new())),
        }
    }

    /// A generic plan, if there are parameters.
    pub fn optimize(&self, plan: Plan) -> Result<Plan> {
        Ok(self.optimize_for(plan, None)?.plan)
    }

    /// Every plan that runs is made here, so this is where privileges are checked.
    pub fn optimize_for(&self, plan: Plan, parameters: Option<&[Datum]>) -> Result<Optimized> {
        self.session.catalog.check_needs(&plan.needs)?;
        let settings = &mut planner_settings(&self.settings);
        settings.enable_seqscan &= !self.nesting.avoids_scans;
        stampede_planner::optimize(
            plan,
            &stampede_planner::Context { settings, tables: self, host: self, parameters },
        )
    }

    /// Whether a plan made since the last call had to do without an index that later transactions can read.
    pub fn take_refused_index(&self) -> bool {
        self.was_refused_index.swap(false, Relaxed)
    }

    pub fn compile(&self, plan: &Plan) -> Result<Executable> {
        Executable::compile(plan, &self.session.engine.storage)
    }

    /// Readies the query inside another statement for one run.
    pub fn plan(self: &Arc<Self>, statement: &Statement) -> Result<(Plan, Execution)> {
        let (analyzed, values) = self.analyze_inner(statement)?;
        let plan = self.optimize_for(analyzed.bound.plan, Some(&values))?.plan;
        self.start(&plan, &values).map(|execution| (plan, execution))
    }

    /// Checks that `plan` may run, and takes its snapshot.
    pub fn start(self: &Arc<Self>, plan: &Plan, values: &[Datum]) -> Result<Execution> {
        write_command(plan).map_or(Ok(()), |command| self.check_writable(command))?;
        Ok(self.execution(to_vectors(&plan.parameters, values)))
    }
}

impl Tables for Context {
    fn size(&self, table: &Table) -> TableSize {
        self.session.catalog.size(table)
    }

    fn pages(&self, table: &Table) -> u64 {
        self.session.catalog.pages(table)
    }

    fn transient_rows(&self, table: &Table) -> Option<u64> {
        self.nesting.rows_of(table).map(|rows| rows.rows())
    }

    fn statistics(&self, table: &Table) -> Option<Arc<Statistics>> {
        self.session.catalog.statistics(table)
    }

    fn index_pages(&self, index: &Index) -> u64 {
        self.session.catalog.index_pages(index)
    }

    /// A snapshot that is still to be taken will see the builder of every index in the catalog.
    fn can_read(&self, index: &Index) -> bool {
        let scope = self.session.scope();
        let can_read = scope
            .first_snapshot()
            .is_none_or(|snapshot| self.session.transaction.sees(snapshot, index.built_by));
        self.was_refused_index.fetch_or(!can_read, Relaxed);
        can_read
    }
}

pub(crate) fn planner_settings(settings: &Settings) -> stampede_planner::Settings {
    stampede_planner::Settings {
        enable_seqscan: settings.enable_seqscan,
        enable_indexscan: settings.enable_indexscan,
        enable_indexonlyscan: settings.enable_indexonlyscan,
        enable_sort: settings.enable_sort,
        enable_hashjoin: settings.enable_hashjoin,
        enable_mergejoin: settings.enable_mergejoin,
        enable_nestloop: settings.enable_nestloop,
        enable_gathermerge: settings.enable_gathermerge,
        enable_bitmapscan: settings.enable_bitmapscan,
        enable_hashagg: settings.enable_hashagg,
        enable_incremental_sort: settings.enable_incremental_sort,
        enable_material: settings.enable_material,
        enable_parallel_append: settings.enable_parallel_append,
        enable_parallel_hash: settings.enable_parallel_hash,
        work_mem_bytes: settings.work_mem.bytes(),
        seq_page_cost: settings.seq_page_cost,
        random_page_cost: settings.random_page_cost,
        cpu_tuple_cost: settings.cpu_tuple_cost,
        cpu_index_tuple_cost: settings.cpu_index_tuple_cost,
        cpu_operator_cost: settings.cpu_operator_cost,
        max_parallel_workers_per_gather: settings
            .max_parallel_workers_per_gather
            .min(settings.max_parallel_workers),
        parallel_setup_cost: settings.parallel_setup_cost,
        parallel_tuple_cost: settings.parallel_tuple_cost,
        min_parallel_table_scan_size_bytes: settings.min_parallel_table_scan_size.bytes() as u64,
        min_parallel_index_scan_size_bytes: settings.min_parallel_index_scan_size.bytes() as u64,
        debug_parallel_query: settings.debug_parallel_query,
        join_collapse_limit: settings.join_collapse_limit,
    }
}
