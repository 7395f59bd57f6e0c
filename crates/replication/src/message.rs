//! What a sender and its receiver say to each other inside CopyData, in PostgreSQL's layout.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use stampede_base::sqlstate::PROTOCOL_VIOLATION;
use stampede_base::{Error, Lsn, Result, TxnId};

/// The protocol's clock starts in the year 2000.
const CLOCK_START: Duration = Duration::from_secs(946_684_800);

#[derive(Debug, PartialEq, Eq)]
pub enum Message<'a> {
    /// `end` is how far the sender's log goes.
    Log {
        start: Lsn,
        end: Lsn,
        bytes: &'a [u8],
    },
    Keepalive {
        end: Lsn,
        wants_reply: bool,
    },
    Progress {
        written: Lsn,
        flushed: Lsn,
        replayed: Lsn,
        wants_reply: bool,
    },
    /// The oldest transaction that the replica's snapshots may not see.
    Feedback(Option<TxnId>),
}

impl<'a> Message<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let now =
            SystemTime::now().duration_since(UNIX_EPOCH + CLOCK_START).unwrap_or_default().as_micros() as u64;
        let mut put = |tag, numbers: &[u64], tail: &[u8]| {
            out.push(tag);
            out.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
            out.extend_from_slice(tail);
        };
        match *self {
            Self::Log { start, end, bytes } => put(b'w', &[start.0, end.0, now], bytes),
            Self::Keepalive { end, wants_reply } => put(b'k', &[end.0, now], &[wants_reply.into()]),
            Self::Progress { written, flushed, replayed, wants_reply } => {
                put(b'r', &[written.0, flushed.0, replayed.0, now], &[wants_reply.into()])
            }
            // An id's low half comes first. The last number is for logical slots.
            Self::Feedback(oldest) => put(b'h', &[now, oldest.unwrap_or_default().0.rotate_left(32), 0], &[]),
        }
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        let invalid = || Error::new(PROTOCOL_VIOLATION, "invalid message in replication stream");
        let (tag, body) = bytes.split_first().ok_or_else(invalid)?;
        let (numbers, tail) = body.as_chunks();
        let lsn = |number: &[u8; 8]| Lsn(u64::from_be_bytes(*number));
        Ok(match (tag, numbers, tail) {
            (b'w', [start, end, _, ..], _) => {
                Self::Log { start: lsn(start), end: lsn(end), bytes: &body[24..] }
            }
            (b'k', [end, _], &[flag]) => Self::Keepalive { end: lsn(end), wants_reply: flag != 0 },
            (b'r', [written, flushed, replayed, _], &[flag]) => {
                let [written, flushed, replayed] = [written, flushed, replayed].map(lsn);
                Self::Progress { written, flushed, replayed, wants_reply: flag != 0 }
            }
            (b'h', [_, oldest, _], []) => {
                Self::Feedback(Some(TxnId(lsn(oldest).0.rotate_right(32))).filter(|oldest| oldest.0 != 0))
            }
            _ => return Err(invalid()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_come_back_whole_and_are_refused_when_cut() {
        let (start, end) = (Lsn(1 << 40), Lsn(7));
        for message in [
            Message::Log { start, end, bytes: b"" },
            Message::Keepalive { end, wants_reply: true },
            Message::Progress { written: start, flushed: end, replayed: Lsn(3), wants_reply: false },
            Message::Feedback(Some(TxnId(5 << 32 | 9))),
            Message::Feedback(None),
        ] {
            let mut bytes = Vec::new();
            message.encode(&mut bytes);
            assert_eq!(Message::decode(&bytes).unwrap(), message);
            assert!((0..bytes.len()).all(|length| Message::decode(&bytes[..length]).is_err()));
            stampede_fuzz::check(&[bytes], 500, |mutant| drop(Message::decode(mutant)));
        }
    }
}
