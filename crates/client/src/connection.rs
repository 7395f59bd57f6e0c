//! An open connection, and the messages on it.

use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ErrorResponseBody, Header, Message};
use postgres_protocol::message::frontend;
use stampede_base::sqlstate::{CONNECTION_FAILURE, PROTOCOL_VIOLATION};
use stampede_base::{Error, Result};

use crate::transport::Stream;

/// For any answer that is waited for.
pub(crate) const ANSWER_TIME_LIMIT: Duration = Duration::from_secs(30);
const READ_BYTES: usize = 256 << 10;
/// The library does not know this message.
const COPY_BOTH_RESPONSE: u8 = b'W';

/// Values as text.
pub type Row = Vec<Option<String>>;

pub struct Connection {
    stream: Box<dyn Stream>,
    received: BytesMut,
    scratch: Vec<u8>,
}

impl Connection {
    pub(crate) fn over(stream: Box<dyn Stream>) -> Self {
        Self { stream, received: BytesMut::new(), scratch: vec![0; READ_BYTES] }
    }

    /// The rows of all of the text's statements.
    pub fn query(&mut self, sql: &str) -> Result<Vec<Row>> {
        self.send(|out| frontend::query(sql, out))?;
        self.read_until_ready()
    }

    /// Runs a command whose answer is a COPY in both directions.
    pub fn begin_copy_both(&mut self, command: &str) -> Result<()> {
        self.send(|out| frontend::query(command, out))?;
        loop {
            match self.wait_for_header()? {
                header if header.tag() == COPY_BOTH_RESPONSE => {
                    self.received.advance(1 + header.len() as usize);
                    return Ok(());
                }
                _ if matches!(self.receive()?, Message::ReadyForQuery(_)) => return Err(unexpected()),
                _ => {}
            }
        }
    }

    pub fn send_copy_data(&mut self, data: &[u8]) -> Result<()> {
        self.send(|out| frontend::CopyData::new(data).map(|message| message.write(out)))
    }

    /// Returns what one read brings, which may be nothing. The end of the COPY is an error.
    pub fn receive_copy_data(&mut self) -> Result<Vec<Bytes>> {
        if self.whole_header()?.is_none() {
            self.read_once()?;
        }
        let mut pieces = Vec::new();
        // What came before an error is returned first.
        while self.whole_header()?.is_some_and(|header| header.tag() == b'd' || pieces.is_empty()) {
            match self.receive()? {
                Message::CopyData(body) => pieces.push(body.into_bytes()),
                Message::NoticeResponse(_) | Message::ParameterStatus(_) => {}
                _ => return Err(Error::new(CONNECTION_FAILURE, "the server ended the stream")),
            }
        }
        Ok(pieces)
    }

    pub(crate) fn send(&mut self, write: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Result<()> {
        let mut out = BytesMut::new();
        write(&mut out).map_err(broken)?;
        self.stream.write_all(&out).and_then(|()| self.stream.flush()).map_err(broken)
    }

    /// An ErrorResponse comes back as an error.
    pub(crate) fn receive(&mut self) -> Result<Message> {
        self.wait_for_header()?;
        match Message::parse(&mut self.received).map_err(broken)?.ok_or_else(unexpected)? {
            Message::ErrorResponse(body) => Err(reported(&body)),
            message => Ok(message),
        }
    }

    pub(crate) fn read_until_ready(&mut self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        loop {
            match self.receive() {
                Ok(Message::DataRow(body)) => {
                    let text = |range| String::from_utf8_lossy(&body.buffer()[range]).into_owned();
                    rows.push(body.ranges().map(|range| Ok(range.map(text))).collect().map_err(broken)?);
                }
                Ok(Message::ReadyForQuery(_)) => return Ok(rows),
                Ok(_) => {}
                Err(error) => {
                    // Leaves the connection ready for the next query, if it is still there.
                    while self.receive().is_ok_and(|it| !matches!(it, Message::ReadyForQuery(_))) {}
                    return Err(error);
                }
            }
        }
    }

    fn whole_header(&self) -> Result<Option<Header>> {
        let header = Header::parse(&self.received).map_err(broken)?;
        Ok(header.filter(|header| (header.len() as usize) < self.received.len()))
    }

    fn wait_for_header(&mut self) -> Result<Header> {
        let began = Instant::now();
        while began.elapsed() < ANSWER_TIME_LIMIT {
            match self.whole_header()? {
                Some(header) => return Ok(header),
                None => self.read_once()?,
            }
        }
        Err(broken(ErrorKind::TimedOut.into()))
    }

    fn read_once(&mut self) -> Result<()> {
        match self.stream.read(&mut self.scratch) {
            Ok(0) => Err(broken(ErrorKind::UnexpectedEof.into())),
            Ok(count) => {
                self.received.extend_from_slice(&self.scratch[..count]);
                Ok(())
            }
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(()),
            Err(cause) => Err(broken(cause)),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let mut out = BytesMut::new();
        frontend::terminate(&mut out);
        // The server may have gone first.
        let _ = self.stream.write_all(&out);
    }
}

fn reported(body: &ErrorResponseBody) -> Error {
    let message = body.fields().find(|field| Ok(field.type_() == b'M')).ok().flatten();
    let message = message.map(|field| String::from_utf8_lossy(field.value_bytes()).into_owned());
    Error::new(CONNECTION_FAILURE, message.unwrap_or_default())
}

pub(crate) fn broken(cause: io::Error) -> Error {
    Error::new(CONNECTION_FAILURE, format!("the connection to the server failed: {cause}"))
}

pub(crate) fn unexpected() -> Error {
    Error::new(PROTOCOL_VIOLATION, "unexpected message from the server")
}
