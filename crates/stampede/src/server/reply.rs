//! Frames what a session has to say, and gathers it into few writes.

use std::cell::{RefCell, RefMut};
use std::time::Duration;

use stampede_base::sqlstate::CONNECTION_FAILURE;
use stampede_base::{Error, Notice, Pid, Result, Severity};
use stampede_engine::{Client, ResultColumn};
use stampede_types::{Encoding, Type};
use stampede_wire::{Format, Reader, backend};

use super::socket::Socket;
use super::stream::Stream;
use super::transcode;

/// This much is worth a write of its own.
const FLUSH_BYTES: usize = 64 << 10;

/// How long a client that isn't reading may delay the end of its session.
const FAREWELL_TIME_LIMIT: Duration = Duration::from_secs(1);

/// The SQLSTATE classes that are the server's trouble and not a statement's: resources, I/O and bugs.
const LOGGED_CLASSES: [&str; 3] = ["53", "58", "XX"];

pub struct Output {
    pub stream: Stream,
    /// Whole messages that have not been sent.
    pub pending: Vec<u8>,
    pub encoding: Encoding,
}

impl Output {
    pub fn new(socket: Socket) -> Self {
        Self { stream: Stream::new(socket), pending: Vec::new(), encoding: Encoding::UTF8 }
    }

    pub fn flush(&mut self) -> Result<()> {
        stampede_wire::flush(&mut self.pending, &mut self.stream)
    }

    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.pending.len() < FLUSH_BYTES { Ok(()) } else { self.flush() }
    }

    /// Queues an error or a notice, whose offset points into `sql`.
    pub fn report(&mut self, report: &Error, sql: &str) {
        let code = report.code.as_str();
        if report.severity == Severity::Fatal {
            tracing::info!("connection ended: {} ({code})", report.message);
        } else if LOGGED_CLASSES.iter().any(|class| code.starts_with(class)) {
            tracing::error!("{} ({code})", report.message);
        }
        self.push_text(|out| backend::report(out, report, sql));
    }

    /// Tells the client why its connection ends, if it is still there to be told.
    pub fn say_farewell(&mut self, reason: Error) {
        if reason.code == CONNECTION_FAILURE {
            return;
        }
        self.stream.socket.set_time_limit(Some(FAREWELL_TIME_LIMIT));
        self.report(&reason.severity(Severity::Fatal), "");
        if let Err(error) = self.flush() {
            tracing::debug!("{}", error.message);
        }
    }

    /// Queues one message that holds names or prose, in the client's encoding.
    fn push_text(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.pending.len();
        write(&mut self.pending);
        if !self.encoding.is_utf8() {
            let message = self.pending.split_off(start);
            transcode::to_client(&message, self.encoding, &mut self.pending);
        }
    }

    fn push_frames(&mut self, frames: &[u8]) -> Result<()> {
        if frames.len() >= FLUSH_BYTES {
            // A worker made these, so a copy would have to fetch them from another core's cache or from memory.
            return self.flush().and_then(|()| stampede_wire::send(frames, &mut self.stream));
        }
        self.pending.extend_from_slice(frames);
        self.flush_if_full()
    }
}

/// The client, for the length of one message. It borrows the output only for each call, since a statement may send
/// notices through another in between.
pub struct Reply<'a> {
    output: &'a RefCell<Output>,
    /// Present for the messages that can start a COPY.
    reader: Option<&'a mut Reader>,
    sql: &'a str,
}

impl<'a> Reply<'a> {
    pub fn new(output: &'a RefCell<Output>, reader: Option<&'a mut Reader>, sql: &'a str) -> Self {
        Self { output, reader, sql }
    }

    fn output(&self) -> RefMut<'a, Output> {
        self.output.borrow_mut()
    }

    fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        write(&mut self.output().pending);
        Ok(())
    }
}

impl Client for Reply<'_> {
    fn columns(&mut self, columns: &[ResultColumn], formats: &[Format]) -> Result<()> {
        let fields = columns.iter().zip(formats).map(|(column, &format)| column.field(format));
        self.output().push_text(|out| backend::row_description(out, fields));
        Ok(())
    }

    fn rows(&mut self, frames: &[u8]) -> Result<()> {
        self.output().push_frames(frames)
    }

    fn complete(&mut self, tag: &str, rows: Option<u64>) -> Result<()> {
        backend::command_complete(&mut self.output().pending, tag, rows);
        self.output().flush_if_full()
    }

    fn notice(&mut self, notice: &Notice) -> Result<()> {
        self.output().report(notice, self.sql);
        self.output().flush()
    }

    fn notification(&mut self, sender: Pid, channel: &str, payload: &str) -> Result<()> {
        self.output().push_text(|out| backend::notification(out, sender, channel, payload));
        self.output().flush_if_full()
    }

    fn parameter_status(&mut self, name: &str, value: &str) -> Result<()> {
        self.output().push_text(|out| backend::parameter_status(out, name, value));
        Ok(())
    }

    fn parameter_types(&mut self, types: &[Type]) -> Result<()> {
        self.push(|out| backend::parameter_description(out, types.iter().map(|ty| ty.oid())))
    }

    fn no_data(&mut self) -> Result<()> {
        self.push(backend::no_data)
    }

    fn suspended(&mut self) -> Result<()> {
        self.push(backend::portal_suspended)
    }

    fn empty_query(&mut self) -> Result<()> {
        self.push(backend::empty_query_response)
    }

    fn begin_copy_in(&mut self, format: Format, columns: usize) -> Result<()> {
        backend::copy_in_response(&mut self.output().pending, format, columns);
        self.output().flush()
    }

    fn read_copy_data(&mut self) -> Result<Option<&[u8]>> {
        let reader = self.reader.as_mut().ok_or_else(|| Error::internal("COPY began outside a statement"))?;
        reader.read_copy_data(&mut self.output.borrow_mut().stream)
    }

    fn begin_copy_out(&mut self, format: Format, columns: usize) -> Result<()> {
        self.push(|out| backend::copy_out_response(out, format, columns))
    }

    fn copy_data(&mut self, frames: &[u8]) -> Result<()> {
        self.output().push_frames(frames)
    }

    fn end_copy_out(&mut self) -> Result<()> {
        self.push(backend::copy_done)
    }
}
