//! Sequences. The counter itself lives in storage, as it does not roll back.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::Type;

use crate::{Column, File, View};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    pub oid: Oid,
    pub schema: Oid,
    pub name: String,
    pub owner: Oid,
    pub file: File,
    pub ty: Type,
    pub start: i64,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
    pub cache: i64,
    pub cycles: bool,
    /// A table, and the position of its column.
    pub owned_by: Option<(Oid, usize)>,
}

impl Sequence {
    /// Those of its one row.
    pub fn columns() -> Vec<Column> {
        let columns = [("last_value", Type::INT8), ("log_cnt", Type::INT8), ("is_called", Type::BOOL)];
        columns.map(|(name, ty)| Column { not_null: true, ..Column::new(name, ty) }).into()
    }

    /// What a query reads in its place.
    pub fn as_view(&self) -> View {
        View {
            oid: self.oid,
            schema: self.schema,
            name: self.name.clone(),
            owner: self.owner,
            is_temporary: self.file.persistence == crate::Persistence::Temporary,
            columns: Self::columns(),
            sql: format!(
                "SELECT last_value, 0::int8, is_called FROM pg_get_sequence_data({})",
                crate::mention_of(self.oid)
            ),
            references: Default::default(),
            options: Default::default(),
            triggers: Vec::new(),
        }
    }
}
