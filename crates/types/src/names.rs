//! Types as the catalogs and SQL text name them, and their modifiers as `atttypmod` encodes them.

use std::fmt;

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, SYNTAX_ERROR, UNDEFINED_OBJECT};
use stampede_base::{Error, Result, Severity, backend};

use crate::datetime::{MAX_PRECISION, fields};
use crate::{Definition, Kind, Polymorphic, Type};

/// PostgreSQL counts the length word of a value in the modifiers of strings and of `numeric`.
const HEADER_BYTES: i32 = 4;
const MAX_CHARS: i32 = 10_485_760;
const MAX_BITS: i32 = 8 * MAX_CHARS;
const MAX_NUMERIC_DIGITS: i32 = 1000;
const FULL_PRECISION: i32 = 0xFFFF;

/// Other names that SQL's grammar has for a type.
const ALIASES: [(&str, Kind); 6] = [
    ("int", Kind::Int4),
    ("float", Kind::Float8),
    ("decimal", Kind::Numeric),
    ("dec", Kind::Numeric),
    ("char", Kind::Bpchar),
    ("char varying", Kind::Varchar),
];

/// Overloads resolve towards the preferred type of an argument's category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Category {
    Array = b'A',
    Boolean = b'B',
    Composite = b'C',
    DateTime = b'D',
    Enum = b'E',
    Geometric = b'G',
    Network = b'I',
    Numeric = b'N',
    Pseudo = b'P',
    String = b'S',
    Timespan = b'T',
    User = b'U',
    BitString = b'V',
    Unknown = b'X',
    Internal = b'Z',
}

impl Category {
    /// `pg_type.typcategory`.
    pub const fn code(self) -> u8 {
        self as u8
    }
}

impl Type {
    pub const fn numeric(precision: i32, scale: i32) -> Self {
        Self { modifier: (precision << 16 | scale & 0x7ff) + HEADER_BYTES, ..Self::NUMERIC }
    }

    pub const fn with_max_chars(self, chars: usize) -> Self {
        Self { modifier: chars as i32 + HEADER_BYTES, ..self }
    }

    /// The `n` of `varchar(n)` and `char(n)`.
    #[inline]
    pub const fn max_chars(self) -> Option<usize> {
        match (self.kind, self.modifier) {
            (Kind::Varchar | Kind::Bpchar, HEADER_BYTES..) => Some((self.modifier - HEADER_BYTES) as usize),
            _ => None,
        }
    }

    /// The digits of a second that a time, a timestamp or an interval keeps, if it limits them.
    pub const fn second_precision(self) -> Option<u32> {
        match (self.kind, self.modifier & FULL_PRECISION) {
            (_, FULL_PRECISION) => None,
            (Kind::Time | Kind::Timetz | Kind::Timestamp | Kind::Timestamptz | Kind::Interval, digits) => {
                Some(digits as u32)
            }
            _ => None,
        }
    }

    /// An interval's mask of [`fields`].
    pub const fn interval_fields(self) -> i32 {
        self.modifier >> 16 & fields::ALL
    }

    /// Finds a type by its name in `pg_type`, and checks its modifiers.
    pub fn lookup(name: &str, modifiers: &[i32]) -> Result<Option<Self>> {
        if let Some(polymorphic) = Polymorphic::all().find(|polymorphic| polymorphic.name() == name) {
            return polymorphic.to_type().with_modifiers(modifiers).map(Some);
        }
        let (element, is_array) = name.strip_prefix('_').map_or((name, false), |element| (element, true));
        let kind = Kind::ALL.iter().find(|kind| kind.name() == element);
        let found = kind.map(|&kind| Self { is_array, ..Self::of(kind) }).filter(|ty| ty.oid().0 != 0);
        found.map(|ty| ty.with_modifiers(modifiers)).transpose()
    }

