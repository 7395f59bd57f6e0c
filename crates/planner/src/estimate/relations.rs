//! The tables of a statement, and the table column or series that each column's values come from.

use std::cell::OnceCell;
use std::sync::Arc;

use stampede_plan::{BoundTable, ColumnId};

use super::{Distribution, Origins, Profile};
use crate::Tables;

pub(crate) struct Relations<'a> {
    tables: &'a dyn Tables,
    /// A profile is loaded when it is first needed, which for a lookup by unique key is never.
    mentions: Vec<(Arc<BoundTable>, OnceCell<Arc<Profile>>)>,
    /// By column id.
    origins: Vec<Option<Origin>>,
}

#[derive(Clone, Copy)]
enum Origin {
    /// A position past the table's columns is its row id.
    Table { mention: usize, position: usize },
    /// This many values, all different.
    Series(f64),
}

impl<'a> Relations<'a> {
    pub fn new(tables: &'a dyn Tables) -> Self {
        Self { tables, mentions: Vec::new(), origins: Vec::new() }
    }

    pub fn add_table(&mut self, table: &Arc<BoundTable>) {
        let mention = self.mentions.len();
        self.mentions.push((table.clone(), OnceCell::new()));
        self.set(table.row_id, Some(Origin::Table { mention, position: table.columns.len() }));
        for (position, &column) in table.columns.iter().enumerate() {
            self.set(column, Some(Origin::Table { mention, position }));
        }
    }

    pub fn add_series(&mut self, column: ColumnId, rows: f64) {
        self.set(column, Some(Origin::Series(rows)));
    }

    /// Notes that `copy` has values of `original`.
    pub fn add_copy(&mut self, copy: ColumnId, original: ColumnId) {
        self.set(copy, self.origin(original));
    }

    pub fn profile(&self, table: &BoundTable) -> &Arc<Profile> {
        match self.origin(table.row_id) {
            Some(Origin::Table { mention, .. }) => self.profile_at(mention),
            _ => unreachable!("every table that is scanned was added"),
        }
    }

    pub fn into_loaded_profiles(self) -> Vec<Arc<Profile>> {
        self.mentions.into_iter().filter_map(|(_, profile)| profile.into_inner()).collect()
    }

    fn profile_at(&self, mention: usize) -> &Arc<Profile> {
        let (table, profile) = &self.mentions[mention];
        profile.get_or_init(|| Arc::new(Profile::load(table, self.tables)))
    }

    fn origin(&self, column: ColumnId) -> Option<Origin> {
        *self.origins.get(column.0 as usize)?
    }

    fn set(&mut self, column: ColumnId, origin: Option<Origin>) {
        let position = column.0 as usize;
        self.origins.resize(self.origins.len().max(position + 1), None);
        self.origins[position] = origin;
    }
}

impl Origins for Relations<'_> {
    fn distribution(&self, column: ColumnId) -> Option<Distribution<'_>> {
        Some(match self.origin(column)? {
            Origin::Series(rows) => Distribution::all_different(rows),
            Origin::Table { mention, position } => match self.profile_at(mention) {
                profile if position < profile.table.columns.len() => profile.column(position),
                profile => Distribution::all_different(profile.rows),
            },
        })
    }
}
