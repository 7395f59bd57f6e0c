//! Portals: statements that have their parameters, and cursors. Bind and DECLARE share the names.
//!
//! A portal ends with the transaction, or the savepoint, in which it was made. Only a cursor WITH HOLD outlasts
//! a commit.

use std::sync::Arc;

use foldhash::HashMap;
use stampede_base::sqlstate::{DUPLICATE_CURSOR, INVALID_CURSOR_NAME};
use stampede_base::{Error, Result};
use stampede_vector::Datum;

use super::cursor::Scroll;
use super::result::{Formats, ResultSet};
use crate::ResultColumn;
use crate::context::ListedPortal;
use crate::plans::Prepared;

pub(super) struct Portal {
    /// A declared cursor has none.
    pub prepared: Option<Arc<Prepared>>,
    pub columns: Option<Arc<[ResultColumn]>>,
    pub formats: Formats,
    pub stage: Stage,
    /// The unnamed portal has none.
    pub listing: Option<Arc<ListedPortal>>,
    made_at: PortalMark,
}

pub(super) enum Stage {
    Bound(Arc<Prepared>, Vec<Datum>),
    Open(ResultSet),
    /// It has run, and has no rows.
    Spent,
}

impl Portal {
    pub fn new(
        prepared: Option<Arc<Prepared>>,
        columns: Option<Arc<[ResultColumn]>>,
        formats: Formats,
        stage: Stage,
        listing: Option<Arc<ListedPortal>>,
    ) -> Self {
        Self { prepared, columns, formats, stage, listing, made_at: PortalMark::default() }
    }

    /// The statement and its parameters' values, if it has not been started. It is started once at most.
    pub fn take_bound(&mut self) -> Option<(Arc<Prepared>, Vec<Datum>)> {
        let Stage::Bound(prepared, values) = &mut self.stage else { return None };
        let bound = (prepared.clone(), std::mem::take(values));
        self.stage = Stage::Spent;
        Some(bound)
    }

    /// A holdable cursor does, unless it has failed in a savepoint.
    fn outlasts_commit(&mut self) -> bool {
        let (Stage::Open(rows), Some(listing)) = (&mut self.stage, &self.listing) else { return false };
        listing.is_holdable && rows.cursor(Scroll::Never).is_some_and(|cursor| !cursor.lock().is_broken())
    }
}

/// Counts the named portals made so far.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PortalMark(u64);

#[derive(Default)]
pub(super) struct Portals {
    unnamed: Option<Portal>,
    named: HashMap<String, Portal>,
    made: PortalMark,
    made_at_last_commit: PortalMark,
}

impl Portals {
    /// Closes the unnamed portal, or checks that a name is free.
    pub fn make_room(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            self.unnamed = None;
        } else if self.named.contains_key(name) {
            return Err(duplicate(name));
        }
        Ok(())
    }

    pub fn add(&mut self, portal: Portal) {
        let Some(listing) = &portal.listing else {
            self.unnamed = Some(portal);
            return;
        };
        self.named.insert(listing.name.clone(), Portal { made_at: self.made, ..portal });
        self.made.0 += 1;
    }

    /// `noun` is what an error calls it.
    pub fn get(&self, name: &str, noun: &str) -> Result<&Portal> {
        (if name.is_empty() { self.unnamed.as_ref() } else { self.named.get(name) })
            .ok_or_else(|| missing(name, noun))
    }

    pub fn get_mut(&mut self, name: &str, noun: &str) -> Result<&mut Portal> {
        (if name.is_empty() { self.unnamed.as_mut() } else { self.named.get_mut(name) })
            .ok_or_else(|| missing(name, noun))
    }

    pub fn close(&mut self, name: &str) {
        if name.is_empty() {
            self.unnamed = None;
        } else {
            self.named.remove(name);
        }
    }

    pub fn close_named(&mut self) {
        self.named.clear();
    }

    pub fn mark(&self) -> PortalMark {
        self.made
    }

    pub fn rollback_to(&mut self, mark: PortalMark) {
        self.unnamed = None;
        if self.made > mark {
            self.named.retain(|_, portal| portal.made_at < mark);
        }
    }

    pub fn rollback(&mut self) {
        self.rollback_to(self.made_at_last_commit);
    }

    /// Runs the holdable cursors to their ends, and closes the other portals. Returns whether any may have run.
    pub fn before_commit(&mut self) -> Result<bool> {
        self.unnamed = None;
        if self.made == self.made_at_last_commit {
            return Ok(false);
        }
        self.named.retain(|_, portal| portal.outlasts_commit());
        for portal in self.named.values_mut() {
            if let (Stage::Open(rows), Some(listing)) = (&mut portal.stage, &portal.listing) {
                rows.cursor(Scroll::Never).map_or(Ok(()), |cursor| cursor.lock().hold())?;
                listing.relations.lock().clear();
            }
        }
        Ok(!self.named.is_empty())
    }

    pub fn after_commit(&mut self) {
        self.made_at_last_commit = self.made;
    }
}

pub(super) fn duplicate(name: &str) -> Error {
    Error::new(DUPLICATE_CURSOR, format!("cursor \"{name}\" already exists"))
}

pub(super) fn missing(name: &str, noun: &str) -> Error {
    Error::new(INVALID_CURSOR_NAME, format!("{noun} \"{name}\" does not exist"))
}
