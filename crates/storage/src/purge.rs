//! Purge follows the undo stream up to the horizon. It removes the index entries that the records marked,
//! and then the segments that it has passed.
//!
//! Its position is not stored: after a restart it reads the remaining segments again, which does no harm.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use stampede_base::workers::catch_panic;
use stampede_base::{Error, PageNo, Result, TxnId};
use stampede_pager::File;

use crate::Storage;
use crate::codec::Decoder;
use crate::log::LogRecord;
use crate::undo::page::{self, FIRST_RECORD_AT};
use crate::undo::{Framed, Undo, UndoRecord};

const INTERVAL: Duration = Duration::from_millis(100);
/// Removing segments syncs the log, so a long round does it for several at a time.
const SEGMENTS_PER_REMOVAL: usize = 16;

/// The entries that this much undo names are purged together, so that those of one leaf meet.
const MAX_BATCH_BYTES: usize = 1 << 20;

/// The first record that has not been purged.
#[derive(Clone, Copy, Default)]
pub(crate) struct PurgeCursor {
    segment: u64,
    page: u32,
    offset: usize,
}

impl Storage {
    /// Frees what no snapshot needs any more. A thread does this by itself, unless configured not to.
    pub fn purge(&self) -> Result<()> {
        self.purge_while(&|| true)
    }

    fn purge_while(&self, should_go_on: &dyn Fn() -> bool) -> Result<()> {
        self.remove_retired()?;
        let mut cursor = self.purge_cursor.lock();
        let horizon = self.advance_horizon()?;
        for segments in self.undo.segments().chunks(SEGMENTS_PER_REMOVAL) {
            let mut passed = Vec::new();
            for segment in segments {
                if !should_go_on() || !self.purge_segment(segment, &mut cursor, horizon)? {
                    break;
                }
                passed.push(segment.id());
            }
            if !passed.is_empty() {
                self.undo.remove(&passed)?;
            }
            if passed.len() < segments.len() {
                break;
            }
        }
        Ok(())
    }

    /// The log hears of it first, so that a standby can wait for its own snapshots.
    fn advance_horizon(&self) -> Result<TxnId> {
        let registry = &self.state.registry;
        let (horizon, _) = registry.find_horizon();
        if horizon > registry.horizon() {
            self.pager.apply_reserved(&LogRecord::Horizon(horizon), &mut [])?;
            registry.set_horizon(horizon);
        }
        Ok(horizon)
    }

    /// Returns whether it got to the end of a segment that takes no more records.
    fn purge_segment(&self, segment: &File, cursor: &mut PurgeCursor, horizon: TxnId) -> Result<bool> {
        if cursor.segment != segment.id().0 {
            *cursor = PurgeCursor { segment: segment.id().0, page: 0, offset: FIRST_RECORD_AT };
        }
        while cursor.page < segment.page_count() {
            let (mut next, mut records, mut is_held_up) = (*cursor, Vec::new(), false);
            while !is_held_up && next.page < segment.page_count() && records.len() < MAX_BATCH_BYTES {
                let page = self.pager.read_for_scan(segment, PageNo(next.page))?;
                is_held_up = page::highest_writer(&page) >= horizon;
                if !is_held_up {
                    let unread = page::records_from(&page, next.offset);
                    records.extend_from_slice(unread);
                    is_held_up = self.undo.is_tail(segment, page.page_no());
                    (next.page, next.offset) = if is_held_up {
                        (next.page, next.offset + unread.len())
                    } else {
                        (next.page + 1, FIRST_RECORD_AT)
                    };
                }
            }
            self.purge_records(Decoder(&records))?;
            *cursor = next;
            if is_held_up {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn purge_records(&self, mut records: Decoder) -> Result<()> {
        let mut by_table = BTreeMap::<_, Vec<_>>::new();
        while !records.is_empty() {
            let record = UndoRecord::decode(Framed::take(&mut records)?.record)?;
            if let Undo::Row(old) = record.action
                && !old.marks.0.is_empty()
            {
                by_table.entry(record.table).or_default().extend(old.marks);
            }
        }
        let mut tables =
            by_table.into_iter().filter_map(|(table, names)| Some((self.pager.file(table)?, names)));
        tables.try_for_each(|(table, names)| self.purge_entries(&table, names))
    }
}

/// Ends by itself once this is dropped.
pub(crate) struct PurgeThread {
    keep_alive: Sender<()>,
    thread: JoinHandle<()>,
}

impl PurgeThread {
    pub fn start(storage: &Arc<Storage>) -> Result<Self> {
        let (keep_alive, stopped) = mpsc::channel();
        let storage = Arc::downgrade(storage);
        let run = move || {
            let is_wanted_after = |pause| stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
            let mut was_failing = false;
            while is_wanted_after(INTERVAL) {
                let Some(storage) = storage.upgrade() else { return };
                let purged = catch_panic(|| storage.purge_while(&|| is_wanted_after(Duration::ZERO)));
                if let (Err(error), false) = (&purged, was_failing) {
                    tracing::warn!("could not purge undo: {}", error.message);
                }
                was_failing = purged.is_err();
            }
        };
        let thread = thread::Builder::new().name("purge".into()).spawn(run);
        Ok(Self { keep_alive, thread: thread.map_err(|cause| Error::io("could not start purge", &cause))? })
    }

    pub fn stop(self) {
        drop(self.keep_alive);
        if self.thread.join().is_err() {
            tracing::warn!("the purge thread had panicked");
        }
    }
}
