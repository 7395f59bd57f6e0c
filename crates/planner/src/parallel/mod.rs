//! Puts a Gather over each largest subtree that workers may run, if it is big enough to repay them.

mod redistribute;

use stampede_base::{Result, stack};
use stampede_functions::{Function, Parallel, Volatility};
use stampede_plan::{Command, CteId, Expr, Node, Operator, Scan};

use crate::Settings;
use crate::estimate::cost::of_first_rows;
use crate::estimate::{PAGE_BYTES, Relations};
use crate::rewrite::{each_subquery, take_node};

/// A generated row is taken to be worth this much of a table.
const GENERATED_ROW_BYTES: f64 = 32.0;
/// About as many as a scan gives a thread at a time.
const MORSEL_ROWS: f64 = 8192.0;

pub(crate) fn place_gathers(
    root: &mut Node,
    command: Command,
    settings: &Settings,
    relations: &Relations<'_>,
) -> Result<()> {
    let is_small = root.estimate.total_cost <= settings.parallel_setup_cost && !settings.debug_parallel_query;
    if is_small || settings.max_parallel_workers_per_gather == 0 || must_be_serial(root, command) {
        return Ok(());
    }
    Placer { settings, relations, restricted: restricted_queries(root) }.place(root, f64::INFINITY)
}

/// The WITH queries that only the leader may run. Whichever thread reads one first would run it.
fn restricted_queries(root: &Node) -> Vec<CteId> {
    let mut restricted = Vec::new();
    root.walk(&mut |node| match &node.op {
        Operator::With(cte) if !suits_workers(&node.inputs[0], &restricted) => restricted.push(cte.id),
        _ => {}
    });
    restricted
}

fn suits_workers(node: &Node, restricted: &[CteId]) -> bool {
    let mut suits = node.effects().parallel == Parallel::Safe;
    if suits && !restricted.is_empty() {
        node.walk(&mut |node| {
            suits &= !matches!(node.op, Operator::CteScan { id, .. } if restricted.contains(&id))
        });
    }
    suits
}

/// The leader alone runs an INSERT and its defaults, so those do not count against the query below them.
fn must_be_serial(root: &Node, command: Command) -> bool {
    let (mut inserts, mut is_unsafe) = (0, false);
    let forbids = |function: &Function| {
        function.parallel == Parallel::Unsafe
            && (command != Command::Insert || function.defined_oid().is_some())
    };
    // Such a check must see the rows before its own.
    let looks_at_rows = |expr: &Expr| {
        expr.function().is_some_and(|it| it.defined_oid().is_some() && it.volatility == Volatility::Volatile)
    };
    root.walk(&mut |node| match &node.op {
        Operator::Insert(insert) => {
            inserts += 1;
            is_unsafe |= insert.target.checks.iter().any(|check| check.condition.contains(&looks_at_rows));
        }
        _ if node.op.writes() => is_unsafe = true,
        _ if node.op.functions().into_iter().any(forbids) => is_unsafe = true,
        _ => {
            is_unsafe |=
                node.op.exprs().iter().any(|expr| expr.contains(&|it| it.function().is_some_and(forbids)))
        }
    });
    is_unsafe || inserts > usize::from(command == Command::Insert)
}

struct Placer<'a> {
    settings: &'a Settings,
    relations: &'a Relations<'a>,
    restricted: Vec<CteId>,
}

