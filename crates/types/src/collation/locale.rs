//! A collation that is described by a locale's name. ICU serves libc's names too.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use icu_collator::CollatorBorrowed;
use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, MaxVariable, Strength};
use icu_locale_core::Locale as Language;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Oid, Result};

use super::built_in::is_known_tag;
use super::sort_key::SortKeys;

/// The release of `icu_collator` and its data. Sort keys of one release mean nothing to another.
pub const COLLATOR_VERSION: &str = "2.4";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Provider {
    Builtin,
    Libc,
    Icu,
}

impl Provider {
    /// `pg_collation.collprovider`.
    pub const fn code(self) -> u8 {
        match self {
            Self::Builtin => b'b',
            Self::Libc => b'c',
            Self::Icu => b'i',
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LocaleSpec {
    pub oid: Oid,
    pub name: String,
    pub provider: Provider,
    pub locale: String,
    /// [`COLLATOR_VERSION`], when this was recorded.
    pub version: String,
}

/// Two are equal if they differ only in their versions.
#[derive(Clone, Copy)]
pub struct Locale(&'static Loaded);

struct Loaded {
    spec: LocaleSpec,
    /// Absent for the locales that order by code point.
    rules: Option<(Language, CollatorBorrowed<'static>)>,
    sort_keys: OnceLock<SortKeys>,
}

/// Plans and keys refer to a locale by address, so an entry is never freed.
static LOADED: LazyLock<Mutex<HashMap<LocaleSpec, Locale>>> = LazyLock::new(Mutex::default);

impl LocaleSpec {
    pub fn new(oid: Oid, name: String, provider: Provider, locale: String) -> Self {
        Self { oid, name, provider, locale, version: COLLATOR_VERSION.into() }
    }

    fn rules(&self) -> Result<Option<(Language, CollatorBorrowed<'static>)>> {
        let invalid = |message: String| Error::new(INVALID_PARAMETER_VALUE, message);
        let (name, encoding) = self.locale.split_once('.').unwrap_or((&self.locale, "utf8"));
        let is_utf8 = encoding.replace('-', "").eq_ignore_ascii_case("utf8");
        let tag = name.replace('_', "-");
        let unknown =
            || invalid(format!("could not create locale \"{}\": No such file or directory", self.locale));
        let language = match (self.provider, name) {
            (Provider::Builtin, "C") | (Provider::Libc, "C" | "POSIX") if is_utf8 => return Ok(None),
            (Provider::Builtin, "PG_UNICODE_FAST") => {
                return Err(Error::unsupported("locale PG_UNICODE_FAST"));
            }
            (Provider::Builtin, _) => {
                let message = format!("invalid locale name \"{}\" for builtin provider", self.locale);
                return Err(Error::new(stampede_base::sqlstate::WRONG_OBJECT_TYPE, message));
            }
            (Provider::Libc, _) if !is_utf8 || !is_known_tag(&tag) => return Err(unknown()),
            (Provider::Icu, "" | "root") => Language::UNKNOWN,
            (Provider::Icu, _) if name.contains('@') => {
                return Err(Error::unsupported("an ICU locale that is not written as a language tag"));
            }
            _ => tag.parse().map_err(|_| {
                invalid(format!(
                    "could not convert locale name \"{name}\" to language tag: U_ILLEGAL_ARGUMENT_ERROR"
                ))
            })?,
        };
        let collator =
            CollatorBorrowed::try_new((&language).into(), options_of(&language)?).map_err(|_| unknown())?;
        Ok(Some((language, collator)))
    }
}

/// The settings in a language tag that the collator does not read for itself.
fn options_of(language: &Language) -> Result<CollatorOptions> {
    let mut options = CollatorOptions::default();
    for (key, value) in language.extensions.unicode.keywords.iter() {
        match (key.as_str(), value.to_string().as_str()) {
            ("ks", "level1") => options.strength = Some(Strength::Primary),
            ("ks", "level2") => options.strength = Some(Strength::Secondary),
            ("ks", "level3") => options.strength = Some(Strength::Tertiary),
            ("ks", "level4") => options.strength = Some(Strength::Quaternary),
            ("ka", "shifted") => options.alternate_handling = Some(AlternateHandling::Shifted),
            ("ka", "noignore") => options.alternate_handling = Some(AlternateHandling::NonIgnorable),
            ("kc", "" | "true") => options.case_level = Some(CaseLevel::On),
            ("kv", "space") => options.max_variable = Some(MaxVariable::Space),
            ("kv", "symbol") => options.max_variable = Some(MaxVariable::Symbol),
            ("kv", "currency") => options.max_variable = Some(MaxVariable::Currency),
            ("kv", "punct") | ("kc" | "kb", "false") | ("co" | "kf" | "kn" | "kk" | "va", _) => {}
            (key, value) => return Err(Error::unsupported(format!("collation setting \"{key}-{value}\""))),
        }
    }
    Ok(options)
}

impl Locale {
    pub fn new(spec: LocaleSpec) -> Result<Self> {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&locale) = loaded.get(&spec) {
            return Ok(locale);
        }
        let new = Loaded { rules: spec.rules()?, spec: spec.clone(), sort_keys: OnceLock::new() };
        Ok(*loaded.entry(spec).or_insert(Self(Box::leak(Box::new(new)))))
    }

    pub fn spec(self) -> &'static LocaleSpec {
        &self.0.spec
    }

    #[inline]
    pub(super) fn is_linguistic(self) -> bool {
        self.0.rules.is_some()
    }

    pub(super) fn language(self) -> Option<&'static Language> {
        self.0.rules.as_ref().map(|rules| &rules.0)
    }

    pub(super) fn up_to_date(self) -> Self {
        Self::new(LocaleSpec { version: COLLATOR_VERSION.into(), ..self.spec().clone() }).unwrap_or(self)
    }

    /// Strings that the language does not tell apart order by their bytes.
    pub(crate) fn compare(self, left: &[u8], right: &[u8]) -> Ordering {
        let by_language = self.0.rules.as_ref().map(|(_, collator)| collator.compare_utf8(left, right));
        by_language.unwrap_or(Ordering::Equal).then_with(|| left.cmp(right))
    }

    /// Appends bytes, none of them zero, that order as the language orders `text`.
    #[inline]
    pub(crate) fn write_sort_key(self, text: &[u8], out: &mut Vec<u8>) {
        if let Some((_, collator)) = &self.0.rules {
            self.0.sort_keys.get_or_init(|| SortKeys::learn(collator)).write(collator, text, out);
        }
    }

    fn identity(&self) -> (Oid, Provider, &str) {
        (self.0.spec.oid, self.0.spec.provider, &self.0.spec.locale)
    }
}

impl PartialEq for Locale {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Locale {}

impl Hash for Locale {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spec().fmt(f)
    }
}

impl Serialize for Locale {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.spec().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Locale {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(LocaleSpec::deserialize(deserializer)?).map_err(|error| de::Error::custom(&error.message))
    }
}
