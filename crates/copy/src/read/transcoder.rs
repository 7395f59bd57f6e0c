//! Converts a file to UTF-8 as it arrives.
//!
//! This comes before splitting, because in some encodings a character's second byte can look like a
//! backslash or a delimiter.

use stampede_base::Result;
use stampede_types::Encoding;

pub(super) struct Transcoder {
    encoding: Encoding,
    /// Starts with the character that the last piece cut.
    undecoded: Vec<u8>,
}

impl Transcoder {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, undecoded: Vec::new() }
    }

    /// On an error, `out` has received all the lines before the bad one.
    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.undecoded.extend_from_slice(bytes);
        self.decode(self.encoding.whole_chars_len(&self.undecoded), out)
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.decode(self.undecoded.len(), out)
    }

    fn decode(&mut self, size_bytes: usize, out: &mut Vec<u8>) -> Result<()> {
        let mut append =
            |bytes| self.encoding.decode(bytes).map(|text| out.extend_from_slice(text.as_bytes()));
        let bytes = &self.undecoded[..size_bytes];
        if append(bytes).is_err() {
            let mut lines = bytes.split_inclusive(|byte| b"\r\n".contains(byte));
            lines.try_for_each(append).map_err(|error| error.hint(super::hints::ENCODING))?;
        }
        self.undecoded.drain(..size_bytes);
        Ok(())
    }
}