    /// Reads a name as a cast writes it.
    pub fn from_sql_name(text: &str) -> Result<Self> {
        let malformed = || Error::new(SYNTAX_ERROR, format!("invalid type name \"{text}\""));
        let lowered = text.trim().to_ascii_lowercase();
        let element = lowered.split('[').next().unwrap_or_default().trim_end_matches(" array");
        let (before, rest) = element.split_once('(').unwrap_or((element, ")"));
        let (numbers, after) = rest.split_once(')').filter(|_| !before.is_empty()).ok_or_else(malformed)?;
        let numbers =
            numbers.split_terminator(',').map(|number| number.trim().parse().map_err(|_| malformed()));
        let mut modifiers = numbers.collect::<Result<Vec<i32>>>()?;
        let words = before.split_whitespace().chain(after.split_whitespace()).collect::<Vec<_>>().join(" ");

        let interval_fields = words.strip_prefix("interval").and_then(fields::from_suffix);
        let spellings = Kind::ALL.iter().map(|&kind| (kind.sql_name(), kind)).chain(ALIASES);
        let mut name =
            spellings.filter(|&(spelling, _)| spelling == words).map(|(_, kind)| kind.name()).next();
        if let Some(mask) = interval_fields {
            modifiers.insert(0, mask);
            name = Some(Kind::Interval.name());
        } else if let ("float", &[bits]) = (words.as_str(), &modifiers[..]) {
            modifiers.clear();
            name =
                name.map(|name| if bits <= f32::MANTISSA_DIGITS as i32 { Kind::Float4.name() } else { name });
        }
        let name = name.unwrap_or_else(|| words.trim_start_matches("pg_catalog.").trim_matches('"'));
        let missing =
            || Error::new(UNDEFINED_OBJECT, format!("type \"{}\" does not exist", lowered.replace('"', "")));
        let ty = Self::lookup(name, &modifiers)?.ok_or_else(missing)?;
        Some(if element.len() < lowered.len() { ty.array() } else { ty })
            .filter(|ty| ty.oid().0 != 0)
            .ok_or_else(missing)
    }

    /// `pg_type.typname`.
    pub fn catalog_name(self) -> String {
        let name = self.own_name(|definition| &definition.name).unwrap_or_else(|| self.kind.name().into());
        if self.is_array_type() { format!("_{name}") } else { name }
    }

    /// The name in messages about functions and operators.
    pub fn plain_name(self) -> String {
        self.without_modifier().to_string()
    }

    /// The name that reads back as the type. A bare `character` would be read as `character(1)`.
    pub fn declared_name(self) -> String {
        match (self.kind, self.modifier) {
            (Kind::Bpchar, Self::NO_MODIFIER) if self.defined_by().is_none() => {
                if self.is_array { "bpchar[]" } else { "bpchar" }.into()
            }
            (Kind::Bit, Self::NO_MODIFIER) if self.defined_by().is_none() => {
                if self.is_array { "\"bit\"[]" } else { "\"bit\"" }.into()
            }
            _ => self.to_string(),
        }
    }

    /// The name of a type that its kind does not name.
    fn own_name(self, pick: fn(&Definition) -> &str) -> Option<String> {
        match self.defined_by() {
            Some(_) => Some(self.definition().map_or_else(|| "???".into(), |it| pick(&it).into())),
            None => self.polymorphic().map(|polymorphic| polymorphic.name().into()),
        }
    }

    /// The size that PostgreSQL reports to clients, which is not always the size here.
    pub const fn typlen(self) -> i16 {
        match (self.kind, self.without_modifier().layout().width_bytes()) {
            _ if self.is_array => -1,
            (Kind::Name, _) => 64,
            (Kind::Tid | Kind::Macaddr, _) => 6,
            (Kind::Timetz, _) => 12,
            (Kind::Void | Kind::Enum | Kind::Polymorphic, _) => 4,
            (Kind::Unknown, _) => -2,
            (_, Some(width)) => width as i16,
            (_, None) => -1,
        }
    }

    pub const fn category(self) -> Category {
        use Kind::*;
        match self.kind {
            Record if self.is_anonymous_record() => Category::Pseudo,
            Void | Polymorphic => Category::Pseudo,
            Enum if self.defined_by().is_none() => Category::Pseudo,
            _ if self.is_array => Category::Array,
            Record => Category::Composite,
            Enum => Category::Enum,
            Bool => Category::Boolean,
            Int2 | Int4 | Int8 | Float4 | Float8 | Numeric | Money | Oid | crate::oid_alias!() => {
                Category::Numeric
            }
            Int2Vector | OidVector => Category::Array,
            NodeTree => Category::Internal,
            Text | Varchar | Bpchar | Name => Category::String,
            Char => Category::Internal,
            Date | Time | Timetz | Timestamp | Timestamptz => Category::DateTime,
            Inet | Cidr => Category::Network,
            Bit | Varbit => Category::BitString,
            Point => Category::Geometric,
            Interval => Category::Timespan,
            AclItem | Json | Jsonb | Jsonpath | Macaddr | Macaddr8 | Bytea | Uuid | Tid | Xid | Lsn
            | Refcursor => Category::User,
            Xid8 | PgSnapshot | TxidSnapshot => Category::User,
            Unknown => Category::Unknown,
        }
    }

    pub const fn is_preferred(self) -> bool {
        use Kind::*;
        !self.is_array
            && !self.is_domain()
            && matches!(self.kind, Bool | Float8 | Oid | Text | Timestamptz | Interval | Inet | Varbit)
    }

