//! The few shapes that log records, undo records and checkpoints are written in.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, PageNo, Result, RowId};
use stampede_pager::{FileId, varint};

#[cold]
pub(crate) fn corrupted(message: impl Into<String>) -> Error {
    Error::new(DATA_CORRUPTED, message)
}

pub(crate) fn to_micros(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64
}

pub(crate) fn from_micros(micros: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_micros(micros)
}

pub(crate) trait Encoder {
    fn number(&mut self, value: impl Into<u64>) -> &mut Self;

    /// Bytes whose length the reader knows.
    fn raw(&mut self, bytes: &[u8]) -> &mut Self;

    fn sized(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u64).raw(bytes)
    }

    fn row(&mut self, row: RowId) -> &mut Self {
        self.number(row.page().0).number(row.slot())
    }

    fn files<'a>(&mut self, files: impl ExactSizeIterator<Item = &'a FileId>) -> &mut Self {
        self.number(files.len() as u64);
        files.fold(self, |out, file| out.number(file.0))
    }
}

impl Encoder for Vec<u8> {
    fn number(&mut self, value: impl Into<u64>) -> &mut Self {
        varint::put(self, value.into());
        self
    }

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }
}

/// Holds the bytes that have not been read yet.
#[derive(Clone, Copy)]
pub(crate) struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        varint::take(&mut self.0).and_then(|number| number.try_into().ok()).ok_or_else(malformed)
    }

    #[inline]
    pub fn raw(&mut self, size_bytes: usize) -> Result<&'a [u8]> {
        self.0.split_off(..size_bytes).ok_or_else(malformed)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.raw(N)?.try_into().map_err(|_| malformed())
    }

    #[inline]
    pub fn sized(&mut self) -> Result<&'a [u8]> {
        let size_bytes = self.number()?;
        self.raw(size_bytes)
    }

    #[inline]
    pub fn row(&mut self) -> Result<RowId> {
        Ok(RowId::new(PageNo(self.number()?), self.number()?))
    }

    #[inline]
    pub fn file(&mut self) -> Result<FileId> {
        self.number().map(FileId)
    }

    pub fn files(&mut self) -> Result<Vec<FileId>> {
        (0..self.number::<u64>()?).map(|_| self.file()).collect()
    }
}

#[cold]
pub(crate) fn malformed() -> Error {
    corrupted("a stored record is malformed")
}
