//! The control file: the format's version, and the last checkpoint.
//!
//! It is replaced whole by a rename, which is the moment at which a checkpoint takes effect.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::SystemTime;

use stampede_base::sqlstate::{DATA_CORRUPTED, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_base::{Error, Lsn, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::directory::{CONTROL, Directory};
use crate::files::{FileId, FileSpec, PageSet};
use crate::log::{Epoch, LOCAL_TIMELINE};
use crate::varint;

const MAGIC: &[u8] = b"STAMPEDE";
/// Covers everything in the directory, including what other crates put in pages and records.
const FORMAT_VERSION: u32 = 1;

pub struct Control {
    pub segment_bytes: u64,
    pub system_id: u64,
    /// Of the record at `redo`.
    pub epoch: Epoch,
    /// Where replay starts.
    pub redo: Lsn,
    /// Whether the server shut down here, with its unlogged files written.
    pub is_clean: bool,
    pub next_file: FileId,
    pub files: Vec<ListedFile>,
    /// The caller's own state.
    pub state: Vec<u8>,
}

pub struct ListedFile {
    pub id: FileId,
    pub spec: FileSpec,
    pub page_count: u32,
    pub written: PageSet,
}

/// Never zero, and always of one length as a varint. Clients read some such ids as `bigint`.
pub fn random_id() -> u64 {
    RandomState::new().hash_one(SystemTime::now()) >> 2 | 1 << 62
}

impl Control {
    /// Reads the control file, after writing a first one if the directory is new.
    pub fn read_or_create(directory: &Arc<Directory>, segment_bytes: u64) -> Result<Self> {
        if let Some(bytes) = directory.read(CONTROL)? {
            return Self::check_and_decode(&bytes, directory);
        }
        // As in PostgreSQL, the log starts in segment 1, so that no record has a position of zero.
        let (redo, next_file) = (Lsn(segment_bytes), FileId(1));
        let (system_id, epoch) = (random_id(), Epoch { id: 0, timeline: LOCAL_TIMELINE });
        let first = Self {
            segment_bytes,
            system_id,
            epoch,
            redo,
            is_clean: true,
            next_file,
            files: vec![],
            state: vec![],
        };
        first.write(directory)?;
        Ok(first)
    }

    pub fn write(&self, directory: &Arc<Directory>) -> Result<()> {
        let bytes = self.encode();
        directory.replace(CONTROL, &bytes)?;
        // This one has taken effect, and the next may yet find room.
        let _ = directory.reserve_next_control(bytes.len() as u64);
        Ok(())
    }

    fn check_and_decode(bytes: &[u8], directory: &Directory) -> Result<Self> {
        let version =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
        if let Some(version) = version.filter(|&version| version != FORMAT_VERSION) {
            let message = "database files are incompatible with server";
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message).detail(format!(
                "The data directory has format version {version}, and this server reads version {FORMAT_VERSION}."
            )));
        }
        Self::decode(bytes).ok_or_else(|| {
            Error::new(
                DATA_CORRUPTED,
                format!("control file \"{}\" is damaged", directory.root.join(CONTROL).display()),
            )
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = [MAGIC, &FORMAT_VERSION.to_le_bytes()].concat();
        varint::put_all(
            &mut out,
            [self.segment_bytes, self.system_id, self.epoch.id, self.epoch.timeline.into()],
        );
        varint::put_all(&mut out, [self.redo.0, self.is_clean.into()]);
        varint::put_all(&mut out, [self.next_file.0, self.files.len() as u64]);
        for file in &self.files {
            varint::put_all(&mut out, [file.id.0, file.page_count.into()]);
            file.spec.encode(&mut out);
            file.written.encode(&mut out);
        }
        out.extend_from_slice(&self.state);
        out.extend(xxh3_64(&out).to_le_bytes());
        out
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (covered, checksum) = bytes.split_last_chunk()?;
        if xxh3_64(covered) != u64::from_le_bytes(*checksum) {
            return None;
        }
        let input = &mut covered.strip_prefix(MAGIC)?.strip_prefix(&FORMAT_VERSION.to_le_bytes())?;
        let take_file = |input: &mut &[u8]| {
            let (id, page_count) = (FileId(varint::take(input)?), varint::take_u32(input)?);
            Some(ListedFile {
                id,
                page_count,
                spec: FileSpec::decode(input)?,
                written: PageSet::decode(input)?,
            })
        };
        Some(Self {
            segment_bytes: varint::take(input)?,
            system_id: varint::take(input)?,
            epoch: Epoch { id: varint::take(input)?, timeline: varint::take_u32(input)? },
            redo: Lsn(varint::take(input)?),
            is_clean: varint::take(input)? != 0,
            next_file: FileId(varint::take(input)?),
            files: (0..varint::take(input)?).map(|_| take_file(input)).collect::<Option<_>>()?,
            state: input.to_vec(),
        })
    }
}
