//! Converts the text inside a value's binary form, for a client whose encoding is not UTF-8.

use stampede_base::sqlstate::{INVALID_BINARY_REPRESENTATION, PROTOCOL_VIOLATION};
use stampede_base::{Error, Oid, Result, SqlState, stack};

use crate::{Codec, Encoding, Kind, Type};

const WORD_BYTES: usize = size_of::<u32>();
/// The length word of a NULL member.
const NULL_LEN: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Conversion {
    ToClient(Encoding),
    FromClient(Encoding),
}

impl Conversion {
    /// Appends `binary`, which is a value of type `ty`, with its text converted.
    pub fn value(self, ty: Type, binary: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self {
            _ if ty.is_array => self.array(ty.base_element(), binary, out)?,
            _ if ty.kind == Kind::Record => self.record(ty, binary, out)?,
            _ if !is_sent_as_text(ty) => out.extend_from_slice(binary),
            Self::ToClient(encoding) => out.extend_from_slice(&encoding.encode(binary)?),
            Self::FromClient(encoding) => out.extend_from_slice(encoding.decode(binary)?.as_bytes()),
        }
        Ok(())
    }

    fn array(self, element: Type, mut rest: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let dimensions = copy_word(&mut rest, out)? as usize;
        // The flags and the elements' type, and then each dimension's length and lower bound.
        out.extend_from_slice(take(&mut rest, (2 + 2 * dimensions) * WORD_BYTES, PROTOCOL_VIOLATION)?);
        while !rest.is_empty() {
            self.member(element, &mut rest, out)?;
        }
        Ok(())
    }

    fn record(self, ty: Type, mut rest: &[u8], out: &mut Vec<u8>) -> Result<()> {
        stack::check_depth()?;
        let declared = ty.fields().unwrap_or_default();
        for position in 0..copy_word(&mut rest, out)? as usize {
            let sent = Oid(copy_word(&mut rest, out)?);
            let field = match (self, declared.get(position)) {
                (Self::ToClient(_), _) => Type::from_oid(sent)
                    .ok_or_else(|| Error::unsupported("converting a field of an unknown type"))?,
                // A client may have the ids of another server's types.
                (Self::FromClient(_), Some(field)) => field.ty,
                // The codec refuses a field that the type lacks.
                (Self::FromClient(_), None) => break,
            };
            self.member(field, &mut rest, out)?;
        }
        out.extend_from_slice(rest);
        Ok(())
    }

    /// A length word and the value that it measures.
    fn member(self, ty: Type, rest: &mut &[u8], out: &mut Vec<u8>) -> Result<()> {
        let len = copy_word(rest, out)?;
        if len != NULL_LEN {
            let start = out.len();
            self.value(ty, take(rest, len as usize, INVALID_BINARY_REPRESENTATION)?, out)?;
            let len = (out.len() - start) as u32;
            out[start - WORD_BYTES..start].copy_from_slice(&len.to_be_bytes());
        }
        Ok(())
    }
}

/// The version byte that opens a `jsonb` or a `jsonpath` is the same character in every encoding.
fn is_sent_as_text(ty: Type) -> bool {
    Codec::new(ty).prints_as_stored()
        || matches!(ty.kind, Kind::Json | Kind::Jsonb | Kind::Jsonpath | Kind::Enum | Kind::NodeTree)
}

fn take<'a>(rest: &mut &'a [u8], size_bytes: usize, code: SqlState) -> Result<&'a [u8]> {
    rest.split_off(..size_bytes).ok_or_else(|| Error::new(code, "insufficient data left in message"))
}

fn copy_word(rest: &mut &[u8], out: &mut Vec<u8>) -> Result<u32> {
    let word = take(rest, WORD_BYTES, PROTOCOL_VIOLATION)?;
    out.extend_from_slice(word);
    Ok(word.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
}
