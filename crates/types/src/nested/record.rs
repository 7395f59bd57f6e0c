//! Row values: each field's type, length and bytes, end to end.

use stampede_base::{Result, stack};

use super::{check_size, quote_from, write_member};
use crate::reader::Reader;
use crate::scalar::is_space;
use crate::{Codec, Formats, Type};

const NULL_LEN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Record<'a>(&'a [u8]);

impl<'a> Record<'a> {
    pub fn read(value: &'a [u8]) -> Self {
        Self(value)
    }

    pub fn write<'f>(
        fields: impl Iterator<Item = (Type, Option<&'f [u8]>)>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let record_start = out.len();
        for (ty, field) in fields {
            out.extend_from_slice([ty.tag(), NULL_LEN].map(u32::to_le_bytes).as_flattened());
            if let Some(value) = field {
                let start = out.len();
                write_member(ty, value, out);
                check_size(out.len() - record_start)?;
                let len = (out.len() - start) as u32;
                out[start - size_of::<u32>()..start].copy_from_slice(&len.to_le_bytes());
            }
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.fields().count()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fields(&self) -> impl Iterator<Item = (Type, Option<&'a [u8]>)> + Clone + use<'a> {
        let mut input = Reader(self.0);
        std::iter::from_fn(move || {
            let ty = Type::from_tag(u32::from_le_bytes(input.chunk()?))?;
            match u32::from_le_bytes(input.chunk()?) {
                NULL_LEN => Some((ty, None)),
                len => Some((ty, Some(input.take(len as usize)?))),
            }
        })
    }
}

pub(crate) fn print_record(record: Record, formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
    stack::check_depth()?;
    let is_special = |&byte: &u8| matches!(byte, b'"' | b'\\' | b'(' | b')' | b',') || is_space(byte);
    out.push(b'(');
    for (position, (ty, field)) in record.fields().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        if let Some(value) = field {
            let start = out.len();
            Codec::new(ty).print(value, formats, out)?;
            if out.len() == start || out[start..].iter().any(is_special) {
                quote_from(start, |byte| byte, out)?;
            }
        }
    }
    out.push(b')');
    Ok(())
}
