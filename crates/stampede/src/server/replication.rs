//! A replication connection: each Query message is a command, which the engine answers in full.

use std::time::Duration;

use stampede_base::sqlstate::PROTOCOL_VIOLATION;
use stampede_base::{Error, Result, Severity};
use stampede_engine::{Arrival, Link, Sender};
use stampede_wire::backend::{self, TransactionStatus};
use stampede_wire::{Message, Reader};

use super::reply::Output;

pub struct Connection {
    sender: Sender,
    client: Client,
}

struct Client {
    reader: Reader,
    output: Output,
}

impl Connection {
    pub fn new(sender: Sender, reader: Reader, output: Output) -> Self {
        Self { sender, client: Client { reader, output } }
    }

    pub fn run(mut self) {
        let _installed = self.sender.backend().install();
        if let Err(error) = self.converse() {
            self.client.output.say_farewell(self.sender.ending().unwrap_or(error));
        }
    }

    fn converse(&mut self) -> Result<()> {
        let Self { sender, client } = self;
        sender
            .parameters()
            .for_each(|(name, value)| backend::parameter_status(&mut client.output.pending, name, &value));
        loop {
            backend::ready_for_query(&mut client.output.pending, TransactionStatus::Idle);
            client.output.flush()?;
            let Some(command) = client.read_command()? else { return Ok(()) };
            match sender.run(&command, client) {
                Err(error) if error.severity == Severity::Fatal => return Err(error),
                Err(error) => client.output.report(&error, ""),
                Ok(()) => {}
            }
        }
    }
}

impl Client {
    /// `None` if the client says goodbye.
    fn read_command(&mut self) -> Result<Option<String>> {
        loop {
            match self.reader.read(&mut self.output.stream)?.parse()? {
                Message::Query(command) => return Ok(Some(command.into())),
                Message::Terminate => return Ok(None),
                // What is left of a stream that failed.
                Message::CopyData(_) | Message::CopyDone | Message::CopyFail(_) => {}
                _ => return Err(unexpected()),
            }
        }
    }
}

impl Link for Client {
    fn send(&mut self, frames: &[u8], limit: Option<Duration>) -> Result<()> {
        self.output.stream.socket.set_time_limit(limit);
        let sent = stampede_wire::send(frames, &mut self.output.stream);
        self.output.stream.socket.set_time_limit(None);
        sent
    }

    fn poll(&mut self) -> Result<Arrival<'_>> {
        let stream = &mut self.output.stream;
        if !self.reader.has_message() && !stream.has_decrypted_bytes() && !stream.socket.is_readable() {
            return Ok(Arrival::Nothing);
        }
        match self.reader.read(stream)?.parse()? {
            Message::CopyData(bytes) => Ok(Arrival::Data(bytes)),
            Message::CopyDone => Ok(Arrival::Done),
            Message::Terminate => Err(stampede_wire::closed_by_client()),
            _ => Err(unexpected()),
        }
    }
}

fn unexpected() -> Error {
    Error::new(PROTOCOL_VIOLATION, "unexpected message in a replication connection").severity(Severity::Fatal)
}
