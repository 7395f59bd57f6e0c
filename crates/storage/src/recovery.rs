//! What checkpoints keep of this crate's memory, and how a start rebuilds it: redo everything, then remove
//! the files that no commit claims, then undo the transactions that had not ended.

use std::sync::Arc;
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use stampede_base::backend::Backend;
use stampede_base::{Pid, Result, TxnId};
use stampede_pager::{FileId, Pager, Recovery, Redo};

use crate::codec::{Decoder, Encoder, from_micros, malformed, to_micros};
use crate::log::LogRecord;
use crate::sequence::Sequences;
use crate::store::CATALOG_DATABASE;
use crate::transaction::Registry;
use crate::undo::{UNDO_DATABASE, UndoAddress};
use crate::{SequenceState, Storage};

/// The files that committed transactions have created and not dropped.
#[derive(Clone, Default)]
pub(crate) struct CommittedFiles(HashSet<FileId>);

impl CommittedFiles {
    pub fn commit(&mut self, created: &[FileId], dropped: &[FileId]) {
        self.0.extend(created);
        for file in dropped {
            self.0.remove(file);
        }
    }

    pub fn contains(&self, file: FileId) -> bool {
        self.0.contains(&file)
    }
}

/// The memory that the log describes, while the store runs.
pub(crate) struct State {
    pub registry: Registry,
    /// Locked while a record that changes it is logged.
    pub committed_files: Mutex<CommittedFiles>,
    pub sequences: Sequences,
    /// On a standby this is what checkpoints keep, as no session here has the transactions in it.
    pub followed: Mutex<Option<Image>>,
}

impl State {
    pub fn resuming(image: &Image, pager: &Pager) -> Self {
        Self {
            registry: Registry::new(image.next_id, image.unfinished.keys().copied().collect()),
            committed_files: Mutex::new(image.committed_files(pager)),
            sequences: Sequences::resuming(image.sequences.iter().map(|(&id, &state)| (id, state))),
            followed: Mutex::default(),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        if let Some(image) = &*self.followed.lock() {
            return image.encode();
        }
        // Read first, so that each id below it is either found unfinished or has its end in the log.
        let next_id = self.registry.next_id();
        let unfinished = self.registry.unfinished();
        let files = self.committed_files.lock().clone();
        let sequences = self.sequences.logged_states();
        Image { next_id, unfinished, files, sequences, last_commit_time: None }.encode()
    }
}

/// [`State`] as plain values. Replaying a record that it already reflects changes nothing in the end.
#[derive(Default)]
pub(crate) struct Image {
    next_id: TxnId,
    /// Each id below `next_id` whose end is not in the log, with what there is to undo.
    unfinished: HashMap<TxnId, UndoAddress>,
    files: CommittedFiles,
    sequences: HashMap<u64, SequenceState>,
    /// The latest among the commits that have been replayed.
    pub last_commit_time: Option<SystemTime>,
}

impl Image {
    pub fn next_id(&self) -> TxnId {
        self.next_id
    }

    pub fn unfinished(&self) -> impl Iterator<Item = TxnId> {
        self.unfinished.keys().copied()
    }

    /// Leaves out the files that a restart has lost, which are the temporary ones.
    pub fn committed_files(&self, pager: &Pager) -> CommittedFiles {
        CommittedFiles(self.files.0.iter().copied().filter(|&file| pager.file(file).is_some()).collect())
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.number(self.next_id.0).files(self.files.0.iter()).number(self.unfinished.len() as u64);
        for (id, last_undo) in &self.unfinished {
            out.number(id.0).number(last_undo.0);
        }
        out.number(self.last_commit_time.map_or(0, to_micros));
        for (&id, state) in &self.sequences {
            state.encode(out.number(id));
        }
        out
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let mut image = Self { next_id: TxnId(1), ..Self::default() };
        let mut input = Decoder(bytes);
        if input.is_empty() {
            return Ok(image);
        }
        image.next_id = TxnId(input.number()?);
        image.files.commit(&input.files()?, &[]);
        for _ in 0..input.number::<u64>()? {
            image.note(TxnId(input.number()?), Some(UndoAddress(input.number()?)));
        }
        image.last_commit_time = Some(input.number::<u64>()?).filter(|&micros| micros != 0).map(from_micros);
        while !input.is_empty() {
            image.sequences.insert(input.number()?, SequenceState::decode(&mut input)?);
        }
        Ok(image)
    }

    pub fn replay(&mut self, record: &LogRecord, redo: &mut Redo) -> Result<()> {
        match *record {
            LogRecord::Change { writer, undo_offset, .. } => {
                let (segment, page) = redo.page(0).ok_or_else(malformed)?;
                self.note(writer, Some(UndoAddress::new(segment, page, undo_offset)));
            }
            LogRecord::Compensation { writer, next, .. } => self.note(writer, Some(next)),
            LogRecord::End { writer, committed_at, ref created, ref dropped } => {
                self.last_commit_time = self.last_commit_time.max(committed_at);
                self.note(writer, None);
                self.files.commit(created, dropped);
            }
            LogRecord::Sequence { id, state: Some(state) } => drop(self.sequences.insert(id, state)),
            LogRecord::Sequence { id, state: None } => drop(self.sequences.remove(&id)),
            LogRecord::Upkeep(_) | LogRecord::Horizon(_) | LogRecord::RestorePoint(_) => {}
        }
        redo.apply(record)
    }

    fn note(&mut self, writer: TxnId, left_to_undo: Option<UndoAddress>) {
        self.unfinished.extend((self.next_id.0..writer.0).map(|id| (TxnId(id), UndoAddress::NONE)));
        self.next_id = self.next_id.max(TxnId(writer.0 + 1));
        match left_to_undo {
            Some(last_undo) => self.unfinished.insert(writer, last_undo),
            None => self.unfinished.remove(&writer),
        };
    }
}

pub(crate) fn redo(recovery: &mut Recovery) -> Result<Image> {
    let mut image = Image::decode(recovery.state())?;
    recovery.replay(|redo| {
        if redo.kind() == stampede_btree::RECORD_KIND {
            stampede_btree::redo(redo)
        } else {
            image.replay(&LogRecord::decode(redo.kind(), redo.payload())?, redo)
        }
    })?;
    Ok(image)
}

pub(crate) fn undo(storage: &Arc<Storage>, image: &Image) -> Result<()> {
    let files = storage.pager.files().into_iter();
    let relations = files.filter(|file| ![UNDO_DATABASE, CATALOG_DATABASE].contains(&file.spec().database));
    let orphans: Vec<_> =
        relations.map(|file| file.id()).filter(|&file| !image.files.contains(file)).collect();
    storage.remove_files(&orphans)?;

    // The order does not matter, as no two of them have written the same row. It is fixed to be repeatable.
    let mut losers: Vec<_> = image.unfinished.iter().collect();
    losers.sort_unstable_by_key(|&(id, _)| id);
    let transaction = storage.connect(&Backend::new(Pid(0)));
    losers.into_iter().try_for_each(|(&id, &last_undo)| {
        if last_undo != UndoAddress::NONE {
            tracing::info!("rolling back unfinished transaction {id}");
        }
        transaction.resume(id, last_undo);
        transaction.rollback()
    })
}
