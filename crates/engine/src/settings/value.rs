//! The types of the settings' fields, and how each is read from a normalized value.

use std::time::Duration;

use stampede_base::{Notice, Result, Severity};
use stampede_syntax::ast::IsolationLevel;
use stampede_types::{ByteaOutput, DateStyle, Encoding, IntervalStyle, TimeZone};

use super::Setting;
use super::domain::invalid_value;

pub(crate) trait Value: Sized {
    /// Some settings change only a part of the value that they had, which is `self`.
    fn read(&self, setting: &Setting, text: &str) -> Option<Self>;

    /// The canonical spelling of `text`, which gave this value.
    fn spelling(&self, text: &str) -> Result<String> {
        Ok(text.into())
    }

    /// Returns the canonical spelling.
    fn store(&mut self, setting: &Setting, text: &str) -> Result<String> {
        let value = self.read(setting, text).ok_or_else(|| invalid_value(setting.name, text))?;
        value.spelling(text).inspect(|_| *self = value)
    }
}

macro_rules! values {
    ($($ty:ty: |$old:pat_param, $setting:pat_param, $text:ident| $read:expr $(, |$new:ident| $spelling:expr)?;)*) => {$(
        impl Value for $ty {
            fn read(&self, $setting: &Setting, $text: &str) -> Option<Self> {
                let $old = self;
                $read
            }

            $(fn spelling(&self, _: &str) -> Result<String> {
                let $new = self;
                $spelling
            })?
        }
    )*};
}

values! {
    bool: |_, _, text| Some(text != "off");
    i32: |_, _, text| text.parse().ok();
    usize: |_, _, text| text.parse().ok();
    f64: |_, _, text| text.parse().ok();
    String: |_, _, text| Some(text.into());
    Memory: |_, setting, text| amount(setting, text).map(|bytes| Self(bytes as usize));
    Duration: |_, setting, text| amount(setting, text).map(Self::from_micros);
    Timeout: |_, setting, text| amount(setting, text).map(|micros| (micros > 0).then(|| Duration::from_micros(micros)));
    ByteaOutput: |_, _, text| Self::from_name(text);
    IntervalStyle: |_, _, text| Self::from_name(text);
    DateStyle: |old, _, text| old.updated(text), |style| Ok(style.to_string());
    TimeZone: |_, _, text| Self::from_setting(text), |zone| Ok(zone.name().into());
    Encoding: |_, _, text| Self::from_name(text), |encoding| Ok(encoding.name().into());
    Label: |_, _, text| Some(Self::clean(text)), |label| Ok(label.0.clone());
    Logged: |_, _, text| Self::named(text);
    MessageLevel: |_, _, text| Some(Self::named(text));
    Isolation: |_, _, text| Self::named(text), |level| Ok(level.name().into());
}

/// In bytes or microseconds.
fn amount(setting: &Setting, text: &str) -> Option<u64> {
    Some(text.parse::<u64>().ok()? * setting.domain.unit()?.size)
}

/// Zero is written for none.
pub(crate) type Timeout = Option<Duration>;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Memory(usize);

impl Memory {
    pub fn bytes(self) -> usize {
        self.0
    }
}

/// A name that other people's terminals will show: short, and in printable ASCII.
#[derive(Clone, Debug, Default)]
pub(crate) struct Label(pub String);

impl Label {
    fn clean(text: &str) -> Self {
        let print = |&byte: &u8| match byte {
            b' '..=b'~' => char::from(byte).to_string(),
            _ => format!("\\x{byte:02x}"),
        };
        Self(stampede_types::scalar::clip_name(text.as_bytes()).iter().map(print).collect())
    }
}

/// The statements that are logged. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Logged {
    #[default]
    None,
    Definitions,
    Changes,
    All,
}

impl Logged {
    pub(super) const NAMES: &[&str] = &["none", "ddl", "mod", "all"];

    fn named(name: &str) -> Option<Self> {
        let levels = [Self::None, Self::Definitions, Self::Changes, Self::All];
        Self::NAMES.iter().position(|&known| known == name).map(|position| levels[position])
    }
}

/// The least severity that passes, if there is one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MessageLevel(Option<Severity>);

impl MessageLevel {
    pub fn passes(self, notice: &Notice) -> bool {
        notice.severity == Severity::Info || Some(notice.severity) >= self.0
    }

    fn named(name: &str) -> Self {
        let levels = [Severity::Log, Severity::Notice, Severity::Warning, Severity::Error];
        Self(levels.into_iter().find(|level| level.name().eq_ignore_ascii_case(name)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Isolation(pub IsolationLevel);

impl Default for Isolation {
    fn default() -> Self {
        Self(IsolationLevel::ReadCommitted)
    }
}

impl Isolation {
    pub(super) const NAMES: &[&str] =
        &["serializable", "repeatable read", "read committed", "read uncommitted"];
    const LEVELS: [IsolationLevel; 4] = [
        IsolationLevel::Serializable,
        IsolationLevel::RepeatableRead,
        IsolationLevel::ReadCommitted,
        IsolationLevel::ReadUncommitted,
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[Self::LEVELS.iter().take_while(|&&level| level != self.0).count()]
    }

    /// Whether every statement sees the snapshot that the first one took.
    pub fn keeps_snapshot(self) -> bool {
        matches!(self.0, IsolationLevel::RepeatableRead | IsolationLevel::Serializable)
    }

    pub fn is_serializable(self) -> bool {
        self.0 == IsolationLevel::Serializable
    }

    fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&known| known == name).map(|position| Self(Self::LEVELS[position]))
    }
}
