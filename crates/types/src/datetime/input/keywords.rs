//! The words that may appear in a date, other than zones.

use crate::datetime::{DAY_NAMES, MONTH_NAMES};

#[derive(Clone, Copy)]
pub(super) enum Special {
    Epoch,
    Infinity,
    NegInfinity,
}

#[derive(Clone, Copy)]
pub(super) enum Keyword {
    Month(u32),
    Weekday,
    Now,
    /// Today, moved by some days.
    Today(i32),
    Midnight,
    Special(Special),
    HalfDay {
        is_afternoon: bool,
    },
    Era {
        is_bc: bool,
    },
    Summer,
    Label(Label),
    Filler,
}

/// A word that says what the next token is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Julian,
    Time,
    Unusable,
}

pub(super) fn keyword(word: &str) -> Option<Keyword> {
    let names = |name: &&str| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3]);
    Some(match word {
        "now" => Keyword::Now,
        "yesterday" => Keyword::Today(-1),
        "today" => Keyword::Today(0),
        "tomorrow" => Keyword::Today(1),
        "allballs" => Keyword::Midnight,
        "epoch" => Keyword::Special(Special::Epoch),
        "infinity" => Keyword::Special(Special::Infinity),
        "am" | "pm" => Keyword::HalfDay { is_afternoon: word == "pm" },
        "ad" | "bc" => Keyword::Era { is_bc: word == "bc" },
        "dst" => Keyword::Summer,
        "j" | "jd" | "julian" => Keyword::Label(Label::Julian),
        "t" => Keyword::Label(Label::Time),
        "y" | "m" | "d" | "h" | "mm" | "s" | "dow" | "doy" | "isodow" | "isoyear" => {
            Keyword::Label(Label::Unusable)
        }
        "at" | "on" => Keyword::Filler,
        "sept" => Keyword::Month(9),
        "tues" | "weds" | "thur" | "thurs" => Keyword::Weekday,
        _ if DAY_NAMES.iter().any(names) => Keyword::Weekday,
        _ => Keyword::Month(MONTH_NAMES.iter().position(names)? as u32 + 1),
    })
}
