//! Just enough of a PostgreSQL client, sharing no code with the server.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::process::PATIENCE;

const PROTOCOL_VERSION: u32 = 3 << 16;
const CANCEL_REQUEST_CODE: u32 = 80_877_102;

/// What a call fails with if the connection breaks, in place of the server's SQLSTATE.
pub const DISCONNECTED: &str = "disconnected";

pub type Outcome<T> = Result<T, String>;

pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub struct Client {
    stream: Box<dyn Stream>,
    /// The body of BackendKeyData.
    pub cancel_key: Vec<u8>,
    /// The message of the last error that was a bug in the server.
    pub internal_error: Option<String>,
}

pub fn open_socket(port: u16) -> Outcome<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port)).map_err(disconnected)?;
    stream.set_read_timeout(Some(PATIENCE)).and(stream.set_nodelay(true)).map_err(disconnected)?;
    Ok(stream)
}

/// Returns once the server has dealt with the request.
pub fn cancel(port: u16, key: &[u8]) {
    let mut stream = open_socket(port).unwrap();
    stream.write_all(&with_length(&[&CANCEL_REQUEST_CODE.to_be_bytes(), key].concat())).unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();
}

impl Client {
    pub fn log_in(stream: impl Stream + 'static, user: &str, password: &str) -> Outcome<Self> {
        Self::log_in_to("postgres", stream, user, password)
    }

    pub fn log_in_to(
        database: &str,
        stream: impl Stream + 'static,
        user: &str,
        password: &str,
    ) -> Outcome<Self> {
        let mut client = Self { stream: Box::new(stream), cancel_key: Vec::new(), internal_error: None };
        let parameters = format!("user\0{user}\0database\0{database}\0\0");
        client.write(&with_length(&[&PROTOCOL_VERSION.to_be_bytes(), parameters.as_bytes()].concat()))?;
        client.authenticate(password)?;
        client.read_until_ready()?;
        Ok(client)
    }

    /// The rows, each with `|` between its values.
    pub fn query(&mut self, sql: &str) -> Outcome<Vec<String>> {
        self.start_query(sql)?;
        self.read_until_ready()
    }

    pub fn start_query(&mut self, sql: &str) -> Outcome<()> {
        self.send(b'Q', format!("{sql}\0").as_bytes())
    }

    /// Sends Parse, Bind and Execute, and no Sync.
    pub fn start_extended(&mut self, sql: &str) -> Outcome<()> {
        self.send(b'P', format!("\0{sql}\0\0\0").as_bytes())?;
        self.send(b'B', &[0; 8])?;
        self.send(b'E', &[0; 5])
    }

    pub fn send(&mut self, tag: u8, body: &[u8]) -> Outcome<()> {
        self.write(&[&[tag], &with_length(body)[..]].concat())
    }

    pub fn read_until_ready(&mut self) -> Outcome<Vec<String>> {
        let mut outcome = Ok(Vec::new());
        loop {
            match self.receive() {
                Ok((b'Z', _)) => return outcome,
                Ok((b'D', body)) => outcome.iter_mut().for_each(|rows| rows.push(row_text(&body))),
                Ok((b'K', body)) => self.cancel_key = body,
                Ok(_) => {}
                Err(code) if code == DISCONNECTED => return outcome.and(Err(code)),
                Err(code) => outcome = Err(code),
            }
        }
    }

    /// An ErrorResponse comes back as its SQLSTATE.
    pub fn receive(&mut self) -> Outcome<(u8, Vec<u8>)> {
        let mut header = [0; 5];
        self.stream.read_exact(&mut header).map_err(disconnected)?;
        let [tag, length @ ..] = header;
        let mut body = vec![0; u32::from_be_bytes(length) as usize - length.len()];
        self.stream.read_exact(&mut body).map_err(disconnected)?;
        if tag == b'E' {
            let fields = String::from_utf8_lossy(&body);
            let field = |tag| fields.split('\0').find_map(|field| field.strip_prefix(tag)).map(str::to_owned);
            let code = field('C').unwrap();
            if code.starts_with("XX") {
                self.internal_error = field('M');
            }
            return Err(code);
        }
        Ok((tag, body))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Outcome<()> {
        self.stream.write_all(bytes).map_err(disconnected)
    }

    /// SCRAM-SHA-256, as in RFC 5802, unless the server asks for nothing.
    fn authenticate(&mut self, password: &str) -> Outcome<()> {
        match self.receive()? {
            (b'R', request) if request == [0; 4] => return Ok(()),
            request => assert_eq!(request, (b'R', b"\0\0\0\x0aSCRAM-SHA-256\0\0".to_vec())),
        }
        let first = "n=,r=nonce";
        let length = (first.len() as u32 + 3).to_be_bytes();
        self.send(b'p', &[b"SCRAM-SHA-256\0", &length[..], b"n,,", first.as_bytes()].concat())?;

        let challenge = String::from_utf8(self.receive()?.1.split_off(4)).unwrap();
        let field = |name: &str| challenge.split(',').find_map(|field| field.strip_prefix(name)).unwrap();
        let mut block = [BASE64_STANDARD.decode(field("s=")).unwrap(), vec![0, 0, 0, 1]].concat();
        let mut salted = vec![0; 32];
        for _ in 0..field("i=").parse().unwrap() {
            block = hmac(password.as_bytes(), &block);
            salted = xor(&salted, &block);
        }
        let last = format!("c=biws,r={}", field("r="));
        let key = hmac(&salted, b"Client Key");
        let proof = xor(&key, &hmac(&Sha256::digest(&key), format!("{first},{challenge},{last}").as_bytes()));
        self.send(b'p', format!("{last},p={}", BASE64_STANDARD.encode(proof)).as_bytes())
    }
}

fn disconnected(cause: io::Error) -> String {
    assert_ne!(cause.kind(), io::ErrorKind::WouldBlock, "the server did not answer");
    DISCONNECTED.to_owned()
}

fn with_length(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 4).to_be_bytes(), body].concat()
}

fn row_text(body: &[u8]) -> String {
    let (mut rest, mut values) = (&body[2..], Vec::new());
    while let Some((&length, after)) = rest.split_first_chunk() {
        let value;
        (value, rest) = after.split_at(i32::from_be_bytes(length).max(0) as usize);
        values.push(String::from_utf8_lossy(value));
    }
    values.join("|")
}

fn hmac(key: &[u8], message: &[u8]) -> Vec<u8> {
    Hmac::<Sha256>::new_from_slice(key).unwrap().chain_update(message).finalize().into_bytes().to_vec()
}

fn xor(left: &[u8], right: &[u8]) -> Vec<u8> {
    left.iter().zip(right).map(|(left, right)| left ^ right).collect()
}
