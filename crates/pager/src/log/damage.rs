//! Tells a log that ends from one that is damaged.
//!
//! A crash can tear only the last write, and a write starts once the one before it is durable. So if a record that
//! opened a write lies past an invalid one, the invalid one was durable, and may have been acknowledged.

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Lsn, Result};

use super::{Epoch, Next, Reader, Segments};

/// How far past an invalid record the next one is looked for, in case its length is what is damaged.
const SEARCH_BYTES: usize = 32 << 10;
/// Only short records are looked for, which keeps the search linear. Commits are short.
const MAX_SOUGHT_BYTES: usize = 256;

/// Fails if the log goes on after `end`, where a reader found no valid record.
pub fn check_is_end(segments: &Segments, epoch: Epoch, end: Lsn) -> Result<()> {
    let mut window = Reader::new(epoch, end);
    while window.buffered_end().0 < end.0 + SEARCH_BYTES as u64 && window.read_more(segments)? {}
    let mut starts: Vec<_> = window.claimed_end().into_iter().collect();
    starts.extend(window.find_record(SEARCH_BYTES, MAX_SOUGHT_BYTES));
    for start in starts {
        if leads_to_later_write(Reader::new(epoch, start), segments)? {
            return Err(damaged(segments, end));
        }
    }
    Ok(())
}

/// One record is no proof, as a search of so many places can meet a checksum by chance.
fn leads_to_later_write(mut reader: Reader, segments: &Segments) -> Result<bool> {
    let (mut count, mut has_later_write) = (0, false);
    while count < 2 || !has_later_write {
        let Next::Record(whole) = reader.peek_in(segments)? else { return Ok(false) };
        (count, has_later_write) = (count + 1, has_later_write || whole.opens_write);
        if reader.take(whole).is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn damaged(segments: &Segments, position: Lsn) -> Error {
    let (number, offset) = segments.locate(position);
    let path = segments.path(number);
    Error::new(
        DATA_CORRUPTED,
        format!("invalid WAL record at offset {offset} of file \"{}\"", path.display()),
    )
    .detail("Records that were written later follow it, so starting here would lose committed transactions.")
    .hint("Restore a backup, or put a sound copy of the file in its place.")
}
