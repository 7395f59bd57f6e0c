//! Text output.

use bytemuck::pod_read_unaligned as read;
use stampede_base::{Lsn, Result, RowId};

use super::{Codec, catalog};
use crate::datetime::{TimeTz, output};
use crate::json::{Document, Jsonb};
use crate::numeric::{Decimal, Numeric, PACKED_NAN};
use crate::scalar::{self, print_int};
use crate::{Array, ByteaOutput, Formats, Inet, Kind, Record, TransactionSnapshot, nested};

impl Codec {
    pub fn print(&self, value: &[u8], formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
        match self.ty.kind {
            _ if self.ty.is_array => nested::print_array(&Array::read(value), formats, out)?,
            Kind::Bool => out.push(if value == [0] { b'f' } else { b't' }),
            Kind::Int2 => print_int(read::<i16>(value), out),
            Kind::Int4 => print_int(read::<i32>(value), out),
            Kind::Int8 => print_int(read::<i64>(value), out),
            Kind::Float4 => scalar::print_f32(read(value), formats.extra_float_digits, out),
            Kind::Float8 => scalar::print_f64(read(value), formats.extra_float_digits, out),
            Kind::Numeric => match self.ty.packed_scale() {
                Some(scale) if read::<i64>(value) != PACKED_NAN => {
                    Decimal { mantissa: read(value), scale: scale as u16 }.print(out);
                }
                _ => Numeric::read(self.ty, value).print(out),
            },
            Kind::Text
            | Kind::Varchar
            | Kind::Bpchar
            | Kind::Name
            | Kind::NodeTree
            | Kind::Refcursor
            | Kind::Unknown => out.extend_from_slice(value),
            Kind::Char => scalar::print_char(read(value), out),
            Kind::Bytea if formats.bytea_output == ByteaOutput::Escape => scalar::print_escaped(value, out),
            Kind::Bytea => {
                out.extend_from_slice(br"\x");
                scalar::print_hex(value, out);
            }
            Kind::Uuid => scalar::print_uuid(value, out),
            Kind::AclItem => crate::acl::AclItem::read(value).print(formats, out),
            Kind::Date => output::date(read(value), formats.date_style, out),
            Kind::Time => output::time(read(value), out),
            Kind::Timestamp => output::timestamp(read(value), formats.date_style, None, out),
            Kind::Timestamptz => {
                output::timestamp(read(value), formats.date_style, Some(&formats.time_zone), out)
            }
            Kind::Interval => output::interval(read(value), formats.interval_style, out),
            Kind::Oid | Kind::Xid => print_int(read::<u32>(value), out),
            crate::oid_alias!() => catalog::print_object(self.ty.kind, value, formats, out),
            Kind::Int2Vector | Kind::OidVector => catalog::print_list(&Array::read(value), formats, out)?,
            Kind::Xid8 => print_int(read::<u64>(value), out),
            Kind::PgSnapshot | Kind::TxidSnapshot => TransactionSnapshot::read(value).print(out),
            Kind::Tid => {
                let row = RowId::from_i64(read(value));
                out.extend(format!("({},{})", row.page(), row.slot()).bytes());
            }
            Kind::Lsn => out.extend(Lsn(read(value)).to_text().bytes()),
            Kind::Timetz => TimeTz::unpack(read(value)).print(out),
            Kind::Json | Kind::Jsonpath | Kind::Bit | Kind::Varbit => out.extend_from_slice(value),
            Kind::Jsonb => Jsonb::read(value).print(out)?,
            Kind::Inet | Kind::Cidr => Inet::read(value).print(self.ty.kind, out),
            Kind::Macaddr | Kind::Macaddr8 => scalar::print_mac(read(value), self.ty.typlen() as usize, out),
            Kind::Money => scalar::print_money(read(value), out),
            Kind::Point => scalar::print_point(read(value), formats.extra_float_digits, out),
            Kind::Record => nested::print_record(Record::read(value), formats, out)?,
            Kind::Enum => self.ty.print_enum(value, out)?,
            Kind::Void | Kind::Polymorphic => {}
        }
        Ok(())
    }
}
