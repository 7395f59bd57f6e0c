//! The bytes of a run's blocks. `README.md` shows the layout.
//!
//! A record leaves out the whole words that its key shares with the key before it, and says exactly how many
//! those are. That is its offset-value code, so a merge never has to work one out. The first record of a
//! block leaves out nothing.

pub const HEADER_BYTES: usize = 12;
pub const MAX_RECORD_HEADER_BYTES: usize = 3 * MAX_NUMBER_BYTES;
const CHECKSUM_BYTES: usize = 4;
const MAX_NUMBER_BYTES: usize = 5;
/// Set in each byte of a number but its last.
const MORE: u8 = 0x80;

/// Sizes include the header.
pub struct Header {
    pub size_bytes: usize,
    /// Zero in a run's first block.
    pub previous_size_bytes: usize,
}

impl Header {
    /// Nothing in it can be trusted before [`is_intact`].
    pub fn read(block: &[u8]) -> Self {
        Self { size_bytes: field(block, 4) as usize, previous_size_bytes: field(block, 8) as usize }
    }
}

/// Fills in the header of a block whose records are in place.
pub fn seal(block: &mut [u8], previous_size_bytes: usize) {
    let size_bytes = block.len() as u32;
    block[4..8].copy_from_slice(&size_bytes.to_le_bytes());
    block[8..12].copy_from_slice(&(previous_size_bytes as u32).to_le_bytes());
    let (checksum, covered) = block.split_at_mut(CHECKSUM_BYTES);
    checksum.copy_from_slice(&crc_fast::crc32_iscsi(covered).to_le_bytes());
}

pub fn is_intact(block: &[u8]) -> bool {
    field(block, 0) == crc_fast::crc32_iscsi(&block[CHECKSUM_BYTES..])
}

fn field(block: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|byte| block[offset + byte]))
}

/// What precedes a record's suffix and payload.
#[derive(Clone, Copy, Default)]
pub struct RecordHeader {
    pub shared_words: usize,
    pub suffix_bytes: usize,
    pub payload_bytes: usize,
}

impl RecordHeader {
    /// Returns how many bytes it took.
    #[inline(always)]
    pub fn write(self, out: &mut [u8]) -> usize {
        let numbers = [self.shared_words, self.suffix_bytes, self.payload_bytes];
        if self.shared_words | self.suffix_bytes | self.payload_bytes < MORE.into() {
            out[..3].copy_from_slice(&numbers.map(|number| number as u8));
            return 3;
        }
        let mut at = 0;
        for mut number in numbers {
            while number >= MORE.into() {
                out[at] = number as u8 | MORE;
                (number, at) = (number >> 7, at + 1);
            }
            out[at] = number as u8;
            at += 1;
        }
        at
    }

    /// Returns it with its size.
    #[inline(always)]
    pub fn read(bytes: &[u8]) -> (Self, usize) {
        let ([shared_words, suffix_bytes, payload_bytes], size_bytes) = match *bytes {
            [a, b, c, ..] if a | b | c < MORE => ([a.into(), b.into(), c.into()], 3),
            _ => read_long_numbers(bytes),
        };
        (Self { shared_words, suffix_bytes, payload_bytes }, size_bytes)
    }
}

fn read_long_numbers(bytes: &[u8]) -> ([usize; 3], usize) {
    let (mut numbers, mut at) = ([0; 3], 0);
    for number in &mut numbers {
        for shift in (0..).step_by(7) {
            *number |= usize::from(bytes[at] & !MORE) << shift;
            at += 1;
            if bytes[at - 1] < MORE {
                break;
            }
        }
    }
    (numbers, at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_changed_byte_fails_the_checksum() {
        let mut block: Vec<u8> = (0..200).collect();
        seal(&mut block, 77);
        assert!(is_intact(&block));
        for byte in 0..block.len() {
            block[byte] ^= 4;
            assert!(!is_intact(&block));
            block[byte] ^= 4;
        }
    }
}
