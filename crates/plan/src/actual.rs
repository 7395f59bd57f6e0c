//! What EXPLAIN ANALYZE measured.

use std::collections::HashMap;
use std::time::Duration;

use crate::Node;

/// One node's totals, over all its runs and threads.
#[derive(Clone, Debug, Default)]
pub struct Actual {
    pub loops: u64,
    pub rows: u64,
    /// Spent before the first row could be read.
    pub startup: Duration,
    /// Spent reading rows, by the thread that read longest.
    pub reading: Duration,
    /// Under PostgreSQL's labels, such as "Rows Removed by Filter" and "Sort Method".
    pub facts: Vec<(&'static str, Fact)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Count(u64),
    Bytes(u64),
    Text(&'static str),
}

/// Nodes are told apart by address, so these hold only while the plan stays where it is.
#[derive(Debug, Default)]
pub struct Actuals(HashMap<usize, Actual>);

impl Actuals {
    pub fn key_of(node: &Node) -> usize {
        std::ptr::from_ref(node).addr()
    }

    pub fn get(&self, node: &Node) -> Option<&Actual> {
        self.0.get(&Self::key_of(node))
    }
}

impl FromIterator<(usize, Actual)> for Actuals {
    fn from_iter<I: IntoIterator<Item = (usize, Actual)>>(nodes: I) -> Self {
        Self(nodes.into_iter().collect())
    }
}
