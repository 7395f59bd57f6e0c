//! Streams the durable log to a replica or a backup, and acts on what it reports.

use std::time::{Duration, Instant, SystemTime};

use stampede_base::sqlstate::{CONNECTION_FAILURE, INVALID_PARAMETER_VALUE};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Lsn, Result, Severity, backend};
use stampede_pager::LogBuffer;
use stampede_wire::backend as frames;

use super::{Arrival, Peer};
use crate::message::Message;
use crate::{Replication, SenderStatus};

/// How long a sender with nothing to send leaves its client's reports unread.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(1);
/// How long a shutdown waits for replicas to confirm the end of the log.
const DRAIN_TIME_LIMIT: Duration = Duration::from_secs(5);

struct Sender<'a, 'p> {
    replication: &'a Replication,
    peer: &'a mut Peer<'p>,
    slot: Option<&'a str>,
    status: SenderStatus,
    sent: Lsn,
    sent_at: Instant,
    heard_at: Instant,
    /// A position that has been sent, and when, until the client has replayed it.
    timed: Option<(Lsn, Instant)>,
    out: Vec<u8>,
}

impl Replication {
    pub(super) fn send_log(&self, slot: Option<&str>, start: Lsn, peer: &mut Peer<'_>) -> Result<()> {
        let pager = self.storage.pager();
        if start > pager.flushed() {
            let (start, end) = (start.to_text(), pager.flushed().to_text());
            let message = format!(
                "requested starting point {start} is ahead of the WAL flush position of this server {end}"
            );
            return Err(Error::new(INVALID_PARAMETER_VALUE, message));
        }
        let hold = pager.hold_log(start)?;
        slot.map_or(Ok(()), |slot| pager.use_slot(slot, peer.pid, start))?;
        let mut out = Vec::new();
        frames::copy_both_response(&mut out);
        peer.link.send(&out, None)?;

        let (status, now) = (SenderStatus { state: "catchup", ..SenderStatus::default() }, Instant::now());
        let (sent, sent_at, heard_at) = (start, now, now);
        let mut sender =
            Sender { replication: self, peer, slot, status, sent, sent_at, heard_at, timed: None, out };
        let mut buffer = LogBuffer::default();
        while sender.read_reports()? {
            sender.send_next(&mut buffer)?;
            hold.advance(sender.sent);
            sender.status.sent = Some(sender.sent);
            self.update(|state| _ = state.senders.insert(sender.peer.pid, sender.status.clone()));
        }
        sender.out.clear();
        frames::copy_done(&mut sender.out);
        sender.peer.link.send(&sender.out, None)
    }

    /// Waits a little for the replicas that are streaming to have all of the log.
    pub(crate) fn drain_senders(&self) {
        let (pager, end) = (self.storage.pager(), self.storage.pager().log_end());
        let is_drained = |it: &SenderStatus| it.flushed.or(it.sent).is_none_or(|flushed| flushed >= end);
        if pager.flush(end).is_ok() {
            self.wait_until(DRAIN_TIME_LIMIT, |state| state.senders.values().all(is_drained));
        }
    }
}

impl Sender<'_, '_> {
    /// Returns false once the client has ended the stream.
    fn read_reports(&mut self) -> Result<bool> {
        loop {
            backend::check_interrupts()?;
            match self.peer.link.poll()? {
                Arrival::Done => return Ok(false),
                Arrival::Nothing => break,
                Arrival::Data(bytes) => {
                    match Message::decode(bytes).map_err(|it| it.severity(Severity::Fatal))? {
                        Message::Progress { written, flushed, replayed, wants_reply } => {
                            self.note_progress([written, flushed, replayed])?;
                            if wants_reply {
                                self.send(&Message::Keepalive { end: self.sent, wants_reply: false })?;
                            }
                        }
                        Message::Feedback(oldest) => self.peer.transaction.hold_horizon_for_replica(oldest),
                        Message::Log { .. } | Message::Keepalive { .. } => {}
                    }
                }
            }
            self.heard_at = Instant::now();
        }
        if self.time_limit().is_some_and(|limit| self.heard_at.elapsed() > limit) {
            tracing::warn!("terminating walsender {} due to replication timeout", self.peer.pid);
            return Err(Error::new(CONNECTION_FAILURE, "replication timeout").severity(Severity::Fatal));
        }
        Ok(true)
    }

    fn note_progress(&mut self, positions: [Lsn; 3]) -> Result<()> {
        let status = &mut self.status;
        [status.written, status.flushed, status.replayed] =
            positions.map(|it| Some(it).filter(|it| it.0 != 0));
        status.replied_at = Some(SystemTime::now());
        if let Some((_, since)) = self.timed.take_if(|(timed, _)| status.replayed >= Some(*timed)) {
            status.lag = Some(since.elapsed());
        }
        if let Some((slot, flushed)) = self.slot.zip(status.flushed) {
            self.replication.storage.pager().advance_slot(slot, self.peer.pid, flushed)?;
        }
        Ok(())
    }

    fn send_next(&mut self, buffer: &mut LogBuffer) -> Result<()> {
        let pager = self.replication.storage.pager();
        if self.sent == pager.flushed() {
            self.status.state = "streaming";
        }
        let end = {
            let _shown = wait::report(WaitEvent::WalSenderMain);
            pager.wait_for_log_past(self.sent, POLL_INTERVAL)
        };
        if self.sent < end {
            let bytes = buffer.read(pager, self.sent, end)?;
            self.send(&Message::Log { start: self.sent, end, bytes })?;
            self.sent.0 += bytes.len() as u64;
            self.timed.get_or_insert((end, self.sent_at));
        } else if self.sent_at.elapsed() >= KEEPALIVE_INTERVAL {
            let wants_reply = self.time_limit().is_some_and(|limit| self.heard_at.elapsed() > limit / 2);
            self.send(&Message::Keepalive { end, wants_reply })?;
        }
        Ok(())
    }

    fn send(&mut self, message: &Message<'_>) -> Result<()> {
        self.out.clear();
        frames::copy_data_with(&mut self.out, |out| message.encode(out));
        self.sent_at = Instant::now();
        let limit = self.time_limit();
        self.peer.link.send(&self.out, limit)
    }

    fn time_limit(&self) -> Option<Duration> {
        self.replication.settings().wal_sender_timeout
    }
}
