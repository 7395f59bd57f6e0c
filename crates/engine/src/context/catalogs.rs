//! Answers what the functions over the catalogs ask.

use stampede_base::{Oid, Result};
use stampede_catalog::{Catalog, Namespace, PG_CATALOG_SCHEMA, TriggerEvent};

use super::Context;
use crate::describe::comments_on;

impl Context {
    /// What the system relations show, where that is not the newest schema. A transaction that keeps one snapshot
    /// sees the schema that goes with its rows, as a dump must. Its own DDL builds on the newest, and so ends that.
    pub(crate) fn past_catalog(&self) -> Option<Catalog> {
        let (snapshot, known) = {
            let scope = self.session.scope();
            (scope.first_snapshot()?.clone(), scope.past_catalog.clone())
        };
        if self.session.catalog.has_changes() {
            return None;
        }
        let past = known.or_else(|| self.session.catalog.as_of(&snapshot));
        self.session.scope().past_catalog.clone_from(&past);
        past
    }

    /// The schema from which an object is described.
    pub(super) fn catalog_holding(&self, oid: Oid) -> Catalog {
        let past = self.past_catalog().filter(|past| past.holder_of(oid).is_some());
        past.unwrap_or_else(|| self.session.catalog.current())
    }

    pub(super) fn find_comment(&self, oid: Oid, class: Option<&str>, column: i32) -> Option<String> {
        let own = self.catalog_holding(oid);
        let class =
            class.map(|name| own.find(Namespace::Relations(PG_CATALOG_SCHEMA), name).map(|it| it.oid()));
        let catalog = if own.holder_of(oid).is_some() { own } else { self.session.catalog.shared() };
        let comments = comments_on(&catalog, catalog.holder_of(oid)?);
        let found = comments.iter().find(|it| {
            (it.oid, it.column) == (oid, column) && class.is_none_or(|class| class == Some(it.class))
        });
        found.map(|comment| comment.text.into())
    }

    /// A bit for each kind of write that the relation takes, as `pg_relation_is_updatable` has them.
    pub(super) fn writes_taken(
        &self,
        relation: Oid,
        column: Option<usize>,
        counts_triggers: bool,
    ) -> Result<i32> {
        let Some(relation) = self.session.catalog.get(relation) else { return Ok(0) };
        let events = [(TriggerEvent::Update, 4), (TriggerEvent::Insert, 8), (TriggerEvent::Delete, 16)];
        events.into_iter().try_fold(0, |bits, (event, bit)| {
            let takes =
                stampede_binder::takes_writes(&relation, event, column, counts_triggers, &self.names())?;
            Ok(if takes { bits | bit } else { bits })
        })
    }
}
