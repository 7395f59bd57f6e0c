//! The columns of a statement.

use std::collections::BTreeSet;
use std::ops::Index;

use stampede_types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(pub u32);

pub type ColumnSet = BTreeSet<ColumnId>;

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnInfo {
    pub ty: Type,
    /// A computed column has none, and prints as its expression.
    pub name: Option<String>,
    /// The alias of the table or function that the column comes from.
    pub qualifier: Option<String>,
}

/// Hands out a statement's column ids, and remembers what each stands for.
#[derive(Clone, Debug, Default)]
pub struct Columns(Vec<ColumnInfo>);

impl Columns {
    pub fn add(&mut self, info: ColumnInfo) -> ColumnId {
        self.0.push(info);
        ColumnId(self.0.len() as u32 - 1)
    }

    pub fn add_computed(&mut self, ty: Type) -> ColumnId {
        self.add(ColumnInfo { ty, name: None, qualifier: None })
    }
}

impl Index<ColumnId> for Columns {
    type Output = ColumnInfo;

    fn index(&self, id: ColumnId) -> &ColumnInfo {
        &self.0[id.0 as usize]
    }
}
