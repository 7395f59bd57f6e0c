//! Settings, under PostgreSQL's names and with its units, ranges and errors.
//!
//! Each is declared once, and `pg_settings` and `docs/settings.md` are made from the declarations. A
//! [`Settings`] never changes once it is shared: SET makes a copy, so a statement reads plain fields and a
//! rollback puts an older copy back.

mod declaration;
mod declared;
mod domain;
pub(crate) mod file;
mod foreign;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;
mod units;
mod value;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

pub(crate) use declaration::{Access, Effect, Setting};
pub(crate) use declared::Settings;
pub(crate) use domain::{Domain, invalid_value};
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_NAME, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_syntax::ast::OptionValue;
pub(crate) use value::{Isolation, Logged, Value};

/// By name, in lower case.
static DECLARED: LazyLock<BTreeMap<String, Setting>> = LazyLock::new(|| {
    let all = declared::typed().into_iter().chain(declared::untyped()).chain(foreign::all());
    all.map(|setting| (setting.name.to_ascii_lowercase(), setting)).collect()
});

/// In the order of their names.
pub(crate) fn all() -> impl Iterator<Item = &'static Setting> {
    DECLARED.values()
}

pub(crate) fn find(name: &str) -> Option<&'static Setting> {
    DECLARED.get(&name.to_ascii_lowercase())
}

pub(crate) fn unrecognized(name: &str) -> Error {
    Error::new(UNDEFINED_OBJECT, format!("unrecognized configuration parameter \"{name}\""))
}

/// Where a value came from. Each overrides those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Default,
    File,
    CommandLine,
    Database,
    Role,
    RoleInDatabase,
    Client,
    Session,
    /// The server's own account of itself, which no [`Access`] restricts.
    Override,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::CommandLine => "command line",
            Self::File => "configuration file",
            Self::Database => "database",
            Self::Role => "user",
            Self::RoleInDatabase => "database user",
            Self::Client => "client",
            Self::Session => "session",
            Self::Override => "override",
        }
    }
}

/// The values that were given, by lower-case name, each in its canonical spelling and its base unit.
type Assigned = BTreeMap<Arc<str>, (Arc<str>, Source)>;

impl Settings {
    /// The defaults for this machine.
    pub fn new() -> Result<Self> {
        let mut settings = Self::default();
        for setting in all() {
            if let Effect::Field(store) = setting.effect {
                store(&mut settings, setting, setting.default_value())?;
            }
        }
        settings.update_plan_key();
        Ok(settings)
    }

    pub fn assign(&mut self, name: &str, text: &str, source: Source) -> Result<()> {
        let key = name.to_ascii_lowercase();
        let declared = DECLARED.get(&key);
        let value = match declared {
            Some(setting) => {
                setting.check_access(source)?;
                self.store(setting, text)?
            }
            None => check_custom_name(name).map(|()| text.to_owned())?,
        };
        self.assigned.insert(key.into(), (value.into(), source));
        if declared.is_some_and(|setting| setting.shapes_plans) {
            self.update_plan_key();
        }
        if declared.is_some_and(|setting| setting.is_reported) {
            self.reported = Arc::default();
        }
        Ok(())
    }

    pub fn set_in_recovery(&mut self, is_in_recovery: bool) -> Result<()> {
        const NAME: &str = "in_hot_standby";
        self.assign(NAME, if is_in_recovery { "on" } else { "off" }, Source::Override)?;
        // Sessions follow the server only in values that are not their own.
        self.assigned.entry(NAME.into()).and_modify(|assigned| assigned.1 = Source::Default);
        Ok(())
    }

    /// Takes back the value that `initial` has. A custom setting stays known, as in PostgreSQL.
    pub fn reset(&mut self, name: &str, initial: &Self) -> Result<()> {
        find(name).map_or(Ok(()), |setting| setting.check_access(Source::Session))?;
        self.adopt(name, initial)
    }

    /// Takes the value that `other` has, and its source.
    pub fn adopt(&mut self, name: &str, other: &Self) -> Result<()> {
        let (value, source) = other.value_and_source(name).unwrap_or(("", Source::Default));
        self.assign(name, value, Source::Override)?;
        self.assigned.entry(name.to_ascii_lowercase().into()).and_modify(|assigned| assigned.1 = source);
        Ok(())
    }

