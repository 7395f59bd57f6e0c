//! What the server keeps of a password: enough to check a proof, and too little to make one.

use std::borrow::Cow;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use stampede_base::Result;
use subtle::ConstantTimeEq;

use super::MECHANISM;
use crate::random_bytes;

pub(super) type Key = [u8; 32];

/// PostgreSQL's defaults.
const ITERATIONS: u32 = 4096;
const SALT_BYTES: usize = 16;

/// Bounds the work of checking a password against a verifier that a user supplied.
const MAX_ITERATIONS: u32 = 1 << 20;

#[derive(Clone)]
pub struct Verifier {
    pub(super) iterations: u32,
    pub(super) salt: Vec<u8>,
    stored_key: Key,
    server_key: Key,
}

impl Verifier {
    pub fn from_password(password: &str) -> Result<Self> {
        Ok(Self::derive(password, &random_bytes::<SALT_BYTES>()?, ITERATIONS))
    }

    /// Reads the form that `Display` writes, which is the one in `pg_authid`.
    pub fn parse(text: &str) -> Option<Self> {
        let (parameters, keys) = text.strip_prefix(MECHANISM)?.strip_prefix('$')?.split_once('$')?;
        let (iterations, salt) = parameters.split_once(':')?;
        let (stored_key, server_key) = keys.split_once(':')?;
        Some(Self {
            iterations: iterations
                .parse()
                .ok()
                .filter(|iterations| (1..=MAX_ITERATIONS).contains(iterations))?,
            salt: BASE64_STANDARD.decode(salt).ok()?,
            stored_key: decode_key(stored_key)?,
            server_key: decode_key(server_key)?,
        })
    }

    /// Stands in for a user who doesn't exist. The salt is the same at each attempt, as a real one would be.
    /// No proof matches, since that would take a key whose hash is zero.
    pub fn mock(user: &str, server_secret: &[u8]) -> Self {
        let salt = hmac(server_secret, user.as_bytes())[..SALT_BYTES].to_vec();
        Self { iterations: ITERATIONS, salt, stored_key: Key::default(), server_key: Key::default() }
    }

    pub fn matches(&self, password: &str) -> bool {
        Self::derive(password, &self.salt, self.iterations).stored_key.ct_eq(&self.stored_key).into()
    }

    pub(super) fn derive(password: &str, salt: &[u8], iterations: u32) -> Self {
        // Clients use a password as it is when it cannot be normalised.
        let password = stringprep::saslprep(password).unwrap_or(Cow::Borrowed(password));
        let salted = pbkdf2(password.as_bytes(), salt, iterations);
        Self {
            iterations,
            salt: salt.to_vec(),
            stored_key: Sha256::digest(hmac(&salted, b"Client Key")).into(),
            server_key: hmac(&salted, b"Server Key"),
        }
    }

    /// Returns the server's own signature of the transcript if the client's proof is right.
    pub(super) fn check_proof(&self, transcript: &[u8], proof: Key) -> Option<Key> {
        let client_key = xor(proof, hmac(&self.stored_key, transcript));
        let is_right: bool = Sha256::digest(client_key)[..].ct_eq(&self.stored_key).into();
        is_right.then(|| hmac(&self.server_key, transcript))
    }
}

impl fmt::Display for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [salt, stored_key, server_key] =
            [&self.salt[..], &self.stored_key, &self.server_key].map(|bytes| BASE64_STANDARD.encode(bytes));
        write!(f, "{MECHANISM}${}:{salt}${stored_key}:{server_key}", self.iterations)
    }
}

pub(super) fn decode_key(text: &str) -> Option<Key> {
    BASE64_STANDARD.decode(text).ok()?.try_into().ok()
}

fn hmac(key: &[u8], message: &[u8]) -> Key {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().into()
}

/// The first block of PBKDF2, which is all that SCRAM needs.
fn pbkdf2(password: &[u8], salt: &[u8], iterations: u32) -> Key {
    let first = hmac(password, &[salt, &1u32.to_be_bytes()].concat());
    let rounds = std::iter::successors(Some(first), |previous| Some(hmac(password, previous)));
    rounds.take(iterations as usize).fold(Key::default(), xor)
}

fn xor(left: Key, right: Key) -> Key {
    std::array::from_fn(|position| left[position] ^ right[position])
}
