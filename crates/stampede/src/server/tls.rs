//! The server's certificate and key, and the versions of TLS that it speaks.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::NoServerSessionStorage;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{InconsistentKeys, ProtocolVersion, ServerConfig, ServerConnection, SupportedCipherSuite};
use stampede_base::sqlstate::CONFIG_FILE_ERROR;
use stampede_base::{Error, Result, os};
use stampede_engine::{Encryption, Engine};
use stampede_wire::scram;

/// The name of the protocol in TLS's negotiation. A client that starts with a handshake must ask for it.
pub const PROTOCOL_NAME: &[u8] = b"postgresql";

pub struct Tls {
    pub config: Arc<ServerConfig>,
    pub channel_binding: Option<Vec<u8>>,
}

impl Tls {
    /// `None` if `ssl` is off.
    pub fn load(engine: &Engine) -> Result<Option<Self>> {
        let setting = |name| engine.setting(name).unwrap_or_default();
        if setting("ssl") != "on" {
            return Ok(None);
        }
        let chain = read_certificates(&engine.path_of("ssl_cert_file"))?;
        let key = read_key(&engine.path_of("ssl_key_file"))?;
        let channel_binding = chain.first().and_then(|own| scram::channel_binding(own));

        let (least, most) = (setting("ssl_min_protocol_version"), setting("ssl_max_protocol_version"));
        let versions = [("TLSv1.2", &TLS12), ("TLSv1.3", &TLS13)].into_iter();
        let versions = versions.filter(|&(name, _)| *least <= *name && (most.is_empty() || *name <= *most));
        let (provider, refused) =
            (provider(), |cause| Error::new(CONFIG_FILE_ERROR, format!("could not set up SSL: {cause}")));
        let identity = identity(chain, key, &provider).map_err(refused)?;
        let mut config = ServerConfig::builder_with_provider(Arc::new(provider))
            .with_protocol_versions(&versions.map(|(_, version)| version).collect::<Vec<_>>())
            .map_err(refused)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        config.alpn_protocols = vec![PROTOCOL_NAME.into()];
        config.ignore_client_order = setting("ssl_prefer_server_ciphers") == "on";
        // PostgreSQL's clients never resume a session.
        (config.session_storage, config.send_tls13_tickets) = (Arc::new(NoServerSessionStorage {}), 0);
        Ok(Some(Self { config: Arc::new(config), channel_binding }))
    }
}

fn provider() -> CryptoProvider {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but it builds with no more than a C compiler"
    )]
    let mut provider = rustls::crypto::ring::default_provider();
    // TLS 1.2 cannot change keys, so rustls ends a session after 2^24 records of AES. ChaCha20 has no such limit.
    provider.cipher_suites.sort_by_key(
        |suite| matches!(suite, SupportedCipherSuite::Tls12(it) if it.common.confidentiality_limit < u64::MAX),
    );
    provider
}

/// rustls cannot read a certificate of X.509's first version, which `openssl x509 -req` makes. Clients can.
fn identity(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
    provider: &CryptoProvider,
) -> Result<CertifiedKey, rustls::Error> {
    let identity = CertifiedKey::new(chain, provider.key_provider.load_private_key(key)?);
    match identity.keys_match() {
        Err(
            fault @ (rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)
            | rustls::Error::NoCertificatesPresented),
        ) => Err(fault),
        _ => Ok(identity),
    }
}

/// What `pg_stat_ssl` shows of a connection whose handshake is over.
pub fn describe(connection: &ServerConnection) -> Option<Encryption> {
    let cipher = connection.negotiated_cipher_suite()?.suite().as_str()?.replace("TLS13_", "TLS_");
    let version =
        if connection.protocol_version()? == ProtocolVersion::TLSv1_3 { "TLSv1.3" } else { "TLSv1.2" };
    Some(Encryption { version, key_bits: if cipher.contains("AES_128") { 128 } else { 256 }, cipher })
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let chain = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    chain.map_err(|cause| unusable("server certificate", path, cause))
}

fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>> {
    let file = path.metadata().map_err(|cause| unusable("private key", path, cause))?;
    if os::is_open_to_others(&file) {
        return Err(unusable("private key", path, "it has group or world access")
            .hint("Give the file the permissions 0600, or 0640 if root owns it."));
    }
    PrivateKeyDer::from_pem_file(path).map_err(|cause| unusable("private key", path, cause))
}

fn unusable(what: &str, path: &Path, cause: impl Display) -> Error {
    Error::new(CONFIG_FILE_ERROR, format!("could not load {what} file \"{}\": {cause}", path.display()))
}
