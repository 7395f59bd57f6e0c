//! The bytes under a connection: a Unix socket, or TCP with or without TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use bytes::BytesMut;
use postgres_protocol::message::frontend;
use stampede_base::os::UnixStream;
use stampede_base::sqlstate::CONNECTION_FAILURE;
use stampede_base::{Error, Result};

use crate::connection::{ANSWER_TIME_LIMIT, broken};
use crate::security::{Security, SslMode};
use crate::{Options, tls};

const CONNECT_TIME_LIMIT: Duration = Duration::from_secs(5);
/// The longest that one read blocks.
const READ_TIME_LIMIT: Duration = Duration::from_millis(50);

pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub struct Transport {
    pub stream: Box<dyn Stream>,
    pub channel_binding: Option<Vec<u8>>,
}

/// A socket on which the server has been told, at most, that TLS will follow.
pub enum Socket {
    Unix(UnixStream),
    Plain(TcpStream),
    BeforeHandshake(TcpStream),
}

impl Socket {
    /// A host that starts with a slash is the directory of a Unix socket, where `mode` means nothing.
    pub fn open(options: &Options, mode: SslMode) -> Result<Self> {
        let [host, port] = ["host", "port"].map(|keyword| options.get(keyword).unwrap_or_default());
        let host = options.get("hostaddr").unwrap_or(host);
        if host.contains(',') || port.contains(',') {
            return Err(Error::unsupported("connecting to one of several hosts"));
        }
        Self::connect(&host, &port, mode).map_err(|cause| {
            Error::new(CONNECTION_FAILURE, format!("could not connect to \"{host}\", port {port}: {cause}"))
        })
    }

    fn connect(host: &str, port: &str, mode: SslMode) -> io::Result<Self> {
        let port: u16 = port.parse().map_err(io::Error::other)?;
        if host.starts_with('/') {
            let socket = UnixStream::connect(format!("{host}/.s.PGSQL.{port}"))?;
            socket.set_write_timeout(Some(ANSWER_TIME_LIMIT))?;
            return socket.set_read_timeout(Some(READ_TIME_LIMIT)).map(|()| Self::Unix(socket));
        }
        let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
        for address in (host, port).to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_TIME_LIMIT));
        }
        let mut socket = outcome?;
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(ANSWER_TIME_LIMIT))?;
        socket.set_read_timeout(Some(ANSWER_TIME_LIMIT))?;
        if mode >= SslMode::Prefer && agrees_to_tls(&mut socket)? {
            return Ok(Self::BeforeHandshake(socket));
        }
        if mode >= SslMode::Require {
            return Err(io::Error::other("server does not support SSL, but SSL was required"));
        }
        socket.set_read_timeout(Some(READ_TIME_LIMIT)).map(|()| Self::Plain(socket))
    }

    pub fn into_transport(self, options: &Options, security: &Security) -> Result<Transport> {
        match self {
            Self::Unix(socket) => Ok(Transport { stream: Box::new(socket), channel_binding: None }),
            Self::Plain(socket) => Ok(Transport { stream: Box::new(socket), channel_binding: None }),
            Self::BeforeHandshake(socket) => {
                let stream = tls::shake_hands(socket, options, security)?;
                stream.sock.set_read_timeout(Some(READ_TIME_LIMIT)).map_err(broken)?;
                Ok(Transport { channel_binding: tls::channel_binding(&stream), stream: Box::new(stream) })
            }
        }
    }
}

/// Reads exactly one byte, so that nothing sent in the clear can later pass for part of the encrypted stream.
fn agrees_to_tls(socket: &mut TcpStream) -> io::Result<bool> {
    let (mut request, mut answer) = (BytesMut::new(), [0]);
    frontend::ssl_request(&mut request);
    socket.write_all(&request)?;
    socket.read_exact(&mut answer)?;
    match &answer {
        b"S" => Ok(true),
        b"N" => Ok(false),
        _ => Err(io::Error::other("received invalid response to SSL negotiation")),
    }
}
