//! The options of CREATE DATABASE and CREATE COLLATION that choose a locale.

use stampede_base::sqlstate::{INVALID_OBJECT_DEFINITION, INVALID_PARAMETER_VALUE};
use stampede_base::{Error, Result};
use stampede_syntax::ast::NamedOption;
use stampede_types::{Collation, Locale, LocaleSpec, Provider};

use crate::ddl::options::value_of;

/// What the collation `default` stands for in a new database.
pub(in crate::ddl) fn default_collation(options: &[NamedOption]) -> Result<Collation> {
    let provider = provider_in(options, "locale_provider", "locale")?;
    let own_name = match provider {
        Provider::Builtin => "builtin_locale",
        Provider::Libc => "lc_collate",
        Provider::Icu => "icu_locale",
    };
    for (name, owner) in [
        ("builtin_locale", "BUILTIN_LOCALE cannot be specified unless locale provider is builtin"),
        ("icu_locale", "ICU locale cannot be specified unless locale provider is ICU"),
    ] {
        if name != own_name && value_of(options, name).is_some() {
            return Err(Error::new(INVALID_OBJECT_DEFINITION, owner));
        }
    }
    let locale = match value_of(options, own_name).or_else(|| value_of(options, "locale")) {
        None if provider == Provider::Icu => {
            return Err(Error::new(INVALID_PARAMETER_VALUE, "LOCALE or ICU_LOCALE must be specified"));
        }
        locale => locale.unwrap_or_else(|| "C.UTF-8".into()),
    };
    let locale = if provider == Provider::Libc { with_character_type(locale, options)? } else { locale };
    if provider != Provider::Icu && matches!(&*locale, "C.UTF-8" | "C.utf8") {
        return Ok(Collation::Default);
    }
    Locale::new(LocaleSpec::new(Collation::DEFAULT_OID, "default".into(), provider, locale))
        .map(Collation::Locale)
}

/// The one libc locale that orders as `collate` does, and gives letters case as LC_CTYPE asks.
pub(in crate::ddl) fn with_character_type(collate: String, options: &[NamedOption]) -> Result<String> {
    let is_ascii = |locale: &str| matches!(locale, "C" | "POSIX");
    let ctype = value_of(options, "lc_ctype").or_else(|| value_of(options, "locale"));
    match (is_ascii(&collate), ctype.as_deref().is_some_and(is_ascii)) {
        (true, false) => Ok("C.UTF-8".into()),
        (false, true) => Err(Error::unsupported(format!("LC_CTYPE C with LC_COLLATE {collate}"))),
        _ => Ok(collate),
    }
}

pub(in crate::ddl) fn provider_in(options: &[NamedOption], name: &str, noun: &str) -> Result<Provider> {
    match value_of(options, name).map(|name| name.to_ascii_lowercase()).as_deref() {
        None | Some("libc") => Ok(Provider::Libc),
        Some("icu") => Ok(Provider::Icu),
        Some("builtin") => Ok(Provider::Builtin),
        Some(other) => {
            Err(Error::new(INVALID_OBJECT_DEFINITION, format!("unrecognized {noun} provider: {other}")))
        }
    }
}
