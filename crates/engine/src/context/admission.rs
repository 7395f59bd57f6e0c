//! Whether a role that has proved itself may have a session, and the settings that it starts with.

use stampede_base::sqlstate::{
    CANNOT_CONNECT_NOW, INVALID_AUTHORIZATION_SPECIFICATION, OBJECT_NOT_IN_PREREQUISITE_STATE,
};
use stampede_base::{Error, Oid, Result, Severity, backend};
use stampede_types::acl::Privileges;

use crate::access::denied;
use crate::schema::SessionCatalog;
use crate::settings::{Settings, Source};

pub(super) fn check(catalog: &SessionCatalog, server: &Settings) -> Result<()> {
    let (role, database) = (catalog.role(), catalog.database());
    if server.in_hot_standby && !server.hot_standby {
        return Err(Error::new(CANNOT_CONNECT_NOW, "the database system is not accepting connections")
            .detail("Hot standby mode is disabled."));
    } else if !role.can_log_in {
        let message = format!("role \"{}\" is not permitted to log in", role.name);
        return Err(Error::new(INVALID_AUTHORIZATION_SPECIFICATION, message));
    } else if !database.allows_connections {
        let message = format!("database \"{}\" is not currently accepting connections", database.name);
        return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message));
    }
    catalog.require_on_database(Privileges::CONNECT).map_err(|_| {
        denied(format!("permission denied for database \"{}\"", database.name))
            .detail("User does not have CONNECT privilege.")
    })
}

/// A stored setting that has become invalid only gives a warning, so that its role can log in and mend it.
pub(super) fn first_settings(
    server: &Settings,
    catalog: &SessionCatalog,
    asked: &[(String, String)],
) -> Result<Settings> {
    let (role, database, mut settings) = (catalog.role(), catalog.database(), server.clone());
    settings.assume(&role, None)?;
    let stored = [
        (Some(&database.settings), Source::Database),
        (role.settings.get(&Oid(0)), Source::Role),
        (role.settings.get(&database.oid), Source::RoleInDatabase),
    ];
    for (list, source) in stored {
        for (name, value) in list.into_iter().flatten() {
            if let Err(error) = settings.start_with(catalog, name, value, source) {
                backend::raise(error.severity(Severity::Warning));
            }
        }
    }
    asked.iter().try_for_each(|(name, value)| settings.start_with(catalog, name, value, Source::Client))?;
    Ok(settings)
}
