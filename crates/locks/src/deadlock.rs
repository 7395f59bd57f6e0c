//! Finds cycles of waiting sessions, and breaks those that a different order of the queues would avoid.
//!
//! A waiter has a *hard* edge to each holder that conflicts with it, and a *soft* edge to each conflicting waiter
//! ahead of it. Only a cycle that no reordering removes is an error.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use stampede_base::sqlstate::DEADLOCK_DETECTED;
use stampede_base::{Error, Pid, Result};

use crate::table::{Table, Waiter};
use crate::{Mode, Tag};

/// Bounds the search for an order, which is exponential at worst. Past it, the deadlock is reported.
const MAX_ORDERS_TRIED: usize = 1000;

#[derive(Clone, Copy)]
struct Edge {
    waiter: Pid,
    blocker: Pid,
    tag: Tag,
    mode: Mode,
    is_soft: bool,
}

/// Replacements for some of the table's queues.
type Orders = HashMap<Tag, VecDeque<Waiter>>;

/// Fails, and takes `pid` out of its queue, if it waits in a cycle that reordering cannot break.
pub(crate) fn check(table: &mut Table, pid: Pid) -> Result<()> {
    let Some(cycle) = find_cycle(table, &Orders::new(), pid) else { return Ok(()) };
    let mut search = Search { table, start: pid, reversed: Vec::new(), tries_left: MAX_ORDERS_TRIED };
    let Some(orders) = search.solve() else {
        table.abandon_wait(pid);
        return Err(report(&cycle));
    };
    for (tag, queue) in orders {
        table.locks.entry(tag).or_default().queue = queue;
        table.advance(tag);
    }
    Ok(())
}

impl Table {
    pub(crate) fn blocking_pids(&self, pid: Pid) -> Vec<Pid> {
        let mut seen = HashSet::new();
        let blockers = Graph::new(self, &Orders::new()).edges_from(pid).into_iter().map(|edge| edge.blocker);
        blockers.filter(|&blocker| seen.insert(blocker)).collect()
    }
}

/// Hands out edges for one search, which needs only one soft edge to each waiter for each mode. Without that, a
/// queue of n waiters would have n² edges.
struct Graph<'a> {
    table: &'a Table,
    orders: &'a Orders,
    /// The front of each queue that waiters in this mode have already been given edges to.
    passed: HashMap<(Tag, Mode), HashSet<Pid>>,
}

impl<'a> Graph<'a> {
    fn new(table: &'a Table, orders: &'a Orders) -> Self {
        Self { table, orders, passed: HashMap::new() }
    }

    /// Hard edges come first, so that a blocker with both kinds is reached by the one that cannot be reversed.
    fn edges_from(&mut self, waiter: Pid) -> Vec<Edge> {
        let Some(&(tag, mode)) = self.table.waits.get(&waiter) else { return Vec::new() };
        let Some(lock) = self.table.locks.get(&tag) else { return Vec::new() };
        let edge = |blocker, is_soft| Edge { waiter, blocker, tag, mode, is_soft };
        let mut edges: Vec<_> =
            lock.conflicting_holders(waiter, mode).map(|holder| edge(holder, false)).collect();
        let passed = self.passed.entry((tag, mode)).or_default();
        if !passed.contains(&waiter) {
            let queue = self.orders.get(&tag).unwrap_or(&lock.queue);
            for other in queue.range(passed.len()..).take_while(|other| other.pid() != waiter) {
                passed.insert(other.pid());
                edges.extend(other.mode.conflicts_with(mode).then(|| edge(other.pid(), true)));
            }
        }
        edges
    }
}

/// A path of edges from `start` back to it, found depth first.
fn find_cycle(table: &Table, orders: &Orders, start: Pid) -> Option<Vec<Edge>> {
    let mut graph = Graph::new(table, orders);
    let mut visited = HashSet::new();
    let mut path = Vec::new();
    let mut untried = vec![graph.edges_from(start).into_iter()];
    while let Some(edges) = untried.last_mut() {
        match edges.next() {
            Some(edge) if edge.blocker == start => {
                path.push(edge);
                return Some(path);
            }
            Some(edge) if visited.insert(edge.blocker) => {
                path.push(edge);
                untried.push(graph.edges_from(edge.blocker).into_iter());
            }
            Some(_) => {}
            None => {
                path.pop();
                untried.pop();
            }
        }
    }
    None
}

/// Backtracks over sets of soft edges to reverse.
struct Search<'a> {
    table: &'a Table,
    start: Pid,
    reversed: Vec<Edge>,
    tries_left: usize,
}

impl Search<'_> {
    /// Finds orders under which neither the start nor any session that was moved is in a cycle.
    fn solve(&mut self) -> Option<Orders> {
        self.tries_left = self.tries_left.checked_sub(1)?;
        let orders = self.orders()?;
        let moved = self.reversed.iter().flat_map(|edge| [edge.waiter, edge.blocker]);
        let cycle =
            [self.start].into_iter().chain(moved).find_map(|pid| find_cycle(self.table, &orders, pid));
        let Some(cycle) = cycle else { return Some(orders) };
        // Farthest edge first, which decides who goes ahead as PostgreSQL does.
        cycle.into_iter().rev().filter(|edge| edge.is_soft).find_map(|edge| {
            self.reversed.push(edge);
            let solution = self.solve();
            self.reversed.pop();
            solution
        })
    }

    /// The queues with each reversed edge's waiter ahead of its blocker, or `None` if the edges contradict.
    fn orders(&self) -> Option<Orders> {
        let mut orders = Orders::new();
        for edge in &self.reversed {
            if !orders.contains_key(&edge.tag) {
                orders.insert(edge.tag, self.reorder(self.table.locks.get(&edge.tag)?.queue.clone())?);
            }
        }
        Some(orders)
    }

    /// Fills the new queue from the back, each time with the last waiter that need not precede another.
    fn reorder(&self, mut unplaced: VecDeque<Waiter>) -> Option<VecDeque<Waiter>> {
        let mut queue = VecDeque::with_capacity(unplaced.len());
        while !unplaced.is_empty() {
            let is_unplaced = |pid| unplaced.iter().any(|waiter| waiter.pid() == pid);
            let must_precede = |pid| self.reversed.iter().any(|e| e.waiter == pid && is_unplaced(e.blocker));
            let last = unplaced.iter().rposition(|waiter| !must_precede(waiter.pid()))?;
            queue.push_front(unplaced.remove(last)?);
        }
        Some(queue)
    }
}

fn report(cycle: &[Edge]) -> Error {
    let lines = cycle.iter().map(|Edge { waiter, blocker, tag, mode, .. }| {
        format!("Process {waiter} waits for {} on {tag}; blocked by process {blocker}.", mode.name())
    });
    Error::new(DEADLOCK_DETECTED, "deadlock detected")
        .detail(lines.collect::<Vec<_>>().join("\n"))
        .hint("See server log for query details.")
}