    /// Takes the server's values after a reload, except where the session has its own.
    pub fn follow(&mut self, server: &Self) -> Result<()> {
        let is_own = |name: &&Arc<str>| self.assigned.get(*name).is_some_and(|it| it.1 > Source::CommandLine);
        let names: Vec<Arc<str>> = self
            .assigned
            .keys()
            .chain(server.assigned.keys())
            .filter(|name| !is_own(name))
            .cloned()
            .collect();
        self.awaiting_restart.clone_from(&server.awaiting_restart);
        names.iter().try_for_each(|name| self.adopt(name, server))
    }

    /// The names of the settings that the session has set.
    pub fn set_in_session(&self) -> impl Iterator<Item = &str> {
        self.assigned.iter().filter(|(_, (_, source))| *source == Source::Session).map(|(name, _)| &**name)
    }

    /// The value in its base unit, as `pg_settings` has it.
    pub fn value_and_source(&self, name: &str) -> Option<(&str, Source)> {
        match self.assigned.get(&*name.to_ascii_lowercase()) {
            Some((value, source)) => Some((value, *source)),
            None => find(name).map(|setting| (setting.default_value(), Source::Default)),
        }
    }

    /// The settings that clients are told of, and that differ from `before`. Without that, all of them.
    pub fn changes_to_report(&self, before: Option<&Self>) -> impl Iterator<Item = &'static str> {
        static REPORTED: LazyLock<Vec<(&String, &Setting)>> =
            LazyLock::new(|| DECLARED.iter().filter(|(_, setting)| setting.is_reported).collect());
        let differs = move |&&(key, setting): &&(&String, &Setting)| {
            let [now, before] = [Some(self), before]
                .map(|it| Some(it?.assigned.get(&**key).map_or(setting.default_value(), |(value, _)| value)));
            now != before
        };
        let is_same = before.is_some_and(|before| Arc::ptr_eq(&self.reported, &before.reported));
        REPORTED.iter().take_while(move |_| !is_same).filter(differs).map(|(_, setting)| setting.name)
    }

    /// The value as SHOW prints it.
    pub fn show(&self, name: &str) -> Option<String> {
        let (value, _) = self.value_and_source(name)?;
        Some(find(name).map_or_else(|| value.to_owned(), |setting| setting.domain.display(value)))
    }

    /// The settings that bear on plans and are not at their defaults, as SHOW prints them.
    pub fn changed_for_plans(&self) -> Vec<(&'static str, String)> {
        let changed = self.assigned.iter().filter_map(|(name, (value, _))| {
            let setting = find(name).filter(|it| it.shapes_plans)?;
            (setting.category != "Formats" && **value != *setting.default_value())
                .then(|| (setting.name, setting.domain.display(value)))
        });
        changed.collect()
    }

    /// Whether a plan made under `other` is the plan that these settings would give.
    pub fn plans_like(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.plan_key == other.plan_key
    }

    /// Returns the canonical spelling.
    fn store(&mut self, setting: &Setting, text: &str) -> Result<String> {
        let value = setting.domain.normalize(setting.name, text)?;
        match setting.effect {
            Effect::Field(store) => store(self, setting, &value),
            Effect::Only(allowed) if !allowed.iter().any(|it| it.eq_ignore_ascii_case(&value)) => {
                let message = format!("setting \"{}\" to \"{text}\" is not supported", setting.name);
                Err(Error::new(FEATURE_NOT_SUPPORTED, message))
            }
            _ => Ok(value),
        }
    }

    fn update_plan_key(&mut self) {
        let relevant = self.assigned.iter().filter(|(name, _)| find(name).is_some_and(|it| it.shapes_plans));
        self.plan_key = relevant.flat_map(|(name, (value, _))| [&**name, "=", value, "\0"]).collect();
    }
}

/// Any dotted name may be set, for an application's own use.
fn check_custom_name(name: &str) -> Result<()> {
    let is_identifier = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit() && first != '$')
            && part.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '$') || !it.is_ascii())
    };
    if !name.contains('.') {
        Err(unrecognized(name))
    } else if !name.split('.').all(is_identifier) {
        Err(Error::new(INVALID_NAME, format!("invalid configuration parameter name \"{name}\""))
            .detail("Custom parameter names must be two or more simple identifiers separated by dots."))
    } else {
        Ok(())
    }
}

/// The text that the values in a SET statement stand for.
pub(crate) fn text_of(name: &str, values: &[OptionValue]) -> Result<String> {
    find(name).map_or(Domain::Text, |setting| setting.domain).join(name, values)
}
