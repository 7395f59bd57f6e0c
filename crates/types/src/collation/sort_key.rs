//! ICU's sort keys, with a shortcut for plain text that gives the very same bytes.
//!
//! A key is the primary weights of the characters, then a tail with their accents and case. Most ASCII
//! characters have one primary weight whatever stands beside them, and no accent or case. The key of a string
//! of those is a table look-up for each, and a tail that depends only on their number. Which characters those
//! are in a language is learnt by asking the collator.

use icu_collator::CollatorBorrowed;

/// Comes between the primary weights and the tail.
const LEVEL_SEPARATOR: u8 = 1;

const MAX_PLAIN_CHARS: usize = 128;

pub(super) struct SortKeys {
    /// Each byte's primary weight, of one byte and a zero or of two bytes. Zeros if it is not plain.
    weights: [[u8; 2]; 256],
    /// By the number of characters.
    tails: Vec<Vec<u8>>,
}

impl SortKeys {
    pub fn learn(collator: &CollatorBorrowed) -> Self {
        let key_of = |text: &[u8]| {
            let mut key = Vec::new();
            let Ok(()) = collator.write_sort_key_utf8_to(text, &mut key);
            let primary_bytes = key.iter().position(|&byte| byte == LEVEL_SEPARATOR).unwrap_or(key.len());
            (key, primary_bytes)
        };
        let tail_of = |chars: usize| {
            let (mut key, primary_bytes) = key_of(&b"e".repeat(chars));
            key.split_off(primary_bytes)
        };
        let mut keys = Self { weights: [[0; 2]; 256], tails: (0..=MAX_PLAIN_CHARS).map(tail_of).collect() };
        let mut plain = Vec::new();
        for byte in (b'a'..=b'z').chain(b'0'..=b'9').chain(*b" _-.@/,:'") {
            keys.weights[usize::from(byte)] = match key_of(&[byte]) {
                (key, 1) => [key[0], 0],
                (key, 2) => [key[0], key[1]],
                _ => continue,
            };
            plain.push(byte);
            let is_right = |text: [u8; 2]| {
                let mut key = Vec::new();
                keys.write_plain(&text, &mut key) && key == key_of(&text).0
            };
            // A contraction such as Czech's "ch" shows in a pair, and so does the start of a longer one.
            if !plain.iter().all(|&other| is_right([byte, other]) && is_right([other, byte])) {
                keys.weights[usize::from(byte)] = [0; 2];
                plain.pop();
            }
        }
        keys
    }

    #[inline]
    pub fn write(&self, collator: &CollatorBorrowed, text: &[u8], out: &mut Vec<u8>) {
        if !self.write_plain(text, out) {
            let Ok(()) = collator.write_sort_key_utf8_to(text, out);
        }
    }

    /// Returns false, having written nothing, unless all of `text` is plain.
    #[inline]
    fn write_plain(&self, text: &[u8], out: &mut Vec<u8>) -> bool {
        let Some(tail) = self.tails.get(text.len()) else { return false };
        let (start, mut end) = (out.len(), out.len());
        out.resize(start + 2 * text.len(), 0);
        for &byte in text {
            let weight = self.weights[usize::from(byte)];
            if weight[0] == 0 {
                out.truncate(start);
                return false;
            }
            out[end..end + 2].copy_from_slice(&weight);
            end += 1 + usize::from(weight[1] != 0);
        }
        out.truncate(end);
        out.extend_from_slice(tail);
        true
    }
}
