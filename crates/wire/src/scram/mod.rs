//! The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677), without channel binding.
//!
//! An unknown user goes through the same exchange as a known one, and fails with the same error.

mod exchange;
#[cfg(test)]
mod tests;
mod verifier;

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use stampede_base::sqlstate::INVALID_PASSWORD;
use stampede_base::{Error, Result};

use crate::backend::{self, Authentication};
use crate::body::Body;
use crate::{Reader, fatal, flush, random_bytes, violation};
use exchange::Challenge;
pub use verifier::Verifier;

const MECHANISM: &str = "SCRAM-SHA-256";
const NONCE_BYTES: usize = 18;

/// Runs the whole exchange. On success its last messages are left in `out`, to be sent with the session's
/// first. Every error is fatal.
pub fn authenticate(
    reader: &mut Reader,
    stream: &mut (impl Read + Write),
    out: &mut Vec<u8>,
    user: &str,
    verifier: &Verifier,
) -> Result<()> {
    let mut converse = || {
        backend::authentication(out, Authentication::Sasl, &format!("{MECHANISM}\0\0"));
        let client_first = parse_initial_response(ask(reader, stream, out)?)?;
        let nonce = BASE64_STANDARD.encode(random_bytes::<NONCE_BYTES>()?);
        let challenge = Challenge::new(client_first, &nonce, verifier)?;

        backend::authentication(out, Authentication::SaslContinue, challenge.server_first());
        let server_final = challenge.verify(ask(reader, stream, out)?.rest())?.ok_or_else(|| {
            Error::new(INVALID_PASSWORD, format!("password authentication failed for user \"{user}\""))
        })?;

        backend::authentication(out, Authentication::SaslFinal, &server_final);
        backend::authentication_ok(out);
        Ok(())
    };
    converse().map_err(fatal)
}

/// A password of 120 random bits, which needs no quoting in a shell or a URL.
pub fn generate_password() -> Result<String> {
    // Characters that are easily mistaken for each other are left out.
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    let bytes = random_bytes::<24>()?;
    Ok(bytes.iter().map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()])).collect())
}

/// Sends `out`, and returns the client's answer.
fn ask<'a>(reader: &'a mut Reader, stream: &mut (impl Read + Write), out: &mut Vec<u8>) -> Result<Body<'a>> {
    flush(out, stream)?;
    let frame = reader.read(stream)?;
    if frame.tag != b'p' {
        return Err(violation(format!("expected SASL response, got message type {}", frame.tag)));
    }
    Ok(Body(frame.body))
}

fn parse_initial_response(mut body: Body<'_>) -> Result<&[u8]> {
    if body.string()? != MECHANISM {
        return Err(violation("client selected an invalid SASL authentication mechanism"));
    }
    let client_first = body.nullable_bytes()?.unwrap_or_default();
    body.finish()?;
    Ok(client_first)
}
