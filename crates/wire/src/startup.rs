//! What a connection says first: which encryption it would like, then a session to start or one to cancel.

use std::io::{Read, Write};

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_AUTHORIZATION_SPECIFICATION, SYNTAX_ERROR};
use stampede_base::{Error, Pid, Result};

use crate::body::{Body, truncated};
use crate::{Reader, backend, fatal, flush, violation};

const MAJOR_VERSION: u16 = 3;
const LATEST_MINOR_VERSION: u16 = 2;

/// Requests stand where the version would, as its two halves.
const CANCEL_REQUEST: (u16, u16) = (1234, 5678);
const SSL_REQUEST: (u16, u16) = (1234, 5679);
const GSS_REQUEST: (u16, u16) = (1234, 5680);

const MAX_CANCEL_KEY_BYTES: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub enum Opening {
    /// The client has been told to begin a TLS handshake. Another opening follows that.
    Encryption,
    Session(Startup),
    Cancel {
        pid: Pid,
        secret: Vec<u8>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Startup {
    pub minor_version: u16,
    pub user: String,
    pub database: String,
    pub replication: Option<String>,
    /// To be applied in order: those from `options` come first, so that the others override them.
    pub settings: Vec<(String, String)>,
}

/// Answers requests for encryption and settles the version on the way. Every error is fatal.
pub fn read_startup(
    reader: &mut Reader,
    stream: &mut (impl Read + Write),
    offers_tls: bool,
) -> Result<Opening> {
    negotiate(reader, stream, offers_tls).map_err(fatal)
}

fn negotiate(reader: &mut Reader, stream: &mut (impl Read + Write), offers_tls: bool) -> Result<Opening> {
    let mut declined = Vec::new();
    loop {
        let mut body = Body(reader.read_packet(stream)?);
        match (body.u16()?, body.u16()?) {
            CANCEL_REQUEST => return parse_cancel(body),
            request @ (SSL_REQUEST | GSS_REQUEST) if !declined.contains(&request) => {
                declined.push(request);
                let accepts = offers_tls && request == SSL_REQUEST;
                flush(&mut vec![if accepts { b'S' } else { b'N' }], stream)?;
                // Anyone on the way could have put these bytes there.
                if !reader.unread_bytes().is_empty() {
                    let kind = if request == SSL_REQUEST { "SSL" } else { "GSSAPI encryption" };
                    return Err(violation(format!("received unencrypted data after {kind} request")));
                } else if accepts {
                    return Ok(Opening::Encryption);
                }
            }
            (MAJOR_VERSION, minor_version) => {
                let (startup, extensions) = Startup::parse(body, minor_version.min(LATEST_MINOR_VERSION))?;
                if startup.minor_version != minor_version || !extensions.is_empty() {
                    let version = u32::from(MAJOR_VERSION) << 16 | u32::from(startup.minor_version);
                    let mut out = Vec::new();
                    backend::negotiate_protocol_version(&mut out, version, &extensions);
                    flush(&mut out, stream)?;
                }
                return Ok(Opening::Session(startup));
            }
            (major, minor) => {
                let supported = format!("{MAJOR_VERSION}.0 to {MAJOR_VERSION}.{LATEST_MINOR_VERSION}");
                let message =
                    format!("unsupported frontend protocol {major}.{minor}: server supports {supported}");
                return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
            }
        }
    }
}

fn parse_cancel(mut body: Body) -> Result<Opening> {
    let pid = Pid(body.i32()? as u32);
    let secret = body.rest();
    if !(1..=MAX_CANCEL_KEY_BYTES).contains(&secret.len()) {
        return Err(violation("invalid length of cancel key in cancel request packet"));
    }
    Ok(Opening::Cancel { pid, secret: secret.to_vec() })
}

impl Startup {
    /// Also returns the protocol extensions that were asked for. None is known.
    fn parse(mut body: Body, minor_version: u16) -> Result<(Self, Vec<String>)> {
        let bad_layout = || violation("invalid startup packet layout: expected terminator as last byte");
        let mut startup = Self { minor_version, ..Self::default() };
        let (mut extensions, mut parameters) = (Vec::new(), Vec::new());
        while body.0 != [0] {
            if !matches!(body.0, [1..=u8::MAX, .., 0, 0]) {
                return Err(bad_layout());
            }
            match (body.string()?, body.string()?) {
                ("user", name) => startup.user = truncated(name).into(),
                ("database", name) => startup.database = truncated(name).into(),
                ("replication", value) => startup.replication = Some(value.into()),
                ("options", options) => startup.settings = parse_options(options)?,
                (name, _) if name.starts_with("_pq_.") => extensions.push(name.into()),
                (name, value) => parameters.push((name.into(), value.into())),
            }
        }
        startup.settings.append(&mut parameters);
        if startup.user.is_empty() {
            let message = "no PostgreSQL user name specified in startup packet";
            return Err(Error::new(INVALID_AUTHORIZATION_SPECIFICATION, message));
        }
        if startup.database.is_empty() {
            startup.database.clone_from(&startup.user);
        }
        Ok((startup, extensions))
    }
}

/// Reads `-c name=value`, `-cname=value` and `--name=value`.
fn parse_options(options: &str) -> Result<Vec<(String, String)>> {
    let mut settings = Vec::new();
    let mut words = split_words(options).into_iter();
    while let Some(word) = words.next() {
        let (switch, assignment) = match word.split_at_checked(2) {
            Some(("-c", "")) => ("-c ", words.next()),
            Some(("-c", rest)) => ("-c ", Some(rest.into())),
            Some(("--", rest)) => ("--", Some(rest.into())),
            _ => ("", None),
        };
        let assignment = assignment.ok_or_else(|| {
            Error::new(SYNTAX_ERROR, format!("invalid command-line argument for server process: {word}"))
                .hint("Write each setting as -c name=value.")
        })?;
        let (name, value) = assignment
            .split_once('=')
            .ok_or_else(|| Error::new(SYNTAX_ERROR, format!("{switch}{assignment} requires a value")))?;
        settings.push((name.replace('-', "_"), value.into()));
    }
    Ok(settings)
}

/// Splits at white space. A backslash makes the next character part of the word.
fn split_words(text: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            _ if character.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
