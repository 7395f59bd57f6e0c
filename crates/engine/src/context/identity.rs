//! Who a session is, and which settings that lets it change and see.

use std::sync::Arc;

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Role, SettingList};

use super::SessionState;
use crate::access::denied;
use crate::schema::SessionCatalog;
use crate::settings::{self, Access, Settings, Source};

const ROLE: &str = "role";
const SESSION_AUTHORIZATION: &str = "session_authorization";
const NO_ROLE: &str = "none";

impl SessionState {
    /// SET or, with no value, RESET.
    pub fn set(&self, name: &str, value: Option<&str>, is_local: bool) -> Result<()> {
        self.catalog.check_unrestricted("change a setting")?;
        if !names_identity(name) {
            check_may_set(&self.catalog, name)?;
            value.map_or(Ok(()), |value| self.catalog.check_tablespace_setting(name, value))?;
            return self.change_scope(|scope| scope.set(name, value, is_local));
        } else if self.catalog.is_acting_as_another() {
            let name = name.to_ascii_lowercase();
            return Err(denied(format!("cannot set parameter \"{name}\" within security-definer function")));
        }
        let login = self.activity().role.oid;
        let initial = if name.eq_ignore_ascii_case(ROLE) {
            self.scope().initial().show(ROLE).unwrap_or_default()
        } else {
            self.catalog.authority_of(login).role.name.clone()
        };
        let session_user = self.scope().settings().session_user;
        let (user, role) =
            identity_after(&self.catalog, login, session_user, name, value.unwrap_or(&initial))?;
        self.change_scope(|scope| scope.change(is_local, &|settings| settings.assume(&user, role.as_deref())))
    }

    /// As SHOW prints it. `None` if there is no such setting.
    pub fn show(&self, name: &str) -> Result<Option<String>> {
        if let Some(setting) = settings::find(name).filter(|setting| setting.is_private) {
            let action = format!("examine \"{}\"", setting.name);
            self.catalog.require_role(Role::READ_ALL_SETTINGS, &action, "examine this parameter")?;
        }
        Ok(self.scope().show(name))
    }

    pub fn show_known(&self, name: &str) -> Result<String> {
        self.show(name)?.ok_or_else(|| settings::unrecognized(name))
    }

    /// The settings that SHOW ALL and `pg_settings` list.
    pub fn visible_settings(&self) -> impl Iterator<Item = &'static settings::Setting> + use<> {
        let sees_all = self.catalog.authority().acts_for(Role::READ_ALL_SETTINGS);
        settings::all().filter(move |setting| sees_all || !setting.is_private)
    }

    /// Runs `work` under a function's own settings, which were checked when it was defined. A SET in it that is not
    /// LOCAL outlasts it.
    pub fn with_settings<T>(&self, list: &SettingList, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (outer, lasting_before) = {
            let scope = self.scope();
            (scope.settings().clone(), scope.lasting().clone())
        };
        let enter = |settings: &mut Settings| {
            list.iter().try_for_each(|(name, value)| settings.assign(name, value, Source::Session))
        };
        self.change_scope(|scope| scope.change(true, &enter))?;
        let result = work();
        let lasting = self.scope().lasting().clone();
        let leave = |settings: &mut Settings| {
            list.iter().try_for_each(|(name, _)| {
                let was_set = !Arc::ptr_eq(&lasting, &lasting_before)
                    && lasting.value_and_source(name) != lasting_before.value_and_source(name);
                settings.adopt(name, if was_set { &lasting } else { &outer })
            })
        };
        self.change_scope(|scope| scope.change(true, &leave)).and(result)
    }
}

impl Settings {
    /// RESET ALL leaves these alone, as they count as the server's own account.
    pub(super) fn assume(&mut self, user: &Role, role: Option<&Role>) -> Result<()> {
        let current = role.unwrap_or(user);
        (self.session_user, self.current_role) = (user.oid, current.oid);
        self.assign(SESSION_AUTHORIZATION, &user.name, Source::Override)?;
        self.assign(ROLE, role.map_or(NO_ROLE, |role| &role.name), Source::Override)?;
        self.assign("is_superuser", &current.is_superuser.to_string(), Source::Override)
    }

    /// For a session that is starting. What an administrator has stored for it is not held to its privileges.
    pub(super) fn start_with(
        &mut self,
        catalog: &SessionCatalog,
        name: &str,
        value: &str,
        source: Source,
    ) -> Result<()> {
        if names_identity(name) {
            let (user, role) = identity_after(catalog, catalog.role().oid, self.session_user, name, value)?;
            return self.assume(&user, role.as_deref());
        } else if source == Source::Client {
            check_may_set(catalog, name)?;
        }
        self.assign(name, value, source)
    }
}

fn names_identity(name: &str) -> bool {
    name.eq_ignore_ascii_case(ROLE) || name.eq_ignore_ascii_case(SESSION_AUTHORIZATION)
}

pub(crate) fn check_may_set(catalog: &SessionCatalog, name: &str) -> Result<()> {
    match settings::find(name) {
        Some(setting) if setting.access == Access::Superuser && !catalog.is_superuser() => {
            Err(denied(format!("permission denied to set parameter \"{}\"", setting.name)))
        }
        _ => Ok(()),
    }
}

type Identity = (Arc<Role>, Option<Arc<Role>>);

/// The session's user and its role, once one of the two settings has been given `value`.
fn identity_after(
    catalog: &SessionCatalog,
    login: Oid,
    user: Oid,
    name: &str,
    value: &str,
) -> Result<Identity> {
    let named = || {
        let missing = || Error::new(INVALID_PARAMETER_VALUE, format!("role \"{value}\" does not exist"));
        catalog.shared().role_named(value).cloned().ok_or_else(missing)
    };
    if !name.eq_ignore_ascii_case(ROLE) {
        let user = named()?;
        if user.oid != login && !catalog.authority_of(login).is_superuser() {
            return Err(denied(format!("permission denied to set session authorization \"{value}\"")));
        }
        return Ok((user, None));
    }
    let role = (value != NO_ROLE).then(named).transpose()?;
    if role.as_ref().is_some_and(|role| !catalog.may_become(user, role.oid)) {
        return Err(denied(format!("permission denied to set role \"{value}\"")));
    }
    Ok((catalog.authority_of(user).role.clone(), role))
}
