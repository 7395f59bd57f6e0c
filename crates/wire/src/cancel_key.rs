//! The secret that lets another connection cancel a session's statement.

use stampede_base::Result;
use subtle::ConstantTimeEq;

use crate::{Startup, random_bytes};

#[derive(Clone)]
pub struct CancelKey {
    secret: [u8; 32],
    size_bytes: usize,
}

impl CancelKey {
    /// Clients older than protocol 3.2 have room for four bytes only.
    pub fn generate(startup: &Startup) -> Result<Self> {
        let secret = random_bytes()?;
        Ok(Self { secret, size_bytes: if startup.minor_version >= 2 { secret.len() } else { 4 } })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.secret[..self.size_bytes]
    }

    /// Takes as long wherever the first difference is.
    pub fn matches(&self, secret: &[u8]) -> bool {
        self.bytes().ct_eq(secret).into()
    }
}
