//! CREATE DATABASE and DROP DATABASE.

pub(super) mod locale;

use std::sync::Arc;
use std::time::{Duration, Instant};

use stampede_base::sqlstate::{
    DUPLICATE_DATABASE, INVALID_CATALOG_NAME, INVALID_PARAMETER_VALUE, OBJECT_IN_USE, SYNTAX_ERROR,
    WRONG_OBJECT_TYPE,
};
use stampede_base::wait::WaitEvent;
use stampede_base::{Error, Result};
use stampede_catalog::{Database, Namespace, Object};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, NamedOption};
use stampede_types::{Collation, Encoding};

use super::access::set_database_option;
use super::options::{conflicting_options, value_of};
use super::{Ddl, missing};
use crate::access::denied;
use crate::schema::no_such_database;

/// How long DROP gives sessions and snapshots that are on their way out.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(10);

impl Ddl<'_> {
    pub(super) fn create_database(&self, name: &str, options: &[NamedOption]) -> Result<()> {
        self.context.check_outside_block("CREATE DATABASE")?;
        let creator = self.catalog.role();
        if !creator.is_superuser && !creator.can_create_databases {
            return Err(denied("permission denied to create database"));
        }
        let template = self.lock_template(options)?;
        let mut database = Database {
            tablespace: template.tablespace,
            ..Database::new(self.catalog.new_oid()?, name, creator.oid)
        };
        for (at, option) in options.iter().enumerate() {
            if options[..at].iter().any(|earlier| earlier.name == option.name) {
                return Err(conflicting_options().at(option.offset));
            }
            if let ("owner", Some(name)) = (&*option.name, &option.value) {
                let owner = self.find_role(&ast::Role::Named(ast::Ident {
                    name: name.to_string(),
                    offset: option.offset,
                }))?;
                database.owner = self.catalog.require_able_to_become(&owner).map(|()| owner.oid)?;
            } else if let ("tablespace", Some(name)) = (&*option.name, &option.value) {
                database.tablespace =
                    self.hold_tablespace(&self.catalog.tablespace_named(&name.to_string())?)?;
            } else if !set_database_option(&mut database, option)? {
                self.check_database_option(option)?;
            }
        }
        database.collation = self.collation_after(&template, options)?;
        if self.catalog.claim_name(Namespace::Databases, name)?.is_some() {
            return Err(Error::new(DUPLICATE_DATABASE, format!("database \"{name}\" already exists")));
        }

        self.wait_until_unused(&template, "source ", false)?;
        self.catalog.create_database(database, &template)
    }

    pub(super) fn drop_database(&self, name: &str, if_exists: bool, force: bool) -> Result<()> {
        self.context.check_outside_block("DROP DATABASE")?;
        let found = self.catalog.find(Namespace::Databases, name);
        let locked = found.map(|database| self.lock_owned(&database, Mode::AccessExclusive)).transpose()?;
        let Some(Object::Database(database)) = locked else {
            return missing(no_such_database(name), if_exists);
        };
        if database.is_template {
            return Err(Error::new(WRONG_OBJECT_TYPE, "cannot drop a template database"));
        } else if database.oid == self.catalog.database().oid {
            return Err(Error::new(OBJECT_IN_USE, "cannot drop the currently open database"));
        }
        self.wait_until_unused(&database, "", force)?;
        self.forget_role_settings_in(database.oid)?;
        self.catalog.drop_database(&database)
    }

    /// Keeps new sessions out of the database that is to be copied.
    fn lock_template(&self, options: &[NamedOption]) -> Result<Arc<Database>> {
        let name = value_of(options, "template").unwrap_or_else(|| "template1".into());
        let check = |found: Option<Object>| match found {
            Some(Object::Database(it)) if it.is_template || self.catalog.authority().acts_for(it.owner) => {
                Ok(it)
            }
            Some(_) => Err(denied(format!("permission denied to copy database \"{name}\""))),
            None => {
                Err(Error::new(INVALID_CATALOG_NAME, format!("template database \"{name}\" does not exist")))
            }
        };
        let template = check(self.catalog.find(Namespace::Databases, &name))?;
        check(self.catalog.lock(&Object::Database(template), Mode::Share)?)
    }

    /// Indexes are copied as they are, so only a template with no tables may be given another order.
    fn collation_after(&self, template: &Database, options: &[NamedOption]) -> Result<Collation> {
        if !options.iter().any(|it| it.name.contains("locale") || it.name.starts_with("lc_")) {
            return Ok(template.collation);
        }
        let collation = locale::default_collation(options)?;
        if collation == template.collation
            || self.catalog.contents_of(template.oid).objects().all(|it| it.file().is_none())
        {
            return Ok(collation);
        }
        Err(Error::new(
            INVALID_PARAMETER_VALUE,
            "new collation is incompatible with the collation of the template database",
        )
        .hint("Use the same collation as in the template database, or use template0 as template."))
    }

    /// All databases are alike, so an option is taken only if it asks for what they have.
    fn check_database_option(&self, option: &NamedOption) -> Result<()> {
        let value = option.value.as_ref().map(ToString::to_string);
        let is_one_of = |choices: &[&str]| {
            value.as_ref().is_none_or(|it| choices.iter().any(|choice| it.eq_ignore_ascii_case(choice)))
        };
        let is_met = match &*option.name {
            "owner" | "tablespace" | "template" => true,
            "encoding" => value.as_ref().is_none_or(|name| Encoding::from_name(name) == Some(Encoding::UTF8)),
            "lc_collate" | "lc_ctype" | "locale" | "builtin_locale" | "icu_locale" | "locale_provider" => {
                true
            }
            "strategy" => is_one_of(&["wal_log", "file_copy"]),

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

    /// The database is locked, so no new session gets in. `role` is what the error says before "database".
    pub(super) fn wait_until_unused(&self, database: &Database, role: &str, force: bool) -> Result<()> {
        let (session, give_up) = (&self.context.session, Instant::now() + PATIENCE);
        let own = usize::from(database.oid == self.catalog.database().oid);
        loop {
            let detail = match self.catalog.count_sessions_in(database.oid) - own {
                0 => return Ok(()),
                1 => "There is 1 other session using the database.".to_owned(),
                count => format!("There are {count} other sessions using the database."),
            };
            if Instant::now() >= give_up {
                let message =
                    format!("{role}database \"{}\" is being accessed by other users", database.name);
                return Err(Error::new(OBJECT_IN_USE, message).detail(detail));
            }
            if force {
                let sessions = session.engine.sessions_in(database.oid);
                sessions
                    .iter()
                    .try_for_each(|other| self.catalog.require_able_to_signal(&other.role, true))?;
                sessions.iter().for_each(|other| other.backend.terminate());
            }
            session.backend.wait_until(
                WaitEvent::ObjectLock,
                Some(Instant::now() + POLL_INTERVAL),
                || false,
            )?;
        }
    }
}
