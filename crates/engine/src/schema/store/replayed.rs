//! On a standby, the changes to the catalog that one of the primary's commits made.

use std::collections::{BTreeMap, BTreeSet};

use stampede_base::{Oid, Result, RowId};
use stampede_catalog::Object;
use stampede_locks::Tag;
use stampede_storage::{CatalogCommit, Snapshot};

use super::Unpublished;
use super::changes::Change;
use super::rows::{Key, RowKind};
use crate::schema::CatalogStore;

#[derive(Default)]
pub(crate) struct Replayed {
    pending: Option<Unpublished>,
    /// Each with its new row, if it leaves an object.
    changes: BTreeMap<Key, (Change, Option<RowId>)>,
    old_statistics: Vec<RowId>,
    new_statistics: Vec<(Vec<u8>, RowId)>,
}

type Rows = BTreeSet<(RowId, Key, RowKind, Vec<u8>)>;

impl Replayed {
    pub fn dropped_databases(&self) -> impl Iterator<Item = Oid> {
        self.changes.values().filter_map(|(change, _)| match (&change.before, &change.after) {
            (Some(Object::Database(database)), None) => Some(database.oid),
            _ => None,
        })
    }

    /// The locks of the relations that a statement which is running could no longer read.
    pub fn unreadable_relations(&self) -> impl Iterator<Item = Tag> {
        self.changes.values().filter_map(|(Change { key, before, after }, _)| {
            let before = before.as_ref().filter(|before| before.file().is_some())?;
            let is_alike =
                |after: &Object| (after.file(), after.row_type()) == (before.file(), before.row_type());
            let relation = if let Object::Index(index) = before { index.table } else { key.oid };
            (!after.as_ref().is_some_and(is_alike))
                .then_some(Tag::Relation { database: key.database, relation })
        })
    }

    fn change_of(&mut self, key: Key) -> &mut (Change, Option<RowId>) {
        self.changes.entry(key).or_insert((Change { key, before: None, after: None }, None))
    }
}

impl CatalogStore {
    pub fn read_commit(&self, commit: &CatalogCommit<'_>) -> Result<Replayed> {
        let read = |snapshot: &Snapshot| -> Result<Rows> {
            let mut rows = Rows::new();
            for pages in &commit.pages {
                self.rows.read(commit.transaction, snapshot, pages.clone(), |key, kind, body, row| {
                    rows.insert((row, key, kind, body.to_vec()));
                    Ok(())
                })?;
            }
            Ok(rows)
        };
        let (before, after, mut replayed) =
            (read(&commit.before)?, read(&commit.after)?, Replayed::default());
        replayed.pending = Some(self.announce(commit.writer));
        for (row, key, kind, body) in before.difference(&after) {
            match kind {
                RowKind::Object => replayed.change_of(*key).0.before = Some(Object::decode(body)?),
                RowKind::Statistics => replayed.old_statistics.push(*row),
            }
        }
        for (row, key, kind, body) in after.difference(&before) {
            match kind {
                RowKind::Object => {
                    let (change, new_row) = replayed.change_of(*key);
                    (change.after, *new_row) = (Some(Object::decode(body)?), Some(*row));
                }
                RowKind::Statistics => replayed.new_statistics.push((body.clone(), *row)),
            }
        }
        Ok(replayed)
    }

    pub fn publish_replayed(&self, replayed: Replayed) {
        self.statistics.follow(&replayed.old_statistics, replayed.new_statistics);
        let (changes, rows): (Vec<_>, Vec<_>) = replayed.changes.into_values().unzip();
        self.skip_oids_of(&changes);
        let writer = replayed.pending.as_ref().map(|pending| pending.writer);
        self.publish(&changes, rows.into_iter().flatten().collect(), writer);
    }
}
