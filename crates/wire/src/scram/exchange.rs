//! The text of SCRAM's four messages, with no I/O.

use base64::prelude::{BASE64_STANDARD, Engine};
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Result, utf8};

use super::verifier::{Verifier, decode_key};
use crate::violation;

const BOUND_HEADER: &str = "p=tls-server-end-point,,";

/// What came of the offer of channel binding.
#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    NotOffered,
    Declined,
    Chosen(&'a [u8]),
}

/// An exchange that waits for the client's proof.
pub(super) struct Challenge<'a> {
    verifier: &'a Verifier,
    /// The client's first message up to the user's name, and the channel's binding, in base 64. Its last must repeat this.
    binding: String,
    client_first_bare: String,
    nonce: String,
    server_first: String,
}

impl<'a> Challenge<'a> {
    pub fn new(
        client_first: &[u8],
        server_nonce: &str,
        verifier: &'a Verifier,
        binding: Binding,
    ) -> Result<Self> {
        let (header, bare) = split_header(utf8::check(client_first)?, binding)?;
        let channel = if let Binding::Chosen(data) = binding { data } else { &[] };
        if bare.starts_with("m=") {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "client requires an unsupported SCRAM extension"));
        }
        let mut attributes = bare.split(',');
        // The name that counts is the one in the startup packet.
        attribute(attributes.next(), "n")?;
        let client_nonce = attribute(attributes.next(), "r")?;
        if !client_nonce.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(violation("non-printable characters in SCRAM nonce"));
        }
        let nonce = format!("{client_nonce}{server_nonce}");
        let salt = BASE64_STANDARD.encode(&verifier.salt);
        Ok(Self {
            verifier,
            binding: BASE64_STANDARD.encode([header.as_bytes(), channel].concat()),
            client_first_bare: bare.into(),
            server_first: format!("r={nonce},s={salt},i={}", verifier.iterations),
            nonce,
        })
    }

    pub fn server_first(&self) -> &str {
        &self.server_first
    }

    /// Returns the server's last message, or `None` if the password was wrong.
    pub fn verify(self, client_final: &[u8]) -> Result<Option<String>> {
        let (without_proof, proof) = utf8::check(client_final)?.rsplit_once(',').unwrap_or_default();
        let mut attributes = without_proof.split(',');
        if attribute(attributes.next(), "c")? != self.binding {
            return Err(violation("unexpected SCRAM channel-binding attribute in client-final-message"));
        }
        if attribute(attributes.next(), "r")? != self.nonce {
            return Err(violation("invalid SCRAM response").detail("Nonce does not match."));
        }
        let proof = decode_key(attribute(Some(proof), "p")?)
            .ok_or_else(|| malformed("Malformed proof in client-final-message."))?;
        let transcript = [&self.client_first_bare, &self.server_first, without_proof].join(",");
        let signature = self.verifier.check_proof(transcript.as_bytes(), proof);
        Ok(signature.map(|signature| format!("v={}", BASE64_STANDARD.encode(signature))))
    }
}

/// Splits off the part that speaks of channel binding and of acting as another user, which is not offered.
fn split_header<'a>(message: &'a str, binding: Binding) -> Result<(&'a str, &'a str)> {
    if let Binding::Chosen(_) = binding {
        let bare = message.strip_prefix(BOUND_HEADER);
        return bare
            .map(|bare| (BOUND_HEADER, bare))
            .ok_or_else(|| malformed("Unexpected channel-binding type."));
    }
    match message.as_bytes() {
        [b'y', ..] if matches!(binding, Binding::Declined) => {
            Err(violation("SCRAM channel binding negotiation error")
                .detail("The client supports SCRAM channel binding but thinks the server does not."))
        }
        [b'n' | b'y', b',', b',', ..] => Ok(message.split_at(3)),
        [b'n' | b'y', b',', b'a', ..] => Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            "client uses authorization identity, but it is not supported",
        )),
        [b'p', ..] => Err(malformed(
            "The client selected SCRAM-SHA-256 without channel binding, but the SCRAM message includes \
             channel binding data.",
        )),
        [] => Err(malformed("The message is empty.")),
        _ => Err(malformed("Unexpected channel-binding flag.")),
    }
}

fn attribute<'a>(text: Option<&'a str>, name: &str) -> Result<&'a str> {
    text.and_then(|text| text.strip_prefix(name)?.strip_prefix('='))
        .ok_or_else(|| malformed(format!("Expected attribute \"{name}\".")))
}

fn malformed(detail: impl Into<String>) -> Error {
    violation("malformed SCRAM message").detail(detail)
}
