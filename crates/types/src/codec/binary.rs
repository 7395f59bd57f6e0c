//! The protocol's binary forms. Numbers are big-endian there, and little-endian in vectors.

use bytemuck::pod_read_unaligned as read;
use stampede_base::sqlstate::{INVALID_BINARY_REPRESENTATION, NAME_TOO_LONG};
use stampede_base::{Error, Result, RowId, utf8};
use stampede_vector::{Datum, Vector};

use super::{Codec, catalog};
use crate::datetime::{Interval, TimeTz, date, time, timestamp};
use crate::json::{self, Document, Jsonb};
use crate::modifier::push_fitted;
use crate::numeric::Numeric;
use crate::reader::Reader;
use crate::scalar::{clip_name, receive_bits, send_bits};
use crate::{Array, Coercion, Inet, Kind, Record, TransactionSnapshot, nested};

/// Comes before the text of a `jsonb` or a `jsonpath`.
const JSONB_VERSION: u8 = 1;

impl Codec {
    /// Appends the value without a length word.
    pub fn send(&self, value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self.ty.kind {
            _ if self.ty.is_array => nested::send_array(self.ty, &Array::read(value), out)?,
            Kind::Record => nested::send_record(self.ty, Record::read(value), out)?,
            Kind::Enum => self.ty.print_enum(value, out)?,
            Kind::Numeric => Numeric::read(self.ty, value).send(out),
            Kind::Tid => out.extend_from_slice(&RowId::from_i64(read(value)).to_bytes()),
            Kind::Interval => {
                let Interval { micros, days, months } = read(value);
                out.extend(
                    micros.to_be_bytes().into_iter().chain(days.to_be_bytes()).chain(months.to_be_bytes()),
                );
            }
            Kind::Timetz => {
                let TimeTz { micros, east_seconds } = TimeTz::unpack(read(value));
                out.extend(micros.to_be_bytes().into_iter().chain((-east_seconds).to_be_bytes()));
            }
            Kind::Jsonb => {
                out.push(JSONB_VERSION);
                Jsonb::read(value).print(out)?;
            }
            Kind::Jsonpath => out.extend([JSONB_VERSION].iter().chain(value)),
            Kind::Inet | Kind::Cidr => Inet::read(value).send(self.ty.kind, out),
            Kind::Macaddr => out.extend(value[..6].iter().rev()),
            Kind::Bit | Kind::Varbit => send_bits(value, out),
            Kind::Point => out.extend(read::<[f64; 2]>(value).into_iter().flat_map(f64::to_be_bytes)),
            Kind::Void => {}
            Kind::Int2Vector | Kind::OidVector => {
                nested::send_array(self.ty.as_array(), &Array::read(value), out)?
            }
            Kind::NodeTree | Kind::PgSnapshot | Kind::TxidSnapshot => out.extend_from_slice(value),
            Kind::AclItem => return Err(crate::acl::no_binary_form("output")),
            kind if self.prints_as_stored() || matches!(kind, Kind::Bytea | Kind::Uuid | Kind::Json) => {
                out.extend_from_slice(value)
            }
            _ => out.extend(value.iter().rev()),
        }
        Ok(())
    }

    /// Pushes one value, or fails and pushes nothing.
    pub fn receive(&self, binary: &[u8], out: &mut Vector) -> Result<()> {
        let plain = self.ty.without_modifier();
        let mut push = |value: &[u8]| push_fitted(value, plain, self.ty, Coercion::Assignment, out);
        if self.prints_as_stored() {
            utf8::check(binary)?;
            if plain.kind == Kind::Name && clip_name(binary).len() < binary.len() {
                return Err(Error::new(NAME_TOO_LONG, "identifier too long")
                    .detail("Identifier must be less than 64 characters."));
            }
            return push(binary);
        } else if plain.kind == Kind::Bytea && !plain.is_array {
            return push(binary);
        }
        let mut input = Reader(binary);
        let value = self.read_binary(&mut input)?;
        if !input.rest().is_empty() {
            return Err(Error::new(INVALID_BINARY_REPRESENTATION, "incorrect binary data format"));
        }
        push(value.bytes().unwrap_or_default())
    }