impl Placer<'_> {
    /// A LIMIT above will stop the node once it has done `max_cost` of work.
    fn place(&self, node: &mut Node, max_cost: f64) -> Result<()> {
        stack::check_depth()?;
        let cost = node.estimate.total_cost.min(max_cost);
        let stays_with_leader = match node.op {
            Operator::Recursive { .. } => return Ok(()),
            Operator::Limit { .. } | Operator::Unique(_) | Operator::With(_) | Operator::Insert(_) => true,
            Operator::Append { .. } => !self.settings.enable_parallel_append,
            _ if cost < self.morsel_cost(node) && !self.settings.debug_parallel_query => true,
            _ => !self.settings.enable_gathermerge && node.is_sorted(),
        };
        if !stays_with_leader && suits_workers(node, &self.restricted) && node.outer_columns().is_empty() {
            self.place_in_subqueries(node)?;
            let workers = self.workers_that_repay(node, cost);
            if workers > 0 {
                redistribute::redistribute(node, self.settings)?;
                *node =
                    Node { estimate: node.estimate, ..take_node(node).then(Operator::Gather { workers }) };
            }
            return Ok(());
        }
        move_safe_values_down(node);
        self.place_in_own_subqueries(node)?;
        let first_cost = first_input_cost(node, cost);
        let costs = std::iter::once(first_cost).chain(std::iter::repeat(cost));
        node.inputs.iter_mut().zip(costs).try_for_each(|(input, cost)| self.place(input, cost))
    }

    fn place_in_subqueries(&self, node: &mut Node) -> Result<()> {
        self.place_in_own_subqueries(node)?;
        node.inputs.iter_mut().try_for_each(|input| self.place_in_subqueries(input))
    }

    fn place_in_own_subqueries(&self, node: &mut Node) -> Result<()> {
        each_subquery(&mut node.op, &mut |subquery| match subquery.root.outer_columns().is_empty() {
            true => self.place(&mut subquery.root, f64::INFINITY),
            false => Ok(()),
        })
    }

    fn workers_that_repay(&self, node: &Node, cost: f64) -> usize {
        let settings = self.settings;
        let workers = self.workers(node).min(settings.max_parallel_workers_per_gather);
        let saving = cost * workers as f64 / (workers + 1) as f64;
        let overhead = settings.parallel_setup_cost + settings.parallel_tuple_cost * node.estimate.rows;
        if settings.debug_parallel_query { workers.max(1) } else { workers * usize::from(saving > overhead) }
    }

    /// What a thread spends on a morsel. It does all of that, though a LIMIT may need few of the rows.
    fn morsel_cost(&self, node: &Node) -> f64 {
        let source = std::iter::successors(Some(node), |node| node.inputs.first()).last();
        let Some(Node { op: Operator::Scan(scan), .. }) = source else { return 0.0 };
        let share = MORSEL_ROWS / self.relations.profile(&scan.table).rows.max(MORSEL_ROWS);
        share * (node.estimate.total_cost - node.estimate.startup_cost)
    }

    /// The most that any source of the subtree's rows can keep busy.
    fn workers(&self, node: &Node) -> usize {
        let below = |inputs: &[Node]| inputs.iter().map(|input| self.workers(input)).max().unwrap_or(0);
        match &node.op {
            Operator::Scan(scan) => self.scan_workers(scan, node.estimate.total_cost),
            Operator::Expand(_) | Operator::CteScan { .. } => {
                let size_bytes = node.estimate.rows * GENERATED_ROW_BYTES;
                workers_for(size_bytes, self.settings.min_parallel_table_scan_size_bytes)
                    .max(below(&node.inputs))
            }
            Operator::Join(join) if join.method.is_loop() => below(&node.inputs[..1]),
            Operator::Recursive { .. } => 0,
            _ => below(&node.inputs),
        }
    }

    fn scan_workers(&self, Scan { table, access, .. }: &Scan, cost: f64) -> usize {
        match (table.table.options.get("parallel_workers").and_then(|count| count.parse().ok()), access) {
            (Some(workers), _) => workers,
            // Costs are in pages, and an index scan's stands for the part of the index and table that it reads.
            (None, Some(_)) => {
                workers_for(cost * PAGE_BYTES, self.settings.min_parallel_index_scan_size_bytes)
            }
            (None, None) => {
                let size_bytes = self.relations.profile(table).pages as f64 * PAGE_BYTES;
                workers_for(size_bytes, self.settings.min_parallel_table_scan_size_bytes)
            }
        }
    }
}

/// How much of a node's first `cost` of work can be its first input's. A loop reads as large a share of its left rows.
fn first_input_cost(Node { op, inputs, estimate }: &Node, cost: f64) -> f64 {
    match op {
        Operator::Join(join) if join.method.is_loop() && cost < estimate.total_cost => {
            let left = inputs[0].estimate;
            cost.min(of_first_rows(left, Some(left.rows * cost / estimate.total_cost)))
        }
        _ => cost,
    }
}

/// As in PostgreSQL, one worker at the minimum size and another each time that the size triples.
fn workers_for(size_bytes: f64, min_size_bytes: u64) -> usize {
    let min_size_bytes = min_size_bytes as f64;
    if size_bytes < min_size_bytes {
        0
    } else {
        1 + (size_bytes / min_size_bytes.max(PAGE_BYTES / 2.0)).log(3.0) as usize
    }
}

/// Splits a Compute in two, so that one call that needs the leader does not keep the others from the workers.
fn move_safe_values_down(node: &mut Node) {
    let Operator::Compute(values) = &mut node.op else { return };
    let is_safe = |value: &Expr| value.effects().parallel == Parallel::Safe;
    if values.iter().all(|(_, value)| is_safe(value)) || node.inputs[0].effects().parallel != Parallel::Safe {
        return;
    }
    let safe: Vec<_> = values.extract_if(.., |(_, value)| is_safe(value)).collect();
    if !safe.is_empty() {
        node.inputs[0] = Node { estimate: node.estimate, ..take_node(&mut node.inputs[0]).compute(safe) };
    }
}
