//! One look over a statement, which lets the passes that it does not need be skipped.

use std::collections::BTreeMap;
use std::sync::Arc;

use stampede_plan::{BoundTable, Node, Operator};

#[derive(Default)]
pub(crate) struct Survey {
    pub tables: Vec<Arc<BoundTable>>,
    pub has_subqueries: bool,
    has_set_functions: bool,
    /// How often each WITH query is read, by its id.
    pub(super) mentions: BTreeMap<u32, usize>,
}

impl Survey {
    pub fn of(root: &Node) -> Self {
        // Each node is either the root, an input or the root of a subquery.
        let (mut survey, mut nodes, mut inputs) = (Self::default(), 0, 0);
        root.walk(&mut |node| {
            (nodes, inputs) = (nodes + 1, inputs + node.inputs.len());
            match &node.op {
                Operator::Scan(scan) => survey.tables.push(scan.table.clone()),
                Operator::Expand(_) => survey.has_set_functions = true,
                Operator::CteScan { id, .. } => *survey.mentions.entry(id.0).or_default() += 1,
                _ => {}
            }
        });
        Self { has_subqueries: nodes > inputs + 1, ..survey }
    }

    /// Whether a run may take much longer than the statement takes to read.
    pub fn may_be_costly(&self) -> bool {
        !self.tables.is_empty() || self.has_set_functions
    }
}
