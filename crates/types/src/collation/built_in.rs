//! The collations that every database has.

use stampede_base::Oid;

use super::{Collation, Locale, LocaleSpec, Provider};

/// Language tags. A collation's id follows from its tag's position, so new ones go at the end.
const TAGS: &str = include_str!("locales.txt");

const UNICODE_OID: u32 = 963;
const FIRST_ICU_OID: u32 = 12_360;
const FIRST_LIBC_OID: u32 = 14_000;
pub(super) const OID_LIMIT: u32 = 16_384;

impl Collation {
    pub fn from_name(name: &str) -> Option<Self> {
        let name = if matches!(name, "C.utf8" | "C.UTF-8") { "pg_c_utf8" } else { name };
        Self::ALL.into_iter().find(|collation| collation.name() == name).or_else(|| {
            let name = name.strip_suffix(".UTF-8").map_or_else(|| name.into(), |it| format!("{it}.utf8"));
            let spec = LocaleSpec::built_in().find(|spec| spec.name == name)?;
            Locale::new(spec).ok().map(Self::Locale)
        })
    }
}

impl LocaleSpec {
    /// All that `pg_collation` lists besides [`Collation::ALL`].
    pub fn built_in() -> impl Iterator<Item = Self> {
        let tags = || (0..).zip(TAGS.split_ascii_whitespace());
        let icu = tags().map(|(at, tag)| {
            Self::new(Oid(FIRST_ICU_OID + at), format!("{tag}-x-icu"), Provider::Icu, tag.into())
        });
        let has_country = |tag: &str| tag.split_once('-').is_some_and(|(_, country)| country.len() == 2);
        let libc = tags().filter(move |(_, tag)| has_country(tag)).flat_map(|(at, tag)| {
            let (name, oid) = (tag.replace('-', "_"), FIRST_LIBC_OID + 2 * at);
            let locale = format!("{name}.utf8");
            [(oid, locale.clone()), (oid + 1, name)]
                .map(|(oid, name)| Self::new(Oid(oid), name, Provider::Libc, locale.clone()))
        });
        [Self::new(Oid(UNICODE_OID), "unicode".into(), Provider::Icu, "und".into())]
            .into_iter()
            .chain(icu)
            .chain(libc)
    }
}

pub(super) fn is_known_tag(tag: &str) -> bool {
    TAGS.split_ascii_whitespace().any(|known| known == tag)
}
