//! What must be done along with a write to a table, besides its checks and indexes.

use stampede_base::Oid;
use stampede_catalog::{ForeignKey, Trigger, TriggerTiming};

use crate::{Assignment, BoundTable, ColumnId, Expr};

/// It leaves out what is disabled or not enforced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriteRules {
    /// The generated columns, over the table's others.
    pub generated: Vec<Assignment>,
    /// In the order in which they fire.
    pub triggers: Vec<BoundTrigger>,
    /// What the triggers' conditions call the old row. The new one is the table's own columns.
    pub old_columns: Vec<ColumnId>,
    pub foreign_keys: Vec<ForeignKey>,
    /// The foreign keys that refer to the table, oldest first, each with the table that has it.
    pub referenced_by: Vec<(Oid, ForeignKey)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BoundTrigger {
    pub trigger: Trigger,
    pub condition: Option<Expr>,
}

impl BoundTable {
    /// Whether a write may leave work for the end of its statement.
    pub fn has_reactions(&self) -> bool {
        let WriteRules { triggers, foreign_keys, referenced_by, .. } = &self.rules;
        !(triggers.is_empty() && foreign_keys.is_empty() && referenced_by.is_empty())
            || self.indexes.iter().any(|bound| bound.index.deferral.is_deferrable())
    }

    /// Whether a function runs between the writing of one row and the next.
    pub fn has_triggers_between_rows(&self) -> bool {
        self.rules
            .triggers
            .iter()
            .any(|it| it.trigger.for_each_row && it.trigger.timing != TriggerTiming::After)
    }
}
