//! Looks up a leaf's rows by index, for each row of other leaves.
//!
//! A table's search is only costed here. A query is built a second time with the join's conditions, which go down to
//! its indexes as any others do.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_functions::Comparison;
use stampede_plan::{BoundTable, ColumnSet, Estimate, Expr, Join, JoinKind, KeyTest, Node, Operator};

use super::graph::{Graph, Input, Leaf, Leaves, each, is_within, only};
use super::method::rows_read;
use crate::build::{Planner, Want};
use crate::expr::{is_leakproof_in, is_repeatable, reads};

/// How many times a statement's queries may be copied. Each level of nesting would otherwise double its planning.
const MAX_QUERY_COPIES: usize = 64;
/// A lookup that spares less than this would be ruinous if there are more left rows than expected.
const MIN_GAIN: f64 = 10.0;

/// A leaf's query, and the plans that read only some of its rows.
pub(super) struct Searchable {
    /// With the leaf's filters.
    unbuilt: Node,
    /// The sets of leaves whose values it has been built for.
    tried: Vec<Leaves>,
    searches: Vec<Search>,
    /// Starts quickly, in the wanted order.
    pub leader: Option<Node>,
}

struct Search {
    known: Leaves,
    /// Those of the join's conditions that `node` applies.
    conditions: Vec<Expr>,
    node: Node,
    /// For one left row.
    estimate: Estimate,
}

impl Searchable {
    fn best(&self, known: Leaves) -> Option<usize> {
        let usable = self.searches.iter().enumerate().filter(|(_, it)| is_within(it.known, known));
        usable
            .min_by(|(_, a), (_, b)| a.estimate.total_cost.total_cmp(&b.estimate.total_cost))
            .map(|(it, _)| it)
    }
}

