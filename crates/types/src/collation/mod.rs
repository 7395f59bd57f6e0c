//! How text is ordered and changes case.
//!
//! Two strings are equal only if their bytes are, under every collation. So equality, hashing and grouping
//! never ask for one, and only order does.

mod built_in;
mod locale;
mod sort_key;

use std::borrow::Cow;
use std::cmp::Ordering;

pub use locale::{COLLATOR_VERSION, Locale, LocaleSpec, Provider};
use serde::{Deserialize, Serialize};
use stampede_base::Oid;

/// All but a [`Locale`] order by code point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Collation {
    /// C.UTF-8, unless the binder puts the database's own in its place.
    #[default]
    Default,
    /// Only ASCII letters have case.
    C,
    Posix,
    UcsBasic,
    PgCUtf8,
    Locale(Locale),
}

impl Collation {
    pub const ALL: [Self; 5] = [Self::Default, Self::C, Self::Posix, Self::UcsBasic, Self::PgCUtf8];

    pub const DEFAULT_OID: Oid = Oid(100);

    /// The name in `pg_collation`. For one that a user made, it is the name that it was made with.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::C => "C",
            Self::Posix => "POSIX",
            Self::UcsBasic => "ucs_basic",
            Self::PgCUtf8 => "pg_c_utf8",
            Self::Locale(locale) => &locale.spec().name,
        }
    }

    pub fn oid(self) -> Oid {
        match self {
            Self::Default => Self::DEFAULT_OID,
            Self::C => Oid(950),
            Self::Posix => Oid(951),
            Self::UcsBasic => Oid(962),
            Self::PgCUtf8 => Oid(811),
            Self::Locale(locale) => locale.spec().oid,
        }
    }

    /// Whether it is the database's, whichever order that has.
    pub fn is_default(self) -> bool {
        self.oid() == Self::DEFAULT_OID
    }

    /// The catalog object that defines it.
    pub fn defined_by(self) -> Option<Oid> {
        Some(self.oid()).filter(|oid| oid.0 >= built_in::OID_LIMIT)
    }

    /// Its locale, unless it orders by code point.
    #[inline]
    pub fn linguistic(self) -> Option<Locale> {
        match self {
            Self::Locale(locale) if locale.is_linguistic() => Some(locale),
            _ => None,
        }
    }

    pub fn orders_like(self, other: Self) -> bool {
        self.linguistic().map(Locale::language) == other.linguistic().map(Locale::language)
    }

    pub fn compare(self, left: &[u8], right: &[u8]) -> Ordering {
        self.linguistic().map_or_else(|| left.cmp(right), |locale| locale.compare(left, right))
    }

    /// Whether it was recorded under a collator that may have ordered text otherwise than this one does.
    pub fn is_outdated(self) -> bool {
        self.linguistic().is_some_and(|locale| locale.spec().version != COLLATOR_VERSION)
    }

    /// The same collation, recorded under this collator.
    pub fn up_to_date(self) -> Self {
        match self {
            Self::Locale(locale) => Self::Locale(locale.up_to_date()),
            other => other,
        }
    }

    /// Whether only ASCII letters have case.
    pub fn is_ascii_only(self) -> bool {
        match self {
            Self::C | Self::Posix | Self::UcsBasic => true,
            Self::Default | Self::PgCUtf8 => false,
            Self::Locale(locale) => matches!(&*locale.spec().locale, "C" | "POSIX"),
        }
    }

    /// Under ICU a letter's case depends on the language, and may be several letters. `None` for the others.
    pub fn change_case(self, text: &str, to_upper: bool) -> Option<Cow<'_, str>> {
        let locale = self.linguistic().filter(|locale| locale.spec().provider == Provider::Icu)?;
        let (mapper, language) = (icu_casemap::CaseMapper::new(), &locale.language()?.id);
        Some(if to_upper {
            mapper.uppercase_to_string(text, language)
        } else {
            mapper.lowercase_to_string(text, language)
        })
    }

    /// Unicode's case folding. `None` for the collations that fold by changing to lower case.
    pub fn fold_case(self, text: &str) -> Option<Cow<'_, str>> {
        let mapper = icu_casemap::CaseMapper::new();
        let is_built_in = matches!(self, Self::Locale(locale) if locale.spec().provider == Provider::Builtin);
        if self == Self::PgCUtf8 || is_built_in && !self.is_ascii_only() {
            return Some(text.chars().map(|character| mapper.simple_fold(character)).collect());
        }
        let locale = self.linguistic().filter(|locale| locale.spec().provider == Provider::Icu)?;
        let is_turkic = matches!(locale.language()?.id.language.as_str(), "tr" | "az");
        Some(if is_turkic { mapper.fold_turkic_string(text) } else { mapper.fold_string(text) })
    }
}
