//! Reads the input of COPY FROM, and cuts it into chunks of whole rows.

use std::fs::File;
use std::io::{ErrorKind, Read};

use stampede_base::progress::Count;
use stampede_base::sqlstate::WRONG_OBJECT_TYPE;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Result, backend, progress};
use stampede_copy::{Chunk, Splitter};

use crate::client::Client;

const READ_BYTES: usize = 256 << 10;

pub(super) struct Input<'a> {
    source: Source<'a>,
    splitter: Splitter,
    /// The rest of a message that is too large to split at once.
    surplus: std::collections::VecDeque<Chunk>,
    has_ended: bool,
    _progress: progress::Running,
}

enum Source<'a> {
    Client(&'a mut dyn Client),
    File { file: File, buffer: Vec<u8> },
}

impl<'a> Input<'a> {
    pub fn from_client(client: &'a mut dyn Client, splitter: Splitter) -> Self {
        Self::new(Source::Client(client), splitter, None)
    }

    pub fn from_file(path: &str, splitter: Splitter) -> Result<Self> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
        let (metadata, file) = opened.map_err(|cause| {
            Error::io(format!("could not open file \"{path}\" for reading"), &cause).hint(
                "COPY FROM instructs the server process to read a file. You may want a client-side facility such as psql's \\copy.",
            )
        })?;
        if metadata.is_dir() {
            return Err(Error::new(WRONG_OBJECT_TYPE, format!("\"{path}\" is a directory")));
        }
        let size_bytes = metadata.is_file().then_some(metadata.len());
        Ok(Self::new(Source::File { file, buffer: vec![0; READ_BYTES] }, splitter, size_bytes))
    }

    fn new(source: Source<'a>, splitter: Splitter, size_bytes: Option<u64>) -> Self {
        let _progress = progress::begin(progress::LOADING, "bytes", size_bytes);
        Self { source, splitter, surplus: Default::default(), has_ended: false, _progress }
    }

    /// Whether every chunk has been taken.
    pub fn is_exhausted(&self) -> bool {
        self.has_ended && self.surplus.is_empty()
    }

    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        while self.surplus.is_empty() && !self.has_ended {
            backend::check_interrupts()?;
            let Some(bytes) = self.source.read()? else {
                self.has_ended = true;
                return self.splitter.finish();
            };
            progress::add(Count::Bytes, bytes.len() as u64);
            for piece in bytes.chunks(READ_BYTES) {
                self.surplus.extend(self.splitter.push(piece)?);
            }
        }
        Ok(self.surplus.pop_front().inspect(|chunk| progress::advance(chunk.size_bytes() as u64)))
    }
}

impl Source<'_> {
    fn read(&mut self) -> Result<Option<&[u8]>> {
        match self {
            Self::Client(client) => client.read_copy_data(),
            Self::File { file, buffer } => {
                let _shown = wait::report(WaitEvent::CopyFileRead);
                match file.read(buffer) {
                    Ok(0) => Ok(None),
                    Ok(size_bytes) => Ok(Some(&buffer[..size_bytes])),
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => Ok(Some(&[])),
                    Err(cause) => Err(Error::io("could not read from COPY file", &cause)),
                }
            }
        }
    }
}
