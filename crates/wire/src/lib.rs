//! PostgreSQL's protocol, versions 3.0 and 3.2, from the server's side.
//!
//! The crate owns no socket. Messages from the client borrow from one [`Reader`], and messages to it are
//! appended to any `Vec<u8>`, so that workers can frame rows themselves. A session that calls [`flush`] only
//! when its reader has no message left makes one read and one write per round trip.

pub mod backend;
mod body;
mod cancel_key;
mod frontend;
pub mod password;
mod reader;
pub mod scram;
mod startup;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use stampede_base::sqlstate::{CONNECTION_FAILURE, PROTOCOL_VIOLATION};
use stampede_base::{Error, Result, Severity};

pub use cancel_key::CancelKey;
pub use frontend::{Bind, Format, Formats, Frame, Message, Oids, Parameter, Parameters, Target};
pub use reader::Reader;
pub use startup::{Opening, Startup, read_startup};

/// A buffer that one large message grew past this is given back, so that idle sessions stay small.
const MAX_IDLE_BUFFER_BYTES: usize = 1 << 20;

/// Sends `out` and empties it.
pub fn flush(out: &mut Vec<u8>, sink: &mut dyn Write) -> Result<()> {
    let sent = send(out, sink);
    out.clear();
    out.shrink_to(MAX_IDLE_BUFFER_BYTES);
    sent
}

pub fn send(messages: &[u8], sink: &mut dyn Write) -> Result<()> {
    let sent = sink.write_all(messages).and_then(|()| sink.flush());
    sent.map_err(|cause| connection_failure("could not send data to client", &cause))
}

pub fn closed_by_client() -> Error {
    fatal(Error::new(CONNECTION_FAILURE, "unexpected EOF on client connection"))
}

fn connection_failure(action: &str, cause: &io::Error) -> Error {
    fatal(Error::new(CONNECTION_FAILURE, format!("{action}: {cause}")))
}

fn violation(message: impl Into<String>) -> Error {
    Error::new(PROTOCOL_VIOLATION, message)
}

fn fatal(error: Error) -> Error {
    error.severity(Severity::Fatal)
}

/// Bytes that are fit for secrets.
fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::internal(format!("could not generate random values: {cause}")))?;
    Ok(bytes)
}
