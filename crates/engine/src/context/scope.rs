//! What lasts as long as a transaction does: its settings, its modes, its first snapshot and its deferred events.

use std::sync::Arc;

use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Result};
use stampede_catalog::Catalog;
use stampede_storage::Snapshot;
use stampede_syntax::ast::TransactionModes;

use super::messaging::Outbox;
use super::modes::{Modes, Stage};
use crate::reactions::{Deferred, DeferredState};
use crate::session::OpenedCursors;
use crate::settings::{Settings, Source};

pub(crate) struct Scope {
    current: Arc<Settings>,
    /// What a commit leaves: `current` without the effects of SET LOCAL.
    lasting: Arc<Settings>,
    /// What a rollback leaves.
    committed: Arc<Settings>,
    /// What RESET gives.
    initial: Arc<Settings>,
    pub(super) outbox: Outbox,
    modes: Modes,
    pub(super) stage: Stage,
    /// Kept only where the isolation level asks for it.
    pub(super) first_snapshot: Option<Snapshot>,
    /// The schema as of that snapshot, once it has been asked for and found to differ from the newest.
    pub(super) past_catalog: Option<Catalog>,
    pub deferred: Deferred,
    pub cursors: OpenedCursors,
}

pub(crate) struct ScopeSavepoint {
    current: Arc<Settings>,
    lasting: Arc<Settings>,
    modes: Modes,
    was_nested: bool,
    deferred: DeferredState,
    last_cursor: u64,
    outbox_length: usize,
}

impl Scope {
    pub(super) fn new(settings: Settings) -> Self {
        let settings = Arc::new(settings);
        Self {
            outbox: Outbox::default(),
            modes: Modes::defaults(&settings),
            current: settings.clone(),
            lasting: settings.clone(),
            committed: settings.clone(),
            initial: settings,
            stage: Stage::default(),
            first_snapshot: None,
            past_catalog: None,
            deferred: Deferred::default(),
            cursors: OpenedCursors::default(),
        }
    }

    /// Takes up the server's settings after a reload. No transaction is under way.
    pub(super) fn follow(&mut self, server: &Settings) -> Result<()> {
        Arc::make_mut(&mut self.initial).follow(server)?;
        self.change(false, &|settings| settings.follow(server))?;
        self.end_transaction(true);
        Ok(())
    }

    pub fn settings(&self) -> &Arc<Settings> {
        &self.current
    }

    pub(super) fn lasting(&self) -> &Arc<Settings> {
        &self.lasting
    }

    pub fn initial(&self) -> &Settings {
        &self.initial
    }

    pub fn has_savepoints(&self) -> bool {
        self.stage.has_savepoints
    }

    pub fn modes(&self) -> Modes {
        self.modes
    }

    pub fn show(&self, name: &str) -> Option<String> {
        self.modes.show(name).map(Into::into).or_else(|| self.current.show(name))
    }

    /// With no value, resets.
    pub(super) fn set(&mut self, name: &str, value: Option<&str>, is_local: bool) -> Result<()> {
        let Some(text) = value else { return self.reset(name, is_local) };
        if let Some(request) = Modes::request(name, text)? {
            return self.set_modes(request);
        }

        self.change(is_local, &|settings| settings.assign(name, text, Source::Session))
    }

    pub fn reset_all(&mut self) -> Result<()> {
        let initial = self.initial.clone();
        self.change(false, &|settings| {
            let names: Vec<String> = settings.set_in_session().map(Into::into).collect();
            names.iter().try_for_each(|name| settings.reset(name, &initial))
        })
    }

    pub fn set_modes(&mut self, request: TransactionModes) -> Result<()> {
        self.modes = self.modes.changed(request, self.stage, &self.current)?;
        Ok(())
    }

    /// Starts a transaction with the modes of the one before.
    pub fn chain(&mut self, modes: Modes) {
        self.modes = modes;
    }

    pub(super) fn first_snapshot(&self) -> Option<&Snapshot> {
        self.first_snapshot.as_ref()
    }

    pub fn savepoint(&mut self) -> ScopeSavepoint {
        let was_nested = std::mem::replace(&mut self.stage.has_savepoints, true);
        if !was_nested {
            self.stage.was_read_only_outside = self.modes.is_read_only;
        }
        ScopeSavepoint {
            current: self.current.clone(),
            lasting: self.lasting.clone(),
            modes: self.modes,
            was_nested,
            deferred: self.deferred.state.clone(),
            last_cursor: self.cursors.mark(),
            outbox_length: self.outbox.len(),
        }
    }

    pub fn release(&mut self, savepoint: &ScopeSavepoint) {
        (self.modes, self.stage.has_savepoints) = (savepoint.modes, savepoint.was_nested);
    }

    pub fn rollback_to(&mut self, savepoint: &ScopeSavepoint) {
        (self.current, self.lasting) = (savepoint.current.clone(), savepoint.lasting.clone());
        self.modes = savepoint.modes;
        self.deferred.state.clone_from(&savepoint.deferred);
        self.cursors.close_since(savepoint.last_cursor);
        self.outbox.truncate(savepoint.outbox_length);
    }

    pub(super) fn end_transaction(&mut self, is_commit: bool) {
        self.outbox.truncate(0);
        if !Arc::ptr_eq(&self.current, &self.committed) {
            if is_commit {
                self.committed = self.lasting.clone();
            }
            (self.current, self.lasting) = (self.committed.clone(), self.committed.clone());
        }
        (self.modes, self.stage, self.first_snapshot) =
            (Modes::defaults(&self.current), Stage::default(), None);
        self.past_catalog = None;
        self.deferred = Deferred::default();
        self.cursors.close_since(0);
    }

    fn reset(&mut self, name: &str, is_local: bool) -> Result<()> {
        if self.modes.show(name).is_some() {
            let message = format!("parameter \"{}\" cannot be reset", name.to_ascii_lowercase());
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        let initial = self.initial.clone();
        self.change(is_local, &|settings| settings.reset(name, &initial))
    }

    pub(super) fn change(
        &mut self,
        is_local: bool,
        edit: &dyn Fn(&mut Settings) -> Result<()>,
    ) -> Result<()> {
        let edited = |settings: &Settings| {
            let mut copy = settings.clone();
            edit(&mut copy).map(|()| Arc::new(copy))
        };
        let current = edited(&self.current)?;
        if !is_local {
            let has_locals = !Arc::ptr_eq(&self.current, &self.lasting);
            self.lasting = if has_locals { edited(&self.lasting)? } else { current.clone() };
        }
        self.current = current;
        Ok(())
    }
}