    fn with_modifiers(self, modifiers: &[i32]) -> Result<Self> {
        let invalid = |message: &str| Err(Error::new(INVALID_PARAMETER_VALUE, message));
        let modifier = match (self.kind, modifiers) {
            (_, []) | (Kind::Interval, [fields::ALL]) => Self::NO_MODIFIER,
            (Kind::Varchar | Kind::Bpchar, &[chars]) => self.checked_length(chars, MAX_CHARS)? + HEADER_BYTES,
            (Kind::Bit | Kind::Varbit, &[bits]) => self.checked_length(bits, MAX_BITS)?,
            (Kind::Numeric, &[precision]) => numeric_modifier(precision, 0)?,
            (Kind::Numeric, &[precision, scale]) => numeric_modifier(precision, scale)?,
            (Kind::Numeric, _) => return invalid("invalid NUMERIC type modifier"),
            (Kind::Time | Kind::Timetz | Kind::Timestamp | Kind::Timestamptz, &[digits]) => {
                self.checked_precision(digits)?
            }
            (Kind::Interval, &[mask]) if fields::suffix(mask).is_some() => mask << 16 | FULL_PRECISION,
            (Kind::Interval, &[mask, digits]) if fields::suffix(mask).is_some() => {
                mask << 16 | self.checked_precision(digits)?
            }
            (Kind::Interval, _) => return invalid("invalid INTERVAL type modifier"),
            (
                Kind::Varchar
                | Kind::Bpchar
                | Kind::Bit
                | Kind::Varbit
                | Kind::Time
                | Kind::Timetz
                | Kind::Timestamp
                | Kind::Timestamptz,
                _,
            ) => {
                return invalid("invalid type modifier");
            }
            _ => {
                let message = format!("type modifier is not allowed for type \"{}\"", self.catalog_name());
                return Err(Error::new(SYNTAX_ERROR, message));
            }
        };
        Ok(Self { modifier, ..self })
    }

    fn checked_length(self, length: i32, most: i32) -> Result<i32> {
        let complaint = match length {
            ..1 => "must be at least 1".into(),
            _ if length > most => format!("cannot exceed {most}"),
            _ => return Ok(length),
        };
        let name = if self.kind == Kind::Bpchar { "char" } else { self.kind.name() };
        Err(Error::new(INVALID_PARAMETER_VALUE, format!("length for type {name} {complaint}")))
    }

    fn checked_precision(self, digits: i32) -> Result<i32> {
        let complaint = |what: &str| {
            let name = match self.kind {
                Kind::Timetz => format!("TIME({digits}) WITH TIME ZONE"),
                Kind::Timestamptz => format!("TIMESTAMP({digits}) WITH TIME ZONE"),
                kind => format!("{}({digits})", kind.name().to_ascii_uppercase()),
            };
            Error::new(INVALID_PARAMETER_VALUE, format!("{name} precision {what}"))
        };
        if digits < 0 {
            return Err(complaint("must not be negative"));
        } else if digits > MAX_PRECISION as i32 {
            backend::raise(complaint("reduced to maximum allowed, 6").severity(Severity::Warning));
        }
        Ok(digits.min(MAX_PRECISION as i32))
    }
}

fn numeric_modifier(precision: i32, scale: i32) -> Result<i32> {
    for (name, value, least) in [("precision", precision, 1), ("scale", scale, -MAX_NUMERIC_DIGITS)] {
        if !(least..=MAX_NUMERIC_DIGITS).contains(&value) {
            let message = format!("NUMERIC {name} {value} must be between {least} and {MAX_NUMERIC_DIGITS}");
            return Err(Error::new(INVALID_PARAMETER_VALUE, message));
        }
    }
    Ok(Type::numeric(precision, scale).modifier)
}

/// Prints as `format_type` does.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.own_name(|definition| &definition.sql_name) {
            return write!(f, "{name}{}", if self.is_array_type() { "[]" } else { "" });
        }
        let name = self.kind.sql_name();
        let (name, zone) = name.split_at(name.find(" with").unwrap_or(name.len()));
        f.write_str(name)?;
        if self.kind == Kind::Interval {
            f.write_str(fields::suffix(self.interval_fields()).unwrap_or_default())?;
        }
        if let Some((precision, scale)) = self.precision_and_scale() {
            write!(f, "({precision},{scale})")?;
        } else if let Some(limit) = self.max_chars().or(self.second_precision().map(|digits| digits as usize))
        {
            write!(f, "({limit})")?;
        } else if matches!(self.kind, Kind::Bit | Kind::Varbit) && self.modifier > 0 {
            write!(f, "({})", self.modifier)?;
        }
        write!(f, "{zone}{}", if self.is_array { "[]" } else { "" })
    }
}
