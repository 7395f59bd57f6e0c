//! The settings that are stored for the server, for a database, for a role and for a function.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::SettingList;
use stampede_locks::Mode;
use stampede_syntax::ast::{self, SettingChange};

use super::check_not_reserved;
use crate::access::denied;
use crate::context::identity::check_may_set;
use crate::ddl::Ddl;
use crate::settings::{self, Settings, Source};

impl Ddl<'_> {
    pub(super) fn alter_system(&self, change: &SettingChange) -> Result<()> {
        self.context.check_outside_block("ALTER SYSTEM")?;
        if self.context.settings.show("allow_alter_system").as_deref() == Some("off") {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "ALTER SYSTEM is not allowed in this environment"));
        }
        let edit = self.edit_for(change)?;
        match &edit {
            None if !self.catalog.is_superuser() => {
                return Err(denied("permission denied to perform ALTER SYSTEM RESET ALL"));
            }
            Some((name, _)) if !self.catalog.is_superuser() => {
                return Err(denied(format!("permission denied to set parameter \"{name}\"")));
            }
            Some((_, Some(value))) if value.contains(['\n', '\r']) => {
                let message = "parameter value for ALTER SYSTEM must not contain a newline";
                return Err(Error::new(INVALID_PARAMETER_VALUE, message));
            }
            Some((name, value)) => try_out(name, value.as_deref(), Source::File)?,
            None => {}
        }
        self.context.session.engine.configuration.alter(|list| match edit {
            Some((name, value)) => put(list, name.to_ascii_lowercase(), value),
            None => list.clear(),
        })
    }

    pub(super) fn alter_database_settings(&self, name: &str, change: &SettingChange) -> Result<()> {
        let mut database = self.own_database(name, Mode::ShareUpdateExclusive)?;
        self.change_settings(&mut database.settings, change)?;
        self.put_database(database);
        Ok(())
    }

    pub(super) fn alter_role_settings(
        &self,
        role: Option<&ast::Role>,
        database: Option<&str>,
        change: &SettingChange,
    ) -> Result<()> {
        let role = match (role, database) {
            (Some(role), _) => self.peek_role(role)?,
            (None, Some(database)) => return self.alter_database_settings(database, change),
            (None, None) => {
                return Err(Error::unsupported("ALTER ROLE ALL").hint("Use ALTER SYSTEM instead."));
            }
        };
        check_not_reserved(&role.name, "Cannot alter reserved roles.")?;
        if role.oid != self.catalog.role().oid {
            self.check_manages(&role, "alter")?;
        }
        let database =
            database.map_or(Ok(Oid(0)), |name| self.catalog.database_named(name).map(|it| it.oid()))?;
        let mut role = self.own_copy_of(&role)?;
        self.change_settings(role.settings.entry(database).or_default(), change)?;
        role.settings.retain(|_, list| !list.is_empty());
        self.put_role(role);
        Ok(())
    }

    /// For a database that is being dropped, whose id another may get after a restart.
    pub(in crate::ddl) fn forget_role_settings_in(&self, database: Oid) -> Result<()> {
        for role in self.catalog.shared().roles().filter(|role| role.settings.contains_key(&database)) {
            let mut role = self.own_copy_of(role)?;
            role.settings.remove(&database);
            self.put_role(role);
        }
        Ok(())
    }

    /// The current role can store, and remove, only what it could SET.
    pub(in crate::ddl) fn change_settings(
        &self,
        list: &mut SettingList,
        change: &SettingChange,
    ) -> Result<()> {
        match self.edit_for(change)? {
            Some((name, value)) => {
                check_may_set(self.catalog, &name)?;
                try_out(&name, value.as_deref(), Source::Role)?;
                put(list, name, value);
            }
            None => list.retain(|(name, _)| check_may_set(self.catalog, name).is_err()),
        }
        Ok(())
    }

    /// A setting's own spelling of its name, and its new value if it has one. `None` for RESET ALL.
    fn edit_for(&self, change: &SettingChange) -> Result<Option<(String, Option<String>)>> {
        let (name, value) = match change {
            SettingChange::Set { name, values } => (name, Some(settings::text_of(name, values)?)),
            SettingChange::FromCurrent(name) => (name, Some(self.context.session.show_known(name)?)),
            SettingChange::Reset(Some(name)) => (name, None),
            SettingChange::Reset(None) => return Ok(None),
        };
        Ok(Some((settings::find(name).map_or(&**name, |it| it.name).into(), value)))
    }
}

/// Fails as the setting would when it is put to use.
fn try_out(name: &str, value: Option<&str>, source: Source) -> Result<()> {
    let mut settings = Settings::new()?;
    let default = settings.show(name).unwrap_or_default();
    settings.assign(name, value.unwrap_or(&default), source)
}

fn put(list: &mut SettingList, name: String, value: Option<String>) {
    match (list.iter().position(|(other, _)| other.eq_ignore_ascii_case(&name)), value) {
        (Some(at), Some(value)) => list[at].1 = value,
        (Some(at), None) => drop(list.remove(at)),
        (None, value) => list.extend(value.map(|value| (name, value))),
    }
}
