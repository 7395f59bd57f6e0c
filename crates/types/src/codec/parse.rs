//! Text input of one value, in any spelling that PostgreSQL takes.

use stampede_base::{Lsn, Result};
use stampede_vector::Vector;

use super::{Codec, catalog};
use crate::datetime::{input, round_micros};
use crate::modifier::{push_fitted, push_numeric};
use crate::numeric::Numeric;
use crate::scalar::{self, invalid_syntax, parse_int, parse_unsigned};
use crate::{Coercion, Formats, Inet, Kind, TransactionSnapshot, json, nested};

impl Codec {
    /// Pushes one value, or fails and pushes nothing. `text` is valid UTF-8.
    pub fn parse(&self, text: &[u8], formats: &Formats, out: &mut Vector) -> Result<()> {
        let ty = self.ty;
        let name = ty.kind.sql_name();
        let invalid = || invalid_syntax(name, text);
        let rounded = |micros| round_micros(micros, ty.second_precision());
        match ty.kind {
            _ if ty.is_array => {
                out.strings_mut()
                    .push_with(|out| nested::parse_array(ty.base_element(), text, formats, out))?;
            }
            Kind::Bool => out.push_fixed(u8::from(scalar::parse_bool(text).ok_or_else(invalid)?)),
            Kind::Int2 => out.push_fixed(parse_int::<i16>(text, name)?),
            Kind::Int4 => out.push_fixed(parse_int::<i32>(text, name)?),
            Kind::Int8 => out.push_fixed(parse_int::<i64>(text, name)?),
            Kind::Float4 => out.push_fixed(scalar::parse_f32(text)?),
            Kind::Float8 => out.push_fixed(scalar::parse_f64(text)?),
            Kind::Numeric => push_numeric(&Numeric::parse(text)?, ty, out)?,
            Kind::Text | Kind::Refcursor | Kind::Unknown => out.strings_mut().push(text),
            Kind::Varchar | Kind::Bpchar => push_fitted(text, ty, ty, Coercion::Assignment, out)?,
            Kind::Name => out.strings_mut().push(scalar::clip_name(text)),
            Kind::Char => out.push_fixed(scalar::parse_char(text)),
            Kind::Bytea => out.strings_mut().push_with(|out| match text.strip_prefix(br"\x") {
                Some(digits) => scalar::parse_hex(digits, out),
                None => scalar::parse_escaped(text, out),
            })?,
            Kind::Uuid => out.push_fixed(scalar::parse_uuid(text).ok_or_else(invalid)?),
            Kind::AclItem => out.push_fixed(crate::acl::AclItem::parse(text, formats)?.to_bytes()),
            Kind::Date => out.push_fixed(input::date(text, formats)?),
            Kind::Time => out.push_fixed(rounded(input::time(text, formats)?)),
            Kind::Timestamp => out.push_fixed(rounded(input::timestamp(text, formats)?)),
            Kind::Timestamptz => out.push_fixed(rounded(input::timestamptz(text, formats)?)),
            Kind::Interval => out.push_fixed(input::interval(text, ty.interval_fields(), formats)?.fit(ty)?),
            Kind::Oid | Kind::Xid => out.push_fixed(parse_unsigned(text, name)?),
            crate::oid_alias!() => out.push_fixed(catalog::parse_object(ty.kind, text, formats)?),
            Kind::Int2Vector | Kind::OidVector => {
                out.strings_mut().push_with(|out| catalog::parse_list(ty, text, formats, out))?
            }
            Kind::Xid8 => out.push_fixed(scalar::parse_wide_unsigned(text, name)?),
            Kind::PgSnapshot | Kind::TxidSnapshot => {
                out.strings_mut().push(&TransactionSnapshot::parse(text)?.to_bytes())
            }
            Kind::Tid => out.push_fixed(scalar::parse_tid(text).ok_or_else(invalid)?.to_i64()),
            Kind::Lsn => {
                out.push_fixed(str::from_utf8(text).ok().and_then(Lsn::from_text).ok_or_else(invalid)?.0)
            }
            Kind::Record => {
                out.strings_mut().push_with(|out| nested::parse_record(ty, text, formats, out))?
            }
            Kind::Enum => ty.with_enum_value(text, |value| out.strings_mut().push(value))?,
            Kind::NodeTree | Kind::Polymorphic => return Err(super::takes_no_value(ty)),
            Kind::Timetz => {
                out.push_fixed(input::timetz(text, formats)?.rounded(ty.second_precision()).pack())
            }
            Kind::Json => json::validate(text).map(|()| out.strings_mut().push(text))?,
            Kind::Jsonb => out.strings_mut().push_with(|out| json::parse(text, out))?,
            Kind::Jsonpath => out.strings_mut().push_with(|out| json::path::normalize(text, out))?,
            Kind::Inet | Kind::Cidr => out.push(Inet::parse(text, ty.kind)?.to_datum().bytes()),
            Kind::Macaddr => out.push_fixed(scalar::parse_mac(text).ok_or_else(invalid)?),
            Kind::Macaddr8 => out.push_fixed(scalar::parse_mac8(text).ok_or_else(invalid)?),
            Kind::Bit | Kind::Varbit => {
                let mut bits = Vec::new();
                scalar::parse_bits(text, &mut bits)?;
                push_fitted(&bits, ty, ty, Coercion::Assignment, out)?;
            }
            Kind::Money => out.push_fixed(scalar::parse_money(text)?),
            Kind::Point => out.push_fixed(scalar::parse_point(text)?),
            Kind::Void => out.push_fixed(0_u8),
        }
        Ok(())
    }
}
