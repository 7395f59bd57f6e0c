//! Stored passwords, and the two older ways of proving one: in the clear, and by an MD5 challenge.
//!
//! On success an exchange leaves its last message in `out`. Every error is fatal.

use std::fmt;
use std::io::{Read, Write};

use md5::{Digest, Md5};
use stampede_base::sqlstate::INVALID_PASSWORD;
use stampede_base::{Error, Result};
use subtle::ConstantTimeEq;

use crate::backend::{self, Authentication};
use crate::body::Body;
use crate::scram::Verifier;
use crate::{Reader, fatal, flush, random_bytes, violation};

const MD5_PREFIX: &str = "md5";

/// What is kept of a password.
pub enum Secret {
    Scram(Verifier),
    /// The hash of the password and the user's name, in hexadecimal.
    Md5(String),
}

impl Secret {
    /// Reads the form that `Display` writes, which is the one in `pg_authid`.
    pub fn parse(text: &str) -> Option<Self> {
        let is_hash =
            |hash: &&str| hash.len() == 32 && hash.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
        let hash = text.strip_prefix(MD5_PREFIX).filter(is_hash);
        hash.map(|hash| Self::Md5(hash.into())).or_else(|| Verifier::parse(text).map(Self::Scram))
    }

    pub fn md5(user: &str, password: &str) -> Self {
        Self::Md5(md5_hex(password, user.as_bytes()))
    }

    pub fn matches(&self, user: &str, password: &str) -> bool {
        match self {
            Self::Scram(verifier) => verifier.matches(password),
            Self::Md5(hash) => md5_hex(password, user.as_bytes()).as_bytes().ct_eq(hash.as_bytes()).into(),
        }
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scram(verifier) => verifier.fmt(f),
            Self::Md5(hash) => write!(f, "{MD5_PREFIX}{hash}"),
        }
    }
}

pub fn ask_in_the_clear(
    reader: &mut Reader,
    stream: &mut (impl Read + Write),
    out: &mut Vec<u8>,
    user: &str,
    secret: &Secret,
) -> Result<()> {
    backend::authentication(out, Authentication::Cleartext, b"");
    let password = ask(reader, stream, out).and_then(|mut answer| answer.string()).map_err(fatal)?;
    conclude(!password.is_empty() && secret.matches(user, password), user, out)
}

/// `hash` is that of [`Secret::Md5`].
pub fn challenge_with_md5(
    reader: &mut Reader,
    stream: &mut (impl Read + Write),
    out: &mut Vec<u8>,
    user: &str,
    hash: &str,
) -> Result<()> {
    let salt = random_bytes::<4>().map_err(fatal)?;
    backend::authentication(out, Authentication::Md5, &salt);
    let answer = ask(reader, stream, out).and_then(|mut answer| answer.string()).map_err(fatal)?;
    let expected = Secret::Md5(md5_hex(hash, &salt)).to_string();
    conclude(answer.as_bytes().ct_eq(expected.as_bytes()).into(), user, out)
}

/// Sends `out`, and returns the client's answer.
pub(crate) fn ask<'a>(
    reader: &'a mut Reader,
    stream: &mut (impl Read + Write),
    out: &mut Vec<u8>,
) -> Result<Body<'a>> {
    flush(out, stream)?;
    let frame = reader.read(stream)?;
    if frame.tag != b'p' {
        return Err(violation(format!("expected password response, got message type {}", frame.tag)));
    }
    Ok(Body(frame.body))
}

pub(crate) fn wrong_password(user: &str) -> Error {
    fatal(Error::new(INVALID_PASSWORD, format!("password authentication failed for user \"{user}\"")))
}

fn conclude(is_right: bool, user: &str, out: &mut Vec<u8>) -> Result<()> {
    is_right.then(|| backend::authentication_ok(out)).ok_or_else(|| wrong_password(user))
}

fn md5_hex(text: &str, salt: &[u8]) -> String {
    let digest = Md5::new().chain_update(text).chain_update(salt).finalize();
    format!("{:032x}", u128::from_be_bytes(digest.into()))
}
