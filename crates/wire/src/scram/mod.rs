//! The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677).
//!
//! An unknown user goes through the same exchange as a known one, and fails with the same error.

mod binding;
mod exchange;
#[cfg(test)]
mod tests;
mod verifier;

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use stampede_base::Result;

use crate::backend::{self, Authentication};
use crate::body::Body;
use crate::password::{ask, wrong_password};
use crate::{Reader, fatal, random_bytes, violation};
pub use binding::channel_binding;
use exchange::{Binding, Challenge};
pub use verifier::Verifier;

const MECHANISM: &str = "SCRAM-SHA-256";
const BOUND_MECHANISM: &str = "SCRAM-SHA-256-PLUS";
const NONCE_BYTES: usize = 18;

/// Runs the whole exchange. On success its last messages are left in `out`, to be sent with the session's
/// first. Every error is fatal.
pub fn authenticate(
    reader: &mut Reader,
    stream: &mut (impl Read + Write),
    out: &mut Vec<u8>,
    user: &str,
    verifier: &Verifier,
    channel_binding: Option<&[u8]>,
) -> Result<()> {
    let mut converse = || {
        let bound = channel_binding.map(|_| format!("{BOUND_MECHANISM}\0")).unwrap_or_default();
        backend::authentication(out, Authentication::Sasl, format!("{bound}{MECHANISM}\0\0").as_bytes());
        let (binding, client_first) = parse_initial_response(ask(reader, stream, out)?, channel_binding)?;
        let nonce = BASE64_STANDARD.encode(random_bytes::<NONCE_BYTES>()?);
        let challenge = Challenge::new(client_first, &nonce, verifier, binding)?;

        backend::authentication(out, Authentication::SaslContinue, challenge.server_first().as_bytes());
        let server_final =
            challenge.verify(ask(reader, stream, out)?.rest())?.ok_or_else(|| wrong_password(user))?;

        backend::authentication(out, Authentication::SaslFinal, server_final.as_bytes());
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

fn parse_initial_response<'a, 'b>(
    mut body: Body<'a>,
    offer: Option<&'b [u8]>,
) -> Result<(Binding<'b>, &'a [u8])> {
    let binding = match (body.string()?, offer) {
        (MECHANISM, None) => Binding::NotOffered,
        (MECHANISM, Some(_)) => Binding::Declined,
        (BOUND_MECHANISM, Some(data)) => Binding::Chosen(data),
        _ => return Err(violation("client selected an invalid SASL authentication mechanism")),
    };
    let client_first = body.nullable_bytes()?.unwrap_or_default();
    body.finish()?;
    Ok((binding, client_first))
}
