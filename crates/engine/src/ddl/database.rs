//! The objects that belong to the whole server: databases and roles.

pub(super) mod locale;

use std::sync::Arc;
use std::time::{Duration, Instant};

use stampede_base::sqlstate::{DUPLICATE_DATABASE, INVALID_CATALOG_NAME, OBJECT_IN_USE, SYNTAX_ERROR};
use stampede_base::wait::WaitEvent;
use stampede_base::{Error, Result};
use stampede_catalog::{Database, Namespace, Object, Role};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, NamedOption, RoleOption};
use stampede_types::Encoding;
use stampede_wire::scram::Verifier;

use super::place::check_tablespace_named;
use super::{Ddl, missing, notify};
use crate::schema::role_named;

/// How long DROP DATABASE gives sessions that are on their way out.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

impl Ddl<'_> {
    pub(super) fn create_database(&self, name: &str, options: &[NamedOption]) -> Result<()> {
        self.context.check_outside_block("CREATE DATABASE")?;
        for (at, option) in options.iter().enumerate() {
            if options[..at].iter().any(|earlier| earlier.name == option.name) {
                return Err(Error::new(SYNTAX_ERROR, "conflicting or redundant options").at(option.offset));
            }
            self.check_database_option(option)?;
        }
        if self.catalog.claim_name(Namespace::Databases, name)?.is_some() {
            return Err(Error::new(DUPLICATE_DATABASE, format!("database \"{name}\" already exists")));
        }
        let (oid, owner) = (self.catalog.new_oid()?, self.catalog.role().oid);
        self.catalog.create_database(Database {
            collation: locale::default_collation(options)?,
            ..Database::new(oid, name, owner)
        });
        Ok(())
    }

    pub(super) fn drop_database(&self, name: &str, if_exists: bool, force: bool) -> Result<()> {
        self.context.check_outside_block("DROP DATABASE")?;
        let found = self.catalog.find(Namespace::Databases, name);
        let locked = found.map(|database| self.catalog.lock(&database, Mode::AccessExclusive)).transpose()?;
        let Some(Object::Database(database)) = locked.flatten() else {
            return missing(
                Error::new(INVALID_CATALOG_NAME, format!("database \"{name}\" does not exist")),
                if_exists,
            );
        };
        if database.oid == self.catalog.database().oid {
            return Err(Error::new(OBJECT_IN_USE, "cannot drop the currently open database"));
        }
        self.wait_until_unused(&database, force)?;
        self.catalog.drop_database(&database)
    }

    pub(super) fn alter_role(&self, role: &ast::Role, options: &[RoleOption]) -> Result<()> {
        let role = self.find_role(role)?;
        self.catalog.lock(&Object::Role(role.clone()), Mode::ShareUpdateExclusive)?;
        for option in options {
            let RoleOption::Password(password) = option else {
                return Err(Error::unsupported("changing a role's attributes other than its password"));
            };
            let verifier = password.as_deref().map(verifier_for).transpose()?.flatten();
            self.catalog.put(Object::Role(Arc::new(Role { verifier, ..(*role).clone() })));
        }
        Ok(())
    }

    pub(super) fn find_role(&self, role: &ast::Role) -> Result<Arc<Role>> {
        match role {
            ast::Role::Named(name) => role_named(&self.catalog.shared(), &name.name),
            ast::Role::CurrentUser | ast::Role::SessionUser => Ok(self.catalog.role().clone()),
        }
    }

    /// All databases are alike, so an option is taken only if it asks for what they have.
    fn check_database_option(&self, option: &NamedOption) -> Result<()> {
        let value = option.value.as_ref().map(ToString::to_string);
        let is_one_of = |choices: &[&str]| {
            value.as_ref().is_none_or(|it| choices.iter().any(|choice| it.eq_ignore_ascii_case(choice)))
        };
        let is_met = match &*option.name {
            "owner" => value
                .as_ref()
                .map_or(Ok(true), |name| role_named(&self.catalog.shared(), name).map(|_| true))?,
            "tablespace" => {
                value.as_ref().map_or(Ok(()), |name| check_tablespace_named(name)).map(|()| true)?
            }
            "encoding" => value.as_ref().is_none_or(|name| Encoding::from_name(name) == Some(Encoding::UTF8)),
            "template" => is_one_of(&["template0", "template1"]),
            "lc_collate" | "lc_ctype" | "locale" | "builtin_locale" | "icu_locale" | "locale_provider" => {
                true
            }
            "strategy" => is_one_of(&["wal_log", "file_copy"]),
            "connection_limit" => is_one_of(&["-1"]),
            "allow_connections" => is_one_of(&["true", "on", "1"]),
            "is_template" => is_one_of(&["false", "off", "0"]),
            "icu_rules" | "collation_version" | "oid" => is_one_of(&[]),
            name => {
                return Err(
                    Error::new(SYNTAX_ERROR, format!("option \"{name}\" not recognized")).at(option.offset)
                );
            }
        };
        let clause = || {
            format!(
                "CREATE DATABASE with {} {}",
                option.name.to_uppercase(),
                value.as_deref().unwrap_or_default()
            )
        };
        if is_met { Ok(()) } else { Err(Error::unsupported(clause()).at(option.offset)) }
    }

    /// The database is locked, so no new session gets in.
    fn wait_until_unused(&self, database: &Database, force: bool) -> Result<()> {
        let (session, give_up) = (&self.context.session, Instant::now() + PATIENCE);
        loop {
            let detail = match self.catalog.count_sessions_in(database.oid) {
                0 => return Ok(()),
                1 => "There is 1 other session using the database.".to_owned(),
                count => format!("There are {count} other sessions using the database."),
            };
            if Instant::now() >= give_up {
                let message = format!("database \"{}\" is being accessed by other users", database.name);
                return Err(Error::new(OBJECT_IN_USE, message).detail(detail));
            }
            if force {
                session.engine.sessions_in(database.oid).iter().for_each(|backend| backend.terminate());
            }
            session.backend.wait_until(
                WaitEvent::ObjectLock,
                Some(Instant::now() + POLL_INTERVAL),
                || false,
            )?;
        }
    }
}

/// A password that is already a verifier is kept as it is. An empty one is none.
fn verifier_for(password: &str) -> Result<Option<String>> {
    let is_md5 = |digits: &str| digits.len() == 32 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    if password.is_empty() {
        notify("empty string is not a valid password, clearing password".into());
        return Ok(None);
    }
    if password.strip_prefix("md5").is_some_and(is_md5) {
        return Err(Error::unsupported("an MD5-encrypted password"));
    }
    Ok(Some(Verifier::parse(password).map_or_else(|| Verifier::from_password(password), Ok)?.to_string()))
}
