//! The settings of a session that change how values are read and shown.

use std::fmt;
use std::sync::Arc;

use stampede_base::{Oid, Result};

use crate::{Kind, TimeZone};

#[derive(Clone)]
pub struct Formats {
    pub time_zone: TimeZone,
    pub date_style: DateStyle,
    pub interval_style: IntervalStyle,
    pub extra_float_digits: i32,
    pub bytea_output: ByteaOutput,
    /// What `'now'` means, as a `timestamptz`.
    pub transaction_time: i64,
    /// Without it, a `regclass` is read and shown as a number.
    pub relations: Option<Arc<dyn RelationNames>>,
}

impl Default for Formats {
    fn default() -> Self {
        Self {
            time_zone: TimeZone::default(),
            date_style: DateStyle::default(),
            interval_style: IntervalStyle::default(),
            extra_float_digits: 1,
            bytea_output: ByteaOutput::default(),
            transaction_time: 0,
            relations: None,
        }
    }
}

/// The catalog, as far as `regclass` and its kin need it. `kind` is which of them asks.
pub trait RelationNames: Send + Sync {
    /// `text` is a name as SQL writes it, perhaps qualified or quoted.
    fn oid_of(&self, kind: Kind, text: &str) -> Result<Oid>;
    fn name_of(&self, kind: Kind, oid: Oid) -> Option<String>;

    /// `name` is not quoted.
    fn role_oid(&self, name: &str) -> Option<Oid>;
    fn role_name(&self, role: Oid) -> Option<String>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DateStyle {
    pub output: DateOutput,
    pub order: DateOrder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DateOutput {
    #[default]
    Iso,
    Sql,
    Postgres,
    German,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DateOrder {
    #[default]
    Mdy,
    Dmy,
    Ymd,
}

impl DateStyle {
    /// Applies a `DateStyle` setting, which may name only one of the two parts.
    pub fn updated(self, setting: &str) -> Option<Self> {
        fn set<T: Copy + PartialEq>(part: &mut Option<T>, value: T) -> Option<()> {
            (*part.get_or_insert(value) == value).then_some(())
        }
        let (mut output, mut order, mut base) = (None, None, self);
        for word in setting.to_ascii_lowercase().split(',').filter(|_| !setting.trim().is_empty()) {
            match word.trim().trim_matches('"') {
                "iso" => set(&mut output, DateOutput::Iso)?,
                "sql" => set(&mut output, DateOutput::Sql)?,
                "german" => set(&mut output, DateOutput::German)?,
                "ymd" => set(&mut order, DateOrder::Ymd)?,
                "default" => base = Self::default(),
                word if word.starts_with("postgres") => set(&mut output, DateOutput::Postgres)?,
                word if word == "dmy" || word.starts_with("euro") => set(&mut order, DateOrder::Dmy)?,
                word if matches!(word, "mdy" | "us") || word.starts_with("noneuro") => {
                    set(&mut order, DateOrder::Mdy)?
                }
                _ => return None,
            }
        }
        let implied_order = if output == Some(DateOutput::German) { DateOrder::Dmy } else { base.order };
        Some(Self { output: output.unwrap_or(base.output), order: order.unwrap_or(implied_order) })
    }
}

impl fmt::Display for DateStyle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let output = ["ISO", "SQL", "Postgres", "German"][self.output as usize];
        write!(f, "{output}, {}", ["MDY", "DMY", "YMD"][self.order as usize])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum IntervalStyle {
    #[default]
    Postgres,
    PostgresVerbose,
    SqlStandard,
    Iso8601,
}

impl IntervalStyle {
    pub fn from_name(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "postgres" => Some(Self::Postgres),
            "postgres_verbose" => Some(Self::PostgresVerbose),
            "sql_standard" => Some(Self::SqlStandard),
            "iso_8601" => Some(Self::Iso8601),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ByteaOutput {
    #[default]
    Hex,
    Escape,
}

impl ByteaOutput {
    pub fn from_name(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "hex" => Some(Self::Hex),
            "escape" => Some(Self::Escape),
            _ => None,
        }
    }
}
