//! How a node's rows are arranged: in what order, and how they are dealt out among threads.

use crate::{JoinMethod, Node, Operator, SortKey};

/// How Redistribute brings equal keys to one thread. Its queues spill, so no thread waits for another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// By the hash of the keys of the join or aggregate above, which then works on one partition at a time.
    Hash,
    /// The input is sorted by these keys. It is cut between unequal ones, and keeps its order.
    Range(Vec<SortKey>),
}

impl Node {
    /// Whether the node's order is one that the plan asked for.
    pub fn is_sorted(&self) -> bool {
        match &self.op {
            Operator::Sort { .. } | Operator::Redistribute(Distribution::Range(_)) => true,
            Operator::Scan(scan) => scan.access.as_ref().is_some_and(|access| access.is_ordered),
            Operator::Compute(_) | Operator::Filter(_) => self.inputs[0].is_sorted(),
            _ => false,
        }
    }

    /// Whether this is a filter that is tested once, before its input is opened.
    pub fn is_gate(&self) -> bool {
        let Operator::Filter(conditions) = &self.op else { return false };
        let offered = self.inputs[0].offered_columns();
        conditions.iter().all(|condition| condition.is_same_for_rows_of(&offered))
    }

    /// Whether the rows that are equal in `keys` all go to one thread.
    pub fn keeps_together(&self, keys: &[SortKey]) -> bool {
        match &self.op {
            Operator::Redistribute(Distribution::Range(own)) => own.iter().all(|key| keys.contains(key)),
            Operator::Compute(_) | Operator::Filter(_) | Operator::Window(_) => {
                self.inputs[0].keeps_together(keys)
            }
            _ => false,
        }
    }

    pub fn is_redistributed_by_hash(&self) -> bool {
        self.op == Operator::Redistribute(Distribution::Hash)
    }

    /// Whether this is a nested loop that reads its right input once, and keeps the rows.
    pub fn materializes(&self) -> bool {
        matches!(&self.op, Operator::Join(join) if join.method == JoinMethod::NestedLoop)
            && self.inputs[1].outer_columns().is_disjoint(&self.inputs[0].offered_columns())
    }
}
