//! Sets of characters.

use std::ops::RangeInclusive;

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use crate::Options;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Alnum,
    Alpha,
    Ascii,
    Blank,
    Cntrl,
    Digit,
    Graph,
    Lower,
    Print,
    Punct,
    Space,
    Upper,
    Word,
    Xdigit,
}

impl Class {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "alnum" => Self::Alnum,
            "alpha" => Self::Alpha,
            "ascii" => Self::Ascii,
            "blank" => Self::Blank,
            "cntrl" => Self::Cntrl,
            "digit" => Self::Digit,
            "graph" => Self::Graph,
            "lower" => Self::Lower,
            "print" => Self::Print,
            "punct" => Self::Punct,
            "space" => Self::Space,
            "upper" => Self::Upper,
            "word" => Self::Word,
            "xdigit" => Self::Xdigit,
            _ => return None,
        })
    }

    pub fn contains(self, character: char, options: Options) -> bool {
        let is = |class: Self| class.contains(character, options);
        let category = || CodePointMapData::<GeneralCategory>::new().get(character);
        match self {
            Self::Cntrl => character.is_control(),
            _ if options.is_ascii_only && !character.is_ascii() => false,
            Self::Lower | Self::Upper if options.ignores_case => is(Self::Alpha),
            Self::Alnum => character.is_ascii_digit() || character.is_alphabetic(),
            Self::Alpha => character.is_alphabetic(),
            Self::Ascii => character.is_ascii(),
            Self::Blank => matches!(character, ' ' | '\t'),
            Self::Digit => character.is_ascii_digit(),
            Self::Graph => is(Self::Print) && !is(Self::Space),
            Self::Lower => character.is_lowercase(),
            Self::Print => !character.is_control() && category() != GeneralCategory::Unassigned,
            Self::Punct => {
                GeneralCategoryGroup::Punctuation.union(GeneralCategoryGroup::Symbol).contains(category())
            }
            Self::Space => character.is_whitespace(),
            Self::Upper => character.is_uppercase(),
            Self::Word => character == '_' || is(Self::Alnum),
            Self::Xdigit => character.is_ascii_hexdigit(),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Set {
    /// Of code points, which an escape can give beyond Unicode's.
    pub ranges: Vec<RangeInclusive<u32>>,
    /// Each with whether its members are in the set, or all other characters are.
    pub classes: Vec<(Class, bool)>,
    pub is_negated: bool,
}

impl Set {
    pub fn of_code(code: u32) -> Self {
        Self { ranges: vec![code..=code], ..Self::default() }
    }

    /// Its member, if it was written as one character.
    pub fn only(&self) -> Option<char> {
        let [range] = &self.ranges[..] else { return None };
        let is_single = range.start() == range.end() && self.classes.is_empty() && !self.is_negated;
        char::from_u32(*range.start()).filter(|_| is_single)
    }

    pub fn contains(&self, character: char, options: Options) -> bool {
        let is_listed = |character: char| self.ranges.iter().any(|range| range.contains(&character.into()));
        let is_member = cases_of(character, options).into_iter().any(is_listed)
            || self.classes.iter().any(|&(class, is_in)| class.contains(character, options) == is_in);
        is_member != self.is_negated
    }
}

/// The characters that `character` may stand for: itself, and its lower and upper case.
pub fn cases_of(character: char, options: Options) -> [char; 3] {
    if !options.ignores_case || options.is_ascii_only && !character.is_ascii() {
        return [character; 3];
    }
    let mut upper = character.to_uppercase();
    let upper = upper.next().filter(|_| upper.len() == 0);
    [Some(character), character.to_lowercase().next(), upper].map(|case| case.unwrap_or(character))
}
