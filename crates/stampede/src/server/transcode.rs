//! Rewrites messages for a client whose encoding is not UTF-8, so that the rest of the server sees only UTF-8.
//!
//! Row values and COPY data are not touched: the engine converts them, as it knows their types.

use stampede_base::sqlstate::PROTOCOL_VIOLATION;
use stampede_base::{Error, Result};
use stampede_types::Encoding;
use stampede_wire::Frame;

/// What follows a column's name in a RowDescription.
const FIELD_TAIL_BYTES: usize = 18;

/// The same message in UTF-8, kept in `buffer` if it had to be converted.
#[inline]
pub fn from_client<'a>(frame: Frame<'a>, encoding: Encoding, buffer: &'a mut Vec<u8>) -> Result<Frame<'a>> {
    if encoding.is_utf8() || frame.body.is_ascii() {
        return Ok(frame);
    }
    let convert = |text: &[u8]| Ok(encoding.decode(text)?.into_owned().into_bytes());
    let mut body = Rewriter { rest: frame.body, out: buffer, convert: &convert };
    match frame.tag {
        // The byte that opens Describe and Close is a letter, and passes as part of the name.
        b'Q' | b'E' | b'D' | b'C' => body.strings(1)?,
        b'P' => body.strings(2)?,
        b'B' => body.strings(2).and_then(|()| body.parameters())?,
        _ => return Ok(frame),
    }
    body.copy(body.rest.len())?;
    Ok(Frame { tag: frame.tag, body: buffer })
}

/// Appends a RowDescription, a notification, or a message made only of strings. A character that the
/// encoding lacks becomes a question mark, as an error must reach the client somehow.
pub fn to_client(message: &[u8], encoding: Encoding, out: &mut Vec<u8>) {
    let Some((&[tag, ..], rest)) = message.split_first_chunk::<5>() else { return };
    let convert = |text: &[u8]| Ok(encode_lossily(text, encoding));
    let mut converted = Vec::new();
    let mut body = Rewriter { rest, out: &mut converted, convert: &convert };
    let (head_bytes, tail_bytes) = match tag {
        b'T' => (2, FIELD_TAIL_BYTES),
        // The sender's process id.
        b'A' => (4, 0),
        _ => (0, 0),
    };
    let mut outcome = body.copy(head_bytes);
    while outcome.is_ok() && !body.rest.is_empty() {
        outcome = body.strings(1).and_then(|()| body.copy(tail_bytes));
    }
    out.push(tag);
    out.extend((converted.len() as u32 + 4).to_be_bytes());
    out.extend(converted);
}

fn encode_lossily(text: &[u8], encoding: Encoding) -> Vec<u8> {
    let mut encoded = Vec::new();
    for character in String::from_utf8_lossy(text).chars() {
        let mut bytes = [0; 4];
        let converted = encoding.encode(character.encode_utf8(&mut bytes).as_bytes());
        encoded.extend_from_slice(converted.as_deref().unwrap_or(b"?"));
    }
    encoded
}

/// Copies a message's body field by field, converting those that are text.
struct Rewriter<'a> {
    rest: &'a [u8],
    out: &'a mut Vec<u8>,
    convert: &'a dyn Fn(&[u8]) -> Result<Vec<u8>>,
}

impl<'a> Rewriter<'a> {
    fn take(&mut self, size_bytes: usize) -> Result<&'a [u8]> {
        let field = self.rest.split_off(..size_bytes);
        field.ok_or_else(|| Error::new(PROTOCOL_VIOLATION, "insufficient data left in message"))
    }

    fn copy(&mut self, size_bytes: usize) -> Result<&'a [u8]> {
        self.take(size_bytes).inspect(|field| self.out.extend_from_slice(field))
    }

    fn strings(&mut self, count: usize) -> Result<()> {
        for _ in 0..count {
            let text = self.take(self.rest.iter().take_while(|&&byte| byte != 0).count())?;
            self.out.extend((self.convert)(text)?);
            self.copy(1)?;
        }
        Ok(())
    }

    /// The format codes and values of a Bind.
    fn parameters(&mut self) -> Result<()> {
        let code_count = big_endian(self.copy(2)?);
        let codes: Vec<usize> = self.copy(2 * code_count)?.chunks(2).map(big_endian).collect();
        for index in 0..big_endian(self.copy(2)?) {
            let length = self.take(4)?;
            if length == (-1i32).to_be_bytes() {
                self.out.extend_from_slice(length);
                continue;
            }
            let value = self.take(big_endian(length))?;
            let is_text = codes.get(index).or(codes.first()).is_none_or(|&code| code == 0);
            let value = if is_text { (self.convert)(value)? } else { value.to_vec() };
            self.out.extend((value.len() as u32).to_be_bytes());
            self.out.extend(value);
        }
        Ok(())
    }
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn latin1() -> Encoding {
        Encoding::from_name("latin1").unwrap()
    }

    #[test]
    fn bind_converts_text_parameters_and_leaves_binary_ones() {
        let body = b"\0s\xE9\0\0\x03\0\0\0\x01\0\0\0\x03\0\0\0\x01\xE9\0\0\0\x01\xE9\xFF\xFF\xFF\xFF\0\0";
        let expected =
            b"\0s\xC3\xA9\0\0\x03\0\0\0\x01\0\0\0\x03\0\0\0\x02\xC3\xA9\0\0\0\x01\xE9\xFF\xFF\xFF\xFF\0\0";
        let mut buffer = Vec::new();
        assert_eq!(from_client(Frame { tag: b'B', body }, latin1(), &mut buffer).unwrap().body, expected);
    }

    #[test]
    fn a_notification_keeps_its_senders_process_id() {
        let mut out = Vec::new();
        to_client(b"A\0\0\0\x0D\0\0\xC3\x88a\0\xC3\xA9\0", latin1(), &mut out);
        assert_eq!(out, b"A\0\0\0\x0C\0\0\xC3\x88a\0\xE9\0");
    }

    #[test]
    fn an_error_reaches_a_client_whose_encoding_lacks_its_characters() {
        let mut out = Vec::new();
        to_client("E\0\0\0\x0CMé語\0\0".as_bytes(), latin1(), &mut out);
        assert_eq!(out, b"E\0\0\0\x09M\xE9?\0\0");
    }
}
