//! Indexes, and the constraints that they enforce.

use serde::{Deserialize, Serialize};
use stampede_base::{Oid, TxnId};
use stampede_types::{Collation, SortOrder, Type};

use crate::{Deferral, File, Options};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub oid: Oid,
    pub schema: Oid,
    pub name: String,
    pub table: Oid,
    pub file: File,
    pub method: AccessMethod,
    pub keys: Vec<IndexKey>,
    /// The positions of the INCLUDE columns.
    pub included: Vec<usize>,
    /// A partial index's condition, as SQL text over the table's columns.
    pub predicate: Option<String>,
    pub is_unique: bool,
    /// Whether keys that hold a NULL never collide.
    pub nulls_are_distinct: bool,
    /// The constraint, of the same name, that this index stands for.
    pub constraint: Option<Constraint>,
    pub deferral: Deferral,
    pub options: Options,
    /// Whether a CLUSTER that names no index uses this one.
    pub is_clustered: bool,
    /// The build saw only the newest rows, so a snapshot that cannot see this transaction must not read the
    /// index.
    pub built_by: TxnId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AccessMethod {
    #[default]
    BTree,
    /// Finds only whole keys, and in no order.
    Hash,
}

impl AccessMethod {
    pub fn name(self) -> &'static str {
        match self {
            Self::BTree => "btree",
            Self::Hash => "hash",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexKey {
    pub source: KeySource,
    pub ty: Type,
    pub order: SortOrder,
    /// The operator class, if one was named.
    pub operator_class: Option<String>,
    /// Kept for dumps. Samples have one size.
    pub statistics_target: Option<i16>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KeySource {
    /// A column's position.
    Column(usize),
    /// SQL text over the table's columns.
    Expression(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Constraint {
    PrimaryKey,
    Unique,
}

impl Index {
    pub const MAX_COLUMNS: usize = 32;

    /// Whether a duplicate key is refused as its row is written, and not later.
    pub fn is_unique_at_once(&self) -> bool {
        self.is_unique && !self.deferral.is_deferrable()
    }

    /// Whether its keys were made by another version of the collator.
    pub fn is_outdated(&self) -> bool {
        self.keys.iter().any(|key| key.stored_order().collation.is_outdated())
    }

    /// The SQL text of its keys and its predicate.
    pub fn expressions(&self) -> impl Iterator<Item = &str> {
        let keys = self.keys.iter().filter_map(|key| match &key.source {
            KeySource::Column(_) => None,
            KeySource::Expression(sql) => Some(sql.as_str()),
        });
        keys.chain(self.predicate.as_deref())
    }
}

impl IndexKey {
    /// The order of its entries. A pattern operator class orders by bytes, whatever the collation.
    pub fn stored_order(&self) -> SortOrder {
        if self.has_pattern_class() {
            SortOrder { collation: Collation::C, ..self.order }
        } else {
            self.order
        }
    }

    pub fn has_pattern_class(&self) -> bool {
        self.operator_class.as_ref().is_some_and(|class| class.ends_with("_pattern_ops"))
    }

    pub fn column(&self) -> Option<usize> {
        match self.source {
            KeySource::Column(position) => Some(position),
            KeySource::Expression(_) => None,
        }
    }
}
