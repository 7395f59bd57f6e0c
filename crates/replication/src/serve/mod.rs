//! The server's side of a replication connection.

mod backup;
mod command;
mod sender;

use std::time::{Duration, Instant};

use stampede_base::backend::{Backend, with_current};
use stampede_base::sqlstate::OBJECT_IN_USE;
use stampede_base::wait::WaitEvent;
use stampede_base::{Lsn, Oid, Pid, Result};
use stampede_pager::{LOCAL_TIMELINE, Slot};
use stampede_storage::Transaction;
use stampede_wire::Format;
use stampede_wire::backend::{self, DataRow, Field};

pub use backup::format_time;
pub use command::{Command, check_slot_name};

use crate::{Replication, SenderStatus};

const SLOT_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The client's connection.
pub trait Link {
    /// Sends whole messages at once. It fails if the client has not taken them within `limit`.
    fn send(&mut self, frames: &[u8], limit: Option<Duration>) -> Result<()>;

    /// During a COPY in both directions, what the client has sent. It does not wait.
    fn poll(&mut self) -> Result<Arrival<'_>>;
}

pub enum Arrival<'a> {
    Nothing,
    Data(&'a [u8]),
    Done,
}

/// A session that runs a command.
pub struct Peer<'a> {
    pub pid: Pid,
    pub transaction: &'a Transaction,
    pub link: &'a mut dyn Link,
    /// Gives a setting's value.
    pub show: &'a dyn Fn(&str) -> Result<String>,
}

/// A column's name, and its type's id and size.
type Column<'a> = (&'a str, (u32, i16));

const TEXT: (u32, i16) = (25, -1);
const INT4: (u32, i16) = (23, 4);
const INT8: (u32, i16) = (20, 8);
const OID: (u32, i16) = (26, 4);

impl Replication {
    /// Runs a command, and sends all of its answer.
    pub fn serve(&self, command: Command, mut peer: Peer<'_>) -> Result<()> {
        let (pager, timeline) = (self.storage.pager(), Some(LOCAL_TIMELINE.to_string()));
        let mut out = Vec::new();
        let tag = match command {
            Command::IdentifySystem => {
                let columns = [("systemid", TEXT), ("timeline", INT4), ("xlogpos", TEXT), ("dbname", TEXT)];
                let row =
                    [Some(pager.system_id().to_string()), timeline, Some(pager.flushed().to_text()), None];
                write_rows(&mut out, columns, [row]);
                "IDENTIFY_SYSTEM"
            }
            Command::Show(name) => {
                write_rows(&mut out, [(&name, TEXT)], [[Some((peer.show)(&name)?)]]);
                "SHOW"
            }
            Command::CreateSlot { name, is_temporary, reserves } => {
                self.create_slot(&name, reserves, is_temporary.then_some(peer.pid))?;
                let names = ["slot_name", "consistent_point", "snapshot_name", "output_plugin"];
                write_rows(
                    &mut out,
                    names.map(|name| (name, TEXT)),
                    [[Some(name), Some(Lsn(0).to_text()), None, None]],
                );
                "CREATE_REPLICATION_SLOT"
            }
            Command::ReadSlot(name) => {
                let slot = pager.slots().remove(&name);
                let restart = slot.and_then(|slot| slot.restart).map(Lsn::to_text);
                let row = [slot.map(|_| "physical".into()), restart.clone(), restart.and(timeline)];
                write_rows(
                    &mut out,
                    [("slot_type", TEXT), ("restart_lsn", TEXT), ("restart_tli", INT8)],
                    [row],
                );
                "READ_REPLICATION_SLOT"
            }
            Command::DropSlot { name, waits } => {
                self.drop_slot(&name, peer.pid, waits)?;
                "DROP_REPLICATION_SLOT"
            }
            Command::BaseBackup(options) => {
                self.as_sender(&mut peer, "backup", |peer| self.send_backup(options, peer))?;
                "BASE_BACKUP"
            }
            Command::Start { slot, start } => {
                self.as_sender(&mut peer, "catchup", |peer| self.send_log(slot.as_deref(), start, peer))?;
                "START_REPLICATION"
            }
        };
        backend::command_complete(&mut out, tag, None);
        peer.link.send(&out, None)
    }

    /// A slot with an `owner` is temporary.
    pub fn create_slot(&self, name: &str, reserves: bool, owner: Option<Pid>) -> Result<Slot> {
        check_slot_name(name)?;
        self.storage.pager().create_slot(name, reserves, owner)
    }

    fn drop_slot(&self, name: &str, pid: Pid, waits: bool) -> Result<()> {
        let pause = |own: &Backend| {
            own.wait_until(WaitEvent::ObjectLock, Some(Instant::now() + SLOT_POLL_INTERVAL), || false)
        };
        loop {
            match self.storage.pager().drop_slot(name, pid) {
                Err(error) if waits && error.code == OBJECT_IN_USE => {
                    _ = with_current(pause).ok_or(error)??
                }
                outcome => return outcome,
            }
        }
    }

    fn as_sender(
        &self,
        peer: &mut Peer<'_>,
        doing: &'static str,
        work: impl FnOnce(&mut Peer<'_>) -> Result<()>,
    ) -> Result<()> {
        let status = SenderStatus { state: doing, ..SenderStatus::default() };
        self.update(|state| _ = state.senders.insert(peer.pid, status));
        let outcome = stampede_base::workers::catch_panic(|| work(peer));
        peer.transaction.hold_horizon_for_replica(None);
        self.storage.pager().release_slots(peer.pid, false);
        self.update(|state| _ = state.senders.remove(&peer.pid));
        outcome
    }
}

fn write_rows<const N: usize>(
    out: &mut Vec<u8>,
    columns: [Column<'_>; N],
    rows: impl IntoIterator<Item = [Option<String>; N]>,
) {
    let field = |(name, (oid, type_size))| {
        let (table, type_oid, format) = (Oid(0), Oid(oid), Format::Text);
        Field { name, table, column_number: 0, type_oid, type_size, type_modifier: -1, format }
    };
    backend::row_description(out, columns.into_iter().map(field));
    for values in rows {
        let mut row = DataRow::begin(out, N);
        for value in values {
            match value {
                Some(text) => row.value(text.as_bytes()),
                None => row.null(),
            }
        }
    }
}
