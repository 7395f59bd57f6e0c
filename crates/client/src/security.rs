//! The protection that a connection's options ask for. One that isn't built is refused, never ignored.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};

use crate::Options;

/// Each keyword that can demand a protection which isn't built, with the values that demand none.
const UNBUILT: [(&str, &[&str]); 7] = [
    ("gssencmode", &["disable", "prefer"]),
    ("require_auth", &[]),
    ("requirepeer", &[]),
    ("sslcert", &[]),
    ("sslcertmode", &["disable", "allow"]),
    ("sslcrl", &[]),
    ("sslcrldir", &[]),
];

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Disable,
    Prefer,
    Require,
}

pub struct Security {
    pub mode: SslMode,
    pub binding: Binding,
    pub allows_tls_1_2: bool,
}

impl Security {
    pub fn of(options: &Options) -> Result<Self> {
        use SslMode::*;
        for (keyword, harmless) in UNBUILT {
            if let Some(value) = options.get(keyword).filter(|value| !harmless.contains(&value.as_str())) {
                return Err(Error::unsupported(format!("connecting with {keyword}={value}")));
            }
        }
        if options.get("sslrootcert").is_some_and(|file| file == "system") {
            return Err(Error::unsupported("sslrootcert=system").hint("Name a file of certificates."));
        }
        let modes = [
            ("disable", Disable),
            ("allow", Allow),
            ("prefer", Prefer),
            ("require", Require),
            ("verify-ca", VerifyCa),
            ("verify-full", VerifyFull),
        ];
        let bindings =
            [("disable", Binding::Disable), ("prefer", Binding::Prefer), ("require", Binding::Require)];
        let versions = [("TLSv1", true), ("TLSv1.1", true), ("TLSv1.2", true), ("TLSv1.3", false)];
        Ok(Self {
            mode: choose(options, "sslmode", &modes)?.unwrap_or(Prefer),
            binding: choose(options, "channel_binding", &bindings)?.unwrap_or(Binding::Prefer),
            allows_tls_1_2: choose(options, "ssl_min_protocol_version", &versions)?.unwrap_or(true),
        })
    }
}

fn choose<T: Copy>(options: &Options, keyword: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let Some(value) = options.get(keyword) else { return Ok(None) };
    match choices.iter().find(|(name, _)| *name == value) {
        Some(&(_, choice)) => Ok(Some(choice)),
        None => Err(Error::new(INVALID_PARAMETER_VALUE, format!("invalid {keyword} value: \"{value}\""))),
    }
}
