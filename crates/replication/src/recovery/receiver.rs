//! Feeds a recovery with the primary's stream, and tells the primary how far it has come.
//!
//! The thread that receives also replays, so all that has been received is in the log, and a promotion loses none.

use std::time::{Duration, Instant, SystemTime};

use stampede_base::sqlstate::{CONNECTION_FAILURE, PROTOCOL_VIOLATION};
use stampede_base::{Error, Lsn, Result, TxnId};
use stampede_client::{Connection, Options};
use stampede_pager::Halt;

use super::Recovery;
use crate::message::Message;
use crate::{Pause, ReceiverStatus, Settings, check_slot_name};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);

struct Stream {
    connection: Connection,
    heard_at: Instant,
    /// What the primary was last told, and when.
    reported: Option<((Lsn, Option<TxnId>), Instant)>,
}

impl Recovery {
    /// Streams for as long as it can and should. Returns false if that ended in trouble which time may mend.
    pub(super) fn stream(&mut self) -> Result<bool> {
        let settings = self.replication.settings();
        if settings.primary_conninfo.is_empty() {
            return Ok(false);
        }
        self.standby.follower.forget_received();
        let outcome = self.connect(&settings).and_then(|stream| self.receive(stream, &settings));
        self.replication.update(|state| state.recovery.receiver = None);
        self.replication.storage.pager().check_running()?;
        let Err(error) = outcome else { return Ok(true) };
        if self.complaint != error.message {
            tracing::warn!("could not stream from the primary: {}", error.message);
            self.complaint.clone_from(&error.message);
        }
        Ok(false)
    }

    fn connect(&mut self, settings: &Settings) -> Result<Stream> {
        let (pager, mut options) =
            (self.replication.storage.pager(), Options::parse(&settings.primary_conninfo)?);
        options.set("replication", "true");
        options.set("application_name", options.get("application_name").unwrap_or("walreceiver".into()));
        let mut connection = Connection::open(&options)?;
        let identity = connection.query("IDENTIFY_SYSTEM")?;
        if identity.first().and_then(|row| row.first()) != Some(&Some(pager.system_id().to_string())) {
            let message = "database system identifier differs between the primary and standby";
            return Err(Error::new(CONNECTION_FAILURE, message));
        }
        let (start, slot) = (pager.log_end(), settings.primary_slot_name.clone());
        let clause = if slot.is_empty() {
            String::new()
        } else {
            check_slot_name(&slot).map(|()| format!("SLOT {slot}"))?
        };
        connection.begin_copy_both(&format!("START_REPLICATION {clause} PHYSICAL {}", start.to_text()))?;
        if self.complaint != diverged().message {
            tracing::info!("started streaming WAL from primary at {}", start.to_text());
            self.complaint.clear();
        }
        let (host, port) =
            (options.get("host").unwrap_or_default(), options.get("port").and_then(|it| it.parse().ok()));
        let status =
            ReceiverStatus { host, port, slot, start, latest_end: start, heard_at: SystemTime::now() };
        self.replication.update(|state| state.recovery.receiver = Some(status));
        Ok(Stream { connection, heard_at: Instant::now(), reported: None })
    }

    /// A promotion waits until the standby has what the primary had when it was last heard from.
    fn receive(&mut self, mut stream: Stream, began_with: &Settings) -> Result<()> {
        let (pager, mut sender_end, mut last_wanted) =
            (self.replication.storage.pager().clone(), Lsn(0), None);
        loop {
            let (settings, pieces) = (self.replication.settings(), stream.connection.receive_copy_data()?);
            if !pieces.is_empty() {
                stream.heard_at = Instant::now();
                sender_end = self.take_in(&pieces, &mut stream)?;
            } else if settings.wal_receiver_timeout.is_some_and(|limit| stream.heard_at.elapsed() > limit) {
                return Err(Error::new(CONNECTION_FAILURE, "terminating walreceiver due to timeout"));
            }
            let oldest =
                settings.hot_standby_feedback.then(|| self.replication.storage.undo_status().horizon);
            stream.report(pager.log_end(), oldest)?;
            let state = self.replication.state.lock();
            let is_promoted = state.recovery.is_promotion_wanted
                && (pieces.is_empty() || pager.log_end() >= *last_wanted.get_or_insert(sender_end));
            let is_redirected = (&settings.primary_conninfo, &settings.primary_slot_name)
                != (&began_with.primary_conninfo, &began_with.primary_slot_name);
            let is_paused = state.recovery.pause != Pause::NotPaused && !state.recovery.is_promotion_wanted;
            if self.is_at_target || state.is_stopping || is_promoted || is_redirected || is_paused {
                return Ok(());
            }
        }
    }

    /// Returns how far the sender's log goes.
    fn take_in(&mut self, pieces: &[impl AsRef<[u8]>], stream: &mut Stream) -> Result<Lsn> {
        let mut sender_end = Lsn(0);
        for piece in pieces {
            match Message::decode(piece.as_ref())? {
                Message::Log { start, end, bytes } if start == self.standby.follower.received_end() => {
                    self.standby.follower.receive(bytes);
                    sender_end = end;
                }
                Message::Keepalive { end, wants_reply } => {
                    stream.reported.take_if(|_| wants_reply);
                    sender_end = end;
                }
                _ => return Err(Error::new(PROTOCOL_VIOLATION, "unexpected message in replication stream")),
            }
        }
        let (halt, replayed) = (self.replay()?, self.replication.storage.pager().log_end());
        self.replication.update(|state| {
            state.recovery.received = Some(replayed);
            if let Some(receiver) = &mut state.recovery.receiver {
                (receiver.latest_end, receiver.heard_at) = (sender_end, SystemTime::now());
            }
        });
        // The sender's log ends with a whole record, so what is left over is no part of one.
        let is_left_over = self.standby.follower.received_end() == sender_end && replayed < sender_end;
        if halt == Halt::Invalid || (halt == Halt::Starved && is_left_over) {
            Err(diverged())
        } else {
            Ok(sender_end)
        }
    }
}

fn diverged() -> Error {
    Error::new(
        CONNECTION_FAILURE,
        "its log does not continue this server's, which needs a new backup to follow it",
    )
}

impl Stream {
    fn report(&mut self, end: Lsn, oldest: Option<TxnId>) -> Result<()> {
        if self.reported.is_some_and(|(last, at)| last == (end, oldest) && at.elapsed() < REPORT_INTERVAL) {
            return Ok(());
        }
        self.reported = Some(((end, oldest), Instant::now()));
        let progress = Message::Progress { written: end, flushed: end, replayed: end, wants_reply: false };
        [progress, Message::Feedback(oldest)].iter().try_for_each(|message| {
            let mut bytes = Vec::new();
            message.encode(&mut bytes);
            self.connection.send_copy_data(&bytes)
        })
    }
}
