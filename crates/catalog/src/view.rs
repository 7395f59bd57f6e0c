//! Views, and how a stored query keeps its meaning.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::Type;

use crate::{Column, Options, Table, Trigger};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub oid: Oid,
    pub schema: Oid,
    pub name: String,
    pub owner: Oid,
    pub is_temporary: bool,
    pub columns: Vec<Column>,
    /// The query, as it was written.
    pub sql: String,
    pub references: References,
    /// `check_option`, `security_barrier` and `security_invoker`.
    pub options: Options,
    /// In the order of their names.
    pub triggers: Vec<Trigger>,
}

/// What the names in a query's text meant when it was written. They are read by this ever after, so neither
/// the reader's settings, nor a rename, nor a new column or overload can change the query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct References {
    pub relations: Vec<RelationReference>,
    /// Each name as written, with a function that it meant. Any other name meant a built-in one.
    pub functions: Vec<(Vec<String>, Oid)>,
    /// The same for types and for collations.
    pub types: Vec<(Vec<String>, Oid)>,
    pub collations: Vec<(Vec<String>, Oid)>,
    /// The literals that settings or the clock give their meaning: each text, type and value.
    pub constants: Vec<(String, Type, Vec<u8>)>,
    /// The relations that those literals name, and the primary keys that a GROUP BY relies on.
    pub named: BTreeSet<Oid>,
    /// The columns that are read, by relation and position.
    pub columns: BTreeSet<(Oid, usize)>,
    /// Those of them that are read as fields of a row value, with the names that they had.
    pub fields: BTreeSet<(Oid, usize, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelationReference {
    /// The parts of the name as written.
    pub name: Vec<String>,
    pub oid: Oid,
    pub schema_name: String,
    /// The position and the name of each column that there was.
    pub columns: Vec<(usize, String)>,
}

impl View {
    /// Whether an option that is a Boolean is on.
    pub fn has_option(&self, name: &str) -> bool {
        self.options.get(name).and_then(|value| stampede_types::scalar::parse_bool(value.as_bytes()))
            == Some(true)
    }

    /// A table of the view's columns and triggers, which has no file.
    pub fn as_table(&self) -> Table {
        let (columns, triggers) = (self.columns.clone(), self.triggers.clone());
        Table { columns, triggers, ..Table::new(self.oid, self.schema, &self.name, self.owner) }
    }
}

impl References {
    pub fn objects(&self) -> impl Iterator<Item = Oid> {
        let relations = self.relations.iter().map(|relation| relation.oid);
        relations.chain(self.functions.iter().map(|&(_, oid)| oid)).chain(self.named.iter().copied())
    }
}
