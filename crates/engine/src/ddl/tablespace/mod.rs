//! CREATE, ALTER and DROP TABLESPACE.
//!
//! Whoever puts the first file of a relation or a database in a tablespace holds ACCESS SHARE on it. So one that is
//! empty under ACCESS EXCLUSIVE stays empty.

mod moves;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use stampede_base::sqlstate::*;
use stampede_base::wait::WaitEvent;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{FIRST_USER_OID, Namespace, Object, Tablespace};
use stampede_locks::Mode;
use stampede_storage::Storage;
use stampede_syntax::ast::{self, Handover, NamedOption, TablespaceAction};

use super::database::{PATIENCE, POLL_INTERVAL};
use super::options::{TABLESPACE_OPTIONS, new_options, reset_options, set_options};
use super::{Ddl, missing, warn};
use crate::access::denied;
use crate::schema::no_such_tablespace;

impl Ddl<'_> {
    pub(super) fn tablespace_statement(&self, name: &str, action: &TablespaceAction) -> Result<()> {
        match action {
            TablespaceAction::Create { owner, location, options } => {
                self.create_tablespace(name, owner.as_ref(), location, options)
            }
            TablespaceAction::Alter(Handover::SetOwner(role)) => {
                self.set_owner(&self.own_tablespace(name)?, role)
            }
            TablespaceAction::Alter(Handover::Rename(new)) => self.rename_tablespace(name, &new.name),
            TablespaceAction::SetOptions(given) => {
                self.change_tablespace(name, |it| set_options(&mut it.options, given, TABLESPACE_OPTIONS))
            }
            TablespaceAction::ResetOptions(given) => {
                self.change_tablespace(name, |it| reset_options(&mut it.options, given))
            }
            TablespaceAction::Drop { if_exists } => self.drop_tablespace(name, *if_exists),
            TablespaceAction::MoveAll(request) => self.move_all(name, request),
        }
    }

    fn create_tablespace(
        &self,
        name: &str,
        owner: Option<&ast::Role>,
        location: &str,
        options: &[NamedOption],
    ) -> Result<()> {
        self.context.check_outside_block("CREATE TABLESPACE")?;
        if !self.catalog.is_superuser() {
            return Err(denied(format!("permission denied to create tablespace \"{name}\""))
                .hint("Must be superuser to create a tablespace."));
        }
        let owner = self.find_role(owner.unwrap_or(&ast::Role::CurrentUser))?.oid;
        let location = self.checked_location(location)?;
        self.claim_tablespace_name(name)?;
        let options = new_options(options, TABLESPACE_OPTIONS)?;
        let (oid, pager) = (self.unused_tablespace_oid()?, self.storage().pager());
        location.map_or(Ok(()), |location| pager.create_tablespace(oid, &location.to_string_lossy()))?;
        self.catalog
            .put(Object::Tablespace(Arc::new(Tablespace { options, ..Tablespace::new(oid, name, owner) })));
        self.context.commit_and_continue()
    }

    /// `None` for a tablespace that stays in the data directory.
    fn checked_location(&self, written: &str) -> Result<Option<PathBuf>> {
        let location: PathBuf = Path::new(written).components().collect();
        if written.contains('\'') {
            return Err(Error::new(INVALID_NAME, "tablespace location cannot contain single quotes"));
        } else if written.is_empty() && self.context.settings.allow_in_place_tablespaces {
            return Ok(None);
        } else if !location.is_absolute() {
            return Err(Error::new(
                INVALID_OBJECT_DEFINITION,
                "tablespace location must be an absolute path",
            ));
        } else if location.starts_with(self.storage().pager().data_dir()) {
            warn(INVALID_OBJECT_DEFINITION, "tablespace location should not be inside the data directory");
        }
        Ok(Some(location))
    }

    /// The ids of dropped objects are given out again after a restart, and a directory may still bear one.
    fn unused_tablespace_oid(&self) -> Result<Oid> {
        let taken = self.storage().pager().tablespaces()?;
        loop {
            let oid = self.catalog.new_oid()?;
            if !taken.contains(&oid) {
                return Ok(oid);
            }
        }
    }

    fn claim_tablespace_name(&self, name: &str) -> Result<()> {
        if name.starts_with("pg_") {
            return Err(Error::new(RESERVED_NAME, format!("unacceptable tablespace name \"{name}\""))
                .detail("The prefix \"pg_\" is reserved for system tablespaces."));
        }
        match self.catalog.claim_name(Namespace::Tablespaces, name)? {
            Some(_) => Err(Error::new(DUPLICATE_OBJECT, format!("tablespace \"{name}\" already exists"))),
            None => Ok(()),
        }
    }

    fn rename_tablespace(&self, name: &str, new_name: &str) -> Result<()> {
        self.catalog.require_owner(&self.catalog.tablespace_named(name)?).map_err(|_| refusal(name))?;
        self.change_tablespace(name, |it| {
            self.claim_tablespace_name(new_name).map(|()| it.name = new_name.into())
        })
    }

    fn own_tablespace(&self, name: &str) -> Result<Object> {
        self.lock_owned(&self.catalog.tablespace_named(name)?, Mode::ShareUpdateExclusive)
    }

    fn change_tablespace(
        &self,
        name: &str,
        change: impl FnOnce(&mut Tablespace) -> Result<()>,
    ) -> Result<()> {
        if let Object::Tablespace(mut tablespace) = self.own_tablespace(name)? {
            change(Arc::make_mut(&mut tablespace))?;
            self.catalog.put(Object::Tablespace(tablespace));
        }
        Ok(())
    }

    fn drop_tablespace(&self, name: &str, if_exists: bool) -> Result<()> {
        self.context.check_outside_block("DROP TABLESPACE")?;
        let Some(tablespace) = self.catalog.find(Namespace::Tablespaces, name) else {
            return missing(no_such_tablespace(name), if_exists);
        };
        let oid = tablespace.oid();
        self.catalog.require_owner(&tablespace)?;
        if oid < FIRST_USER_OID {
            return Err(refusal(name));
        }
        // The first look spares the wait for a transaction that is filling it.
        self.wait_until_empty(&tablespace)?;
        self.wait_until_empty(&self.lock_owned(&tablespace, Mode::AccessExclusive)?)?;
        self.catalog.remove_shared(oid)?;
        self.context.commit_and_continue()?;
        self.storage().pager().drop_tablespace(oid).map(drop)
    }

    /// Waits a while for the files that only older snapshots still need, and for no others.
    fn wait_until_empty(&self, tablespace: &Object) -> Result<()> {
        let (storage, oid, give_up) = (self.storage(), tablespace.oid(), Instant::now() + PATIENCE);
        let not_empty = || {
            Error::new(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                format!("tablespace \"{}\" is not empty", tablespace.name()),
            )
        };
        if self.catalog.shared().databases().any(|database| database.tablespace == oid) {
            return Err(not_empty());
        }
        loop {
            storage.remove_retired()?;
            let files = storage.pager().files_in(oid);
            if files.is_empty() {
                return Ok(());
            } else if !files.iter().all(|file| storage.is_dropped(file.id())) {
                return Err(not_empty());
            } else if Instant::now() >= give_up {
                return Err(
                    not_empty().detail("An older transaction may still read a relation that was moved.")
                );
            }
            let next_look = Some(Instant::now() + POLL_INTERVAL);
            self.context.session.backend.wait_until(WaitEvent::ObjectLock, next_look, || false)?;
        }
    }

    fn storage(&self) -> &Storage {
        self.context.session.transaction.storage()
    }
}

fn refusal(name: &str) -> Error {
    denied(format!("permission denied for tablespace {name}"))
}
