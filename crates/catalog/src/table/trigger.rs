//! Triggers, which are kept in their table or view.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;

use crate::{Deferral, relations_in};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub oid: Oid,
    pub name: String,
    pub timing: TriggerTiming,
    pub events: Vec<TriggerEvent>,
    /// The positions that UPDATE OF names.
    pub columns: Vec<usize>,
    pub for_each_row: bool,
    /// WHEN, as SQL text over `old` and `new`.
    pub condition: Option<String>,
    pub function: Oid,
    pub arguments: Vec<String>,
    /// The names of the transition tables.
    pub old_table: Option<String>,
    pub new_table: Option<String>,
    /// Present for a constraint trigger.
    pub deferral: Option<Deferral>,
    /// The table after FROM in a constraint trigger.
    pub referenced_table: Option<Oid>,
    pub fires: Firing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TriggerTiming {
    Before,
    After,
    InsteadOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TriggerEvent {
    Insert,
    Delete,
    Update,
    Truncate,
}

/// Under which values of `session_replication_role` a trigger fires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Firing {
    #[default]
    OnOrigin,
    OnReplica,
    Always,
    Never,
}

impl Trigger {
    /// The functions and relations that it goes with.
    pub fn mentions(&self) -> impl Iterator<Item = Oid> {
        let in_condition = self.condition.iter().flat_map(|sql| relations_in(sql));
        in_condition.chain([self.function]).chain(self.referenced_table)
    }
}

impl TriggerTiming {
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "BEFORE",
            Self::After => "AFTER",
            Self::InsteadOf => "INSTEAD OF",
        }
    }
}

impl TriggerEvent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "INSERT",
            Self::Delete => "DELETE",
            Self::Update => "UPDATE",
            Self::Truncate => "TRUNCATE",
        }
    }
}

impl Firing {
    pub fn applies(self, is_replica: bool) -> bool {
        self == Self::Always || self == if is_replica { Self::OnReplica } else { Self::OnOrigin }
    }
}