    fn read_binary(&self, input: &mut Reader) -> Result<Datum> {
        Ok(match self.ty.kind {
            _ if self.ty.is_array => {
                let mut array = Vec::new();
                nested::receive_array(self.ty.base_element(), input, &mut array)?;
                Datum::from_bytes(&array)
            }
            Kind::Bool => Datum::from_bool(input.array()? != [0]),
            Kind::Char => Datum::from_fixed(input.array::<1>()?),
            Kind::Int2 => Datum::from_fixed(i16::from_be_bytes(input.array()?)),
            Kind::Int4 | Kind::Float4 | Kind::Oid | crate::oid_alias!() | Kind::Xid => {
                Datum::from_fixed(input.int4()?)
            }
            Kind::Int8 | Kind::Money | Kind::Macaddr8 | Kind::Float8 | Kind::Lsn | Kind::Xid8 => {
                Datum::from_fixed(input.int8()?)
            }
            Kind::Numeric => Numeric::receive(input)?.to_datum(),
            Kind::Uuid => Datum::from_fixed(input.array::<16>()?),
            Kind::Date => Datum::from_fixed(match input.int4()? {
                days if date::is_finite(days) => date::checked(days.into())?,
                infinite => infinite,
            }),
            Kind::Time => Datum::from_fixed(time::checked(input.int8()?)?),
            Kind::Timestamp | Kind::Timestamptz => Datum::from_fixed(match input.int8()? {
                micros if timestamp::is_finite(micros) => timestamp::checked(micros.into())?,
                infinite => infinite,
            }),
            Kind::Interval => Datum::from_fixed(Interval {
                micros: input.int8()?,
                days: input.int4()?,
                months: input.int4()?,
            }),
            Kind::Tid => Datum::from_fixed(RowId::from_bytes(input.array()?).to_i64()),
            Kind::Record => {
                let mut record = Vec::new();
                nested::receive_record(self.ty, input, &mut record)?;
                Datum::from_bytes(&record)
            }
            Kind::Enum => {
                let mut datum = Datum::NULL;
                self.ty.with_enum_value(input.rest(), |value| datum = Datum::from_bytes(value))?;
                datum
            }
            Kind::NodeTree | Kind::Polymorphic => return Err(super::takes_no_value(self.ty)),
            Kind::AclItem => return Err(crate::acl::no_binary_form("input")),
            Kind::PgSnapshot | Kind::TxidSnapshot => {
                Datum::from_bytes(&TransactionSnapshot::receive(input)?.to_bytes())
            }
            Kind::Int2Vector | Kind::OidVector => Datum::from_bytes(&catalog::receive_list(self.ty, input)?),
            Kind::Timetz => Datum::from_fixed(TimeTz::checked(input.int8()?, input.int4()?)?.pack()),
            Kind::Json | Kind::Jsonb | Kind::Jsonpath => receive_json(self.ty.kind, input)?,
            Kind::Inet | Kind::Cidr => Inet::receive(input, self.ty.kind)?.to_datum(),
            Kind::Macaddr => Datum::from_fixed(
                input.array::<6>()?.into_iter().fold(0, |sum, byte| sum << 8 | u64::from(byte)),
            ),
            Kind::Bit | Kind::Varbit => Datum::from_bytes(&receive_bits(input)?),
            Kind::Point => Datum::from_fixed([input.int8()?, input.int8()?]),
            Kind::Void => Datum::from_fixed(0_u8),
            Kind::Text
            | Kind::Varchar
            | Kind::Bpchar
            | Kind::Name
            | Kind::Refcursor
            | Kind::Unknown
            | Kind::Bytea => Datum::from_bytes(input.rest()),
        })
    }
}

fn receive_json(kind: Kind, input: &mut Reader) -> Result<Datum> {
    if kind == Kind::Json {
        let text = utf8::check(input.rest())?.as_bytes();
        return json::validate(text).map(|()| Datum::from_bytes(text));
    }
    let ([version], mut stored) = (input.array()?, Vec::new());
    if version != JSONB_VERSION {
        return Err(Error::internal(format!("unsupported {} version number {version}", kind.name())));
    }
    let parse = if kind == Kind::Jsonb { json::parse } else { json::path::normalize };
    parse(utf8::check(input.rest())?.as_bytes(), &mut stored).map(|()| Datum::from_bytes(&stored))
}
