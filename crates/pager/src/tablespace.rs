//! Tablespaces: directories elsewhere, each reached through a link in `pg_tblspc`.
//!
//! A server locks its tablespaces as it does its own directory. Otherwise a backup that was restored beside its
//! original would write to the original's files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stampede_base::sqlstate::{OBJECT_IN_USE, OBJECT_NOT_IN_PREREQUISITE_STATE, UNDEFINED_FILE};
use stampede_base::{Error, Oid, Result};

use crate::directory::{DEFAULT_TABLESPACE, Directory, LOCK, LOST_AND_FOUND, failed};
use crate::log::Event;
use crate::{File, Pager};

impl Pager {
    /// `location` is the absolute path of an empty directory.
    pub fn create_tablespace(&self, oid: Oid, location: &str) -> Result<()> {
        self.check_is_author()?;
        self.directory.adopt_tablespace(oid, Path::new(location))?;
        self.flush(self.apply(&Event::Tablespace { oid, location }, &mut [])?)
    }

    /// Returns false, and does nothing, if the tablespace has files.
    pub fn drop_tablespace(&self, oid: Oid) -> Result<bool> {
        if !self.files_in(oid).is_empty() {
            return Ok(false);
        }
        self.flush(self.apply(&Event::Tablespace { oid, location: "" }, &mut [])?)?;
        self.directory.unlink_tablespace(oid).map(|()| true)
    }

    /// All that have a directory or a link.
    pub fn tablespaces(&self) -> Result<Vec<Oid>> {
        self.directory.tablespaces()
    }

    /// Those that are outside the data directory.
    pub fn linked_tablespaces(&self) -> Result<Vec<Oid>> {
        let is_linked = |&oid: &Oid| oid != DEFAULT_TABLESPACE && self.tablespace_location(oid).is_some();
        Ok(self.tablespaces()?.into_iter().filter(is_linked).collect())
    }

    pub fn files_in(&self, tablespace: Oid) -> Vec<Arc<File>> {
        self.files().into_iter().filter(|file| file.spec().tablespace == tablespace).collect()
    }

    /// `None` if the tablespace's files are in the data directory.
    pub fn tablespace_location(&self, oid: Oid) -> Option<PathBuf> {
        self.directory.disk.read_link(&self.directory.tablespace_dir(oid)).ok()
    }
}

impl Directory {
    pub(crate) fn lock_tablespaces(&self) -> Result<()> {
        let mut tablespaces = self.tablespaces()?.into_iter().filter(|&oid| oid != DEFAULT_TABLESPACE);
        tablespaces.try_for_each(|oid| self.lock_tablespace(oid, &self.tablespace_dir(oid)))
    }

    /// Does what the log's author did. Where its location is not to be had here, the files stay in `pg_tblspc`.
    pub(crate) fn mirror_tablespace(&self, oid: Oid, location: &str) -> Result<()> {
        if location.is_empty() {
            return self.unlink_tablespace(oid);
        }
        if !self.tablespaces()?.contains(&oid)
            && let Err(error) = self.adopt_tablespace(oid, Path::new(location))
        {
            tracing::warn!("tablespace {oid} is kept in the data directory: {}", error.message);
        }
        Ok(())
    }

    pub(crate) fn link_tablespace(&self, oid: Oid, location: &Path) -> Result<()> {
        let link = self.tablespace_dir(oid);
        if self.disk.read_link(&link).is_ok() {
            self.remove(&link)?;
        }
        self.disk.link(location, &link).map_err(failed("create symbolic link", &link))?;
        self.sync_dir(&self.tablespaces_dir())
    }

    fn adopt_tablespace(&self, oid: Oid, location: &Path) -> Result<()> {
        let names = self.disk.list(location).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => missing(location),
            _ => failed("open directory", location)(cause),
        })?;
        if names.iter().any(|name| name != LOST_AND_FOUND) {
            return Err(if names.iter().any(|name| name == LOCK) {
                in_use(location)
            } else {
                not_empty(location)
            });
        }
        self.lock_tablespace(oid, location)?;
        self.link_tablespace(oid, location)
    }

    fn lock_tablespace(&self, oid: Oid, dir: &Path) -> Result<()> {
        let location = self.disk.read_link(dir).unwrap_or_else(|_| dir.into());
        let lock = self.disk.lock(&dir.join(LOCK)).map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => in_use(&location),
            io::ErrorKind::NotFound => missing(&location).detail(format!("It holds tablespace {oid}.")),
            _ => failed("lock directory", &location)(cause),
        })?;
        self.tablespace_locks.lock().insert(oid, lock);
        Ok(())
    }

    fn unlink_tablespace(&self, oid: Oid) -> Result<()> {
        let link = self.tablespace_dir(oid);
        if self.tablespace_locks.lock().remove(&oid).is_some() && self.disk.read_link(&link).is_ok() {
            self.remove(&link.join(LOCK))?;
            self.remove(&link)?;
        }
        self.sync_dir(&self.tablespaces_dir())
    }
}

fn missing(location: &Path) -> Error {
    Error::new(UNDEFINED_FILE, format!("directory \"{}\" does not exist", location.display()))
}

fn in_use(location: &Path) -> Error {
    Error::new(OBJECT_IN_USE, format!("directory \"{}\" already in use as a tablespace", location.display()))
}

fn not_empty(location: &Path) -> Error {
    Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, format!("directory \"{}\" is not empty", location.display()))
}
