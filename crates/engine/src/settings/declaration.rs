//! What is known of one setting.

use stampede_base::sqlstate::CANT_CHANGE_RUNTIME_PARAM;
use stampede_base::{Error, Result};

use super::{Domain, Settings, Source};

pub(crate) struct Setting {
    pub name: &'static str,
    pub category: &'static str,
    pub description: &'static str,
    pub access: Access,
    pub domain: Domain,
    pub effect: Effect,
    /// Clients are told of each change.
    pub is_reported: bool,
    /// Only `pg_read_all_settings` may see it.
    pub is_private: bool,
    /// It bears on how statements are bound or planned.
    pub shapes_plans: bool,
    /// How the default is derived, where it depends on the machine.
    pub default_rule: Option<&'static str>,
    default: String,
}

/// When a setting can be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Never,
    Start,
    Reload,
    Superuser,
    User,
    /// It describes one session, so it has no value for the whole server.
    Session,
}

#[derive(Clone, Copy)]
pub(crate) enum Effect {
    /// Stores a normalized value in its field of [`Settings`], and returns its canonical spelling.
    Field(fn(&mut Settings, &Setting, &str) -> Result<String>),
    /// It is read by name.
    Named,
    /// It means nothing here.
    Inert,
    /// Any other value would change a result or a guarantee.
    Only(&'static [&'static str]),
}

impl Setting {
    pub fn new(
        name: &'static str,
        access: Access,
        domain: Domain,
        default: impl ToString,
        effect: Effect,
    ) -> Self {
        Self {
            name,
            category: "",
            description: "",
            access,
            domain,
            effect,
            is_reported: false,
            is_private: false,
            shapes_plans: false,
            default_rule: None,
            default: default.to_string(),
        }
    }

    pub fn about(self, category: &'static str, description: &'static str) -> Self {
        Self { category, description: description.trim(), ..self }
    }

    pub fn reported(self) -> Self {
        Self { is_reported: true, ..self }
    }

    pub fn private(self) -> Self {
        Self { is_private: true, ..self }
    }

    pub fn planning(self) -> Self {
        Self { shapes_plans: true, ..self }
    }

    pub fn sized(self, rule: &'static str) -> Self {
        Self { default_rule: Some(rule), ..self }
    }

    /// In the base unit.
    pub fn default_value(&self) -> &str {
        &self.default
    }

    pub(super) fn check_access(&self, source: Source) -> Result<()> {
        let refusal = match (self.access, source) {
            (_, Source::Override) => return Ok(()),
            (Access::Session, Source::File | Source::CommandLine) => "cannot be changed",
            (Access::User | Access::Superuser | Access::Session, _) => return Ok(()),
            (Access::Never, _) => "cannot be changed",
            (_, Source::File | Source::CommandLine) => return Ok(()),
            (Access::Start, _) => "cannot be changed without restarting the server",
            (Access::Reload, _) => "cannot be changed now",
        };
        Err(Error::new(CANT_CHANGE_RUNTIME_PARAM, format!("parameter \"{}\" {refusal}", self.name)))
    }
}

impl Access {
    /// As `pg_settings.context` names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Never => "internal",
            Self::Start => "postmaster",
            Self::Reload => "sighup",
            Self::Superuser => "superuser",
            Self::User | Self::Session => "user",
        }
    }
}
