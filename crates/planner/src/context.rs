//! What the planner is told: the settings, the sizes of tables, and the values of parameters.

use std::sync::Arc;

use stampede_base::machine;
use stampede_catalog::{Index, Table};
use stampede_functions::Host;
use stampede_vector::Datum;

use crate::Statistics;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub tables: &'a dyn Tables,
    pub host: &'a dyn Host,
    /// Without them, the plan is made for typical values.
    pub parameters: Option<&'a [Datum]>,
}

/// What is known of the data. A system relation is never asked about.
pub trait Tables {
    fn size(&self, table: &Table) -> TableSize;

    /// Reads none of them, so a cached plan can ask before each run.
    fn pages(&self, table: &Table) -> u64;

    /// The rows of a relation that has no file, if they are known.
    fn transient_rows(&self, _: &Table) -> Option<u64> {
        None
    }

    fn statistics(&self, table: &Table) -> Option<Arc<Statistics>>;

    fn index_pages(&self, index: &Index) -> u64;

    /// False for an index that is newer than the statement's snapshot.
    fn can_read(&self, _: &Index) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableSize {
    pub pages: u64,
    /// Without it, rows are guessed from the pages.
    pub rows: Option<u64>,
}

/// These have PostgreSQL's names and meanings. A method that is not enabled is still used if there is no other.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub enable_seqscan: bool,
    pub enable_indexscan: bool,
    pub enable_indexonlyscan: bool,
    pub enable_sort: bool,
    pub enable_hashjoin: bool,
    pub enable_mergejoin: bool,
    pub enable_nestloop: bool,
    pub enable_gathermerge: bool,
    pub enable_bitmapscan: bool,
    pub enable_hashagg: bool,
    pub enable_incremental_sort: bool,
    pub enable_material: bool,
    pub enable_parallel_append: bool,
    pub enable_parallel_hash: bool,
    pub work_mem_bytes: usize,
    pub seq_page_cost: f64,
    pub random_page_cost: f64,
    pub cpu_tuple_cost: f64,
    pub cpu_index_tuple_cost: f64,
    pub cpu_operator_cost: f64,
    /// Besides the leader.
    pub max_parallel_workers_per_gather: usize,
    pub parallel_setup_cost: f64,
    pub parallel_tuple_cost: f64,
    pub min_parallel_table_scan_size_bytes: u64,
    pub min_parallel_index_scan_size_bytes: u64,
    pub debug_parallel_query: bool,
    /// At 1, tables are joined in the order written.
    pub join_collapse_limit: usize,
}

impl Settings {
    /// The methods that are switched off, as EXPLAIN names them.
    pub fn disabled_methods(&self) -> Vec<&'static str> {
        let methods = [
            ("Seq Scan", self.enable_seqscan),
            ("Index Scan", self.enable_indexscan),
            ("Index Only Scan", self.enable_indexscan),
            ("Sort", self.enable_sort),
            ("Hash Join", self.enable_hashjoin),
            ("Merge Join", self.enable_mergejoin),
            ("Nested Loop", self.enable_nestloop),
            ("HashAggregate", self.enable_hashagg),
            ("Materialize", self.enable_material),
            ("Gather Merge", self.enable_gathermerge),
        ];
        methods.into_iter().filter_map(|(method, is_enabled)| (!is_enabled).then_some(method)).collect()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enable_seqscan: true,
            enable_indexscan: true,
            enable_indexonlyscan: true,
            enable_sort: true,
            enable_hashjoin: true,
            enable_mergejoin: true,
            enable_nestloop: true,
            enable_gathermerge: true,
            enable_bitmapscan: true,
            enable_hashagg: true,
            enable_incremental_sort: true,
            enable_material: true,
            enable_parallel_append: true,
            enable_parallel_hash: true,
            work_mem_bytes: 1 << 30,
            seq_page_cost: 1.0,
            random_page_cost: 1.1,
            cpu_tuple_cost: 0.01,
            cpu_index_tuple_cost: 0.005,
            cpu_operator_cost: 0.0025,
            max_parallel_workers_per_gather: machine::cores().saturating_sub(1).max(2),
            parallel_setup_cost: 100.0,
            parallel_tuple_cost: 0.0,
            min_parallel_table_scan_size_bytes: 1 << 20,
            min_parallel_index_scan_size_bytes: 512 << 10,
            debug_parallel_query: false,
            join_collapse_limit: 64,
        }
    }
}