impl Planner<'_> {
    /// Keeps a copy of a query that is about to be built, if it has an index and may run any number of times.
    pub(super) fn searchable(&mut self, query: &Node, filters: &[Expr]) -> Option<Searchable> {
        if self.query_copies >= MAX_QUERY_COPIES {
            return None;
        }
        let mut has_index = false;
        query.walk(&mut |Node { op, .. }| {
            has_index |= matches!(op, Operator::Scan(scan) if !scan.table.indexes.is_empty());
        });
        (has_index && !query.is_volatile()).then(|| {
            self.query_copies += 1;
            let unbuilt = query.clone().filter(filters.to_vec());
            Searchable { unbuilt, tried: Vec::new(), searches: Vec::new(), leader: None }
        })
    }

    pub(super) fn copy_of(&mut self, query: &Searchable) -> Option<Node> {
        self.query_copies += 1;
        (self.query_copies <= MAX_QUERY_COPIES).then(|| query.unbuilt.clone())
    }

    /// Builds each dear query for the values of each leaf that it is joined to, unless that has been tried.
    pub(super) fn build_searches(&mut self, graph: &mut Graph, want: Want<'_>) -> Result<()> {
        let fewest_rows =
            graph.leaves.iter().map(|leaf| leaf.rows).chain(want.rows).fold(f64::INFINITY, f64::min);
        let least_cost = self.context.settings.restart_cost() * fewest_rows.max(MIN_GAIN);
        for position in 0..graph.leaves.len() {
            let Some(mut query) = graph.leaves[position].searchable.take() else { continue };
            let leaf = &graph.leaves[position];
            let partners: Vec<_> = match leaf.kind {
                _ if leaf.estimate.total_cost < least_cost => Vec::new(),
                JoinKind::Inner => each(graph.all() & !only(position)).map(only).collect(),
                _ => vec![leaf.requires],
            };
            for known in partners {
                let mut conditions = graph.conditions_on(position, known)?;
                // A condition may go below the query's own guards.
                let is_own = |column| graph.owner_of(column) == Some(position);
                conditions
                    .retain(|it| is_repeatable(it) && reads(it, &is_own) && is_leakproof_in(it, &is_own));
                if conditions.is_empty() || query.tried.contains(&known) {
                    continue;
                }
                let Some(copy) = self.copy_of(&query) else { break };
                query.tried.push(known);
                let want = Want { rows: rows_read(leaf.kind), ..Want::all(want.columns) };
                let node = self.build(copy, conditions.clone(), want)?.node;
                if node.estimate.total_cost * MIN_GAIN < leaf.estimate.total_cost
                    && !self.has_long_scan(&node)
                {
                    let mut steps = 0.0;
                    node.walk(&mut |node| steps += f64::from(!matches!(node.op, Operator::Compute(_))));
                    let estimate = delayed(node.estimate, steps * self.context.settings.restart_cost());
                    query.searches.push(Search { known, conditions, node, estimate });
                }
            }
            graph.leaves[position].searchable = Some(query);
        }
        Ok(())
    }

    /// Such a scan for each left row would take quadratic time.
    fn has_long_scan(&self, search: &Node) -> bool {
        let mut is_found = false;
        search.walk(&mut |Node { op, estimate, .. }| {
            is_found |= matches!(op, Operator::Scan(scan) if scan.access.as_ref().is_none_or(|it| it.conditions.is_empty()))
                && estimate.total_cost > MIN_GAIN * self.context.settings.restart_cost();
        });
        is_found
    }

    /// The estimate and the penalty of searching a leaf for one row of the leaves that are `known`, if an index serves that.
    pub(super) fn lookup_cost(
        &self,
        graph: &Graph,
        (position, known): (usize, Leaves),
        columns: &ColumnSet,
    ) -> Result<Option<(Estimate, f64)>> {
        let leaf = &graph.leaves[position];
        Ok(match (&leaf.input, &leaf.searchable) {
            (Input::Table(table), _) if !table.indexes.is_empty() => {
                let conditions = [leaf.filters.clone(), graph.conditions_on(position, known)?].concat();
                let want = Want { rows: rows_read(leaf.kind), ..Want::all(columns) };
                self.table_lookup_cost(table, &conditions, want, &|it| {
                    graph.leaves_of(it) & !only(position) != 0
                })
            }
            (_, Some(query)) => query.best(known).map(|best| (query.searches[best].estimate, 0.0)),
            _ => None,
        })
    }

    /// The right input of a lookup for values of `known`. `join` gives up the conditions that it applies.
    pub(super) fn lookup_input(
        &mut self,
        leaf: &mut Leaf,
        known: Leaves,
        join: &mut Join,
        want: Want<'_>,
    ) -> Result<Node> {
        let Some(mut query) = leaf.searchable.take() else {
            let pushed = join.conditions.extract_if(.., |condition| !condition.is_volatile()).collect();
            return Ok(self.leaf_node(leaf, pushed, Want { rows: rows_read(join.kind), ..want })?.node);
        };
        let best = query.best(known).ok_or_else(|| Error::internal("a lookup has no search"))?;
        let search = query.searches.swap_remove(best);
        join.conditions.retain(|condition| !search.conditions.contains(condition));
        Ok(search.node)
    }

    fn table_lookup_cost(
        &self,
        table: &Arc<BoundTable>,
        conditions: &[Expr],
        want: Want<'_>,
        reads_left_row: &dyn Fn(&Expr) -> bool,
    ) -> Option<(Estimate, f64)> {
        let (settings, path) = (self.context.settings, self.cheapest_path(table, conditions, want));
        let tests = || path.access.iter().flat_map(|access| &access.conditions).map(|it| &it.test);
        let split = path.split.map(|position| &conditions[position]);
        let is_lookup =
            split.map_or_else(|| tests().filter_map(KeyTest::value).any(reads_left_row), reads_left_row);
        // Equalities are looked up a batch at a time. Any other search starts a scan for each row.
        let overhead = match split {
            None if tests().all(|test| matches!(test, KeyTest::Compare(Comparison::Eq, _)))
                && !path.access.as_ref().is_some_and(|it| it.skips()) =>
            {
                settings.lookup_cost()
            }
            _ => settings.restart_cost() * split.map_or(1, |or| or.args.len()) as f64,
        };
        is_lookup.then(|| (delayed(path.estimate, overhead), path.penalty))
    }
}

fn delayed(estimate: Estimate, cost: f64) -> Estimate {
    Estimate {
        startup_cost: estimate.startup_cost + cost,
        total_cost: estimate.total_cost + cost,
        ..estimate
    }
}
