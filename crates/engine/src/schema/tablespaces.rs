//! Finding tablespaces, and choosing one for a file.
//!
//! A tablespace's link is made before its entry is committed, and removed after its entry has gone. So a crash can
//! leave a link with no entry, which the next start removes, but never an entry with no link.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::sqlstate::UNDEFINED_OBJECT;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{File, Namespace, Object, Role, Tablespace};
use stampede_functions::Given;
use stampede_syntax::split_names;
use stampede_types::acl::Privileges;

use super::{CatalogStore, SessionCatalog};
use crate::settings::invalid_value;

impl SessionCatalog {
    /// Takes no lock.
    pub fn tablespace_named(&self, name: &str) -> Result<Object> {
        self.find(Namespace::Tablespaces, name).ok_or_else(|| no_such_tablespace(name))
    }

    /// Everyone may use the database's own.
    pub fn require_tablespace(&self, tablespace: &Object) -> Result<()> {
        if tablespace.oid() == self.database().tablespace {
            return Ok(());
        }
        self.require(tablespace, Privileges::CREATE)
    }

    /// `None` for a file in the database's own tablespace.
    pub fn tablespace_of(&self, file: File) -> Option<Oid> {
        (file.tablespace != self.database().tablespace).then_some(file.tablespace)
    }

    /// Takes turns among the usable ones in a value of `temp_tablespaces`. `None` stands for the database's own.
    pub fn temporary_tablespace(&self, names: &str) -> Option<Oid> {
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let usable = |name: &String| match &**name {
            "" => Some(self.database().tablespace),
            name => {
                let found = self.find(Namespace::Tablespaces, name)?;
                self.require_tablespace(&found).ok().map(|()| found.oid())
            }
        };
        let choices: Vec<_> = split_names(names, ',')?.iter().filter_map(usable).collect();
        Some(choices[TURN.fetch_add(1, Relaxed).checked_rem(choices.len())?])
    }

    /// Where a statement's sorts and spills go, unless that is the data directory.
    #[inline]
    pub fn spill_location(&self, temp_tablespaces: &str) -> Option<PathBuf> {
        let chosen =
            if temp_tablespaces.is_empty() { None } else { self.temporary_tablespace(temp_tablespaces) };
        match chosen.unwrap_or(self.database().tablespace) {
            Tablespace::DEFAULT => None,
            other => self.store.storage.pager().tablespace_location(other),
        }
    }

    /// SET refuses a name that a file or a stored setting may hold, since there it can be created later.
    pub fn check_tablespace_setting(&self, setting: &str, value: &str) -> Result<()> {
        if setting.eq_ignore_ascii_case("temp_tablespaces") {
            for name in split_names(value, ',').iter().flatten().filter(|name| !name.is_empty()) {
                self.require_tablespace(&self.tablespace_named(name)?)?;
            }
        } else if setting.eq_ignore_ascii_case("default_tablespace")
            && !value.is_empty()
            && self.find(Namespace::Tablespaces, value).is_none()
        {
            return Err(invalid_value("default_tablespace", value)
                .detail(format!("Tablespace \"{value}\" does not exist.")));
        }
        Ok(())
    }

    pub fn tablespace_location(&self, oid: Oid) -> Result<String> {
        if matches!(oid, Oid(0) | Tablespace::DEFAULT | Tablespace::GLOBAL) {
            return Ok(String::new());
        }
        let oid = self.given_tablespace(Given::Oid(oid))?.oid();
        let location = self.store.storage.pager().tablespace_location(oid);
        Ok(location.map_or_else(|| format!("pg_tblspc/{oid}"), |path| path.display().to_string()))
    }

    pub fn tablespace_size_bytes(&self, given: Given) -> Result<u64> {
        let tablespace = self.given_tablespace(given)?;
        if !self.authority().acts_for(Role::READ_ALL_STATS) {
            self.require_tablespace(&tablespace)?;
        }
        let files = self.store.storage.pager().files_in(Tablespace::stored_id(tablespace.oid()));
        Ok(files.iter().map(|file| file.size_bytes()).sum())
    }

    fn given_tablespace(&self, given: Given) -> Result<Object> {
        let oid = match given {
            Given::Name(name) => return self.tablespace_named(name),
            Given::Oid(oid) => oid,
            Given::Number(_) => Oid(0),
        };
        let found = self.shared().get(oid).filter(|it| matches!(it, Object::Tablespace(_))).cloned();
        found.ok_or_else(|| Error::new(UNDEFINED_OBJECT, format!("tablespace with OID {oid} does not exist")))
    }
}

impl CatalogStore {
    /// Frees the locations of tablespaces whose creation or removal a crash cut short.
    pub(super) fn release_stray_tablespaces(&self) -> Result<()> {
        let (shared, pager) = (self.shared(), self.storage.pager());
        for oid in pager.linked_tablespaces()? {
            if shared.tablespaces().all(|it| it.oid != oid) {
                pager.drop_tablespace(oid)?;
            }
        }
        Ok(())
    }
}

pub(crate) fn no_such_tablespace(name: &str) -> Error {
    Error::new(UNDEFINED_OBJECT, format!("tablespace \"{name}\" does not exist"))
}
